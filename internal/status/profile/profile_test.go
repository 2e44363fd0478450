package profile

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
)

func encode(t *testing.T, value int64) []byte {
	kind := &profile.ValueType{Type: "cpu", Unit: "nanoseconds"}
	p := profile.Profile{SampleType: []*profile.ValueType{kind}, PeriodType: kind, Sample: []*profile.Sample{{Value: []int64{value}}}}
	var out bytes.Buffer
	if err := p.Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestASumCountsNothingTwice(t *testing.T) {
	const attempts = 3 * batch
	sum := NewSum()
	for id := range uint64(attempts) {
		taken := &Taken{Process: []string{"a", "b"}[id%2], CPU: encode(t, 1), Memory: encode(t, int64(id/2+1))}
		sum.Add(id, taken)
		sum.Add(id, taken) // a result may arrive twice
	}
	var cpu, memory bytes.Buffer
	for out, err := range map[*bytes.Buffer]error{&cpu: sum.WriteCPU(&cpu), &memory: sum.WriteMemory(&memory)} {
		if err != nil || !Is(bytes.NewReader(out.Bytes())) {
			t.Fatal(err)
		}
		if p, err := profile.Parse(out); err != nil || p.Sample[0].Value[0] != attempts {
			t.Errorf("%v\n%v", err, p)
		}
	}
	if Is(strings.NewReader("some notes\n")) {
		t.Error("text passes for a profile")
	}
}
