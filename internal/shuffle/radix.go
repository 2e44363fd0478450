package shuffle

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/quern/quern/internal/arena"
	"github.com/quern/quern/internal/short"
)

// An entry stands for one key while it is sorted.
type entry struct {
	// word is the 7 key bytes being compared, then how many bytes are left
	// from the first of them, capped at keyGoesOn. Words order as keys do.
	word           uint64
	offset, length uint32
}

const (
	entrySize = 16
	wordBytes = 7
	keyGoesOn = wordBytes + 1
	// smallSort is the most entries that insertion sort beats a radix pass on.
	smallSort    = 24
	maxDigitBits = 12
	// maxStretch is about how many entries are finished at a time.
	maxStretch = 256
	// firstStep is how many bytes of tied keys are compared at first.
	firstStep = 256
	// Records are prefetched a few at a time, as a processor drops the
	// prefetches that it has no room for, and lookahead entries early.
	readBatch = 8
	lookahead = 3 * readBatch

	// sortCost is the bytes for each record being sorted: an entry, its copy and a mark.
	sortCost      = 2*entrySize + 4
	maxSortMemory = 2 << 30 // entries hold 32-bit offsets
)

// sortMemory is what it takes to sort records that fill the given bytes.
func sortMemory(bytes, records int) int { return bytes + slack + arena.CacheLine + records*sortCost }

// sortWord loads the word for the left bytes at offset. keys must have slack.
func sortWord(keys []byte, offset, left int) uint64 {
	n := min(left, keyGoesOn)
	return bits.ReverseBytes64(binary.LittleEndian.Uint64(keys[offset:])&short.Mask(n)[0])&^0xff | uint64(n)
}

// A sorter is a stable most-significant-digit radix sort. It builds each digit
// from only the bits that vary, so shared prefixes and narrow alphabets, which
// is most text, cost few passes. It sorts no further ahead than it is read, so
// that a record is used while it is still in the cache.
type sorter struct {
	records []byte
	sides   [2][]entry // each pass moves a bucket from one to the other
	marks   []uint32
	pending []bucket // the first in key order is last
	sorted  []entry

	queue  []entry // in memory; those that come before sorted
	memory [maxStretch]entry
	counts digitCounts
}

// A bucket is a range of entries that agree on their first depth key bytes.
type bucket struct {
	start, end, depth int
	side              uint8
	// nearly says that no entry is far from its place.
	nearly bool
}

// reset prepares to sort records that lie in the first bytes of mem, using the
// rest of it. All of them must then be indexed.
func (s *sorter) reset(mem []byte, bytes, records int) {
	var room []byte
	s.records, room = arena.Split(mem, bytes+slack+arena.CacheLine-1)
	s.sides[0], room = arena.Slice[entry](room, records)
	s.sides[1], room = arena.Slice[entry](room, records)
	s.marks, _ = arena.Slice[uint32](room, records)
	s.sides[0], s.sorted, s.queue = s.sides[0][:0], nil, nil
	s.pending = append(s.pending[:0], bucket{end: records})
}

// index takes in the records in a span of memory.
func (s *sorter) index(records span) {
	s.sides[0] = appendEntries(s.sides[0], s.records, records.start, records.end)
}

// nextBatch returns the next few entries in order, or none at the end.
func (s *sorter) nextBatch() []entry {
	if len(s.queue) < lookahead+readBatch {
		n := copy(s.memory[:], s.queue)
		for n < len(s.memory) && (len(s.sorted) > 0 || s.sortMore()) {
			copied := copy(s.memory[n:], s.sorted)
			n, s.sorted = n+copied, s.sorted[copied:]
		}
		s.queue = s.memory[:n]
	}
	queue := s.queue
	if len(queue) >= lookahead+readBatch {
		prefetchEntries(s.records, queue[lookahead:lookahead+readBatch])
	}
	n := min(len(queue), readBatch)
	s.queue = queue[n:]
	return queue[:n]
}

// done is the share of the entries that has been sorted.
func (s *sorter) done() float64 {
	if len(s.pending) == 0 {
		return 1
	}
	return float64(s.pending[len(s.pending)-1].start-len(s.sorted)) / float64(len(s.sides[0]))
}

// sortMore refills sorted, unless nothing is left.
func (s *sorter) sortMore() bool {
	for len(s.pending) > 0 {
		b := s.pending[len(s.pending)-1]
		s.pending = s.pending[:len(s.pending)-1]
		part := s.sides[b.side][b.start:b.end]
		if b.nearly || len(part) <= smallSort {
			s.finish(part, b.depth)
			s.sorted = part
			return true
		}
		varying := varyingBits(part)
		for varying == 0 && byte(part[0].word) == keyGoesOn {
			b.depth, varying = s.descend(part, b.depth)
		}
		if varying == 0 {
			s.sorted = part
			return true
		}
		// While entries are in the order of their records, fuller words come cheap.
		firstPass, allGoOn := len(part) == len(s.marks), byte(varying) == 0 && byte(part[0].word) == keyGoesOn
		if shared := bits.LeadingZeros64(varying) / 8; firstPass && allGoOn && shared > 2 {
			b.depth += shared
			s.load(part, b.depth)
			varying = varyingBits(part)
		}
		s.distribute(b, varying)
	}
	return false
}

