package quern

import (
	"context"
	"errors"

	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

// Map calls fn for each record of source. If fn returns an error or panics,
// the task is tried again, a few times, and then the job fails.
func Map[T, K, V any](source Source[T], fn func(record T, out *Emitter[K, V]) error) Pairs[K, V] {
	return Pairs[K, V]{id: newIdentity(), maps: func(plan *planner, enc encoding[K, V]) ([]task.Input, error) {
		if source.format.Err != nil {
			return nil, source.format.Err
		}
		if source.format.NewReader == nil || fn == nil {
			return nil, errors.New("a Map needs a source, such as Lines(), and a function")
		}
		in := task.Input{Name: source.name, Layout: source.format.Layout, Decode: enc.decodeAny}
		if source.earlier != nil {
			stage, err := source.earlier(plan)
			if err != nil {
				return nil, err
			}
			in.Earlier = &stage
		}
		if enc.combine != nil && enc.order == 0 { // the other side of a join may have asked for an order
			in.NewCombiner = enc.newCombiner
		}
		in.Map = func(a *task.Attempt, sink shuffle.Sink) error {
			out := newEmitter(&Task{attempt: a}, enc, sink)
			if err := task.Read(a, source.format, lendToMap(a, fn), out); err != nil {
				return err
			}
			err := out.finish()
			a.Count(task.MapOutputRecords, out.emitted)
			return err
		}
		return []task.Input{in}, nil
	}}
}

// Union is all the pairs of several maps, which may read different sources,
// or of several reduces. A key's values come in the order of the arguments.
func Union[K, V any](first Pairs[K, V], others ...Pairs[K, V]) Pairs[K, V] {
	return Pairs[K, V]{id: newIdentity(), maps: func(plan *planner, enc encoding[K, V]) (all []task.Input, err error) {
		for _, p := range append([]Pairs[K, V]{first}, others...) {
			if p.maps == nil || p.grouped() {
				p = Map(p.Source(), emitPair)
			}
			inputs, err := p.maps(plan, enc)
			if err != nil {
				return nil, err
			}
			all = append(all, inputs...)
		}
		return all, nil
	}}
}

// A Pair is a key and a value.
type Pair[K, V any] struct {
	Key   K
	Value V
}

func emitPair[K, V any](pair Pair[K, V], out *Emitter[K, V]) error {
	out.Emit(pair.Key, pair.Value)
	return nil
}

// Source makes p the input of another Map, and so a stage of a pipeline. Only
// the last stage is published.
func (p Pairs[K, V]) Source() Source[Pair[K, V]] {
	enc, err := newEncoding[K, V](0)
	newReader := func(options input.Options) input.Reader[Pair[K, V]] {
		return &pairReader[K, V]{encoded: task.Handover().NewReader(options), keys: enc.keys.NewDecoder(), values: enc.values.NewDecoder()}
	}
	return Source[Pair[K, V]]{format: input.Format[Pair[K, V]]{NewReader: newReader, Err: err}, earlier: p.planResult}
}

// A pairReader decodes the output of an earlier stage.
type pairReader[K, V any] struct {
	encoded input.Reader[task.Pair]
	keys    *codec.Decoder[K]
	values  *codec.Decoder[V]
	pair    Pair[K, V]
}

func (r *pairReader[K, V]) Next() (Pair[K, V], error) {
	pair, err := r.encoded.Next()
	if err == nil {
		_, err = r.keys.Decode(pair.Key, &r.pair.Key)
	}
	if err == nil {
		_, err = r.values.Decode(pair.Value, &r.pair.Value)
	}
	return r.pair, err
}

func (r *pairReader[K, V]) Open(ctx context.Context, p input.Piece) error {
	return r.encoded.Open(ctx, p)
}
func (r *pairReader[K, V]) Offset() int64 { return r.encoded.Offset() }
func (r *pairReader[K, V]) Done() int64   { return r.encoded.Done() }
func (r *pairReader[K, V]) Close() error  { return r.encoded.Close() }
