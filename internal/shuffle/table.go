package shuffle

import (
	"bytes"
	"math/bits"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/quern/quern/internal/arena"
	"github.com/quern/quern/internal/short"
)

// A Table combines values by key before they reach a Collector. V must hold
// no pointers. It is only a shortcut: whatever it lets through uncombined, the
// collector combines after sorting.
//
// Hash aggregation is bound by cache misses. So pairs wait in batches: when
// one is full, its slots are prefetched, and the batch before it is inserted.
type Table[V any] struct {
	filling, waiting *batch[V]
	// bypass counts the pairs that will go straight to the collector, because
	// too few keys have been repeating.
	bypass int

	slots    []slot[V] // open addressing with linear probing; its capacity is the limit
	memory   []byte    // the same, as bytes
	shift    uint      // from a hash to a slot
	longKeys []byte
	keys     int // slots in use
	pairs    int // inserted since the table was last empty

	rules   TableRules[V]
	out     *Collector
	key     []byte
	value   V
	encoded []byte
	failed  bool
}

// TableRules tell a Table about its values.
type TableRules[V any] struct {
	Combine func(a, b V) V
	Encode  func(dst []byte, value *V) []byte
	// Dense says that V has no padding, so that equal values have equal bytes.
	Dense bool
	// Fail is told the collector's first error.
	Fail func(error)
}

// A slot holds a short key as pack returns it. For a long key, a is its hash
// and b is longTag, its length and its offset. In an empty slot, b is zero.
type slot[V any] struct {
	a, b  uint64
	value V
}

type batch[V any] struct {
	size     int
	pairs    [batchSize]slot[V]
	hashes   [batchSize]uint64
	longKeys []byte
}

const (
	batchSize   = 32
	longTag     = 0xff << 56
	maxTableKey = 1 << 10
	// A table starts small, as many jobs have few keys, and grows once.
	firstSlots = 1 << 14
	minSlots   = 8 * batchSize
	maxSlots   = 1 << 21
	// keyReserve is room for the long keys of the two batches.
	keyReserve = 2 * batchSize * maxTableKey
	// MaxTableValue is the size of the largest V that is worth a table.
	MaxTableValue = 256

	// After trialPairs, fewer than one repeat in trialRatio means millions of
	// distinct keys, more than a table holds. It then rests for bypassPairs.
	trialPairs  = 64 << 10
	trialRatio  = 50
	bypassPairs = 4 << 20
)

// NewTable puts a table in front of out, which must still be empty, and takes
// part of its memory. inputSize, in bytes, keeps the table of a small task small.
func NewTable[V any](out *Collector, inputSize int64, rules TableRules[V]) *Table[V] {
	t := &Table[V]{filling: new(batch[V]), waiting: new(batch[V]), rules: rules, out: out}
	mem, slotSize := out.ws.Memory, int(unsafe.Sizeof(slot[V]{}))
	most := max(min(len(mem)/4/slotSize, maxSlots, max(int(min(inputSize, 1<<30)/8), firstSlots)), minSlots)
	most = 1 << (bits.Len(uint(most)) - 1)

	size := most*slotSize + min(len(mem)/8, 64*most) + 2*keyReserve
	if size < len(mem)/2 {
		var rest []byte
		t.memory, rest = arena.Split(mem, size)
		out.buffer = newBuffer(rest, out.rules.Partitions)
	} else {
		t.memory = make([]byte, size)
	}
	t.slots, t.longKeys = arena.Slice[slot[V]](t.memory, most)
	t.longKeys = t.longKeys[:0]
	t.resize(min(firstSlots, most))
	return t
}

// resize may be called only while the table is empty.
func (t *Table[V]) resize(slots int) {
	t.slots, t.shift = t.slots[:slots], uint(64-bits.TrailingZeros(uint(slots)))
	clear(t.slots)
}

// Add takes a pair.
func (t *Table[V]) Add(key []byte, value V) {
	if !short.Loadable(key) || t.bypass > 0 {
		t.addSlowly(key, value)
		return
	}
	a, b := short.Load(key, len(key))
	b |= lengthTag(key)
	f := t.filling
	i := uint(f.size) % batchSize
	f.pairs[i], f.hashes[i] = slot[V]{a, b, value}, mix(a, b)
	if f.size++; f.size == batchSize {
		t.advance()
	}
}

func (t *Table[V]) addSlowly(key []byte, value V) {
	if t.bypass > 0 || len(key) > maxTableKey {
		t.bypass = max(t.bypass-1, 0)
		hash := Hash(key)
		t.value = value
		t.out.digest += mix(hash, t.fingerprint(&t.value))
		t.key = append(t.key[:0], key...) // so that key does not escape
		t.pass(hash, t.key, &t.value)
		return
	}
	f := t.filling
	pair, hash := &f.pairs[f.size], &f.hashes[f.size]
	if pair.value = value; len(key) <= short.Max {
		pair.a, pair.b = pack(key)
		*hash = mix(pair.a, pair.b)
	} else {
		*hash = xxh3.Hash(key)
		pair.a, pair.b = *hash, longKeyAt(len(f.longKeys), len(key))
		f.longKeys = append(f.longKeys, key...)
	}
	if f.size++; f.size == batchSize {
		t.advance()
	}
}

