package shuffle

import (
	"encoding/binary"
	"math/bits"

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
)

// sortWord loads the word for the left bytes at offset. keys must have slack.
func sortWord(keys []byte, offset, left int) uint64 {
	n := min(left, keyGoesOn)
	return bits.ReverseBytes64(binary.LittleEndian.Uint64(keys[offset:])&short.Mask(n)[0])&^0xff | uint64(n)
}

// A sorter is a stable most-significant-digit radix sort. It builds each digit
// from only the bits that vary, so shared prefixes and narrow alphabets, which
// is most text, cost few passes.
type sorter struct {
	keys    []byte
	pending []bucket
	counts  [1 << maxDigitBits]uint32
}

// A bucket is a range of entries that agree on their first depth key bytes.
type bucket struct{ start, end, depth int }

// sort orders entries, whose words are loaded for depth 0, using spare.
func (s *sorter) sort(entries, spare []entry) {
	s.pending = append(s.pending[:0], bucket{0, len(entries), 0})
	for len(s.pending) > 0 {
		b := s.pending[len(s.pending)-1]
		s.pending = s.pending[:len(s.pending)-1]
		part := entries[b.start:b.end]
		if len(part) <= smallSort {
			s.finish(part, b.depth)
			continue
		}
		varying := varyingBits(part)
		if varying == 0 {
			if byte(part[0].word) == keyGoesOn {
				b.depth = s.descend(part, b.depth)
				s.pending = append(s.pending, b)
			}
			continue
		}
		s.distribute(part, spare[:len(part)], b, varying)
	}
}

func varyingBits(entries []entry) (varying uint64) {
	first := entries[0].word
	for i := range entries {
		varying |= entries[i].word ^ first
	}
	return varying
}

// distribute orders part by one digit. It queues the large buckets that
// result, and finishes each stretch of small ones in a single sweep.
func (s *sorter) distribute(part, spare []entry, b bucket, varying uint64) {
	d, width := chooseDigit(varying, min(bits.Len(uint(len(part)))+1, maxDigitBits))
	const digitMask = 1<<maxDigitBits - 1
	ends := s.counts[:1<<width]
	clear(ends)
	for i, e := range part {
		spare[i] = e
		s.counts[d.of(e.word)&digitMask]++
	}
	var sum uint32
	for i, count := range ends {
		ends[i], sum = sum, sum+count
	}
	for _, e := range spare {
		next := &s.counts[d.of(e.word)&digitMask]
		part[*next] = e
		*next++
	}
	stretch, start := 0, 0
	for _, end := range ends {
		if int(end)-start > smallSort {
			s.finish(part[stretch:start], b.depth)
			s.pending = append(s.pending, bucket{b.start + start, b.start + int(end), b.depth})
			stretch = int(end)
		}
		start = int(end)
	}
	s.finish(part[stretch:], b.depth)
}

// A digit gathers up to three fields of a word into one small number.
type digit struct {
	shift0, shift1, shift2 uint8
	mask0, mask1, mask2    uint32
}

func (d *digit) of(word uint64) uint32 {
	return uint32(word>>(d.shift0&63))&d.mask0 | uint32(word>>(d.shift1&63))&d.mask1 | uint32(word>>(d.shift2&63))&d.mask2
}

// chooseDigit takes at most limit of the leading varying bits, a byte's at a time.
func chooseDigit(varying uint64, limit int) (d digit, width int) {
	var lows, widths [3]int
	for i := 0; i < len(lows) && varying != 0 && width < limit; i++ {
		top := bits.Len64(varying)
		inByte := varying &^ (1<<((top-1)&^7) - 1)
		lows[i] = max(bits.TrailingZeros64(inByte), top-(limit-width))
		widths[i] = top - lows[i]
		width += widths[i]
		varying &^= inByte
	}
	field := func(i, position int) (shift uint8, mask uint32) {
		return uint8(lows[i] - position), (1<<widths[i] - 1) << position
	}
	d.shift0, d.mask0 = field(0, widths[1]+widths[2])
	d.shift1, d.mask1 = field(1, widths[2])
	d.shift2, d.mask2 = field(2, 0)
	return d, width
}

// finish sorts entries, none of which is far from its place, to the very end
// of their keys.
func (s *sorter) finish(entries []entry, depth int) {
	tied := false
	for i := 1; i < len(entries); i++ {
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
			s.finish(ties, s.descend(ties, depth))
		}
		start = end
	}
}

// descend reloads entries whose words all tie, from further along their keys,
// and returns the new depth.
func (s *sorter) descend(entries []entry, depth int) int {
	depth += wordBytes
	if s.load(entries, depth) || byte(entries[0].word) != keyGoesOn {
		return depth
	}
	// Two ties in a row suggest a long shared prefix: skip it in one step.
	shared := s.key(entries[0])[depth:]
	for _, e := range entries[1:] {
		shared = shared[:commonPrefix(shared, s.key(e)[depth:])]
	}
	s.load(entries, depth+len(shared))
	return depth + len(shared)
}

// load sets the words for depth and reports whether they differ.
func (s *sorter) load(entries []entry, depth int) bool {
	var some, all uint64 = 0, 1<<64 - 1
	for i := range entries {
		e := &entries[i]
		e.word = sortWord(s.keys, int(e.offset)+depth, int(e.length)-depth)
		some, all = some|e.word, all&e.word
	}
	return some != all
}

func (s *sorter) key(e entry) []byte { return s.keys[e.offset : e.offset+e.length] }
