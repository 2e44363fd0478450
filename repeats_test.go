package quern_test

import (
	"iter"
	"strings"
	"testing"

	"github.com/quern/quern"
)

// Equal pairs are stored once, so each reading of one must start afresh.
func TestWritingToAValueSparesItsRepeats(t *testing.T) {
	const lines = 20_000
	for _, value := range []string{"v", "a value that is not short"} {
		pairs := quern.Map(quern.Lines(), func(line []byte, out *quern.Emitter[[]byte, []byte]) error {
			out.Emit(line, []byte(value))
			return nil
		})
		countIntact := func(key []byte, values iter.Seq[[]byte], out *quern.Emitter[[]byte, int]) error {
			intact := 0
			for v := range values {
				if string(v) == value {
					intact++
				}
				clear(v)
			}
			out.Emit(key, intact)
			return nil
		}
		for _, p := range []quern.Pairs[[]byte, []byte]{pairs, pairs.SortValues(quern.Ascending), pairs.SortValues(quern.Descending)} {
			s := newSite(t)
			s.want(quern.Reduce(p, countIntact), s.text(strings.Repeat("a\nb\n", lines)), "a\t20000\nb\t20000\n")
		}
	}
}

func TestRepeatsReachEveryKindOfReader(t *testing.T) {
	text := strings.Repeat("b\na\na\n", 10_000)
	s := newSite(t)
	lines := quern.Map(quern.Lines(), func(line []byte, out *quern.Emitter[string, struct{}]) error {
		out.Emit(string(line), struct{}{})
		return nil
	})
	sorted := strings.Repeat("a\n", 20_000) + strings.Repeat("b\n", 10_000)
	s.want(lines.Sorted().Format("lines"), s.text(text), sorted)
	s.want(quern.Union(lines.Sorted()).Format("lines"), s.text(text), sorted) // through a second stage

	ones := quern.Map(quern.Lines(), func(line []byte, out *quern.Emitter[[]byte, int]) error {
		out.Emit(line, 1)
		return nil
	})
	firstThree := quern.Reduce(ones, func(key []byte, values iter.Seq[int], out *quern.Emitter[[]byte, int]) error {
		sum := 0
		for one := range values {
			if sum += one; sum == 3 {
				break
			}
		}
		out.Emit(key, sum)
		return nil
	})
	s.want(firstThree, s.text(text), "a\t3\nb\t3\n")

	toFiles := s.text(text)
	toFiles.Output = s.out
	got := s.want(lines.Sorted().Format("lines"), toFiles, sorted)
	if n := got.Counters["quern.output.records"]; n != 30_000 {
		t.Errorf("%d output records, want 30000", n)
	}
}