func longKeyAt(offset, length int) uint64 { return longTag | uint64(length)<<32 | uint64(offset) }

func longKeyIn(keys []byte, b uint64) []byte { return keys[uint32(b):][:uint16(b>>32)] }

// fingerprint stands for a value in the digest.
func (t *Table[V]) fingerprint(value *V) uint64 {
	if unsafe.Sizeof(*value) == 8 && unsafe.Alignof(*value) == 8 { // one word, so no padding
		return *(*uint64)(unsafe.Pointer(value))
	}
	return t.hashValue(value)
}

func (t *Table[V]) hashValue(value *V) uint64 {
	if t.rules.Dense {
		return xxh3.Hash(unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value)))
	}
	t.encoded = t.rules.Encode(t.encoded[:0], value)
	return Hash(t.encoded)
}

// advance prefetches for the batch that has been filling, and inserts the other.
func (t *Table[V]) advance() {
	f, shift, slotSize := t.filling, t.shift&63, uint32(unsafe.Sizeof(slot[V]{}))
	var offsets [batchSize]uint32
	var digest uint64
	for i, hash := range f.hashes[:f.size] {
		offsets[i] = uint32(hash>>shift) * slotSize
		digest += mix(hash, t.fingerprint(&f.pairs[i].value))
	}
	t.out.digest += digest
	prefetch(t.memory, offsets[:f.size], slotSize-1)

	before := t.pairs
	t.insert(t.waiting)
	t.filling, t.waiting = t.waiting, f
	full := t.keys > len(t.slots)/2 || len(t.longKeys) > cap(t.longKeys)-keyReserve
	if tried := before < trialPairs && t.pairs >= trialPairs; full || tried && t.pairs-t.keys < t.pairs/trialRatio {
		t.makeRoom()
	}
}

// makeRoom empties the table, and then lets it grow, go on or rest.
func (t *Table[V]) makeRoom() {
	pairs, repeats := t.pairs, t.pairs-t.keys
	t.insert(t.waiting) // a key's values must reach the collector in order
	t.drain()
	if len(t.slots) < cap(t.slots) {
		t.resize(cap(t.slots))
	} else if repeats < pairs/4 {
		t.bypass = min(bypassPairs, 64*pairs)
	}
}

func (t *Table[V]) insert(from *batch[V]) {
	slots, shift, combine := t.slots, t.shift&63, t.rules.Combine
	for i := range from.hashes[:from.size] {
		pair, home := &from.pairs[i], from.hashes[i]>>shift
		s := &slots[home]
		if (s.a^pair.a)|(s.b^pair.b)|pair.b>>63 != 0 {
			if s = t.probe(pair, home, from.longKeys); s == nil {
				continue
			}
		}
		s.value = combine(s.value, pair.value)
	}
	t.pairs += from.size
	from.size, from.longKeys = 0, from.longKeys[:0]
}

// probe returns the slot that holds pair's key, or inserts pair and returns nil.
func (t *Table[V]) probe(pair *slot[V], home uint64, longKeys []byte) *slot[V] {
	long := pair.b >= longTag
	for i := home; ; i = (i + 1) & uint64(len(t.slots)-1) {
		s := &t.slots[i]
		if s.b == 0 {
			if *s = *pair; long {
				key := longKeyIn(longKeys, pair.b)
				s.b = longKeyAt(len(t.longKeys), len(key))
				t.longKeys = append(t.longKeys, key...)
			}
			t.keys++
			return nil
		}
		if s.a != pair.a {
			continue
		}
		if !long && s.b == pair.b || long && s.b >= longTag && bytes.Equal(longKeyIn(t.longKeys, s.b), longKeyIn(longKeys, pair.b)) {
			return s
		}
	}
}

// drain moves every key to the collector.
func (t *Table[V]) drain() {
	key := make([]byte, 0, slack)
	for start := 0; t.keys > 0; start += 64 {
		// Which slots are in use is unpredictable, so it is found without a branch.
		slots, used := t.slots[start:][:64], uint64(0)
		for i := range slots {
			used |= (slots[i].b | -slots[i].b) >> 63 << i
		}
		for t.keys -= bits.OnesCount64(used); used != 0; used &= used - 1 {
			s := &slots[bits.TrailingZeros64(used)]
			if s.b >= longTag {
				t.pass(s.a, longKeyIn(t.longKeys, s.b), &s.value)
			} else {
				t.pass(mix(s.a, s.b), short.Store(key, s.a, s.b, int(s.b>>56-1)), &s.value)
			}
			s.b = 0
		}
	}
	t.pairs, t.longKeys = 0, t.longKeys[:0]
}

func (t *Table[V]) pass(hash uint64, key []byte, value *V) {
	if t.failed {
		return
	}
	t.encoded = t.rules.Encode(t.encoded[:0], value)
	if err := t.out.store(hash, key, t.encoded); err != nil {
		t.failed = true
		t.rules.Fail(err)
	}
}

// Flush passes everything on to the collector.
func (t *Table[V]) Flush() {
	t.advance()
	t.insert(t.waiting)
	t.drain()
}
