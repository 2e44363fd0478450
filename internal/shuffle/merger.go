package shuffle

import (
	"bytes"
	"errors"
	"io"
	"math/bits"

	"github.com/quern/quern/internal/short"
)

// A Merger reads sorted segments as one sorted stream. Equal keys come in the
// order of their segments, so values repeat their order from run to run.
//
// It is a loser tree over cached key prefixes: most pairs find their place in
// a few subtractions, with no branch to mispredict.
type Merger struct {
	// Key and Value are the current pair, valid until the next call to Next.
	Key, Value []byte
	// Pairs counts those that have been read.
	Pairs int64

	readers  []Reader
	segments []Segment
	losers   []rank // losers[i] lost the match at node i; losers[0] is unused
	winner   int    // the reader that Key is from, or -1 before and after
	first    rank
	files    []io.Closer
	err      error
}

// A rank orders readers as a 128-bit number: 13 bytes of the key, its length
// capped at longKey, and the reader's index.
type rank struct{ hi, lo uint64 }

const (
	rankBytes  = 13
	longKey    = rankBytes + 1
	readerBits = 16
	maxReaders = 1 << readerBits
)

func rankOf(key []byte, reader int) rank {
	a, b := short.Load(key, min(len(key), rankBytes))
	return rank{bits.ReverseBytes64(a), bits.ReverseBytes64(b) | uint64(min(len(key), longKey)<<readerBits|reader)}
}

// exhausted ranks after every key.
var exhausted = rank{1<<64 - 1, 1<<64 - 1}

func (r rank) reader() int  { return int(r.lo % maxReaders) }
func (r rank) isLong() bool { return byte(r.lo>>readerBits) == longKey }

// start reads each reader's first pair and plays the whole tournament.
func (m *Merger) start() {
	n := len(m.readers)
	m.losers, m.winner, m.first = make([]rank, n), -1, exhausted
	winners := make([]rank, 2*n)
	for i := range m.readers {
		if r := &m.readers[i]; r.Next() {
			winners[n+i] = rankOf(r.Key, i)
		} else {
			winners[n+i] = exhausted
			m.noteEnd(i)
		}
	}
	for i := n - 1; i > 0; i-- {
		winners[i], m.losers[i] = winners[2*i], winners[2*i+1]
		if m.before(m.losers[i], winners[i]) {
			winners[i], m.losers[i] = m.losers[i], winners[i]
		}
	}
	if n > 0 {
		m.first = winners[1]
	}
}

// before is the order of ranks in full, for when their prefixes may tie.
func (m *Merger) before(a, b rank) bool {
	if a.hi == b.hi && (a.lo^b.lo)>>readerBits == 0 && a.isLong() {
		if c := bytes.Compare(m.readers[a.reader()].Key[rankBytes:], m.readers[b.reader()].Key[rankBytes:]); c != 0 {
			return c < 0
		}
	}
	return a.hi < b.hi || a.hi == b.hi && a.lo < b.lo
}

// Next moves to the next pair. After it returns false, see Err.
func (m *Merger) Next() bool {
	best := m.first
	if m.winner >= 0 {
		r := &m.readers[m.winner]
		switch {
		case !r.Next():
			m.noteEnd(m.winner)
			best = exhausted
		case r.repeat: // the same key from the same reader still wins
			m.Value = r.Value
			m.Pairs++
			return true
		default:
			best = rankOf(r.Key, m.winner)
		}
		best = m.replay(best)
	}
	if best == exhausted || m.err != nil {
		m.winner, m.first = -1, exhausted
		return false
	}
	m.winner = best.reader()
	m.Pairs++
	r := &m.readers[m.winner]
	m.Key, m.Value = r.Key[:len(r.Key):len(r.Key)], r.Value
	return true
}

// replay takes the last winner's successor up the tree and returns the new winner.
func (m *Merger) replay(best rank) rank {
	losers := m.losers
	for i := uint(m.winner+len(losers)) / 2; i > 0; i /= 2 {
		other := losers[i]
		hi, lo := other.hi^best.hi, other.lo^best.lo
		_, swap := bits.Sub64(other.lo, best.lo, 0)
		_, swap = bits.Sub64(other.hi, best.hi, swap)
		if hi|lo>>readerBits|(best.lo>>readerBits&0xff^longKey) == 0 {
			if swap = 0; m.before(other, best) {
				swap = 1
			}
		}
		hi, lo = hi&-swap, lo&-swap
		losers[i] = rank{other.hi ^ hi, other.lo ^ lo}
		best = rank{best.hi ^ hi, best.lo ^ lo}
	}
	return best
}

func (m *Merger) noteEnd(reader int) {
	if err := m.readers[reader].err; err != nil && m.err == nil {
		m.err = m.segments[reader].blame(err)
	}
}

// Err is why Next returned false, or nil at the end of the stream.
func (m *Merger) Err() error { return m.err }

// SendTo passes every remaining pair to out.
func (m *Merger) SendTo(out Sink) error {
	for m.Next() {
		if err := out.Add(m.Key, m.Value); err != nil {
			return err
		}
	}
	return m.err
}

// Done is the share of the stream that has been read, from 0 to 1.
func (m *Merger) Done() float64 {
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
