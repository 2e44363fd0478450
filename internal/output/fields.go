package output

import (
	"encoding/binary"
	"io"

	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/scan"
	"github.com/quern/quern/internal/short"
)

// A fieldWriter writes each pair as a line of fields. Formats differ in what
// stands between them, and in what they do about a few special bytes.
type fieldWriter struct {
	buffer
	row     *Row
	fields  []field
	special byteSet
	end     literal
}

// A field is a column of a line.
type field struct {
	Column
	lead  literal
	print Printer
	null  string
	quote byte // if not 0, it encloses text that has no special byte

	shortcut shortcut
	cell     Cell
}

// A shortcut is a type whose usual values are written without a Printer.
type shortcut uint8

const (
	plainInt shortcut = iota + 1
	plainText
)

func newFieldWriter(to io.Writer, key, value *codec.Schema, fields []field, special byteSet, end string) *fieldWriter {
	w := &fieldWriter{newBuffer(to), NewRow(key, value), fields, special, newLiteral(end)}
	for i := range fields {
		f := &fields[i]
		f.cell = w.row.Cell(f.Column)
		switch kind := f.Schema.Kind(); {
		case !predeclared(f.Schema):
		case kind == codec.Int:
			f.shortcut = plainInt
		case kind == codec.String, kind == codec.Bytes:
			f.shortcut = plainText
		}
	}
	return w
}

// predeclared types have no methods that could change how they print.
func predeclared(s *codec.Schema) bool { return s.Type().PkgPath() == "" }

// printsNumber reports whether values print as numbers or booleans, which hold
// no special bytes.
func printsNumber(s *codec.Schema) bool { return s.Kind() <= codec.Float && predeclared(s) }

func (w *fieldWriter) Add(key, value []byte) error {
	if err := w.row.Read(key, value); err != nil {
		return err
	}
	rows := w.rows
	for i := range w.fields {
		f := &w.fields[i]
		rows = f.lead.append(rows)
		v, ok := f.cell.Value()
		switch {
		case !ok:
			rows = append(rows, f.null...)
			continue
		case f.shortcut == plainInt:
			rows = AppendInt(rows, v.Int())
			continue
		case f.shortcut == plainText:
			if text := v.Bytes(); len(text) > 0 && !w.special.mayBeIn(text) {
				if f.quote == 0 {
					rows = short.Append(rows, text)
				} else {
					rows = append(short.Append(append(rows, f.quote), text), f.quote)
				}
				continue
			}
		}
		var err error
		if rows, err = f.print(rows, v); err != nil {
			return w.row.Unwritable(&f.Column, err)
		}
	}
	return w.commit(w.end.append(rows))
}

// A literal is fixed text, whose first bytes are appended as one word.
type literal struct {
	text string
	word uint64
}

func newLiteral(text string) literal {
	var word [8]byte
	copy(word[:], text)
	return literal{text, binary.LittleEndian.Uint64(word[:])}
}

func (l *literal) append(dst []byte) []byte {
	if len(l.text) > 8 {
		return append(dst, l.text...)
	}
	return binary.LittleEndian.AppendUint64(dst, l.word)[:len(dst)+len(l.text)]
}

// A byteSet is the bytes under a limit, two others, and perhaps those that are
// not ASCII. Each is repeated across a word.
type byteSet struct{ limit, first, second, high uint64 }

func newByteSet(limit, first, second byte, nonASCII bool) byteSet {
	s := byteSet{limit: uint64(limit) * scan.EachByte, first: uint64(first) * scan.EachByte, second: uint64(second) * scan.EachByte}
	if nonASCII {
		s.high = scan.HighBits
	}
	return s
}

// find sets the high bit of the first byte of word that is in the set, and
// perhaps of later ones.
func (s *byteSet) find(word uint64) uint64 {
	return ((word-s.limit)|(word^s.first-scan.EachByte)|(word^s.second-scan.EachByte))&^word&scan.HighBits | word&s.high
}

// mayBeIn is false only if text has no byte of the set.
func (s *byteSet) mayBeIn(text []byte) bool {
	if short.Loadable(text) {
		a, b := short.Load(text, short.Width)
		used := short.Mask(len(text))
		return s.find(a)&used[0]|s.find(b)&used[1] != 0
	}
	if len(text) < 8 {
		return true
	}
	found := s.find(binary.LittleEndian.Uint64(text[len(text)-8:]))
	for ; len(text) > 8; text = text[8:] {
		found |= s.find(binary.LittleEndian.Uint64(text))
	}
	return found != 0
}
