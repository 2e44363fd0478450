package table

import (
	"bytes"
	"errors"
	"fmt"
)

const (
	maxQuotedBytes = 32 << 20
	maxRowBytes    = 2 * maxQuotedBytes
)

var (
	errShort      = errors.New("the row goes on past the text that has been read")
	errAfterQuote = errors.New(`text follows the closing quote of a cell (a quote within quotes is written "")`)
	errUnclosed   = errors.New("a quote opens a cell and is never closed")
	errLongQuote  = fmt.Errorf("a quote opens a cell and is not closed within %d MiB", maxQuotedBytes>>20)
	errLongRow    = fmt.Errorf("the row is longer than %d MiB", maxRowBytes>>20)
)

// A dialect is how a file writes its cells.
type dialect struct {
	separator byte
	// literalQuotes makes a cell that is not properly quoted plain text, as it
	// is in most TSV files, rather than an error.
	literalQuotes bool
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func (d dialect) delimits(c byte) bool { return c == d.separator || isLineEnd(c) }

// splitRow is the definition of a row, which index.build and the survey follow.
// It returns, in the memory of cuts, the cuts of the first row of text; whole
// says that the file ends with text. They are also valid with errAfterQuote.
// With another error they lead up to the cell at fault.
func (d dialect) splitRow(cuts []int32, text []byte, whole bool) (_ []int32, err error) {
	short := errShort
	if len(text) > maxRowBytes {
		text, whole, short = text[:maxRowBytes], false, errLongRow
	}
	cuts = append(cuts[:0], -1)
	for at := 0; ; at++ {
		if at < len(text) && text[at] == '"' {
			length, unclosed := quotedLength(text[at:], whole)
			switch end := at + length; {
			case errors.Is(unclosed, errShort):
				return cuts, short
			case unclosed == nil && (end == len(text) || d.delimits(text[end])):
				at = end
			case d.literalQuotes:
			case unclosed != nil:
				return cuts, unclosed
			default:
				at, err = end, errAfterQuote
			}
		}
		for at < len(text) && !d.delimits(text[at]) {
			at++
		}
		if at == len(text) && !whole {
			return cuts, short
		}
		cuts = append(cuts, int32(at))
		if at == len(text) || text[at] != d.separator {
			return cuts, err
		}
	}
}

// quotedLength measures from the quote that starts text through its closing one.
func quotedLength(text []byte, whole bool) (int, error) {
	within := text[:min(len(text), maxQuotedBytes)]
	for at := 1; at < len(within); at++ {
		i := bytes.IndexByte(within[at:], '"')
		if i < 0 {
			break
		}
		at += i + 1
		if at == len(text) && whole || at < len(text) && text[at] != '"' {
			return at, nil
		}
	}
	switch {
	case len(text) > maxQuotedBytes:
		return 0, errLongQuote
	case whole:
		return 0, errUnclosed
	}
	return 0, errShort
}

// unquote returns the text of a cell that starts with a quote. If it has to
// copy, it appends to scratch.
func unquote(cell []byte, scratch *[]byte) []byte {
	last := len(cell) - 1
	if last > 0 && bytes.IndexByte(cell[1:], '"') == last-1 {
		return cell[1:last:last]
	}
	if length, _ := quotedLength(cell, true); length != len(cell) {
		return cell
	}
	out, start := *scratch, len(*scratch)
	for rest := cell[1:last]; len(rest) > 0; {
		i := bytes.IndexByte(rest, '"')
		if i < 0 {
			out = append(out, rest...)
			break
		}
		out, rest = append(out, rest[:i+1]...), rest[i+2:]
	}
	*scratch = out
	return out[start:len(out):len(out)]
}

// cellAt returns the text of the row's cell number i, with no spare capacity.
func cellAt(text []byte, cuts []int32, i int, scratch *[]byte) []byte {
	start, end := cuts[i]+1, cuts[i+1]
	cell := text[start:end:end]
	if len(cell) > 0 && cell[0] == '"' {
		return unquote(cell, scratch)
	}
	return cell
}
