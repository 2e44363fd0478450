package input

import (
	"bytes"
	"context"
	"slices"

	"github.com/quern/quern/internal/scan"
)

// Lines reads text line by line, without the line ends.
func Lines() Format[[]byte] {
	return Format[[]byte]{
		Layout:    Layout{Cut: CutText},
		NewReader: func(opts Options) Reader[[]byte] { return &lineReader{lineCursor: newLineCursor(opts)} },
	}
}

// A lineCursor is a place among the lines of a piece.
type lineCursor struct {
	passages passages
	passage  []byte
	start    int // in passage, of the line last returned
	next     int // in passage, of the line after it
}

func newLineCursor(opts Options) lineCursor {
	delimiter := []byte(opts.Delimiter)
	return lineCursor{passages: passages{delimiter: delimiter, finder: scan.NewFinder(delimiter)}}
}

func (c *lineCursor) Open(ctx context.Context, p Piece) error {
	c.passage, c.start, c.next = nil, 0, 0
	return c.passages.open(ctx, p)
}

func (c *lineCursor) nextPassage() (err error) {
	c.start, c.next = 0, 0
	c.passage, err = c.passages.next()
	return err
}

// nextDelimited returns the next line when a delimiter is set.
func (c *lineCursor) nextDelimited() ([]byte, error) {
	err := c.nextPassage()
	c.next = len(c.passage)
	return slices.Clip(bytes.TrimSuffix(c.passage, c.passages.delimiter)), err
}

func (c *lineCursor) offsetOf(index int) int64 {
	return c.passages.offset() - int64(len(c.passage)-index)
}

func (c *lineCursor) Offset() int64 { return c.offsetOf(c.start) }

func (c *lineCursor) Done() int64 { return c.passages.buffer.doneAt(c.offsetOf(c.next)) }

func (c *lineCursor) Close() error {
	c.passage, c.start, c.next = nil, 0, 0
	return c.passages.buffer.Close()
}

// A lineReader finds many line ends at once, which spares it a call and a
// mispredicted branch for each line.
type lineReader struct {
	lineCursor
	ends  []uint32 // in passage, of the lines still to be returned
	index scan.LineIndex
}

func (r *lineReader) Open(ctx context.Context, p Piece) error {
	r.ends = nil
	return r.lineCursor.Open(ctx, p)
}

func (r *lineReader) Next() ([]byte, error) {
	if len(r.ends) == 0 {
		return r.refill()
	}
	start, end := r.next, int(r.ends[0])
	r.start, r.next, r.ends = start, end+1, r.ends[1:]
	// A line holds no CR, so one at its end is the first half of CRLF.
	if end > start && r.passage[end-1] == '\r' {
		end--
	}
	return r.passage[start:end:end], nil
}

func (r *lineReader) refill() ([]byte, error) {
	if len(r.passages.delimiter) > 0 {
		return r.nextDelimited()
	}
	if r.next == len(r.passage) {
		if err := r.nextPassage(); err != nil {
			return nil, err
		}
	}
	if r.ends = r.index.Ends(r.passage, r.next); len(r.ends) > 0 {
		return r.Next()
	}
	r.start, r.next = r.next, len(r.passage)
	return r.passage[r.start:], nil // the file's last line, which has no end
}
