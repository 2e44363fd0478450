package scan

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"unicode/utf8"
)

const (
	windowSize = 256 // so that a place in a window fits a byte
	stepSize   = 32  // bytes that one mask describes, the first in its lowest bit
)

// Words yields what strings.Fields would make of text, as slices of it that
// have no spare capacity.
func Words(text []byte) iter.Seq[[]byte] {
	// The compiler inlines this into a range loop, and the loop's body into
	// this, only while it stays small and calls yield in one place.
	return func(yield func([]byte) bool) {
		var w window
		start, afterSpace := 0, 1
		for base := 0; base <= len(text); base += windowSize {
			n, hasLeads := findEdges(&w, text[base:], afterSpace)
			if hasLeads || base > 0 && text[base-1] >= utf8.RuneSelf {
				n = w.heedWideSpaces(text, base, afterSpace, n)
			}
			if afterSpace == 1 {
				start = base + int(w.edges[0])
			}
			i := afterSpace
			for ; i < n; i += 2 {
				end := base + int(w.edges[uint8(i)])
				if !yield(text[start:end:end]) {
					return
				}
				start = base + int(w.edges[uint8(i+1)])
			}
			afterSpace = i - n
		}
	}
}

// A window lists where words start and end in a stretch of text. Listing them
// first leaves one unpredictable branch for a whole line, not several.
type window struct {
	edges [windowSize + 8]uint8         // starts and ends in turn, then rubbish
	leads [windowSize / stepSize]uint32 // marks C2, E1, E2 and E3
}

// places holds, for each byte, the numbers of its set bits, one in each byte.
var places = func() (table [256]uint64) {
	for mask := range table {
		for bit := 7; bit >= 0; bit-- {
			if mask>>bit&1 == 1 {
				table[mask] = table[mask]<<8 | uint64(bit)
			}
		}
	}
	return table
}()

// findEdgesPortable fills w from the start of text, knowing only ASCII spaces,
// and returns the number of edges. It takes text to be followed by a space, and
// to follow one if afterSpace is 1.
func findEdgesPortable(w *window, text []byte, afterSpace int) (n int, hasLeads bool) {
	clear(w.leads[:])
	afterWord := uint64(1 - afterSpace)
	for at := 0; at < windowSize && at <= len(text); at += 8 {
		x := uint64(' ' * EachByte)
		if at+8 <= len(text) {
			x = binary.LittleEndian.Uint64(text[at:])
		} else {
			for i := len(text) - 1; i >= at; i-- {
				x = x<<8 | uint64(text[i])
			}
		}
		if x&HighBits != 0 {
			leads := Gather(BytesEqual(x, 0xc2) | bytesBetween(x^HighBits, 0xe1-0x80, 0xe3-0x80))
			w.leads[at/stepSize] |= uint32(leads) << (at % stepSize)
			hasLeads = hasLeads || leads != 0
		}
		words := Gather(BytesEqual(x, ' ')|bytesBetween(x, '\t', '\r')) ^ 0xff
		edges := uint8(words ^ (words<<1 | afterWord))
		binary.LittleEndian.PutUint64(w.edges[uint8(n):], places[edges]+uint64(at)*EachByte)
		n, afterWord = n+bits.OnesCount8(edges), words>>7
	}
	return n, hasLeads
}

// heedWideSpaces corrects the n edges of the window at base, if it has spaces
// beyond ASCII, by finding them again in a copy that has plain spaces instead.
func (w *window) heedWideSpaces(text []byte, base, afterSpace, n int) int {
	var memory [windowSize]byte
	var plain []byte
	blank := func(at, width int) {
		if plain == nil {
			plain = memory[:copy(memory[:], text[base:])]
		}
		copy(plain[max(at-base, 0):], "   "[:min(width, at+width-base)])
	}
	for at := max(base-2, 0); at < base; at++ {
		if width := wideSpace(text[at:]); at+width > base {
			blank(at, width)
		}
	}
	for step := 0; step < len(w.leads) && base+step*stepSize < len(text); step++ {
		for leads := w.leads[step]; leads != 0; leads &= leads - 1 {
			at := base + step*stepSize + bits.TrailingZeros32(leads)
			if width := wideSpace(text[at:]); width > 0 {
				blank(at, width)
			}
		}
	}
	if plain != nil {
		n, _ = findEdges(w, plain, afterSpace)
	}
	return n
}

// wideSpace returns the length of the space beyond ASCII that text starts
// with, or 0. A lead byte is never part of the rune before it, so this holds in
// invalid UTF-8 too.
func wideSpace(text []byte) int {
	if len(text) >= 2 && text[0] == 0xc2 && (text[1] == 0x85 || text[1] == 0xa0) {
		return 2
	}
	if len(text) < 3 {
		return 0
	}
	// U+2000 to 200A, then U+1680, 2028, 2029, 202F, 205F and 3000.
	s := uint32(text[0])<<16 | uint32(text[1])<<8 | uint32(text[2])
	if s-0xe28080 <= 0xa || s == 0xe19a80 || s&^1 == 0xe280a8 || s == 0xe280af || s == 0xe2819f || s == 0xe38080 {
		return 3
	}
	return 0
}
