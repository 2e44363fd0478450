package streaming

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/quern/quern/internal/task"
)

// BenchmarkCollect measures the way from a program's output to the shuffle.
func BenchmarkCollect(b *testing.B) {
	var text []byte
	for i := range 100_000 {
		text = fmt.Appendf(text, "user%d\t%d\tsome value\n", i*7919%1000, i*i)
	}
	p := program{out: wire{separator: []byte("\t"), keyFields: 2}}
	for name, order := range map[string]keyOrder{"bytes": nil, "fields": orderOf("-k1,1 -k2,2nr")} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if err := p.collect(bytes.NewReader(text), order.encoding(task.Discard)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
