// Package querntest runs a job in a unit test, on input given as strings.
//
//	got := querntest.Run(t, job, querntest.Text("rye oats rye"))
//	if got.Text != "oats\t1\nrye\t2\n" { ... }
//
// It also looks for the mistakes that would otherwise show only on large
// input: a function that is not deterministic, a byte slice that is kept after
// its call, and a combiner that changes the result. To do so it runs the job
// several times, and it finds only what the input brings about.
package querntest

import (
	"errors"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/codec"
)

// A Job is any [quern.Pairs], or a [quern.ClassicJob].
type Job[K, V any] interface {
	quern.Job
	Source() quern.Source[quern.Pair[K, V]]
}

// An Input is a file for a job to read.
type Input struct {
	source, name, text string
	side               bool
}

// Text is an input file called input.txt.
func Text(text string) Input { return File("input.txt", text) }

// File is an input file with the name that [quern.Task.File] will return.
func File(name, text string) Input { return Input{name: name, text: text} }

// SideFile is the file that [quern.Task.SideFile] will find by that name.
func SideFile(name, text string) Input { return Input{name: name, text: text, side: true} }

// For gives the input to the [quern.Source.Named] source.
func (in Input) For(source string) Input {
	in.source = source
	return in
}

// A Result is what a job with one reduce task puts out.
type Result[K, V any] struct {
	Pairs []quern.Pair[K, V]
	// Text is the pairs in the job's format.
	Text string
	// Outputs hold the files of each [quern.NewOutput], joined, by its name.
	Outputs  map[string]string
	Counters map[string]int64
}

// Run runs job, and ends the test if it fails or breaks a rule.
func Run[K, V any](t testing.TB, job Job[K, V], inputs ...Input) Result[K, V] {
	t.Helper()
	result, err := Try(t, job, inputs...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Try is Run for a test that expects an error.
func Try[K, V any](t testing.TB, job Job[K, V], inputs ...Input) (result Result[K, V], err error) {
	b, err := newBench(t, job, inputs)
	if err != nil {
		return result, err
	}
	plain, err := b.checkUncombined()
	if err != nil {
		return result, err
	}
	combined, err := b.run(mode{combine: true})
	if err != nil {
		return result, err
	}
	result = Result[K, V]{Text: combined.text, Outputs: combined.outputs, Counters: combined.counters}
	uncombined, plainErr := decodePairs[K, V](plain.result())
	if result.Pairs, err = decodePairs[K, V](combined.result()); err != nil || plainErr != nil {
		return result, errors.Join(err, plainErr)
	}
	return result, checkCombinedResult(uncombined, result.Pairs)
}

func decodePairs[K, V any](encoded []pair) (pairs []quern.Pair[K, V], err error) {
	// The job has run, so its types can be encoded.
	keyCodec, _ := codec.For[K](codec.Open)
	valueCodec, _ := codec.For[V](codec.Open)
	keys, values := keyCodec.NewDecoder(), valueCodec.NewDecoder()
	for _, p := range encoded {
		var decoded quern.Pair[K, V]
		if _, err := keys.Decode([]byte(p.key), &decoded.Key); err != nil {
			return nil, err
		}
		if _, err := values.Decode([]byte(p.value), &decoded.Value); err != nil {
			return nil, err
		}
		pairs = append(pairs, decoded)
	}
	return pairs, nil
}
