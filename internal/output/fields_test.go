package output

import (
	"bytes"
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

// These print like the types that they are made of, but take no shortcut.
type (
	namedText string
	namedInt  int
)

func TestShortcutsWriteTheSame(t *testing.T) {
	for _, format := range []string{"text", "csv", "tsv", "jsonl"} {
		var quick, plain bytes.Buffer
		w, reference := newWriter[string, int](format, &quick), newWriter[namedText, namedInt](format, &plain)
		for length := 1; length <= 52; length += 1 + length/18*4 {
			for i := range length * 256 {
				key, value := bytes.Repeat([]byte{'x'}, length), encode(i%300-30)
				key[i/256] = byte(i)
				if got, want := w.Add(key, value), reference.Add(key, value); fmt.Sprint(got) != fmt.Sprint(want) {
					t.Fatalf("%s, key %q: error %v, want %v", format, key, got, want)
				}
			}
		}
		if w.Close() != nil || reference.Close() != nil || !bytes.Equal(quick.Bytes(), plain.Bytes()) {
			t.Errorf("%s: the files differ", format)
		}
	}
}

func TestCountsAreWrittenAcrossBuffers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var pairs []pair[[]byte, int64]
		var want []byte
		for _, length := range rapid.SliceOfN(rapid.IntRange(0, bufferBytes+bufferBytes/8), 1, 4).Draw(t, "lengths") {
			p := pair[[]byte, int64]{bytes.Repeat([]byte{'k'}, length), rapid.Int64().Draw(t, "count")}
			pairs, want = append(pairs, p), fmt.Appendf(want, "%s\t%d\n", p.Key, p.Value)
		}
		if got, err := writeAll("text", pairs); err != nil || got != string(want) {
			t.Fatalf("error %v, or the file differs", err)
		}
	})
}
