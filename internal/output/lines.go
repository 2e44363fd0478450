package output

import (
	"fmt"
	"io"

	"github.com/quern/quern/internal/codec"
)

// Lines is the format that passes records through: the key's bytes, the value's
// bytes and the terminator, unchecked.
func Lines(terminator string) Format {
	return Format{
		Name: "lines",
		New: func(w io.Writer, _, _ *codec.Schema) Writer {
			return &linesWriter{newBuffer(w), terminator}
		},
		Check: func(key, value *codec.Schema) error {
			for _, s := range []*codec.Schema{key, value} {
				if !s.Raw() && !s.Empty() {
					return fmt.Errorf("the lines format writes only strings and byte slices, not %v; use --format text", s.Type())
				}
			}
			return nil
		},
	}
}

type linesWriter struct {
	buffer
	terminator string
}

func (w *linesWriter) Add(key, value []byte) error {
	rows := w.rows
	rows = append(rows, key...)
	if len(value) > 0 {
		rows = append(rows, value...)
	}
	if len(w.terminator) == 1 { // spares a call to memmove
		return w.commit(append(rows, w.terminator[0]))
	}
	return w.commit(append(rows, w.terminator...))
}
