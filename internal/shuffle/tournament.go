package shuffle

import (
	"bytes"
	"math/bits"

	"github.com/quern/quern/internal/short"
)

// Sorted segments are merged by a loser tree over cached key prefixes: most
// pairs find their place in a few subtractions, with no branch to mispredict.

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

// startTournament reads each reader's first pair and plays every match.
func (m *Merger) startTournament() {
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

// nextMerged moves to the least pair of any reader.
func (m *Merger) nextMerged() bool {
	best := m.first
	if m.winner >= 0 {
		r := &m.readers[m.winner]
		switch {
		case !r.Next():
			m.noteEnd(m.winner)
			best = exhausted
		case r.sameKey: // the same key from the same reader still wins
			m.Value, m.repeats = r.Value, r.repeats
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
	m.Key, m.Value, m.repeats = r.Key[:len(r.Key):len(r.Key)], r.Value, r.repeats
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
