package quern_test

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern"
)

// A group's end is found on padded words, which trailing zeros could fool.
func TestKeysThatBarelyDifferStayApart(t *testing.T) {
	var keys []string
	for _, n := range []int{0, 1, 7, 8, 13, 14, 15, 16, 17, 40} {
		for _, last := range []string{"", "\x00", "\x01"} {
			keys = append(keys, strings.Repeat("\x00", n)+last, strings.Repeat("k", n)+last)
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	random, counts := rand.New(rand.NewPCG(1, 1)), map[string]int{}
	var text, want strings.Builder
	for range 20_000 { // enough for a tally
		key := keys[random.IntN(len(keys))]
		counts[key]++
		text.WriteString(key + "\n")
	}
	for _, key := range keys {
		fmt.Fprintf(&want, "<%x>\t%d\n", key, counts[key])
	}
	pairs := quern.Map(quern.Lines(), func(line []byte, out *quern.Emitter[string, string]) error {
		out.Emit(string(line), "\x00")
		return nil
	})
	count := func(key string, values iter.Seq[string], out *quern.Emitter[string, int]) error {
		out.Emit(fmt.Sprintf("<%x>", key), len(strings.Join(slices.Collect(values), "")))
		return nil
	}
	for _, p := range []quern.Pairs[string, string]{pairs, pairs.SortValues(quern.Ascending), pairs.SortValues(quern.Descending)} {
		s := newSite(t)
		o := s.text(text.String())
		for _, o.Reducers = range []int{1, 9} {
			s.want(quern.Reduce(p, count), o, want.String())
		}
	}
}
