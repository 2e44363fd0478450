package shuffle

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/quern/quern/internal/short"
)

// slack is how far past a key's start a load may reach. Buffers that hold
// records keep this much spare at their end.
const slack = short.Width

// pack returns a short key, wherever it lies, as two words that are not both zero.
func pack(key []byte) (a, b uint64) {
	var padded [slack]byte
	a, b = short.Load(padded[:], copy(padded[:], key))
	return a, b | lengthTag(key)
}

func lengthTag(key []byte) uint64 { return uint64(len(key)+1) << 56 }

// A sketch is the start of a key and its length, both capped. Keys whose
// sketches differ are different, and short keys whose sketches agree are equal.
type sketch struct{ a, b uint64 }

func sketchOf(key []byte) sketch {
	if len(key) < slack && !short.Loadable(key) {
		a, b := pack(key)
		return sketch{a, b}
	}
	a, b := short.Load(key, min(len(key), short.Max))
	return sketch{a, b | uint64(min(len(key), slack)+1)<<56}
}

// Hash is the hash that partitions keys. It is the same on every machine and
// in every run, which is what makes output files repeat.
func Hash(key []byte) uint64 {
	switch {
	case short.Loadable(key):
		a, b := short.Load(key, len(key))
		return mix(a, b|lengthTag(key))
	case len(key) <= short.Max:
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
