package quern

import (
	"cmp"
	"errors"
	"iter"

	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

const (
	leftSide = iota
	rightSide
)

// Join calls fn once for each key that either side has, with that key's values
// from both. Neither is held in memory. The right values are a stream, to be
// ranged over once. The left ones can be ranged over again and again, as in a
// loop within the loop over the right, so the side with fewer belongs there.
//
// If one side has SortValues, the other's values come in ascending order,
// unless it names its own, and are not combined.
func Join[K, L, R, K2, V2 any](left Pairs[K, L], right Pairs[K, R], fn func(key K, left iter.Seq[L], right iter.Seq[R], out *Emitter[K2, V2]) error) Pairs[K2, V2] {
	return Pairs[K2, V2]{id: newIdentity(), reduce: func(plan *planner, outEnc encoding[K2, V2]) (task.Stage, error) {
		if fn == nil {
			return task.Stage{}, errors.New("a Join needs a function")
		}
		var anyOrder Order // values are sorted on both sides or on neither
		if left.valueOrder != 0 || right.valueOrder != 0 {
			anyOrder = Ascending
		}
		stage, leftEnc, leftErr := planSide(plan, left, leftSide, anyOrder)
		other, rightEnc, rightErr := planSide(plan, right, rightSide, anyOrder)
		if err := cmp.Or(leftErr, rightErr); err != nil {
			return task.Stage{}, err
		}
		if right.partition != nil || right.sorted {
			if left.partition != nil || left.sorted && !right.sorted {
				return task.Stage{}, errors.New("the sides of a Join share their partitions: use Partition or Sorted on one only")
			}
			stage.Reduce = other.Reduce
		}
		stage.Inputs = append(stage.Inputs, other.Inputs...)
		stage.Reduce.Run = func(a *task.Attempt, in *shuffle.Merger, sink shuffle.Sink) error {
			out := newEmitter(&Task{attempt: a}, outEnc, sink)
			g, kept := newGroups(a, in, leftEnc), shuffle.NewList(&a.Workspace)
			a.Defer(kept.Reset)
			lefts := lendEach(a, replayValues(a, kept, leftEnc))
			rights := lendEach(a, streamValues(g, rightEnc.newValueDecoder()))
			for g.nextKey() {
				if err := keepLeft(g, kept); err != nil {
					return err
				}
				if err := fn(g.key, lefts, rights, out); err != nil {
					return a.Blame(err, fn)
				}
			}
			return out.finish()
		}
		return stage, nil
	}}
}

func planSide[K, V any](plan *planner, p Pairs[K, V], side byte, anyOrder Order) (task.Stage, encoding[K, V], error) {
	enc, err := newEncoding[K, V](cmp.Or(p.valueOrder, anyOrder))
	if err != nil {
		return task.Stage{}, enc, err
	}
	enc.side = []byte{side}
	stage, err := p.planShuffle(plan, enc)
	return stage, enc, err
}

// keepLeft moves the group's left values, which come first, to kept.
func keepLeft[K any](g *groups[K], kept *shuffle.List) error {
	if err := kept.Reset(); err != nil {
		return err
	}
	for ; g.inGroup && g.value[0] == leftSide; g.nextValue() {
		if err := kept.Add(g.value); err != nil {
			return err
		}
	}
	return kept.Seal()
}

// replayValues yields the values in kept.
func replayValues[K, V any](a *task.Attempt, kept *shuffle.List, enc encoding[K, V]) iter.Seq[V] {
	var decoders []*valueDecoder[V] // one for each loop within a loop
	depth := 0
	return func(yield func(V) bool) {
		if depth == len(decoders) {
			decoders = append(decoders, enc.newValueDecoder())
		}
		decoder := decoders[depth]
		depth++
		err := kept.Each(func(value []byte) bool {
			if err := decoder.decode(value); err != nil {
				a.Abort(err)
			}
			return yield(decoder.value)
		})
		if depth--; err != nil {
			a.Abort(err)
		}
	}
}
