package output

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/scan"
	"github.com/quern/quern/internal/short"
)

var (
	errTab     = errors.New("holds a tab, which text output does not escape; use --format jsonl or --format csv")
	errLineEnd = errors.New("holds a line end, which text output does not escape; use --format jsonl or --format csv")
)

// firstSafe is the byte after tab, LF and CR.
const firstSafe = '\r' + 1

func newText(to io.Writer, key, value *codec.Schema) Writer {
	columns := flatten(Columns(key, value))
	fields := separatedFields(columns, '\t')
	for i, c := range columns {
		if fields[i].print = readablePrinter(c.Schema); !printsNumber(c.Schema) {
			fields[i].print = checkedPrinter(fields[i].print, c.side == valueSide && i == len(columns)-1)
		}
	}
	w := newFieldWriter(to, key, value, fields, newByteSet(firstSafe, 0, 0, false), "\n")
	if key.Raw() && predeclared(key) && value.Kind() == codec.Int && predeclared(value) {
		return newCountWriter(w, value)
	}
	return w
}

// checkedPrinter allows tabs in the value's last column, which the line end closes.
func checkedPrinter(printer Printer, last bool) Printer {
	return func(dst []byte, v codec.Value) ([]byte, error) {
		all, err := printer(dst, v)
		switch text := all[len(dst):]; {
		case err != nil:
		case bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0:
			err = errLineEnd
		case !last && bytes.IndexByte(text, '\t') >= 0:
			err = errTab
		}
		return all, err
	}
}

// A countWriter is a shortcut for the commonest output: text and an integer.
type countWriter struct {
	fieldWriter
	counts *codec.Reader
	// tails end the lines of the counts that are encoded in one byte. The highest
	// byte of each is its length.
	tails [256]uint64
}

func newCountWriter(general *fieldWriter, value *codec.Schema) *countWriter {
	w := &countWriter{fieldWriter: *general, counts: value.NewReader()}
	for i := range w.tails {
		var tail [16]byte
		if count, err := w.counts.Read([]byte{byte(i)}); err == nil {
			tail[7] = byte(len(appendTail(tail[:0], count.Int())))
			w.tails[i] = binary.LittleEndian.Uint64(tail[:])
		}
	}
	return w
}

func appendTail(dst []byte, count int64) []byte {
	return append(AppendInt(append(dst, '\t'), count), '\n')
}

func (w *countWriter) Add(key, value []byte) error {
	rows := w.rows
	if len(key) > cap(rows)-len(rows)-short.Width {
		return w.fieldWriter.Add(key, value)
	}
	// The key is checked as it is copied, two words at a time.
	var unsafeBytes uint64
	if short.Loadable(key) {
		a, b := short.Load(key, short.Width)
		used := short.Mask(len(key))
		rows, unsafeBytes = short.Store(rows, a, b, len(key)), findUnsafe(a)&used[0]|findUnsafe(b)&used[1]
	} else if last := len(key) - short.Width; last >= 0 {
		to := rows[len(rows):][:len(key)]
		rows, unsafeBytes = rows[:len(rows)+len(key)], copyChunk(to, key)|copyChunk(to[last:], key[last:])
		for at := short.Width; at < last; at += short.Width {
			unsafeBytes |= copyChunk(to[at:], key[at:])
		}
	} else {
		return w.fieldWriter.Add(key, value)
	}
	if unsafeBytes&scan.HighBits != 0 {
		return w.fieldWriter.Add(key, value)
	}
	if len(value) == 1 && w.tails[value[0]] != 0 {
		tail := w.tails[value[0]]
		return w.commit(binary.LittleEndian.AppendUint64(rows, tail)[:len(rows)+int(tail>>56)])
	}
	count, err := w.counts.Read(value)
	if err != nil {
		return err
	}
	return w.commit(appendTail(rows, count.Int()))
}

// copyChunk copies two words, and returns what findUnsafe finds in them.
func copyChunk(to, from []byte) uint64 {
	chunk := (*[short.Width]byte)(from)
	*(*[short.Width]byte)(to) = *chunk
	return findUnsafe(binary.LittleEndian.Uint64(chunk[:8])) | findUnsafe(binary.LittleEndian.Uint64(chunk[8:]))
}

// findUnsafe sets the high bit of the first byte of word that is under firstSafe.
func findUnsafe(word uint64) uint64 { return (word - firstSafe*scan.EachByte) &^ word }
