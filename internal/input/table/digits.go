package table

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"time"
)

// These read the commonest numbers and times a word at a time, with few branches that
// depend on their length. They leave the others to strconv and time.

const zeroDigits = '0' * everyByte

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

// nonDigits sets the high bit of the first byte of word that is over 9, if any.
func nonDigits(word uint64) uint64 { return (word + (0x80-10)*everyByte | word) & highBits }

// valueOf joins the eight digits of a word into pairs, fours and one number.
func valueOf(word uint64) uint64 {
	word = word * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
	word = word * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
	return word * (10000<<32 + 1) >> 32
}

// parseDigits reads 1 to 16 digits.
func parseDigits(cell []byte) (n uint64, ok bool) {
	switch size := uint(len(cell)); {
	case size-1 < 8:
		word := digitWord(cell)
		return valueOf(word), nonDigits(word) == 0
	case size-1 < 16:
		high := (binary.LittleEndian.Uint64(cell) ^ zeroDigits) << (8 * (16 - size) & 63)
		low := binary.LittleEndian.Uint64(cell[size-8:]) ^ zeroDigits
		return valueOf(high)*1e8 + valueOf(low), nonDigits(high)|nonDigits(low) == 0
	}
	return 0, false
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14}

// parseShortDecimal reads digits with at most one point among them. The digits
// and the power of ten are exact in a float64, so their quotient is rounded
// correctly.
func parseShortDecimal(cell []byte) (f float64, ok bool) {
	switch {
	case len(cell) == 0 || len(cell) > len(powersOfTen) || string(cell) == ".":
		return 0, false
	case len(cell) > 8:
		whole, fraction, _ := bytes.Cut(cell, []byte("."))
		w, wholeOK := parseDigits(whole)
		n, fractionOK := parseDigits(fraction)
		scale := powersOfTen[len(fraction)]
		return (float64(int64(w))*scale + float64(int64(n))) / scale, wholeOK && (fractionOK || len(fraction) == 0)
	}
	word, decimals := digitWord(cell), 0
	if point := equalBytes(word, '.'^'0'); point != 0 {
		at := bits.TrailingZeros64(point) / 8
		before := uint64(1)<<(8*at&63) - 1
		word, decimals = word&before<<8|word&^(before<<8|0xFF), 7-at
	}
	return float64(int64(valueOf(word))) / powersOfTen[decimals], nonDigits(word) == 0
}

// parsePairs reads three pairs of digits, such as 15:04:05, from eight bytes.
func parsePairs(text []byte, separator byte) (first, second, third int, ok bool) {
	const separators = 1<<16 | 1<<40
	word := binary.LittleEndian.Uint64(text) ^ zeroDigits ^ uint64(separator^'0')*separators
	pairs := word*10 + word>>8
	return int(byte(pairs)), int(byte(pairs >> 24)), int(byte(pairs >> 48)), nonDigits(word)|word&(0xFF*separators) == 0
}

// parseUTC reads 2024-01-31, then perhaps a time to the second or finer, and Z.
func parseUTC(cell []byte) (t time.Time, ok bool) {
	if len(cell) < len(time.DateOnly) {
		return t, false
	}
	century, centuryOK := parseDigits(cell[:2])
	year, month, day, dateOK := parsePairs(cell[2:], '-')
	if !centuryOK || !dateOK || month < 1 || month > 12 || day < 1 {
		return t, false
	}
	var sinceMidnight time.Duration
	if clock := cell[len(time.DateOnly):]; len(clock) > 0 {
		if sinceMidnight, ok = parseClock(clock); !ok {
			return t, false
		}
	}
	t = time.Date(100*int(century)+year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t.Add(sinceMidnight), day <= 28 || t.Day() == day
}

func parseClock(text []byte) (d time.Duration, ok bool) {
	const length, finest = len("T15:04:05"), len("999999999")
	if text = bytes.TrimSuffix(text, []byte("Z")); len(text) < length || text[0] != 'T' && text[0] != ' ' {
		return 0, false
	}
	hour, minute, second, ok := parsePairs(text[1:], ':')
	d, ok = time.Duration(hour*3600+minute*60+second)*time.Second, ok && hour < 24 && minute < 60 && second < 60
	if len(text) == length {
		return d, ok
	}
	fraction := text[length+1:]
	n, fractionOK := parseDigits(fraction)
	if text[length] != '.' || !fractionOK || len(fraction) > finest {
		return 0, false
	}
	return d + time.Duration(n)*time.Duration(powersOfTen[finest-len(fraction)]), ok
}
