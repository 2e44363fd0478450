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

	rules    TableRules[V]
	out      *Collector
	store    func(hash uint64, key []byte, value *V) error // in out
	borrowed int                                           // bytes of out's buffer
	salt     uint64                                        // of fingerprints
	key      []byte
	encoded  []byte
	err      error // the first from store
}

// TableRules tell a Table about its values.
type TableRules[V any] struct {
	Combine func(a, b V) V
	Encode  func(dst []byte, value *V) []byte
	// Dense says that V has no padding, so that equal values have equal bytes.
	Dense bool
	// Fail, if set, is told the collector's first error.
	Fail func(error)
}

// A slot holds a short key as its sketch. For a long key, a is its hash
// and b is longTag, its length and its offset. In an empty slot, b is zero.
type slot[V any] struct {
	sketch
	value V
}

type batch[V any] struct {
	size     uint
	pairs    [batchSize]slot[V]
	homes    [batchSize]uint32 // the offsets of their first slots
	longKeys []byte
}

const (
	batchSize   = 16
	longTag     = 0xfe << 56
	inTable     = 1 << 56 // so that no long key in a batch matches a slot at a glance
	maxTableKey = 1 << 10
	// A table starts small, as many jobs have few keys, and grows once.
	firstSlots = 1 << 14
	minSlots   = 256
	maxSlots   = 1 << 20
	// keyReserve is room for the long keys of the two batches.
	keyReserve = 2 * batchSize * maxTableKey
	// MaxTableValue is the size of the largest V that is worth a table.
	MaxTableValue = 256

	// After trialPairs, or trialBytes of long keys, fewer than one repeat in
	// trialRatio means more distinct keys than a table holds. It then rests.
	trialPairs  = 64 << 10
	trialBytes  = 4 << 20
	trialRatio  = 50
	bypassPairs = 4 << 20
)

// NewTable puts a table in front of out, which must still be empty, and takes
// part of its memory.
func NewTable[V any](out *Collector, rules TableRules[V]) *Table[V] {
	out.tally, out.hasTable = nil, true
	var encoded []byte
	return newTable(out, rules, func(hash uint64, key []byte, value *V) error {
		encoded = rules.Encode(encoded[:0], value)
		return out.store(hash, key, encoded, 0)
	})
}

func newTable[V any](out *Collector, rules TableRules[V], store func(uint64, []byte, *V) error) *Table[V] {
	t := &Table[V]{filling: new(batch[V]), waiting: new(batch[V]), rules: rules, out: out, store: store, key: make([]byte, 0, slack)}
	memory, slotSize := len(out.buffer.mem), int(unsafe.Sizeof(slot[V]{}))
	most := max(min(memory/4/slotSize, maxSlots, max(int(min(out.rules.InputSize, 1<<30)/8), firstSlots)), minSlots)
	most = 1 << (bits.Len(uint(most)) - 1)

	size := most*slotSize + min(memory/8, 64*most) + 2*keyReserve
	t.memory = out.buffer.lend(size)
	if t.borrowed = len(t.memory); t.memory == nil {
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
	f := t.filling
	pair := &f.pairs[f.size%batchSize]
	pair.value = value
	if !t.keep(key, pair) {
		return
	}
	if f.size++; f.size == batchSize {
		t.Advance()
	}
}

// AddShort is Add for the two words of a short key, in a form that can be
// inlined. If it reports that a batch is full, Advance must be called next.
func (t *Table[V]) AddShort(a, b uint64, length int, value V) (full bool) {
	f := t.filling
	f.pairs[f.size%batchSize] = slot[V]{sketch{a, b | lengthTag(length)}, value}
	f.size++
	return f.size == batchSize
}

// keep puts key in pair, or else passes the pair on.
func (t *Table[V]) keep(key []byte, pair *slot[V]) (kept bool) {
	switch f := t.filling; {
	case len(key) <= short.Max:
		pair.sketch = sketchOf(key)
	case len(key) <= maxTableKey && t.bypass <= 0:
		pair.sketch = sketch{xxh3.Hash(key), longKeyAt(len(f.longKeys), len(key)) &^ inTable}
		f.longKeys = append(f.longKeys, key...)
	default:
		hash := xxh3.Hash(key)
		t.out.digest += mix(hash, t.fingerprint(&pair.value)^t.salt)
		t.bypass--
		t.key = append(t.key[:0], key...) // so that key does not escape
		t.pass(hash, t.key, &pair.value)
		return false
	}
	return true
}

// hash is the Hash of the key.
func (s *slot[V]) hash() uint64 {
	hash := s.sketch.hash()
	if s.b >= longTag {
		hash = s.a
	}
	return hash
}

func longKeyAt(offset, length int) uint64 {
	return longTag | inTable | uint64(length)<<32 | uint64(offset)
}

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

// Advance prefetches for the batch that has been filling, and inserts the other.
func (t *Table[V]) Advance() {
	f, shift, slotSize := t.filling, t.shift&63, uint32(unsafe.Sizeof(slot[V]{}))
	var digest uint64
	salt := t.salt
	for i := range f.pairs[:f.size] {
		pair := &f.pairs[i]
		hash := pair.hash()
		f.homes[i] = uint32(hash>>shift) * slotSize
		digest += mix(hash, t.fingerprint(&pair.value)^salt)
	}
	t.out.digest += digest
	if t.bypass > 0 {
		t.bypass -= int(f.size)
		t.passBatch(f, f.longKeys)
		return
	}
	prefetch(t.memory, f.homes[:f.size], slotSize-1)

	onTrial := t.isOnTrial()
	t.insert(t.waiting)
	t.filling, t.waiting = t.waiting, f
	full := t.keys > len(t.slots)/8*5 || len(t.longKeys) > cap(t.longKeys)-keyReserve
	if full || onTrial && !t.isOnTrial() && t.pairs-t.keys < t.pairs/trialRatio {
		t.makeRoom()
	}
}

func (t *Table[V]) isOnTrial() bool { return t.pairs < trialPairs && len(t.longKeys) < trialBytes }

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
	slots, combine := unsafe.Pointer(unsafe.SliceData(t.slots)), t.rules.Combine
	for i := range min(from.size, batchSize) {
		pair, s := &from.pairs[i], (*slot[V])(unsafe.Add(slots, from.homes[i]))
		if (s.a^pair.a)|(s.b^pair.b) != 0 {
			if s = t.probe(pair, from.homes[i], from.longKeys); s == nil {
				continue
			}
		}
		s.value = combine(s.value, pair.value)
	}
	t.pairs += int(from.size)
	from.size, from.longKeys = 0, from.longKeys[:0]
}

