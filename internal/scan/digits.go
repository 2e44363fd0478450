package scan

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// These read the commonest numbers a word at a time, with few branches that
// depend on their length. They leave the others to strconv.

const zeroDigits = '0' * EachByte

// digitWord loads 1 to 8 bytes as the values of digits, after leading zeros.
func digitWord(text []byte) (word uint64) {
	n := uint(len(text))
	if n >= 4 {
		word = uint64(binary.LittleEndian.Uint32(text)) | uint64(binary.LittleEndian.Uint32(text[n-4:]))<<(8*(n-4)&63)
	} else {
		word = uint64(text[0]) | uint64(text[n/2])<<(8*(n/2)) | uint64(text[n-1])<<(8*(n-1)&63)
	}
	return (word ^ zeroDigits) << (8 * (8 - n) & 63)
}

// overNine sets the high bit of the first byte of word that is over 9, if any.
func overNine(word uint64) uint64 { return (word + (0x80-10)*EachByte | word) & HighBits }

// NonDigits sets the high bit of the first byte of text that is no digit, if any.
func NonDigits(text uint64) uint64 { return overNine(text ^ zeroDigits) }

// valueOf joins the eight digits of a word into pairs, fours and one number.
func valueOf(word uint64) uint64 {
	word = word * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
	word = word * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
	return word * (10000<<32 + 1) >> 32
}

// ParseDigits reads 1 to 16 digits.
func ParseDigits(cell []byte) (n uint64, ok bool) {
	switch size := uint(len(cell)); {
	case size-1 < 8:
		word := digitWord(cell)
		return valueOf(word), overNine(word) == 0
	case size-1 < 16:
		high := (binary.LittleEndian.Uint64(cell) ^ zeroDigits) << (8 * (16 - size) & 63)
		low := binary.LittleEndian.Uint64(cell[size-8:]) ^ zeroDigits
		return valueOf(high)*1e8 + valueOf(low), overNine(high)|overNine(low) == 0
	}
	return 0, false
}

// Atoi is strconv.Atoi for bytes.
func Atoi(text []byte) (int, error) {
	if n, ok := ParseDigits(text); ok && n <= math.MaxInt {
		return int(n), nil
	}
	return strconv.Atoi(string(text))
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14}

// ParseShortDecimal reads digits with at most one point among them. The digits
// and the power of ten are exact in a float64, so their quotient is rounded
// correctly.
func ParseShortDecimal(cell []byte) (f float64, ok bool) {
	switch {
	case len(cell) == 0 || len(cell) > len(powersOfTen) || string(cell) == ".":
		return 0, false
	case len(cell) > 8:
		whole, fraction, _ := bytes.Cut(cell, []byte("."))
		w, wholeOK := ParseDigits(whole)
		n, fractionOK := ParseDigits(fraction)
		scale := powersOfTen[len(fraction)]
		return (float64(int64(w))*scale + float64(int64(n))) / scale, wholeOK && (fractionOK || len(fraction) == 0)
	}
	word, decimals := digitWord(cell), 0
	if point := BytesEqual(word, '.'^'0'); point != 0 {
		at := bits.TrailingZeros64(point) / 8
		before := uint64(1)<<(8*at&63) - 1
		word, decimals = word&before<<8|word&^(before<<8|0xFF), 7-at
	}
	return float64(int64(valueOf(word))) / powersOfTen[decimals], overNine(word) == 0
}
