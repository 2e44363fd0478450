package shuffle

import (
	"errors"
	"fmt"
	"slices"
)

// Rules say how a job's pairs are partitioned, ordered and combined.
type Rules struct {
	Partitions int
	// Partition places a key. If nil, Hash modulo Partitions does.
	Partition func(key []byte) (int, error)
	// SortValues moves each value onto the end of its key, so that it sorts
	// too. Keys must then be prefix-free.
	SortValues bool
	Combiner   Combiner
}

// A Collector takes the pairs of one map attempt and writes its output file.
type Collector struct {
	rules  Rules
	ws     Workspace
	id     uint64
	buffer *buffer
	spills []partitionedFile
	digest uint64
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
	return &Collector{rules: rules, ws: ws, id: id, buffer: newBuffer(ws.Memory, rules.Partitions)}
}

// Add implements Sink.
func (c *Collector) Add(key, value []byte) error {
	hash := Hash(key)
	var valueHash uint64
	if len(value) > 0 {
		valueHash = Hash(value)
	}
	c.digest += mix(hash, valueHash)
	return c.store(hash, key, value)
}

func (c *Collector) store(hash uint64, key, value []byte) error {
	if len(key)+len(value) > MaxPairSize {
		return fmt.Errorf("a key and value of %d bytes are over the limit of 1 GiB", len(key)+len(value))
	}
	var partition int
	if c.rules.Partition == nil {
		partition = int(uint32(hash) % uint32(c.rules.Partitions))
	} else {
		var err error
		if partition, err = c.rules.Partition(key); err != nil {
			return err
		}
	}
	var suffix []byte
	if c.rules.SortValues {
		suffix, value = value, nil
	}
	if c.buffer.add(partition, key, suffix, value) {
		return nil
	}
	return c.overflow(partition, key, suffix, value)
}

// overflow stores a pair for which the buffer has no room.
func (c *Collector) overflow(partition int, key, suffix, value []byte) error {
	if c.buffer.used > 0 {
		if err := c.spill(c.drain); err != nil {
			return err
		}
		if c.buffer.add(partition, key, suffix, value) {
			return nil
		}
	}
	// The pair is larger than the whole buffer, so it is a spill of its own.
	return c.spill(func(p int, w *Writer) error {
		if p != partition {
			return nil
		}
		if len(suffix) > 0 {
			return w.Add(slices.Concat(key, suffix), nil)
		}
		return w.Add(key, value)
	})
}

func (c *Collector) drain(partition int, w *Writer) error {
	return Fold(c.rules.Combiner, w, func(out Sink) error { return c.buffer.drain(partition, out) })
}

func (c *Collector) spill(fill func(partition int, w *Writer) error) error {
	file, err := c.ws.writeFile(c.id, c.rules.Partitions, fill)
	c.spills = append(c.spills, file)
	c.buffer.reset()
	return err
}

// Finish writes the output under a temporary name and renames it to path.
func (c *Collector) Finish(path string) (MapOutput, error) {
	if c.buffer.used > 0 || len(c.spills) == 0 {
		if err := c.spill(c.drain); err != nil {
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
