package shuffle

import "math/bits"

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

const digitMask = 1<<maxDigitBits - 1

type digitCounts = [1 << maxDigitBits]uint32

// count counts the digits, which have width bits. Each entry's mark is its
// digit, below the number of earlier entries with the same one.
func (d digit) count(entries []entry, width int, counts *digitCounts, marks []uint32) {
	marks, one := marks[:len(entries)], uint32(1)<<width
	for i := range counts[:one] {
		counts[i] = uint32(i)
	}
	for i := range entries {
		count := &counts[d.of(entries[i].word)&digitMask]
		marks[i] = *count
		*count += one
	}
}

// scatter moves each entry to its place. Thanks to the marks it updates no
// counter, which would make each move wait for the ones before.
func scatter(from, to []entry, width int, starts *digitCounts, marks []uint32) {
	marks, mask := marks[:len(from)], uint32(1)<<width-1
	for i, e := range from {
		to[starts[marks[i]&mask&digitMask]+marks[i]>>(width&31)] = e
	}
}
