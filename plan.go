package quern

import (
	"fmt"

	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

// A planner collects a job's stages, each after those that it reads.
type planner struct{ stages []task.Stage }

// planResult plans the stages that compute p, and returns the index of the last.
func (p Pairs[K, V]) planResult(plan *planner) (int, error) {
	if err := p.check(); err != nil {
		return 0, err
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
	plan.stages = append(plan.stages, stage)
	return len(plan.stages) - 1, err
}

// planShuffle plans a stage that brings p together by key, all but its Run.
func (p Pairs[K, V]) planShuffle(plan *planner, enc encoding[K, V]) (task.Stage, error) {
	if err := p.check(); err != nil {
		return task.Stage{}, err
	}
	maps := p.maps
	if maps == nil { // the pairs of a reduce must pass through a map to be shuffled again
		maps = Map(Pairs[K, V]{reduce: p.reduce}.Source(), emitPair).maps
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
		return shuffle.Fold(enc.newCombiner(), out, func(out shuffle.Sink) error { return a.Pass(in, out) })
	}
}
