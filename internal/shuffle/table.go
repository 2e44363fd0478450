package shuffle

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/quern/quern/internal/arena"
)

// A Table combines values by key before they reach a Collector. V must hold
// no pointers. It is only a shortcut: whatever it lets through uncombined, the
// collector combines after sorting.
//
// Hash aggregation is bound by cache misses, so pairs wait in a queue until
// the slots of a whole batch can be loaded at once.
type Table[V any] struct {
	queue   [queueSize]queued[V]
	queued  int
	pending []byte // the long keys of the queue
	// bypass counts the pairs that will go straight to the collector, because
	// too few keys have been repeating.
	bypass int

	slots    []slot[V] // open addressing with linear probing
	shift    uint      // from a hash to a slot
	longKeys []byte
	keys     int // slots in use
	pairs    int // added since the table was last empty
	touched  uint64

	combine func(a, b V) V
	encode  func(dst []byte, value *V) []byte
	out     *Collector
	value   V
	encoded []byte
	fail    func(error)
	failed  bool
}

// A slot holds a short key as pack returns it. For a long key, a is its hash
// and b is longTag, its length and its offset. In an empty slot, b is zero.
type slot[V any] struct {
	a, b  uint64
	value V
}

type queued[V any] struct {
	slot[V]
	hash uint64
}

const (
	queueSize   = 256
	longTag     = 0xff << 56
	maxTableKey = 4 << 10
	maxSlots    = 1 << 21
	// MaxTableValue is the size of the largest V that is worth a table.
	MaxTableValue = 256

	// After trialPairs, fewer than one repeat in trialRatio means millions of
	// distinct keys, more than a table holds. It then rests for bypassPairs.
	trialPairs  = 64 << 10
	trialRatio  = 50
	bypassPairs = 4 << 20
)

// NewTable puts a table in front of out, which must still be empty, and takes
// part of its memory. inputSize, in bytes, keeps the table of a small
// task small. fail is told the collector's first error.
func NewTable[V any](out *Collector, inputSize int64, combine func(a, b V) V, encode func([]byte, *V) []byte, fail func(error)) *Table[V] {
	t := &Table[V]{combine: combine, encode: encode, out: out, fail: fail}
	slotSize := int(unsafe.Sizeof(slot[V]{}))
	most := min(len(out.ws.Memory)/4/slotSize, maxSlots, max(int(min(inputSize, 1<<30)/8), 1<<12))
	slotBits := max(bits.Len(uint(most))-1, bits.Len(queueSize)+1)
	t.shift = uint(64 - slotBits)
	keysSize := max(min(len(out.ws.Memory)/8, 64<<slotBits), queueSize*16+2*maxTableKey)

	size := slotSize<<slotBits + keysSize + 63
	var mem []byte
	if size < len(out.ws.Memory)/2 {
		var rest []byte
		mem, rest = arena.Split(out.ws.Memory, size)
		out.buffer = newBuffer(rest, out.rules.Partitions)
	} else {
		mem = make([]byte, size)
	}
	t.slots, mem = arena.Slice[slot[V]](mem, 1<<slotBits)
	t.longKeys = mem[:0]
	clear(t.slots)
	return t
}

// Add takes a pair.
func (t *Table[V]) Add(key []byte, value V) {
	if !loadable(key) || t.bypass > 0 {
		t.addSlowly(key, value)
		return
	}
	a, b := head(key, len(key))
	b |= lengthTag(key)
	t.queue[uint8(t.queued)] = queued[V]{slot[V]{a, b, value}, mix(a, b)}
	if t.queued++; t.queued == queueSize {
		t.insertQueue()
	}
}

func (t *Table[V]) addSlowly(key []byte, value V) {
	if t.bypass > 0 || len(key) > maxTableKey {
		t.bypass = max(t.bypass-1, 0)
		hash := Hash(key)
		t.value = value
		t.out.digest += mix(hash, t.fingerprint(&t.value))
		t.pass(hash, key, &t.value)
		return
	}
	q := &t.queue[t.queued]
	if q.value = value; len(key) <= maxShortKey {
		q.a, q.b = pack(key)
		q.hash = mix(q.a, q.b)
	} else {
		q.hash = xxh3.Hash(key)
		q.a, q.b = q.hash, longKeyAt(len(t.pending), len(key))
		t.pending = append(t.pending, key...)
	}
	if t.queued++; t.queued == queueSize || len(t.pending) > cap(t.longKeys)/4 {
		t.insertQueue()
	}
}

