package parquet

import (
	"math"

	pq "github.com/parquet-go/parquet-go"
)

// A writeBatch holds whole rows, column by column, since the library is slow to
// take them one at a time.
type writeBatch struct {
	leaves []leafBatch
	count  int    // of the leaves' entries
	bytes  []byte // of their byte arrays
	memory []pq.Value
}

type leafBatch struct {
	kind    pq.Kind
	entries []entry
}

// An entry is a value in a form that, unlike a pq.Value, is passed in registers.
type entry struct {
	bits   uint64 // of a number, or where a byte array starts in the batch
	length int    // of a byte array, or nullLength
	at     levels
}

const nullLength = -1

func (b *writeBatch) add(leaf int, e entry) {
	l := &b.leaves[leaf]
	l.entries = append(l.entries, e)
	b.count++
}

// values returns a leaf's values, which are valid until the next call.
func (b *writeBatch) values(leaf int) []pq.Value {
	l := b.leaves[leaf]
	b.memory = resized(b.memory, len(l.entries))
	for i, e := range l.entries {
		v := &b.memory[i]
		switch {
		case e.length == nullLength:
			*v = pq.NullValue()
		case l.kind == pq.Int64:
			*v = pq.Int64Value(int64(e.bits))
		case l.kind == pq.ByteArray:
			*v = pq.ByteArrayValue(b.bytes[e.bits:][:e.length])
		case l.kind == pq.Double:
			*v = pq.DoubleValue(math.Float64frombits(e.bits))
		case l.kind == pq.Int32:
			*v = pq.Int32Value(int32(e.bits))
		case l.kind == pq.Float:
			*v = pq.FloatValue(float32(math.Float64frombits(e.bits)))
		default:
			*v = pq.BooleanValue(e.bits != 0)
		}
	}
	for i, e := range l.entries {
		if e.at != (levels{}) {
			b.memory[i] = b.memory[i].Level(int(e.at.repetition), int(e.at.definition), leaf)
		}
	}
	return b.memory
}

func (b *writeBatch) size() int { return 8*b.count + len(b.bytes) }

func (b *writeBatch) reset() {
	for i := range b.leaves {
		b.leaves[i].entries = b.leaves[i].entries[:0]
	}
	b.count, b.bytes = 0, b.bytes[:0]
}
