package scan

import (
	"bytes"
	"encoding/binary"
	"time"
)

// parsePairs reads three pairs of digits, such as 15:04:05, from eight bytes.
func parsePairs(text []byte, separator byte) (first, second, third int, ok bool) {
	const separators = 1<<16 | 1<<40
	word := binary.LittleEndian.Uint64(text) ^ zeroDigits ^ uint64(separator^'0')*separators
	pairs := word*10 + word>>8
	return int(byte(pairs)), int(byte(pairs >> 24)), int(byte(pairs >> 48)), overNine(word)|word&(0xFF*separators) == 0
}

// ParseUTC reads 2024-01-31, then perhaps a time to the second or finer, and Z.
func ParseUTC(cell []byte) (t time.Time, ok bool) {
	if len(cell) < len(time.DateOnly) {
		return t, false
	}
	century, centuryOK := ParseDigits(cell[:2])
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
	n, fractionOK := ParseDigits(fraction)
	if text[length] != '.' || !fractionOK || len(fraction) > finest {
		return 0, false
	}
	return d + time.Duration(n)*time.Duration(powersOfTen[finest-len(fraction)]), ok
}
