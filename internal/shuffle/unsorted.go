package shuffle

import (
	"errors"
	"io"
	"math/rand/v2"
)

// One sort of a whole partition is less work than a sort in each map and a
// merge. So a map leaves a partition unsorted if it expects the reduce to hold
// all of it in memory. When that guess is wrong, the reduce sorts into files.

// enoughReduces keep the sorting about as parallel as it is in the maps.
const enoughReduces = 8

// leavesUnsorted reports whether the reduce had better sort this partition.
func (c *Collector) leavesUnsorted(p *partition) bool {
	if c.rules.Maps == 0 || c.rules.Partitions < min(c.rules.Maps, enoughReduces) || c.rules.Combiner != nil && !c.hasTable {
		return false
	}
	// Bytes count twice, as those that are fetched land in the same memory.
	return sortMemory(2*p.bytes(), p.records) <= min(len(c.ws.Memory), maxSortMemory)/8*7/c.rules.Maps
}

func (s Segment) isSorted() bool { return s.Unsorted == 0 && s.Size > headerSize }

// unsortedRun measures the leading segments that are unsorted or empty.
func unsortedRun(segments []Segment) (count int, bytes, records int64) {
	for ; count < len(segments) && !segments[count].isSorted(); count++ {
		bytes, records = bytes+segments[count].Size, records+segments[count].Unsorted
	}
	return count, bytes, records
}

// sortInMemory reads unsorted segments, of the given total size, into memory.
func (ws *Workspace) sortInMemory(segments []Segment, bytes, records int) (*Merger, error) {
	m, mem, used := &Merger{sorter: new(sorter)}, ws.Memory, 0
	m.sorter.reset(mem, bytes, records)
	for _, s := range segments {
		in, err := ws.openSegment(s)
		if err != nil {
			return nil, err
		}
		r := Reader{buf: mem[used:]}
		r.Reset(in, s.Size, s.Seed, ws.Tick)
		for r.nextBlock() { // which reads straight into mem
			m.sorter.index(span{used, used + len(r.records)})
			used += len(r.records)
			r.buf, r.records = mem[used:], nil
		}
		if err := scratchError(in.Close()); r.err != nil || err != nil {
			return nil, errors.Join(s.blame(r.err), err)
		}
	}
	return m, nil
}

// sortIntoFiles replaces each run of unsorted segments by sorted ones.
func (ws *Workspace) sortIntoFiles(segments []Segment) (sorted []Segment, err error) {
	for len(segments) > 0 {
		count, _, records := unsortedRun(segments)
		if records == 0 {
			count = max(count, 1)
			sorted, segments = append(sorted, segments[:count]...), segments[count:]
			continue
		}
		c := NewCollector(Rules{Partitions: 1}, *ws, rand.Uint64())
		for _, s := range segments[:count] {
			if err := c.addSegment(s); err != nil {
				return nil, err
			}
		}
		if err := c.spill(c.writeSorted); err != nil {
			return nil, err
		}
		for _, spill := range c.spills {
			sorted = append(sorted, spill.segment(0))
		}
		segments = segments[count:]
	}
	return sorted, nil
}

func (c *Collector) addSegment(s Segment) (err error) {
	var in io.ReadCloser
	if in, err = c.ws.openSegment(s); err != nil {
		return err
	}
	var r Reader
	r.Reset(in, s.Size, s.Seed, c.ws.Tick)
	for err == nil && r.Next() {
		err = c.store(0, r.Key, r.Value, r.repeats)
	}
	return errors.Join(err, s.blame(r.err), scratchError(in.Close()))
}