func varyingBits(entries []entry) (varying uint64) {
	first := entries[0].word
	for i := range entries {
		varying |= entries[i].word ^ first
	}
	return varying
}

// distribute orders a bucket by one digit, and queues what results: large
// buckets singly, and small ones in stretches that one sweep can finish.
func (s *sorter) distribute(b bucket, varying uint64) {
	from, to := s.sides[b.side][b.start:b.end], s.sides[b.side^1][b.start:b.end]
	size := bits.Len(uint(len(from)))
	d, width := chooseDigit(varying, min(size+1, maxDigitBits, 32-size))
	d.count(from, width, &s.counts, s.marks)

	queue := func(start, end int, nearly bool) {
		if start < end {
			s.pending = append(s.pending, bucket{b.start + start, b.start + end, b.depth, b.side ^ 1, nearly})
		}
	}
	starts, start, stretchEnd := s.counts[:1<<width], len(to), len(to)
	for i := len(starts) - 1; i >= 0; i-- {
		count := int(starts[i] >> (width & 31))
		start -= count
		starts[i] = uint32(start)
		if count > smallSort {
			queue(start+count, stretchEnd, true)
			queue(start, start+count, false)
			stretchEnd = start
		} else if stretchEnd-start > maxStretch {
			queue(start, stretchEnd, true)
			stretchEnd = start
		}
	}
	queue(0, stretchEnd, true)
	scatter(from, to, width, &s.counts, s.marks)
}

// finish sorts entries, none of which is far from its place, to the very end
// of their keys.
func (s *sorter) finish(entries []entry, depth int) {
	tied := false
	for i := 1; i < len(entries); i++ {
		// The records, which ties will need, arrive while this loop mispredicts its branches.
		if i%readBatch == 1 && len(entries) > readBatch {
			prefetchEntries(s.records, entries[i-1:min(i-1+readBatch, len(entries))])
		}
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].word >= e.word; j-- {
			if entries[j-1].word == e.word {
				tied = tied || byte(e.word) == keyGoesOn
				break
			}
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
	for start := 0; tied && start < len(entries); {
		word, end := entries[start].word, start+1
		for end < len(entries) && entries[end].word == word {
			end++
		}
		if ties := entries[start:end]; len(ties) > 1 && byte(word) == keyGoesOn {
			if deeper, varying := s.descend(ties, depth); varying != 0 || byte(ties[0].word) == keyGoesOn {
				s.finish(ties, deeper)
			}
		}
		start = end
	}
}

// descend reloads entries whose words all tie, from the first place at which
// their keys differ. It returns that depth and the bits that vary there.
func (s *sorter) descend(entries []entry, depth int) (int, uint64) {
	depth += wordBytes
	// Keys are compared in doubling steps. Or else each key that leaves a long
	// prefix early would have all the others compared to their ends in vain.
	for step := firstStep; ; step *= 2 {
		shared := s.key(entries[0])[depth:]
		if len(shared) < keyGoesOn {
			shared = nil
		}
		n := s.skip(entries, depth, shared[:min(len(shared), step)])
		if depth += n; n < step {
			return depth, varyingBits(entries)
		}
	}
}

// skip loads the words that follow as much of shared as every key has at depth,
// and returns how much that is.
func (s *sorter) skip(entries []entry, depth int, shared []byte) int {
	// A record is fetched once, for both steps, unless a later one shortens shared.
	stale := 0
	for start := 0; start < len(entries); start += maxStretch {
		part := entries[start:min(start+maxStretch, len(entries))]
		if len(part) > smallSort {
			touch(s.records, part, depth, depth+len(shared))
		}
		for i := 0; i < len(part) && len(shared) > 0; i++ {
			if rest := s.key(part[i])[depth:]; !bytes.HasPrefix(rest, shared) {
				shared, stale = shared[:commonPrefix(shared, rest)], start
			}
		}
		s.load(part, depth+len(shared))
	}
	s.load(entries[:stale], depth+len(shared))
	return len(shared)
}

// load sets the words for depth.
func (s *sorter) load(entries []entry, depth int) {
	records := s.records
	for i := range entries {
		e := &entries[i]
		e.word = sortWord(records, int(e.offset)+depth, int(e.length)-depth)
	}
}

// touch brings the keys' bytes at two depths into the cache. In so short a
// loop, the processor waits for dozens of them at once.
//
//go:noinline
func touch(records []byte, entries []entry, near, far int) (sum byte) {
	for _, e := range entries {
		sum += records[int(e.offset)+near] + records[e.offset+min(uint32(far), e.length)+wordBytes]
	}
	return sum
}

func (s *sorter) key(e entry) []byte { return s.records[e.offset : e.offset+e.length] }
