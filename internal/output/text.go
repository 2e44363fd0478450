package output

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strconv"

	"github.com/quern/quern/internal/codec"
)

var (
	errTab     = errors.New("holds a tab, which text output does not escape; use --format jsonl or --format csv")
	errLineEnd = errors.New("holds a line end, which text output does not escape; use --format jsonl or --format csv")
)

type textWriter struct {
	buffer
	row   *Row
	cells []cell
}

func newText(w io.Writer, key, value *codec.Schema) Writer {
	text := textWriter{newBuffer(w), NewRow(key, value), newCells(flatten(Columns(key, value)), readablePrinter)}
	if key.Raw() && predeclared(key) && value.Kind() == codec.Int && predeclared(value) {
		return &countWriter{text, value.NewReader()}
	}
	return &text
}

// predeclared types have no methods that could change how they print.
func predeclared(s *codec.Schema) bool { return s.Type().PkgPath() == "" }

func (w *textWriter) Add(key, value []byte) error {
	if err := w.row.Read(key, value); err != nil {
		return err
	}
	rows := w.rows
	for i := range w.cells {
		c := &w.cells[i]
		if i > 0 {
			rows = append(rows, '\t')
		}
		v, ok := c.In(w.row.Side(&c.Column))
		if !ok {
			continue
		}
		start := len(rows)
		var err error
		if rows, err = c.print(rows, v); err == nil && c.free && mayBreak(rows[start:]) {
			err = checkText(rows[start:], c.side == valueSide && i == len(w.cells)-1)
		}
		if err != nil {
			return w.row.Unwritable(&c.Column, err)
		}
	}
	return w.commit(append(rows, '\n'))
}

// checkText allows tabs in the value's last column, which the line end closes.
func checkText(text []byte, last bool) error {
	switch {
	case bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0:
		return errLineEnd
	case !last && bytes.IndexByte(text, '\t') >= 0:
		return errTab
	}
	return nil
}

// mayBreak reports whether text holds a byte up to CR, as tab and LF are. It
// looks at eight bytes at a time, some of them twice.
func mayBreak(text []byte) bool {
	const ones = 0x0101010101010101
	var word uint64
	switch n := len(text); {
	case n >= 8:
		word = binary.LittleEndian.Uint64(text[n-8:])
	case n >= 4:
		word = uint64(binary.LittleEndian.Uint32(text))<<32 | uint64(binary.LittleEndian.Uint32(text[n-4:]))
	default:
		return n > 0 && min(text[0], text[n/2], text[n-1]) <= '\r'
	}
	borrows := (word - ones*('\r'+1)) &^ word
	for ; len(text) > 8; text = text[8:] {
		word = binary.LittleEndian.Uint64(text)
		borrows |= (word - ones*('\r'+1)) &^ word
	}
	return borrows&(ones*0x80) != 0
}

// A countWriter is a shortcut for the commonest output: text and an integer.
type countWriter struct {
	textWriter
	counts *codec.Reader
}

func (w *countWriter) Add(key, value []byte) error {
	count, err := w.counts.Read(value)
	if err != nil || mayBreak(key) {
		return w.textWriter.Add(key, value)
	}
	rows, n := w.rows, count.Int()
	rows = append(rows, key...)
	if uint64(n) < 10 {
		return w.commit(append(rows, '\t', '0'+byte(n), '\n'))
	}
	return w.commit(append(strconv.AppendInt(append(rows, '\t'), n, 10), '\n'))
}
