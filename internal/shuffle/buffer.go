package shuffle

import (
	"encoding/binary"

	"github.com/quern/quern/internal/arena"
	"github.com/quern/quern/internal/short"
)

// A buffer holds pairs by partition. Each partition fills chunks of its own,
// so it can later be sorted by itself, within the processor's cache, and only
// the largest partition needs room for sort entries.
//
// A pair is stored as uvarint(len(key)) key uvarint(len(value)) value.
type buffer struct {
	mem        []byte // chunks grow from the start; sort entries take the end
	used       int
	chunkSize  int
	partitions []partition
	// mostPairs bounds the pairs that any partition can hold in its chunks.
	mostPairs int
	sorter    sorter
}

type partition struct {
	open  span // the chunk being filled
	limit int  // where that chunk ends
	pairs int
	full  []span
}

type span struct{ start, end int }

const (
	maxBufferSize = 2 << 30 // entries hold 32-bit offsets
	minPairSize   = 2
	// pairOverhead is room for a pair's two lengths, and for short.Append.
	pairOverhead = 2*binary.MaxVarintLen32 + slack
	// sortCost is the bytes for each pair being sorted: an entry and its copy.
	sortCost = 2 * entrySize
)

func newBuffer(mem []byte, partitions int) *buffer {
	mem, _ = arena.Split(mem, min(len(mem), maxBufferSize))
	return &buffer{
		mem:        mem,
		chunkSize:  min(max(len(mem)/(64+8*partitions), 256), 32<<10),
		partitions: make([]partition, partitions),
		sorter:     sorter{keys: mem},
	}
}

// add stores the pair (key+suffix, value), or reports that there is no room.
func (b *buffer) add(index int, key, suffix, value []byte) bool {
	p := &b.partitions[index]
	size := len(key) + len(suffix) + len(value) + pairOverhead
	if p.open.end+size > p.limit && !b.openChunk(p, size) {
		return false
	}
	dst := binary.AppendUvarint(b.mem[:p.open.end], uint64(len(key)+len(suffix)))
	if short.Loadable(key) { // short.Append, which is too large to be inlined
		first, second := short.Load(key, short.Width)
		dst = short.Store(dst, first, second, len(key))
	} else {
		dst = append(dst, key...)
	}
	if len(suffix) > 0 {
		dst = short.Append(dst, suffix)
	}
	dst = binary.AppendUvarint(dst, uint64(len(value)))
	if len(value) > 0 {
		dst = short.Append(dst, value)
	}
	p.open.end = len(dst)
	p.pairs++
	return true
}

// openChunk gives p a new chunk with room for a pair of the given size.
func (b *buffer) openChunk(p *partition, pairSize int) bool {
	size, capacity := b.chunkSize, b.chunkSize/minPairSize
	if pairSize > size/4 { // would leave too much of a standard chunk unused
		size, capacity = pairSize, 1+pairOverhead/minPairSize
	}
	mostPairs := max(b.mostPairs, p.pairs+capacity)
	if b.used+size+slack+mostPairs*sortCost > len(b.mem) {
		return false
	}
	if p.open.end > p.open.start {
		p.full = append(p.full, p.open)
	}
	p.open, p.limit = span{b.used, b.used}, b.used+size
	b.used, b.mostPairs = p.limit, mostPairs
	return true
}

// drain sends one partition to out in key order.
func (b *buffer) drain(index int, out Sink) error {
	p := &b.partitions[index]
	if p.pairs == 0 {
		return nil
	}
	room, _ := arena.Slice[entry](b.mem[len(b.mem)-p.pairs*sortCost:], 2*p.pairs)
	entries := room[:0:p.pairs]
	for _, chunk := range p.full {
		entries = b.appendEntries(entries, chunk)
	}
	entries = b.appendEntries(entries, p.open)
	b.sorter.sort(entries, room[p.pairs:])
	// Sorted pairs lie all over the partition's chunks, so each batch is
	// prefetched while the one before is sent.
	var offsets [2 * batchSize]uint32
	for len(entries) > 0 {
		batch := entries[:min(batchSize, len(entries))]
		entries = entries[len(batch):]
		next := entries[:min(batchSize, len(entries))]
		for i, e := range next {
			offsets[2*i], offsets[2*i+1] = e.offset, e.offset+e.length
		}
		prefetch(b.mem, offsets[:2*len(next)], min(batch[0].length/2, 64))
		if err := b.send(batch, out); err != nil {
			return err
		}
	}
	return nil
}

func (b *buffer) send(entries []entry, out Sink) error {
	for _, e := range entries {
		keyEnd := int(e.offset + e.length)
		size, at := b.lengthAt(keyEnd)
		if err := out.Add(b.mem[e.offset:keyEnd], b.mem[at:at+size:at+size]); err != nil {
			return err
		}
	}
	return nil
}

func (b *buffer) appendEntries(entries []entry, chunk span) []entry {
	for at := chunk.start; at < chunk.end; {
		length, start := b.lengthAt(at)
		entries = append(entries, entry{sortWord(b.mem, start, length), uint32(start), uint32(length)})
		length, start = b.lengthAt(start + length)
		at = start + length
	}
	return entries
}

// lengthAt decodes the uvarint at offset at, and returns where it ends.
func (b *buffer) lengthAt(at int) (length, end int) {
	for shift := 0; ; shift += 7 {
		c := b.mem[at]
		at++
		length |= int(c&0x7f) << (shift & 63)
		if c < 0x80 {
			return length, at
		}
	}
}

func (b *buffer) reset() {
	b.used, b.mostPairs = 0, 0
	for i := range b.partitions {
		b.partitions[i] = partition{full: b.partitions[i].full[:0]}
	}
}
