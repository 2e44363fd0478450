package scan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// LineEnd returns the index of the first CR or LF in text, or else its length.
func LineEnd(text []byte) int {
	// Short steps keep the search for one from running far past the other.
	const step = 512
	for at := 0; at < len(text); at += step {
		part := text[at:min(at+step, len(text))]
		end := bytes.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			end = cr
		}
		if end >= 0 {
			return at + end
		}
	}
	return len(text)
}

// AfterLineEnd returns the index after the LF, CRLF or CR that LineEnd found.
func AfterLineEnd(text []byte, end int) int {
	if end+1 < len(text) && text[end] == '\r' && text[end+1] == '\n' {
		return end + 2
	}
	return min(end+1, len(text))
}

// LastLineEnd returns the index of the last CR or LF in text, or -1.
func LastLineEnd(text []byte) int {
	for ; len(text) >= 8; text = text[:len(text)-8] {
		x := binary.LittleEndian.Uint64(text[len(text)-8:])
		if found := BytesEqual(x, '\n') | BytesEqual(x, '\r'); found != 0 {
			return len(text) - 1 - bits.LeadingZeros64(found)/8
		}
	}
	return bytes.LastIndexAny(text, "\r\n")
}

const lineIndexSize = 1024

// A LineIndex is room for the results of Ends.
type LineIndex [lineIndexSize]uint32

// Ends returns the index of the last byte of each of the next LF, CRLF or CR
// in text, starting at from. It returns none only if there is none. The result
// is valid until the next call. Text must be shorter than 4 GiB.
func (x *LineIndex) Ends(text []byte, from int) []uint32 {
	if n := lineEndsVector(x, text, from); n > 0 {
		return x[:n]
	}
	ends := x[:0]
	for len(ends) < len(x) {
		end := from + LineEnd(text[from:])
		if end == len(text) {
			break
		}
		from = AfterLineEnd(text, end)
		ends = append(ends, uint32(from-1))
	}
	return ends
}
