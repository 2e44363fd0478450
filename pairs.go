package quern

import (
	"cmp"
	"errors"

	"github.com/quern/quern/internal/output"
	"github.com/quern/quern/internal/task"
)

// A Job is something that [Main] and [Run] can run: any [Pairs], or [Classic].
type Job interface {
	// Plan checks the job and lays it out for the engine. Programs have no
	// need to call it.
	Plan() (*task.Job, error)
}

// Pairs are the keys and values that a [Map], [Reduce] or [Join] will emit.
// They are a description: nothing runs until a job does.
//
// Combine, Partition, Sorted and SortValues each bring the pairs together by
// key, for a Reduce or Join that follows or else for the output. Without any
// of these, the pairs of a Map are written as they are emitted, one file for
// each map task. The methods return a changed copy.
type Pairs[K, V any] struct {
	// Pairs come either from maps, or from a reduce that ends a stage.
	maps   func(*planner, encoding[K, V]) ([]task.Input, error)
	reduce func(*planner, encoding[K, V]) (task.Stage, error)
	id     identity

	combine    func(a, b V) V
	partition  func(key K, partitions int) int
	sorted     bool
	valueOrder Order
	format     string
}

// An Order is a direction to sort in.
type Order int

// The directions. To reverse one field of a struct, tag it `quern:",desc"`.
const (
	Ascending Order = iota + 1
	Descending
)

// Combine folds the values of each key with combine, as early and as often as
// pays. With no Reduce after it, the result is one pair for each key; a Reduce
// may still be given several. combine must be associative.
func (p Pairs[K, V]) Combine(combine func(a, b V) V) Pairs[K, V] {
	p.combine = combine
	return p.regrouped()
}

// A Number is something that [Sum] can add.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Sum is the combiner that adds.
func Sum[N Number](a, b N) N { return a + b }

// Partition chooses each key's reduce task, and so its output file, in place
// of a hash. partition must return a number from 0 to partitions-1, and always
// the same one for a key.
func (p Pairs[K, V]) Partition(partition func(key K, partitions int) int) Pairs[K, V] {
	p.partition = partition
	return p.regrouped()
}

// Sorted partitions by ranges of keys, so that the output files, one after
// another, are in key order. The ranges come from mapping a sample of the input.
func (p Pairs[K, V]) Sorted() Pairs[K, V] {
	p.sorted = true
	return p.regrouped()
}

// SortValues is a secondary sort: pairs are grouped by their key alone, and
// each key's values come in order, without being held in memory. Otherwise
// they come in the order of the input.
func (p Pairs[K, V]) SortValues(order Order) Pairs[K, V] {
	p.valueOrder = order
	return p.regrouped()
}

// Format names the format of the output, unless --format names another:
// "text" (the default), "lines", "csv", "tsv", "jsonl" or "parquet".
func (p Pairs[K, V]) Format(name string) Pairs[K, V] {
	p.format = name
	return p
}

// Plan implements [Job].
func (p Pairs[K, V]) Plan() (*task.Job, error) {
	format, err := output.Lookup(cmp.Or(p.format, "text"))
	if err != nil {
		return nil, err
	}
	plan := planner{planned: map[identity]int{}}
	if _, err := p.planResult(&plan); err != nil {
		return nil, err
	}
	return &task.Job{Stages: plan.stages, Format: format}, nil
}

func (p Pairs[K, V]) regrouped() Pairs[K, V] {
	p.id.grouping = lastID.Add(1)
	return p
}

// grouped reports whether a method has asked for a shuffle.
func (p Pairs[K, V]) grouped() bool {
	return p.combine != nil || p.partition != nil || p.sorted || p.valueOrder != 0
}

func (p Pairs[K, V]) check() error {
	switch {
	case p.maps == nil && p.reduce == nil:
		return errors.New("these Pairs were not made by Map, Reduce, Join or Union")
	case p.valueOrder < 0 || p.valueOrder > Descending:
		return errors.New("the order of SortValues must be Ascending or Descending")
	case p.sorted && p.partition != nil:
		return errors.New("a job cannot use both Sorted and Partition on the same pairs: each chooses the partitions")
	case p.combine != nil && p.valueOrder != 0:
		return errors.New("a job cannot use both Combine and SortValues on the same pairs: combined values have no order")
	}
	return nil
}
