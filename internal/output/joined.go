package output

import (
	"io"

	"github.com/quern/quern/internal/codec"
)

// Joined is Hadoop's text format, for pairs of raw bytes: the key, separator,
// the value and LF, unchecked. Its writers make no use of their schemas.
func Joined(separator string) Format {
	return Format{Name: "joined", New: func(w io.Writer, _, _ *codec.Schema) Writer {
		return &joinedWriter{newBuffer(w), separator}
	}}
}

type joinedWriter struct {
	buffer
	separator string
}

func (w *joinedWriter) Add(key, value []byte) error {
	rows := w.rows
	rows = append(rows, key...)
	if len(w.separator) == 1 { // spares a call to memmove
		rows = append(rows, w.separator[0])
	} else if w.separator != "" {
		rows = append(rows, w.separator...)
	}
	if len(value) > 0 {
		rows = append(rows, value...)
	}
	return w.commit(append(rows, '\n'))
}
