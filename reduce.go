package quern

import (
	"bytes"
	"errors"
	"iter"

	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/short"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

// Reduce calls fn once for each key of pairs, in ascending order within each
// task. The values are a stream, so a key may have more than fit in memory.
// They can be ranged over once, and need not be read to their end.
func Reduce[K, V, K2, V2 any](pairs Pairs[K, V], fn func(key K, values iter.Seq[V], out *Emitter[K2, V2]) error) Pairs[K2, V2] {
	return Pairs[K2, V2]{id: newIdentity(), reduce: func(plan *planner, outEnc encoding[K2, V2]) (task.Stage, error) {
		if fn == nil {
			return task.Stage{}, errors.New("a Reduce needs a function")
		}
		enc, err := newEncoding[K, V](pairs.valueOrder)
		if err != nil {
			return task.Stage{}, err
		}
		stage, err := pairs.planShuffle(plan, enc)
		if err != nil {
			return task.Stage{}, err
		}
		stage.Reduce.Run = func(a *task.Attempt, in *shuffle.Merger, sink shuffle.Sink) error {
			out := newEmitter(&Task{attempt: a}, outEnc, sink)
			g := newGroups(a, in, enc)
			values := lendEach(a, streamValues(g, enc.newValueDecoder()))
			for g.nextKey() {
				if err := fn(g.key, values, out); err != nil {
					return a.Blame(err, fn)
				}
			}
			return out.finish()
		}
		return stage, nil
	}}
}

func emitAll[K, V any](key K, values iter.Seq[V], out *Emitter[K, V]) error {
	for value := range values {
		out.Emit(key, value)
	}
	return nil
}

// groups cuts a sorted stream into runs of one key. Errors fail the attempt
// and end the stream.
type groups[K any] struct {
	attempt *task.Attempt
	in      *shuffle.Merger
	keys    *codec.Decoder[K]
	// valuesInKeys says that each value follows its key, to be sorted with it.
	valuesInKeys bool

	key      K
	encoded  []byte    // key
	head     [2]uint64 // the start of encoded
	lent     []byte    // what key points into, and user code could write to
	reclaim  func()    // see task.Attempt.Lend
	value    []byte    // the group's next value, if inGroup
	inGroup  bool
	more     bool // in is at a pair
	ranged   bool // the values have been asked for
	first    int64
	describe func() string
}

func newGroups[K, V any](a *task.Attempt, in *shuffle.Merger, enc encoding[K, V]) *groups[K] {
	g := &groups[K]{attempt: a, in: in, keys: enc.keys.NewDecoder(), valuesInKeys: enc.order != 0, encoded: []byte{}}
	g.describe = func() string { return describe(g.key) }
	a.Where = func() string { return "key " + g.describe() }
	g.more = in.Next()
	return g
}

// endGroup passes any values that were left unread.
func (g *groups[K]) endGroup() {
	for g.inGroup {
		g.nextValue()
	}
	if g.first > 0 {
		values := g.in.Pairs - g.first
		if !g.more {
			values++
		}
		g.attempt.NoteGroup(values, g.describe)
	}
	if g.reclaim != nil {
		g.reclaim()
	}
}

// nextKey moves to the next group.
func (g *groups[K]) nextKey() bool {
	g.endGroup()
	if !g.more {
		return false
	}
	// The key is copied, as it has to outlast the block that it is in.
	g.lent = append(g.lent[:0], g.in.Key...)
	rest, err := g.keys.Decode(g.lent, &g.key)
	if err != nil {
		g.attempt.Fail(err)
		return false
	}
	g.encoded, g.value = append(g.encoded[:0], g.in.Key[:len(g.lent)-len(rest)]...), g.in.Value
	g.head[0], g.head[1] = short.Load(g.in.Key, min(len(g.encoded), short.Width))
	if g.valuesInKeys {
		g.value = rest
	}
	if g.attempt.Lend != nil {
		g.reclaim = g.attempt.Lend(&g.key)
	}
	g.attempt.Group = g.encoded
	g.inGroup, g.ranged, g.first = true, false, g.in.Pairs
	return true
}

func (g *groups[K]) nextValue() {
	if g.attempt.Due() {
		if err := g.attempt.Check(); err != nil {
			g.attempt.Fail(err)
			g.more, g.inGroup = false, false
			return
		}
	}
	g.more = g.in.Next()
	key, n := g.in.Key, len(g.encoded)
	if g.inGroup = g.more && (len(key) == n || g.valuesInKeys && len(key) > n); !g.inGroup {
		return
	}
	a, b := short.Load(key, min(n, short.Width))
	g.inGroup = a == g.head[0] && b == g.head[1] && (n <= short.Width || bytes.Equal(key[short.Width:n], g.encoded[short.Width:]))
	if g.value = g.in.Value; g.valuesInKeys {
		g.value = key[n:]
	}
}

var errRangedTwice = errors.New("a key's values are a stream, and can be ranged over only once; collect them first")

// streamValues yields the rest of the current group.
func streamValues[K, V any](g *groups[K], decoder *valueDecoder[V]) iter.Seq[V] {
	return func(yield func(V) bool) {
		if g.ranged {
			panic(errRangedTwice)
		}
		for g.ranged = true; g.inGroup; g.nextValue() {
			if err := decoder.decode(g.value); err != nil {
				g.attempt.Abort(err)
			}
			for again := true; again; again = g.in.HasRepeats() && decoder.shareable && !g.attempt.Due() && g.in.Next() {
				if !yield(decoder.value) {
					return
				}
			}
		}
	}
}
