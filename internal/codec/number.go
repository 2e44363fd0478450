package codec

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/quern/quern/internal/short"
)

// An integer's first byte is the number itself, if that is small, or else says
// how many big-endian bytes follow:
//
//	0x00..0x07  negative, in 8..1 bytes
//	0x08..0xF7  -16..223
//	0xF8..0xFF  positive, in 1..8 bytes
const (
	firstSmall = 0x08
	smallZero  = 0x18
	lastSmall  = 0xF7
	minSmall   = firstSmall - smallZero
	maxSmall   = lastSmall - smallZero
)

func appendInt(dst []byte, v int64) []byte {
	if uint64(v-minSmall) <= maxSmall-minSmall {
		return append(dst, byte(v+smallZero))
	}
	return appendWide(dst, uint64(v), uint64(v>>63))
}

func appendUint(dst []byte, v uint64) []byte {
	if v <= maxSmall {
		return append(dst, byte(v+smallZero))
	}
	return appendWide(dst, v, 0)
}

// appendWide appends v without its leading bytes that equal those of sign,
// which is all ones for a negative number.
func appendWide(dst []byte, v, sign uint64) []byte {
	n := (bits.Len64(v^sign) + 7) / 8
	head := byte(lastSmall+n) ^ byte(sign)
	if n == 8 {
		return binary.BigEndian.AppendUint64(append(dst, head), v)
	}
	// One store of a whole word needs no branch on n.
	return binary.BigEndian.AppendUint64(dst, uint64(head)<<56|v<<((64-8*n)&63)>>8)[:len(dst)+1+n]
}

// readInteger returns the low 64 bits of the integer that src starts with, its
// sign, and the length of its encoding, which is 0 if src is cut short.
func readInteger(src []byte, mask byte) (v uint64, negative bool, n int) {
	if len(src) == 0 {
		return 0, false, 0
	}
	head := src[0] ^ mask
	if head-firstSmall <= lastSmall-firstSmall {
		return uint64(head) - smallZero, head < smallZero, 1
	}
	sign := uint64(int8(^head) >> 7)
	n = int(head^byte(sign)) - lastSmall
	if n >= len(src) {
		return 0, false, 0
	}
	// Loads that overlap cover the n bytes without a loop.
	if n >= 4 {
		v = uint64(binary.BigEndian.Uint32(src[1:]))<<(8*(n-4)&63) | uint64(binary.BigEndian.Uint32(src[n-3:]))
	} else {
		v = uint64(src[1])<<(8*(n-1)&63) | uint64(src[max(n-1, 1)])<<(8*min(n-1, 1)&63) | uint64(src[n])
	}
	return v ^ (spread(mask)^sign)>>((64-8*n)&63) ^ sign, sign != 0, n + 1
}

// readPlain is readInteger for numbers from 0 to 2^56, in a form that can be
// inlined. For any other, n is 0. src must be short.Readable.
func readPlain(src []byte) (v uint64, n int) {
	word := short.First(src)
	if v = word>>56 - smallZero; v <= maxSmall {
		return v, 1
	}
	if n = int(v - maxSmall); uint(n) < uint(min(len(src), 8)) {
		return word << 8 >> (-8 * n & 63), n + 1
	}
	return 0, 0
}

// spread repeats b in each byte of a word.
func spread(b byte) uint64 { return uint64(b) * 0x0101010101010101 }

// readInto stores the integer that src starts with, and returns the length of
// its encoding, or 0 if it is cut short or does not fit.
func readInto[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](p *T, src []byte, mask byte) int {
	v, negative, n := readInteger(src, mask)
	*p = T(v)
	if uint64(T(v)) != v || (T(v) < 0) != negative {
		return 0
	}
	return n
}

// orderFloat maps the bits of f to a number of the same order. Values that must
// fall in one group get one number: both zeros, and all NaNs, which come last.
func orderFloat[U uint32 | uint64](f float64, ieee U) U {
	sign := ^(^U(0) >> 1)
	switch {
	case f < 0:
		return ^ieee
	case math.IsNaN(f):
		return ^U(0)
	}
	return ieee | sign
}

func unorderFloat[U uint32 | uint64](ordered U) (ieee U) {
	sign := ^(^U(0) >> 1)
	if ordered&sign == 0 {
		return ^ordered
	}
	return ordered &^ sign
}