// probe returns the slot that holds pair's key, or inserts pair and returns nil.
func (t *Table[V]) probe(pair *slot[V], home uint32, longKeys []byte) *slot[V] {
	long := pair.b >= longTag
	for i := home / uint32(unsafe.Sizeof(*pair)); ; i = (i + 1) & uint32(len(t.slots)-1) {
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

// drain moves every key to the collector. The batches must be empty: it uses
// them to prefetch the long keys.
func (t *Table[V]) drain() {
	for start := 0; t.keys > 0; start += 64 {
		// Which slots are in use is unpredictable, so it is found without a branch.
		slots, used := t.slots[start:][:64], uint64(0)
		for i := range slots {
			used |= (slots[i].b | -slots[i].b) >> 63 << i
		}
		for t.keys -= bits.OnesCount64(used); used != 0; used &= used - 1 {
			s := &slots[bits.TrailingZeros64(used)]
			if s.b < longTag {
				t.passSlot(s, nil)
			} else {
				t.passLater(s)
			}
			s.b = 0
		}
	}
	t.passBatch(t.waiting, t.longKeys)
	t.passBatch(t.filling, t.longKeys)
	t.pairs, t.longKeys = 0, t.longKeys[:0]
}

// passLater holds a slot back until its long key has been prefetched.
func (t *Table[V]) passLater(s *slot[V]) {
	f := t.filling
	f.pairs[f.size], f.homes[f.size] = *s, uint32(s.b)
	if f.size++; f.size == batchSize {
		prefetch(t.longKeys, f.homes[:], arena.CacheLine-1)
		t.passBatch(t.waiting, t.longKeys)
		t.filling, t.waiting = t.waiting, f
	}
}

func (t *Table[V]) passBatch(from *batch[V], longKeys []byte) {
	for i := range from.pairs[:from.size] {
		t.passSlot(&from.pairs[i], longKeys)
	}
	from.size, from.longKeys = 0, from.longKeys[:0]
}

func (t *Table[V]) passSlot(s *slot[V], longKeys []byte) {
	if s.b >= longTag {
		t.pass(s.a, longKeyIn(longKeys, s.b), &s.value)
	} else {
		t.pass(s.sketch.hash(), short.Store(t.key[:0], s.a, s.b, int(s.b>>56-1)), &s.value)
	}
}

func (t *Table[V]) pass(hash uint64, key []byte, value *V) {
	if t.err != nil {
		return
	}
	if t.err = t.store(hash, key, value); t.err != nil && t.rules.Fail != nil {
		t.rules.Fail(t.err)
	}
}

// Flush passes everything on to the collector, and returns its first error.
func (t *Table[V]) Flush() error {
	t.Advance()
	t.insert(t.waiting)
	t.drain()
	return t.err
}
