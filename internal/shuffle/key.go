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

// A sketch is the start of a key and its length, both capped. Keys whose
// sketches differ are different, and short keys whose sketches agree are equal.
// No sketch is zero.
type sketch struct{ a, b uint64 }

func lengthTag(length int) uint64 { return uint64(length+1) << 56 }

// shortSketch is sketchOf for a key that is short.Loadable. It can be inlined.
func shortSketch(key []byte) sketch {
	a, b := short.Load(key, len(key))
	return sketch{a, b | lengthTag(len(key))}
}

func sketchOf(key []byte) sketch {
	if len(key) < slack && !short.Loadable(key) {
		var padded [slack]byte
		return shortSketch(padded[:copy(padded[:], key)])
	}
	a, b := short.Load(key, min(len(key), short.Max))
	return sketch{a, b | lengthTag(min(len(key), slack))}
}

// hash is the Hash of a short key.
func (s sketch) hash() uint64 { return mix(s.a, s.b) }

// put stores a short key at an offset in the first half of dst, and rubbish after it.
func (s sketch) put(dst *[maxShortRecord]byte, at byte) {
	p := (*[short.Width]byte)(dst[at%(maxShortRecord/2):])
	binary.LittleEndian.PutUint64(p[:8], s.a)
	binary.LittleEndian.PutUint64(p[8:], s.b)
}

// Hash is the hash that partitions keys. It is the same on every machine and
// in every run, which is what makes output files repeat.
func Hash(key []byte) uint64 {
	switch {
	case short.Loadable(key):
		return shortSketch(key).hash()
	case len(key) <= short.Max:
		return sketchOf(key).hash()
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
