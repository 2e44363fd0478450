package quern

import (
	"iter"
	"slices"

	"github.com/quern/quern/internal/input"
)

// A KeyValue is what a textbook map function returns.
type KeyValue struct{ Key, Value string }

// A ClassicJob is a job made of the textbook functions.
type ClassicJob struct {
	Pairs[string, string] // what reduce returns

	mapped Pairs[string, string]
	reduce func(key string, values []string) string
}

// Classic runs the textbook functions unchanged. mapper is given a file's name
// and the whole lines of one split of it; reducer, a key and all its values.
// What those take in memory is outside the job's budget. The slice of values is
// valid only during the call.
func Classic(mapper func(key, value string) []KeyValue, reducer func(key string, values []string) string) ClassicJob {
	return classic(Map(NewSource(input.Text()), func(split Document, out *Emitter[string, string]) error {
		for _, pair := range mapper(split.Name, string(split.Text)) {
			out.Emit(pair.Key, pair.Value)
		}
		return nil
	}), reducer)
}

func classic(mapped Pairs[string, string], reducer func(string, []string) string) ClassicJob {
	valuesOf := PerTask(func(*Emitter[string, string]) (*[]string, error) { return new([]string), nil })
	return ClassicJob{mapped: mapped, reduce: reducer, Pairs: Reduce(mapped, func(key string, values iter.Seq[string], out *Emitter[string, string]) error {
		all := valuesOf(out)
		*all = collect((*all)[:0], values)
		out.Emit(key, reducer(key, slices.Clip(*all)))
		return nil
	})}
}

// collect is slices.AppendSeq, with less garbage when there are millions.
func collect(all []string, values iter.Seq[string]) []string {
	for value := range values {
		if len(all) == cap(all) {
			all = slices.Grow(all, len(all)+1)
		}
		all = append(all, value)
	}
	return all
}

// Combine folds values before they reach the reducer, which must then be one
// that adds up partial results: one that returns len(values) would miscount.
func (j ClassicJob) Combine(combine func(a, b string) string) ClassicJob {
	return classic(j.mapped.Combine(combine), j.reduce)
}
