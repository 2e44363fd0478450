// Package task runs one attempt at one task, from its input to its output.
//
// It sees a job as a [Job]: stages of functions over bytes. Typed, textbook
// and Streaming jobs all come down to one, and so share the data path.
package task

import (
	"context"

	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/output"
	"github.com/quern/quern/internal/shuffle"
)

// A Job is a series of stages. Every process builds the same one from the
// same arguments, so tasks can name its parts by index.
type Job struct {
	// Stages run in order. The last one writes the job's output.
	Stages []Stage
	// Format is how the output is written, unless the user names another.
	Format output.Format
	// PartName, if set, names output file index of count, without extensions.
	PartName func(index, count int) string
	// OmitEmpty leaves out the output files that would hold no pair.
	OmitEmpty bool
}

// Plan returns j, so that a Job can stand wherever a typed job can.
func (j *Job) Plan() (*Job, error) { return j, nil }

// A Stage is one map phase and, unless it is map-only, one reduce phase.
type Stage struct {
	// Inputs are numbered in order, so all the values of one reach a reducer
	// before any of the next.
	Inputs []Input
	// Reduce is nil in a map-only stage.
	Reduce *Reduce
	// Key and Value describe the pairs that the stage puts out.
	Key, Value *codec.Schema
}

// An Input is some data and the map function that reads it.
type Input struct {
	// Name is what the user puts before "=" in this input's arguments. It is
	// empty for the input that takes the plain ones.
	Name string
	// Earlier, if set, is the stage whose output this reads, as [Handover].
	Earlier *int
	Layout  input.Layout
	// Split, if set, replaces input.Plan. Its size is 0 unless the user gave one.
	Split func(ctx context.Context, wholes []input.Piece, size int64) ([]input.Split, error)
	// Map reads a.Split and emits to out.
	Map func(a *Attempt, out shuffle.Sink) error
	// Decode, if set, turns what Map emits back into the user's types.
	Decode func(key, value []byte) (k, v any, err error)
	// NewCombiner, if set, combines what Map emits.
	NewCombiner func() shuffle.Combiner
	// Recombine, if set, is a combiner that may change keys. It reads all that
	// Map emitted, sorted, and what it emits is partitioned and sorted afresh.
	Recombine func(a *Attempt, in *shuffle.Merger, out shuffle.Sink) error
}

// A Reduce is how a stage's pairs are brought together, and what is done then.
type Reduce struct {
	// NewPartitioner, if set, replaces the hash of the key.
	NewPartitioner func(a *Attempt) func(key []byte) (int, error)
	// TotalOrder partitions by ranges of keys, which are found by sampling.
	TotalOrder bool
	SortValues bool // see shuffle.Rules
	// Run reads one partition in key order and emits to out.
	Run func(a *Attempt, in *shuffle.Merger, out shuffle.Sink) error
}
