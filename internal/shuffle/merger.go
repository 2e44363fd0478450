package shuffle

import (
	"errors"
	"io"
)

// A Merger reads segments as one sorted stream. Equal keys come in the order
// of their segments, so values repeat their order from run to run.
type Merger struct {
	// Key and Value are the current pair, valid until the next call to Next.
	// They must not be written to. Key is followed by short.Width readable bytes.
	Key, Value []byte
	// Pairs counts those that have been read.
	Pairs   int64
	repeats int64 // of the current pair, still to come

	// Records come either from a sorter, in memory...
	sorter *sorter
	batch  []entry
	next   int // in batch

	// ...or from a tournament of readers.
	readers  []Reader
	segments []Segment
	losers   []rank // losers[i] lost the match at node i; losers[0] is unused
	winner   int    // the reader that Key is from, or -1 before and after
	first    rank
	files    []io.Closer
	err      error
}

// Next moves to the next pair. After it returns false, see Err.
func (m *Merger) Next() bool {
	if m.repeats > 0 {
		m.repeats--
		m.Pairs++
		return true
	}
	if uint(m.next) >= uint(len(m.batch)) {
		if m.sorter == nil {
			return m.nextMerged()
		}
		if m.batch, m.next = m.sorter.nextBatch(), 0; len(m.batch) == 0 {
			return false
		}
	}
	e := m.batch[m.next]
	m.next++
	m.Pairs++
	mem, end := m.sorter.records, int(e.offset)+int(e.length)
	m.Key = mem[e.offset:end:end]
	if first := mem[end]; first&oddRest == 0 {
		m.Value = mem[end+1:][: first/2 : first/2]
	} else {
		m.Value, m.repeats, _ = cutRest(mem[end:])
	}
	return true
}

// HasRepeats reports whether the next pair is known to equal this one.
func (m *Merger) HasRepeats() bool { return m.repeats > 0 }

// Err is why Next returned false, or nil at the end of the stream.
func (m *Merger) Err() error { return m.err }

// Send passes the current pair to out, and moves past up to limit of its
// repeats, which it passes too.
func (m *Merger) Send(out Sink, limit int64) error {
	if m.repeats == 0 {
		return out.Add(m.Key, m.Value)
	}
	repeats := min(m.repeats, limit)
	m.repeats, m.Pairs = m.repeats-repeats, m.Pairs+repeats
	return AddTimes(out, m.Key, m.Value, 1+repeats)
}

// SendTo passes every remaining pair to out.
func (m *Merger) SendTo(out Sink) error {
	for m.Next() {
		if err := m.Send(out, m.repeats); err != nil {
			return err
		}
	}
	return m.err
}

// Done is the share of the stream that has been read, from 0 to 1.
func (m *Merger) Done() float64 {
	if m.sorter != nil {
		return m.sorter.done()
	}
	var unread, total int64
	for i := range m.readers {
		unread += m.readers[i].Unread()
		total += m.segments[i].Size
	}
	return 1 - float64(unread)/float64(max(total, 1))
}

// Close closes the segments' files.
func (m *Merger) Close() error {
	var err error
	for _, f := range m.files {
		err = errors.Join(err, f.Close())
	}
	m.files = nil
	return scratchError(err)
}
