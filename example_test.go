package quern_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/quern/quern"
)

// show runs job on the given texts, each after "NAME=" if it has a name.
func show(job quern.Job, texts ...string) quern.Result {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	var options quern.Options
	for i, text := range texts {
		path, start := filepath.Join(dir, strconv.Itoa(i)), strings.Index(text, "=")+1
		check(os.WriteFile(path, []byte(text[start:]), 0o600))
		options.Inputs = append(options.Inputs, text[:start]+path)
	}
	result, err := quern.Run(context.Background(), job, options)
	check(err)
	return result
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	job := quern.Map(quern.Lines(), func(line []byte, out *quern.Emitter[[]byte, int]) error {
		for word := range quern.Words(line) {
			out.Emit(word, 1)
		}
		return nil
	}).Combine(quern.Sum)

	show(job, "rye oats\nrye\n") // a program would call quern.Main(job)
	// Output:
	// oats	1
	// rye	2
}

func ExampleClassic() {
	mapper := func(_, text string) (pairs []quern.KeyValue) {
		for word := range strings.FieldsSeq(text) {
			pairs = append(pairs, quern.KeyValue{Key: word, Value: "1"})
		}
		return pairs
	}
	reducer := func(_ string, values []string) string { return strconv.Itoa(len(values)) }

	show(quern.Classic(mapper, reducer), "rye oats\nrye\n")
	// Output:
	// oats	1
	// rye	2
}

func ExamplePairs_SortValues() {
	type harvest struct {
		Field  string
		Tonnes float64
	}
	byField := quern.Map(quern.CSV[harvest](), func(h harvest, out *quern.Emitter[string, float64]) error {
		out.Emit(h.Field, h.Tonnes)
		return nil
	})
	best := quern.Reduce(byField.SortValues(quern.Descending), func(field string, tonnes iter.Seq[float64], out *quern.Emitter[string, float64]) error {
		for most := range tonnes {
			out.Emit(field, most)
			break
		}
		return nil
	})

	show(best, "field,tonnes\nnorth,9\nsouth,4.5\nnorth,12\n")
	// Output:
	// north	12
	// south	4.5
}

func ExampleJoin() {
	type price struct {
		Grain string
		Cents int
	}
	type sale struct{ Grain, Buyer string }
	prices := quern.Map(quern.CSV[price]().Named("prices"), func(p price, out *quern.Emitter[string, int]) error {
		out.Emit(p.Grain, p.Cents)
		return nil
	})
	sales := quern.Map(quern.JSONLines[sale]().Named("sales"), func(s sale, out *quern.Emitter[string, string]) error {
		out.Emit(s.Grain, s.Buyer)
		return nil
	})
	bills := quern.Join(prices, sales, func(_ string, cents iter.Seq[int], buyers iter.Seq[string], out *quern.Emitter[string, int]) error {
		for buyer := range buyers {
			for c := range cents {
				out.Emit(buyer, c)
			}
		}
		return nil
	})

	show(bills, "prices=grain,cents\noats,80\nrye,95\n", `sales={"grain":"rye","buyer":"bakery"}`)
	// Output: bakery	95
}

func ExamplePairs_Source() {
	counts := quern.Map(quern.Lines(), words).Combine(quern.Sum)
	histogram := quern.Map(counts.Source(), func(word quern.Pair[[]byte, int], out *quern.Emitter[int, int]) error {
		out.Emit(word.Value, 1)
		return nil
	}).Combine(quern.Sum)

	show(histogram, "rye oats rye spelt") // two words occur once, and one twice
	// Output:
	// 1	2
	// 2	1
}

func ExamplePerTask() {
	longest := quern.PerTask(func(out *quern.Emitter[string, int]) (*int, error) {
		length := new(int)
		out.Defer(func() error {
			out.Emit("longest", *length)
			return nil
		})
		return length, nil
	})
	job := quern.Map(quern.Lines(), func(line []byte, out *quern.Emitter[string, int]) error {
		length := longest(out)
		*length = max(*length, len(line))
		return nil
	}).Combine(func(a, b int) int { return max(a, b) })

	show(job, "rye\nbarley\noats\n")
	// Output: longest	6
}

func ExampleTask_Count() {
	job := quern.Map(quern.Lines(), func(line []byte, out *quern.Emitter[[]byte, struct{}]) error {
		if len(line) == 0 {
			out.Count("blank", 1)
		}
		return nil
	})

	counters := show(job, "rye\n\noats\n").Counters
	fmt.Println(counters["blank"], "of", counters["quern.map.input.records"])
	// Output: 1 of 3
}
