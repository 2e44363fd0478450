package shuffle

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/zeebo/xxh3"
)

// Most keys are short, so they are handled as two machine words, loaded
// without a branch on their length and then masked.
const (
	// slack is how far past a key's start a load may reach. Buffers that hold
	// records keep this much spare at their end.
	slack = 16
	// maxShortKey is the longest key that fits two words beside its length.
	maxShortKey = 15
	minPageSize = 4096
)

// headMasks[n] keeps the first n bytes of two little-endian words.
var headMasks = func() (masks [slack + 1][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// head returns the first n <= 16 bytes of key as two little-endian words. It
// loads 16 bytes whatever n is, so key must lie in a buffer with slack or
// pass loadable.
//
//go:nocheckptr
//go:norace
func head(key []byte, n int) (a, b uint64) {
	p := (*[slack]byte)(unsafe.Pointer(unsafe.SliceData(key)))
	mask := &headMasks[n]
	return binary.LittleEndian.Uint64(p[:8]) & mask[0], binary.LittleEndian.Uint64(p[8:]) & mask[1]
}

// loadable reports whether key is short and head's load stays on its page.
func loadable(key []byte) bool {
	return uint(len(key)-1) < maxShortKey &&
		uintptr(unsafe.Pointer(unsafe.SliceData(key)))%minPageSize <= minPageSize-slack
}

// pack returns a short key, wherever it lies, as two words that are not both zero.
func pack(key []byte) (a, b uint64) {
	var padded [slack]byte
	a, b = head(padded[:], copy(padded[:], key))
	return a, b | lengthTag(key)
}

func lengthTag(key []byte) uint64 { return uint64(len(key)+1) << 56 }

// Hash is the hash that partitions keys. It is the same on every machine and
// in every run, which is what makes output files repeat.
func Hash(key []byte) uint64 {
	switch {
	case loadable(key):
		a, b := head(key, len(key))
		return mix(a, b|lengthTag(key))
	case len(key) <= maxShortKey:
		return mix(pack(key))
	}
	return xxh3.Hash(key)
}

// mix folds two words into one by a 128-bit multiplication.
func mix(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd6e8feb86659fd93)
	return hi ^ lo
}

// commonPrefix counts the leading bytes that a and b share.
func commonPrefix(a, b []byte) int {
	n, limit := 0, min(len(a), len(b))
	for ; n+8 <= limit; n += 8 {
		if diff := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); diff != 0 {
			return n + bits.TrailingZeros64(diff)/8
		}
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}
