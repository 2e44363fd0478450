package output

import (
	"fmt"
	"io"

	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/short"
)

// Lines is the format that passes records through: the key's bytes, the value's
// bytes and the terminator, unchecked.
func Lines(terminator string) Format {
	return Format{
		Name: "lines",
		New: func(w io.Writer, _, _ *codec.Schema) Writer {
			return &rawWriter{newBuffer(w), "", terminator}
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

// Joined is Hadoop's text format, for pairs of raw bytes: the key, separator,
// the value and LF, unchecked. Its writers make no use of their schemas.
func Joined(separator string) Format {
	return Format{Name: "joined", New: func(w io.Writer, _, _ *codec.Schema) Writer {
		return &rawWriter{newBuffer(w), separator, "\n"}
	}}
}

type rawWriter struct {
	buffer
	separator, terminator string
}

func (w *rawWriter) Add(key, value []byte) error { return w.commit(w.appendRow(key, value)) }

func (w *rawWriter) appendRow(key, value []byte) []byte {
	rows := appendMark(short.Append(w.rows, key), w.separator)
	if len(value) > 0 {
		rows = short.Append(rows, value)
	}
	return appendMark(rows, w.terminator)
}

// AddTimes writes a row, and then doubles it for as long as the buffer has room.
func (w *rawWriter) AddTimes(key, value []byte, times int64) (err error) {
	for times > 0 && err == nil {
		start, rows := len(w.rows), w.appendRow(key, value)
		size, written := int64(len(rows)-start), int64(1)
		for written < times && 2*len(rows)-start <= cap(rows) {
			more := min(written, times-written)
			rows, written = append(rows, rows[start:][:more*size]...), written+more
		}
		times, err = times-written, w.commit(rows)
	}
	return err
}

// appendMark spares a mark of one byte or none the call to memmove.
func appendMark(dst []byte, mark string) []byte {
	switch len(mark) {
	case 0:
		return dst
	case 1:
		return append(dst, mark[0])
	}
	return append(dst, mark...)
}
