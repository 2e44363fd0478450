package output

import (
	"io"

	"github.com/quern/quern/internal/codec"
)

// separated returns a format with a header row and the quoting of RFC 4180.
func separated(name string, separator byte) Format {
	return Format{
		Name:      name,
		Extension: "." + name,
		Check:     CheckColumns,
		New: func(w io.Writer, key, value *codec.Schema) Writer {
			return newCSV(w, key, value, separator)
		},
	}
}

type csvWriter struct {
	buffer
	row         *Row
	cells       []cell
	separator   byte
	needsQuotes [256]bool
	unquoted    []byte
}

func newCSV(to io.Writer, key, value *codec.Schema, separator byte) Writer {
	w := &csvWriter{
		buffer:    newBuffer(to),
		row:       NewRow(key, value),
		cells:     newCells(flatten(Columns(key, value)), PlainPrinter),
		separator: separator,
	}
	for _, b := range []byte{separator, '"', '\r', '\n'} {
		w.needsQuotes[b] = true
	}
	for _, c := range w.cells {
		w.rows = append(w.quote(append(w.rows, c.Name...), len(w.rows)), separator)
	}
	w.rows[len(w.rows)-1] = '\n'
	return w
}

func (w *csvWriter) Add(key, value []byte) (err error) {
	if err := w.row.Read(key, value); err != nil {
		return err
	}
	rows := w.rows
	for i := range w.cells {
		c, start := &w.cells[i], len(rows)
		if v, ok := c.In(w.row.Side(&c.Column)); ok {
			if rows, err = c.print(rows, v); err != nil {
				return w.row.Unwritable(&c.Column, err)
			}
			if c.free {
				rows = w.quote(rows, start)
			}
		} else if len(w.cells) == 1 {
			rows = append(rows, `""`...) // readers skip a blank line
		}
		rows = append(rows, w.separator)
	}
	rows[len(rows)-1] = '\n'
	return w.commit(rows)
}

// quote puts rows[start:] in quotes if it needs them. An empty string gets them
// too, which tells it from a nil pointer.
func (w *csvWriter) quote(rows []byte, start int) []byte {
	plain := start
	for plain < len(rows) && !w.needsQuotes[rows[plain]] {
		plain++
	}
	if plain == len(rows) && plain > start {
		return rows
	}
	w.unquoted = append(w.unquoted[:0], rows[start:]...)
	rows = append(rows[:start], '"')
	for _, b := range w.unquoted {
		if rows = append(rows, b); b == '"' {
			rows = append(rows, b)
		}
	}
	return append(rows, '"')
}
