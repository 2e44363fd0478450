package shuffle

import (
	"errors"
	"fmt"
	"slices"

	"github.com/quern/quern/internal/short"
)

// Rules say how a job's pairs are partitioned, ordered and combined.
type Rules struct {
	Partitions int
	// Ranges or Partition places a key. If both are nil, Hash modulo Partitions does.
	Ranges    *Ranges
	Partition func(key []byte) (int, error)
	// SortValues moves each value onto the end of its key, so that it sorts
	// too. Keys must then be prefix-free.
	SortValues bool
	Combiner   Combiner
	// Maps is how many outputs a reduce will read. If 0, every segment is sorted.
	Maps int
	// InputSize, in bytes, keeps the table of a small task small.
	InputSize int64
}

// A Collector takes the pairs of one map attempt and writes its output file.
type Collector struct {
	rules    Rules
	ws       Workspace
	id       uint64
	buffer   *buffer
	tally    *tally // nil once it cannot help
	byHash   bool   // no rule places the keys
	hasTable bool   // that combines in front of it
	spills   []partitionedFile
	digest   uint64
	key      []byte
}

// MapOutput describes a finished output file.
type MapOutput struct {
	// Digest is the same for any two attempts that emitted the same pairs,
	// whatever their order and however they were spilled and combined.
	Digest uint64
	Size   int64
	// Spills counts the sorted files that had to be merged into the output.
	Spills int
}

// NewCollector starts the output file with the given id.
func NewCollector(rules Rules, ws Workspace, id uint64) *Collector {
	return &Collector{
		rules: rules, ws: ws, id: id, buffer: newBuffer(ws.Memory, rules.Partitions), tally: new(tally),
		byHash: rules.Ranges == nil && rules.Partition == nil,
	}
}

// Add implements Sink. It only reads key and value, and lets neither escape to
// the heap, so a caller need not copy them.
func (c *Collector) Add(key, value []byte) error {
	if c.tally != nil {
		return c.addTallied(key, value)
	}
	if !c.byHash || !short.Loadable(key) || !short.Loadable(value) {
		hash := Hash(key)
		c.digest += mix(hash, hashValue(value))
		return c.store(hash, key, value, 0)
	}
	// Most pairs are this short, and for them the calls would cost more than the work.
	k, v := shortSketch(key), shortSketch(value)
	hash := k.hash()
	c.digest += mix(hash, v.hash())
	if p := &c.buffer.partitions[c.partitionOf(hash)]; p.open.end+maxShortRecord <= p.limit {
		record := (*[maxShortRecord]byte)(c.buffer.mem[p.open.end:])
		k.put(record, 1)
		if n := byte(len(key)); c.rules.SortValues {
			v.put(record, n+1)
			n += byte(len(value))
			record[0], record[(n+1)%maxShortRecord] = n+1, 0
		} else {
			v.put(record, n+2)
			record[0], record[(n+1)%maxShortRecord] = n+1, byte(2*len(value))
		}
		p.open.end += len(key) + len(value) + minRecordSize
		p.records++
		return nil
	}
	return c.store(hash, key, value, 0)
}

func (c *Collector) partitionOf(hash uint64) int {
	n := uint32(c.rules.Partitions)
	if n&(n-1) == 0 { // spares a division
		return int(uint32(hash) & (n - 1))
	}
	return int(uint32(hash) % n)
}

func hashValue(value []byte) uint64 {
	if len(value) == 0 {
		return 0
	}
	return Hash(value)
}

func (c *Collector) store(hash uint64, key, value []byte, repeats int64) error {
	if len(key)+len(value) > MaxPairSize {
		return fmt.Errorf("a key and value of %d bytes are over the limit of 1 GiB", len(key)+len(value))
	}
	var partition int
	switch {
	case c.rules.Ranges != nil:
		partition = c.rules.Ranges.Of(key)
	case c.rules.Partition != nil:
		var err error
		c.key = append(c.key[:0], key...)
		if partition, err = c.rules.Partition(c.key); err != nil {
			return err
		}
	default:
		partition = c.partitionOf(hash)
	}
	var suffix []byte
	if c.rules.SortValues {
		suffix, value = value, nil
	}
	if c.buffer.add(partition, key, suffix, value, repeats) {
		return nil
	}
	return c.overflow(partition, key, suffix, value, repeats)
}

// overflow stores a pair for which the buffer has no room.
func (c *Collector) overflow(partition int, key, suffix, value []byte, repeats int64) error {
	if c.buffer.used > 0 {
		if err := c.spill(c.writeSorted); err != nil {
			return err
		}
		if c.buffer.add(partition, key, suffix, value, repeats) {
			return nil
		}
	}
	// The pair is larger than the whole buffer, so it is a spill of its own.
	return c.spill(func(p int, w *Writer) error {
		if p != partition {
			return nil
		}
		if len(suffix) > 0 {
			return w.add(slices.Concat(key, suffix), nil, repeats)
		}
		return w.add(key, value, repeats)
	})
}

func (c *Collector) writeSorted(partition int, w *Writer) error {
	if c.buffer.partitions[partition].records == 0 {
		return nil
	}
	return Fold(c.rules.Combiner, w, c.buffer.sorted(partition).SendTo)
}

// writeLast writes a partition of the last spill.
func (c *Collector) writeLast(partition int, w *Writer) error {
	if len(c.spills) == 0 && c.leavesUnsorted(&c.buffer.partitions[partition]) {
		return c.buffer.copyTo(partition, w)
	}
	return c.writeSorted(partition, w)
}

func (c *Collector) spill(fill func(partition int, w *Writer) error) error {
	file, err := c.ws.writeFile(c.id, c.rules.Partitions, fill)
	c.spills = append(c.spills, file)
	c.buffer.reset()
	return err
}

// Finish writes the output under a temporary name and renames it to path.
func (c *Collector) Finish(path string) (MapOutput, error) {
	if err := c.endTally(); err != nil {
		return MapOutput{}, err
	}
	if c.buffer.used > 0 || len(c.spills) == 0 {
		if err := c.spill(c.writeLast); err != nil {
			return MapOutput{}, err
		}
	}
	out, file := MapOutput{Digest: c.digest}, c.spills[0]
	if len(c.spills) > 1 {
		var err error
		if file, err = c.ws.writeFile(c.id, c.rules.Partitions, c.mergeSpills); err != nil {
			return MapOutput{}, err
		}
		out.Spills = len(c.spills)
	}
	last := file.extents[len(file.extents)-1]
	out.Size = last.Offset + last.Size
	return out, scratchError(c.ws.Disk.Rename(file.path, path))
}

func (c *Collector) mergeSpills(partition int, w *Writer) error {
	var segments []Segment
	for _, spill := range c.spills {
		if s := spill.segment(partition); s.LargestBlock > 0 {
			segments = append(segments, s)
		}
	}
	m, err := Merge(c.ws, segments)
	if err != nil {
		return err
	}
	return errors.Join(Fold(c.rules.Combiner, w, m.SendTo), m.Close())
}
