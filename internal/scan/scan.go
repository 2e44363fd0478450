// Package scan finds words, line ends and literals in text, many bytes at a
// time. Each routine has a portable form, and on amd64 one that uses AVX2.
package scan

import (
	"bytes"
	"iter"
)

// Words yields the words of text.
func Words(text []byte) iter.Seq[[]byte] { return bytes.FieldsSeq(text) }

// LineEnd returns the index of the first CR or LF, or else len(text).
func LineEnd(text []byte) int {
	if i := bytes.IndexAny(text, "\r\n"); i >= 0 {
		return i
	}
	return len(text)
}

// LastLineEnd returns the index of the last CR or LF, or -1.
func LastLineEnd(text []byte) int { return bytes.LastIndexAny(text, "\r\n") }

// LineEnds returns the places of the next line ends.
func LineEnds(ends []uint32, text []byte, from int) []uint32 {
	ends = ends[:0]
	for i := from; i < len(text) && len(ends) < cap(ends); i++ {
		if text[i] == '\n' || text[i] == '\r' && (i+1 == len(text) || text[i+1] != '\n') {
			ends = append(ends, uint32(i))
		}
	}
	return ends
}

// A Finder searches for one literal.
type Finder struct{ literal []byte }

// NewFinder returns a Finder of literal.
func NewFinder(literal []byte) Finder { return Finder{literal} }

// Index is bytes.Index.
func (f *Finder) Index(text []byte) int { return bytes.Index(text, f.literal) }
