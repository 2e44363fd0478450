package shuffle

import (
	"bytes"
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

// ByRange returns the partition function that counts the bounds at or below a
// key, so that partitions follow each other in key order.
func ByRange(bounds [][]byte) func(key []byte) (int, error) {
	if len(bounds) == 0 {
		return func([]byte) (int, error) { return 0, nil }
	}
	// The search runs on the 8 bytes after those that all the bounds share.
	shared := bounds[0][:commonPrefix(bounds[0], bounds[len(bounds)-1])]
	words := slices.Repeat([]uint64{1<<64 - 1}, 1<<bits.Len(uint(len(bounds))))
	for i, bound := range bounds {
		words[i] = firstWord(bound[len(shared):])
	}
	return func(key []byte) (int, error) {
		if len(shared) > 0 {
			switch bytes.Compare(key[:min(len(key), len(shared))], shared) {
			case -1:
				return 0, nil
			case 1:
				return len(bounds), nil
			}
		}
		word, below := firstWord(key[len(shared):]), 0
		for step := len(words) / 2; step > 0; step /= 2 {
			_, less := bits.Sub64(words[below+step-1], word, 0)
			below += step & -int(less)
		}
		if words[below] != word {
			return below, nil
		}
		rest := bounds[below:]
		return below + sort.Search(len(rest), func(i int) bool { return bytes.Compare(rest[i], key) > 0 }), nil
	}
}

func firstWord(key []byte) uint64 { return bits.ReverseBytes64(sketchOf(key).a) }
