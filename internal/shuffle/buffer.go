package shuffle

import (
	"encoding/binary"

	"github.com/quern/quern/internal/arena"
	"github.com/quern/quern/internal/short"
)

// A buffer holds records by partition. Each partition fills chunks of its own,
// so it can later be written or sorted by itself, and only the largest
// partition needs room for sort entries.
type buffer struct {
	mem        []byte // chunks grow from the start; sort entries follow them
	used       int
	chunkSize  int
	partitions []partition
	// mostRecords bounds the records that any partition can hold in its chunks.
	mostRecords int
	sorter      sorter
}

type partition struct {
	open    span // the chunk being filled
	limit   int  // how far it may be filled before extend is due
	end     int  // of that chunk
	records int
	full    []span
}

type span struct{ start, end int }

func newBuffer(mem []byte, partitions int) *buffer {
	mem, _ = arena.Split(mem, min(len(mem), maxSortMemory))
	return &buffer{
		mem:        mem,
		chunkSize:  min(max(len(mem)/(64+8*partitions), 256), blockSize),
		partitions: make([]partition, partitions),
	}
}

// add stores the pair (key+suffix, value), or reports that there is no room.
func (b *buffer) add(index int, key, suffix, value []byte, repeats int64) bool {
	p := &b.partitions[index]
	size := len(key) + len(suffix) + len(value) + recordOverhead
	if p.open.end+size > p.limit && !b.extend(p, size) {
		return false
	}
	dst := binary.AppendUvarint(b.mem[:p.open.end], uint64(len(key)+len(suffix)+1))
	if short.Loadable(key) { // short.Append, which is too large to be inlined
		first, second := short.Load(key, short.Width)
		dst = short.Store(dst, first, second, len(key))
	} else {
		dst = append(dst, key...)
	}
	if len(suffix) > 0 {
		dst = short.Append(dst, suffix)
	}
	if len(value) == 0 && repeats == 0 {
		dst = append(dst, 0)
	} else {
		dst = appendRest(dst, value, repeats)
	}
	p.open.end = len(dst)
	p.records++
	return true
}

// extend makes room in p for a record of the given size. It goes by short steps
// and prefetches the next, as no processor foresees so many streams of writes.
func (b *buffer) extend(p *partition, recordSize int) bool {
	const lines = 8
	if p.open.end+recordSize > p.end && !b.openChunk(p, recordSize) {
		return false
	}
	p.limit = min(p.open.end+recordSize+lines*arena.CacheLine, p.end)
	var offsets [lines/2 + 1]uint32
	for i := range offsets {
		offsets[i] = uint32(min(p.limit+2*i*arena.CacheLine, p.end))
	}
	prefetch(b.mem, offsets[:], arena.CacheLine)
	return true
}

// openChunk gives p a new chunk with room for a record of the given size.
func (b *buffer) openChunk(p *partition, recordSize int) bool {
	size, capacity := b.chunkSize, b.chunkSize/minRecordSize
	if recordSize > size/4 { // would leave too much of a standard chunk unused
		size, capacity = recordSize, 1+recordOverhead/minRecordSize
	}
	mostRecords := max(b.mostRecords, p.records+capacity)
	if sortMemory(b.used+size, mostRecords) > len(b.mem) {
		return false
	}
	if p.open.end > p.open.start {
		p.full = append(p.full, p.open)
	}
	p.open, p.end = span{b.used, b.used}, b.used+size
	b.used, b.mostRecords = p.end, mostRecords
	return true
}

func (b *buffer) isHalfFull() bool {
	return sortMemory(b.used, b.mostRecords) > len(b.mem)/2-arena.CacheLine
}

// lend gives up the last size bytes of memory, unless that would leave too little.
func (b *buffer) lend(size int) (mem []byte) {
	if size > len(b.mem)/2 || b.isHalfFull() {
		return nil
	}
	b.mem, mem = arena.Split(b.mem, len(b.mem)-size)
	return mem
}

// chunks yields the partition's chunks in the order in which they were filled.
func (p *partition) chunks(yield func(span) bool) {
	for _, chunk := range p.full {
		if !yield(chunk) {
			return
		}
	}
	yield(p.open)
}

func (p *partition) bytes() (n int) {
	for chunk := range p.chunks {
		n += chunk.end - chunk.start
	}
	return n
}

// sorted returns one partition in key order. It is valid until the next call.
func (b *buffer) sorted(index int) *Merger {
	p := &b.partitions[index]
	b.sorter.reset(b.mem, b.used, p.records)
	for chunk := range p.chunks {
		b.sorter.index(chunk)
	}
	return &Merger{sorter: &b.sorter}
}

// copyTo writes one partition as it lies.
func (b *buffer) copyTo(index int, w *Writer) error {
	p := &b.partitions[index]
	w.extent.Unsorted = int64(p.records)
	for chunk := range p.chunks {
		if err := w.addRecords(b.mem[chunk.start:chunk.end]); err != nil {
			return err
		}
	}
	return nil
}

func (b *buffer) reset() {
	b.used, b.mostRecords = 0, 0
	for i := range b.partitions {
		b.partitions[i] = partition{full: b.partitions[i].full[:0]}
	}
}
