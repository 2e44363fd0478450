// Topk lists the most frequent words. It shows a pipeline of two stages.
//
//	topk -k 20 books/
package main

import (
	"flag"
	"iter"

	"github.com/quern/quern"
)

var k = flag.Int("k", 10, "list `N` words")

func words(line []byte, out *quern.Emitter[[]byte, int]) error {
	for word := range quern.Words(line) {
		out.Emit(word, 1)
	}
	return nil
}

// An entry sorts by its count, highest first, and then by its word.
type entry struct {
	Count int `quern:",desc"`
	Word  []byte
}

// rank gives every entry the same key, so that one reduce sees them all.
func rank(word quern.Pair[[]byte, int], out *quern.Emitter[struct{}, entry]) error {
	out.Emit(struct{}{}, entry{word.Value, word.Key})
	return nil
}

func top(_ struct{}, entries iter.Seq[entry], out *quern.Emitter[[]byte, int]) error {
	listed := 0
	for e := range entries {
		if listed++; listed > *k {
			break
		}
		out.Emit(e.Word, e.Count)
	}
	return nil
}

var (
	counts = quern.Map(quern.Lines(), words).Combine(quern.Sum)
	job    = quern.Reduce(quern.Map(counts.Source(), rank).SortValues(quern.Ascending), top)
)

func main() { quern.Main(job) }
