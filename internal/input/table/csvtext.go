package table

import (
	"cmp"
	"errors"
	"io"

	"github.com/quern/quern/internal/input"
)

// A csvText is a window on a CSV file, and what its header says.
type csvText struct {
	textFile
	header
	buffer input.Buffer
	whole  bool // the file ends with the window
}

// open finds the file's header, which is usually in the given dialect. It
// leaves the window on the first row after that.
func (t *csvText) open(file textFile, columns []Column, usual dialect) (err error) {
	t.textFile, t.whole = file, false
	head := file.piece
	if head.Offset > 0 {
		head = file.span(0, min(file.piece.File.Size, 32<<10))
	}
	if err := t.buffer.OpenText(file.ctx, head, 0); err != nil {
		return err
	}
	if t.header, err = findHeader(t, columns, usual); err != nil {
		return cmp.Or(t.buffer.Close(), err)
	}
	t.buffer.Discard(int(t.rowsStart - t.buffer.Offset()))
	return nil
}

// seek moves the window to offset, within a file of plain text.
func (t *csvText) seek(offset int64) error {
	if err := t.buffer.Close(); err != nil {
		return err
	}
	t.whole = false
	if err := t.buffer.OpenText(t.ctx, t.span(offset, max(offset, t.piece.Offset+t.piece.Length)), 0); err != nil {
		return err
	}
	gap := int(offset - t.buffer.Offset())
	if err := t.need(gap); err != nil {
		return err
	}
	t.buffer.Discard(min(gap, len(t.buffer.Bytes())))
	return nil
}

func (t *csvText) fill() error {
	err := t.buffer.Fill()
	t.whole = errors.Is(err, io.EOF)
	return unlessEOF(err)
}

// need makes the window n bytes long, if the file has that many left.
func (t *csvText) need(n int) error {
	for len(t.buffer.Bytes()) < n && !t.whole {
		if err := t.fill(); err != nil {
			return err
		}
	}
	return nil
}

// skipQuotes discards the quotes that start the window, and counts them.
func (t *csvText) skipQuotes() (count int64, err error) {
	for {
		if err := t.need(1); err != nil || peek(t.buffer.Bytes(), 0) != '"' {
			return count, err
		}
		t.buffer.Discard(1)
		count++
	}
}

// splitRow reads on until it can split the row that starts at the given place
// in the window. A fault is the row's, and an error is the file's.
func (t *csvText) splitRow(d dialect, cuts []int32, start int) (_ []int32, fault, err error) {
	for {
		cuts, fault = d.splitRow(cuts, t.buffer.Bytes()[start:], t.whole)
		if !errors.Is(fault, errShort) {
			return cuts, fault, nil
		}
		if err := t.fill(); err != nil {
			return cuts, nil, err
		}
	}
}
