package shuffle

import (
	"bytes"
	"math/bits"
	"slices"
	"sort"
)

// Bounds picks the keys that cut sample into the given number of equal ranges.
// It sorts sample.
func Bounds(sample [][]byte, partitions int) [][]byte {
	if len(sample) == 0 {
		return nil
	}
	slices.SortFunc(sample, bytes.Compare)
	bounds := make([][]byte, partitions-1)
	for i := range bounds {
		bounds[i] = sample[(i+1)*len(sample)/partitions]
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

func keyPrefix(key []byte) uint64 {
	var a uint64
	if len(key) >= slack || loadable(key) {
		a, _ = head(key, min(len(key), 8))
	} else {
		a, _ = pack(key)
	}
	return bits.ReverseBytes64(a)
}
