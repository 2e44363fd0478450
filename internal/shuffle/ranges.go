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

// Bounds picks the keys that cut sample into the given number of ranges of
// equal weight. It sorts sample.
func Bounds(sample []SampledKey, partitions int) (bounds [][]byte) {
	slices.SortStableFunc(sample, func(a, b SampledKey) int { return bytes.Compare(a.Key, b.Key) })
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
	return bounds
}

// ByRange returns the partition function that counts the bounds at or below a
// key, so that partitions follow each other in key order.
func ByRange(bounds [][]byte) func(key []byte) (int, error) {
	// The search runs on 8-byte prefixes, padded to a power of two.
	prefixes := slices.Repeat([]uint64{1<<64 - 1}, 1<<bits.Len(uint(len(bounds))))
	for i, bound := range bounds {
		prefixes[i] = keyPrefix(bound)
	}
	return func(key []byte) (int, error) {
		prefix, below := keyPrefix(key), 0
		for step := len(prefixes) / 2; step > 0; step /= 2 {
			_, less := bits.Sub64(prefixes[below+step-1], prefix, 0)
			below += step & -int(less)
		}
		if prefixes[below] != prefix {
			return below, nil
		}
		rest := bounds[below:]
		return below + sort.Search(len(rest), func(i int) bool { return bytes.Compare(rest[i], key) > 0 }), nil
	}
}

func keyPrefix(key []byte) uint64 { return bits.ReverseBytes64(sketchOf(key).a) }
