package shuffle

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"
)

// A SampledKey stands for Weight pairs.
type SampledKey struct {
	Key    []byte
	Weight float64
}

// Bounds picks the keys that cut sample into at most the given number of
// ranges, as equal in weight as its heavy keys allow. It sorts sample.
func Bounds(sample []SampledKey, partitions int) (bounds [][]byte) {
	slices.SortFunc(sample, func(a, b SampledKey) int { return bytes.Compare(a.Key, b.Key) })
	var total, below float64
	for _, s := range sample {
		total += s.Weight
	}
	for _, s := range sample {
		for len(bounds) < partitions-1 && below*float64(partitions) >= total*float64(len(bounds)+1) {
			bounds = append(bounds, s.Key)
		}
		below += s.Weight
	}
	return slices.CompactFunc(bounds, bytes.Equal)
}

// Ranges partitions keys so that partitions follow each other in key order.
type Ranges struct {
	bounds [][]byte
	// The search runs on words, the 8 bytes after those that all bounds share.
	shared []byte
	words  []uint64
}

// NewRanges returns the ranges between bounds, which are sorted.
func NewRanges(bounds [][]byte) *Ranges {
	r := &Ranges{bounds: bounds, words: slices.Repeat([]uint64{1<<64 - 1}, 1<<bits.Len(uint(len(bounds))))}
	if len(bounds) > 0 {
		r.shared = bounds[0][:commonPrefix(bounds[0], bounds[len(bounds)-1])]
	}
	for i, bound := range bounds {
		r.words[i] = firstWord(bound[len(r.shared):])
	}
	return r
}

// Of counts the bounds at or below key.
func (r *Ranges) Of(key []byte) int {
	if len(r.shared) > 0 {
		switch bytes.Compare(key[:min(len(key), len(r.shared))], r.shared) {
		case -1:
			return 0
		case 1:
			return len(r.bounds)
		}
	}
	words, word, below := r.words, firstWord(key[len(r.shared):]), 0
	for step := len(words) / 2; step > 0; step /= 2 {
		_, less := bits.Sub64(words[below+step-1], word, 0)
		below += step & -int(less)
	}
	if words[below] != word {
		return below
	}
	rest := r.bounds[below:]
	return below + sort.Search(len(rest), func(i int) bool { return bytes.Compare(rest[i], key) > 0 })
}

func firstWord(key []byte) uint64 {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	return bits.ReverseBytes64(sketchOf(key).a)
}