func longKeyAt(offset, length int) uint64 { return longTag | uint64(length)<<32 | uint64(offset) }

func longKeyIn(keys []byte, b uint64) []byte { return keys[uint32(b):][:uint16(b>>32)] }

// fingerprint stands for a value in the digest.
func (t *Table[V]) fingerprint(value *V) uint64 {
	if unsafe.Sizeof(*value) == 8 && unsafe.Alignof(*value) == 8 { // so it has no padding
		return *(*uint64)(unsafe.Pointer(value))
	}
	return t.hashEncoding(value)
}

func (t *Table[V]) hashEncoding(value *V) uint64 {
	t.encoded = t.encode(t.encoded[:0], value)
	return Hash(t.encoded)
}

func (t *Table[V]) insertQueue() {
	queue, slots, shift := t.queue[:t.queued], t.slots, t.shift&63
	var touched, digest uint64
	for i := range queue {
		q := &queue[i]
		touched += slots[q.hash>>shift].b
		digest += mix(q.hash, t.fingerprint(&q.value))
	}
	t.touched = touched // keeps the loads from being optimized away
	t.out.digest += digest
	for i := range queue {
		q := &queue[i]
		s := &slots[q.hash>>shift]
		if (s.a^q.a)|(s.b^q.b)|q.b>>63 != 0 {
			if s = t.probe(q); s == nil {
				continue
			}
		}
		s.value = t.combine(s.value, q.value)
	}
	before := t.pairs
	t.pairs += len(queue)
	t.queued, t.pending = 0, t.pending[:0]

	repeats := t.pairs - t.keys
	full := t.keys > len(slots)/2 || len(t.longKeys) > cap(t.longKeys)/2-maxTableKey/2
	failedTrial := before < trialPairs && t.pairs >= trialPairs && repeats < t.pairs/trialRatio
	if failedTrial || full && repeats < t.pairs/4 {
		t.bypass = min(bypassPairs, 64*t.pairs)
	}
	if failedTrial || full {
		t.drain()
	}
}

// probe returns the slot that holds q's key, or inserts q and returns nil.
func (t *Table[V]) probe(q *queued[V]) *slot[V] {
	long := q.b >= longTag
	for i := q.hash >> (t.shift & 63); ; i = (i + 1) & uint64(len(t.slots)-1) {
		s := &t.slots[i]
		if s.b == 0 {
			if *s = q.slot; long {
				key := longKeyIn(t.pending, q.b)
				s.b = longKeyAt(len(t.longKeys), len(key))
				t.longKeys = append(t.longKeys, key...)
			}
			t.keys++
			return nil
		}
		if s.a != q.a {
			continue
		}
		if !long && s.b == q.b || long && s.b >= longTag && bytes.Equal(longKeyIn(t.longKeys, s.b), longKeyIn(t.pending, q.b)) {
			return s
		}
	}
}

// drain moves every key to the collector.
func (t *Table[V]) drain() {
	short := make([]byte, slack)
	for i := 0; t.keys > 0; i++ {
		s := &t.slots[i]
		switch {
		case s.b == 0:
			continue
		case s.b >= longTag:
			t.pass(s.a, longKeyIn(t.longKeys, s.b), &s.value)
		default:
			binary.LittleEndian.PutUint64(short, s.a)
			binary.LittleEndian.PutUint64(short[8:], s.b)
			t.pass(mix(s.a, s.b), short[:s.b>>56-1], &s.value)
		}
		s.b = 0
		t.keys--
	}
	t.pairs, t.longKeys = 0, t.longKeys[:0]
}

func (t *Table[V]) pass(hash uint64, key []byte, value *V) {
	if t.failed {
		return
	}
	t.encoded = t.encode(t.encoded[:0], value)
	if err := t.out.store(hash, key, t.encoded); err != nil {
		t.failed = true
		t.fail(err)
	}
}

// Flush passes everything on to the collector.
func (t *Table[V]) Flush() {
	t.insertQueue()
	t.drain()
}
