package quern

import (
	"fmt"
	"sync/atomic"

	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

// A planner collects a job's stages, each after those that it reads.
type planner struct {
	stages  []task.Stage
	planned map[identity]int // so that a stage with several readers runs once
}

// An identity tells Pairs apart, which their functions cannot do.
type identity struct{ origin, grouping int64 }

var lastID atomic.Int64

func newIdentity() identity { return identity{origin: lastID.Add(1)} }

// planResult plans the stages that compute p, and returns the index of the last.
func (p Pairs[K, V]) planResult(plan *planner) (int, error) {
	if err := p.check(); err != nil {
		return 0, err
	}
	if index, ok := plan.planned[p.id]; ok {
		return index, nil
	}
	enc, err := newEncoding[K, V](0)
	if err != nil {
		return 0, err
	}
	var stage task.Stage
	switch {
	case p.valueOrder != 0:
		stage, err = Reduce(p, emitAll).reduce(plan, enc)
	case p.grouped():
		stage, err = p.planShuffle(plan, enc)
		if err == nil {
			stage.Reduce.Run = p.passOrCombine(enc)
		}
	case p.reduce != nil:
		stage, err = p.reduce(plan, enc)
	default:
		stage.Inputs, err = p.maps(plan, enc)
	}
	stage.Key, stage.Value = enc.keys.Schema(), enc.values.Schema()
	plan.planned[p.id] = len(plan.stages)
	plan.stages = append(plan.stages, stage)
	return plan.planned[p.id], err
}

// planShuffle plans a stage that brings p together by key, all but its Run.
func (p Pairs[K, V]) planShuffle(plan *planner, enc encoding[K, V]) (task.Stage, error) {
	if err := p.check(); err != nil {
		return task.Stage{}, err
	}
	maps := p.maps
	if maps == nil { // the pairs of a reduce must pass through a map to be shuffled again
		maps = Map(Pairs[K, V]{reduce: p.reduce, id: identity{origin: p.id.origin}}.Source(), emitPair).maps
	}
	enc.combine = p.combine
	inputs, err := maps(plan, enc)
	reduce := &task.Reduce{TotalOrder: p.sorted, SortValues: enc.order != 0}
	if p.partition != nil {
		reduce.NewPartitioner = func(a *task.Attempt) func([]byte) (int, error) { return p.newPartitioner(a, enc) }
	}
	return task.Stage{Inputs: inputs, Reduce: reduce}, err
}

func (p Pairs[K, V]) newPartitioner(a *task.Attempt, enc encoding[K, V]) func([]byte) (int, error) {
	keys := enc.keys.NewDecoder()
	var key K
	return func(encoded []byte) (int, error) {
		if _, err := keys.Decode(encoded, &key); err != nil {
			return 0, err
		}
		n := p.partition(key, a.Partitions)
		if n < 0 || n >= a.Partitions {
			err := fmt.Errorf("the partition of key %s is %d, but must be from 0 to %d", describe(key), n, a.Partitions-1)
			return 0, task.Fatal(a.Blame(err, p.partition))
		}
		return n, nil
	}
}

// passOrCombine is the reduce of a job that names none. Pairs stay encoded.
func (p Pairs[K, V]) passOrCombine(enc encoding[K, V]) func(*task.Attempt, *shuffle.Merger, shuffle.Sink) error {
	enc.combine = p.combine
	return func(a *task.Attempt, in *shuffle.Merger, out shuffle.Sink) error {
		a.DescribeKey = func(encoded []byte) string {
			var key K
			_, _ = enc.keys.NewDecoder().Decode(encoded, &key) // a bad key fails where it is written
			return describe(key)
		}
		return shuffle.Fold(enc.newCombiner(), out, func(out shuffle.Sink) error { return a.Pass(in, out) })
	}
}
