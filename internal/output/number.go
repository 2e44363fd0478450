package output

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"

	"github.com/quern/quern/internal/scan"
)

// These write what strconv does, eight digits at a time and with no branch on
// a number's length. They may overwrite dst's spare capacity.

const zeroDigits = '0' * scan.EachByte

// triples has the three digits of each number, the first in the lowest byte.
var triples = func() (all [1024]uint32) {
	for n := range uint32(1000) {
		all[n] = n/100 | n/10%10<<8 | n%10<<16
	}
	return all
}()

// eightDigits returns the digits of n, which is under 1e8, the first in the lowest byte.
func eightDigits(n uint64) uint64 {
	millions, thousands := uint32(n)/1e6, uint32(n)/1e3
	return uint64(triples[millions%1024])>>8 | uint64(triples[(thousands-millions*1e3)%1024])<<16 | uint64(triples[(uint32(n)-thousands*1e3)%1024])<<40
}

// AppendUint appends n in decimal.
func AppendUint(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return binary.LittleEndian.AppendUint64(AppendUint(dst, n/1e8), eightDigits(n%1e8)|zeroDigits)
	}
	// The length does not wait for the digits, as all that is written next waits for it.
	length := int((n + lengths[bits.Len64(n|1)&31]) >> 32)
	return binary.LittleEndian.AppendUint64(dst, (eightDigits(n)|zeroDigits)>>(-8*length&63))[:len(dst)+length]
}

// lengths has, for numbers of each bit length, the fewest digits that they have
// times 1<<32, plus what makes those with one more carry.
var lengths = func() (all [32]uint64) {
	digits, next := uint64(1), uint64(10)
	for size := 1; size <= bits.Len(1e8); size++ {
		if 1<<(size-1) >= next {
			digits, next = digits+1, next*10
		}
		all[size] = (digits+1)<<32 - next
	}
	return all
}()

// AppendInt appends n in decimal.
func AppendInt(dst []byte, n int64) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	return AppendUint(dst, uint64(n))
}

// AppendFloat appends the shortest text that reads back as f, a float of the
// given number of bits. Only a tiny or huge one gets an exponent.
func AppendFloat(dst []byte, f float64, bitSize int) []byte {
	size := math.Abs(f)
	if size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, f, 'e', -1, bitSize)
	}
	whole, fraction, ok := asShortDecimal(size)
	if !ok || bitSize != 64 {
		return strconv.AppendFloat(dst, f, 'f', -1, bitSize)
	}
	if math.Signbit(f) {
		dst = append(dst, '-')
	}
	dst = AppendUint(dst, whole)
	digits := eightDigits(fraction) // its first is 0, and becomes the point
	length := (bits.Len64(digits) + 7) / 8
	return binary.LittleEndian.AppendUint64(dst, digits|zeroDigits^('0'^'.'))[:len(dst)+length]
}

// asShortDecimal looks for a decimal of at most 15 digits that rounds to f, and
// returns its fraction in units of 1e-7. No other that short can round to f.
func asShortDecimal(f float64) (whole, fraction uint64, ok bool) {
	if f < 1e8 {
		n := int64(f*1e7 + 0.5)
		return uint64(n) / 1e7, uint64(n) % 1e7, float64(n)/1e7 == f
	}
	n := int64(f*100 + 0.5)
	return uint64(n) / 100, uint64(n) % 100 * 1e5, f < 1e13 && float64(n)/100 == f
}
