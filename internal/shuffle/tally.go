package shuffle

import "github.com/quern/quern/internal/short"

// Many maps emit one value, such as "1" or none, under keys that repeat. Even
// without a combiner, such pairs can be counted in a table and stored once
// each, with their repeats. As the values are all equal, so is any order of them.

// MaxRepeatedValue is the size of the largest value that may be stored once
// and read many times. Whoever lets such a value be written to must copy it.
const MaxRepeatedValue = short.Max

// A tally starts if a quarter of the first watchedPairs are repeats.
const watchedPairs = 8 << 10

type tally struct {
	value  []byte
	sketch sketch // of value
	table  *Table[int64]

	// Until there is a table, tags remembers recent hashes.
	pairs, repeats int
	tags           [watchedPairs]uint16
}

// addTallied is Add for as long as there may be only one value.
func (c *Collector) addTallied(key, value []byte) error {
	t := c.tally
	var got sketch
	if short.Loadable(value) { // as sketchOf, less a call
		got = shortSketch(value)
	} else {
		got = sketchOf(value)
	}
	switch {
	case got != t.sketch && t.pairs == 0 && len(value) <= MaxRepeatedValue:
		t.value, t.sketch = append(make([]byte, 0, slack), value...), got
	case got != t.sketch:
		if err := c.endTally(); err != nil {
			return err
		}
		return c.Add(key, value)
	case t.table != nil && short.Loadable(key):
		if a, b := short.Load(key, len(key)); t.table.AddShort(a, b, len(key), 1) {
			t.table.Advance()
		}
		return t.table.err
	case t.table != nil:
		t.table.Add(key, 1)
		return t.table.err
	}
	return c.watch(key, value)
}

// watch stores a pair as usual, and notes whether its key is a repeat.
func (c *Collector) watch(key, value []byte) error {
	t := c.tally
	hash := Hash(key)
	if tag := &t.tags[hash%watchedPairs]; *tag == uint16(hash>>48) {
		t.repeats++
	} else {
		*tag = uint16(hash >> 48)
	}
	if t.pairs++; t.pairs == watchedPairs {
		c.startTally()
	}
	c.digest += mix(hash, hashValue(value))
	return c.store(hash, key, value, 0)
}

func (c *Collector) startTally() {
	t := c.tally
	if t.repeats < t.pairs/4 || c.buffer.isHalfFull() { // or the table would be outside the budget
		c.tally = nil
		return
	}
	t.table = newTable(c, TableRules[int64]{Combine: func(a, b int64) int64 { return a + b }},
		func(hash uint64, key []byte, count *int64) error { return c.store(hash, key, t.value, *count-1) })
	t.table.salt = hashValue(t.value) ^ 1 // so that a count of 1 enters the digest as the value would
}

func (c *Collector) endTally() error {
	t := c.tally
	if c.tally = nil; t == nil || t.table == nil {
		return nil
	}
	err := t.table.Flush()
	c.buffer.mem = c.ws.Memory[:len(c.buffer.mem)+t.table.borrowed]
	return err
}
