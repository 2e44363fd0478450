package table

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/short"
)

var (
	errArray  = errors.New("this is a JSON array, and JSON Lines has one object a line; convert it with jq -c '.[]'")
	errPretty = errors.New("this JSON object is spread over several lines, and JSON Lines has one a line; convert it with jq -c '.'")
)

// A jsonScanner reads JSON Lines.
//
// Any object may lack a key, but a column that no object of a file has is taken
// for a mistake, as in CSV. The piece that starts the file checks that.
type jsonScanner struct {
	input.Reader[[]byte] // of lines
	textFile
	object *objectScanner
	kept   []byte // what the batch's cells point to

	unseen []int    // required columns that no object has had yet
	keys   []string // of the first object, while some are unseen
}

// keptBytes is about how much text a batch holds.
const keptBytes = 32 << 10

func newJSONScanner(columns []Column, opts input.Options) Scanner {
	return &jsonScanner{Reader: input.Lines().NewReader(opts), object: newObjectScanner(columns), kept: make([]byte, 0, keptBytes)}
}

func (s *jsonScanner) Open(ctx context.Context, p input.Piece) error {
	s.textFile, s.unseen, s.keys = textFile{ctx, p}, s.unseen[:0], nil
	for i, column := range s.object.columns {
		if p.Offset == 0 && !column.Optional {
			s.unseen = append(s.unseen, i)
		}
	}
	return s.Reader.Open(ctx, p)
}

func (s *jsonScanner) Scan(b *Batch) error {
	width := len(s.object.columns)
	s.kept = s.kept[:0]
	for b.Rows < b.MaxRows {
		line, err := s.nextObject()
		b.Offsets[b.Rows] = s.Offset()
		if err != nil {
			return err
		}
		cells, err := s.object.scan(line)
		if err != nil {
			return s.Refuse(s.Offset(), "", err)
		}
		if len(s.unseen) > 0 {
			s.noteKeys(line)
		}
		row := b.Cells[b.Rows*width:][:width]
		if b.Rows++; len(s.kept)+len(line) > keptBytes {
			copy(row, cells) // the last row's line is still there
			break
		}
		s.keep(row, cells)
	}
	return nil
}

// keep copies cells into row, as they last only until the next line is read.
func (s *jsonScanner) keep(row, cells [][]byte) {
	kept := s.kept
	for i, cell := range cells {
		if start := len(kept); cell != nil {
			kept = short.Append(kept, cell)
			cell = slices.Clip(kept[start:])
		}
		row[i] = cell
	}
	s.kept = kept
}

// nextObject returns the next line that is not blank, from its brace on.
func (s *jsonScanner) nextObject() ([]byte, error) {
	for {
		line, err := s.Next()
		if err != nil {
			if errors.Is(err, io.EOF) && len(s.unseen) > 0 {
				err = s.searchRest()
			}
			return nil, err
		}
		if len(line) >= 2 && line[0] == '{' && line[1] == '"' {
			return line, nil
		}
		if line = trimLine(line); len(line) > 0 {
			return line, s.checkStart(line)
		}
	}
}

// trimLine also drops the byte order mark of a file that was joined to another.
func trimLine(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte(byteOrderMark)))
}

// checkStart refuses a line that does not start an object. If the file's first
// line shows that it is JSON of another layout, no line of it is worth reading.
func (s *jsonScanner) checkStart(line []byte) error {
	var fault error
	switch {
	case line[0] == '[':
		fault = errArray
	case line[0] != '{':
		return s.Refuse(s.Offset(), "", fmt.Errorf("%s is not a JSON object; JSON Lines has one whole object a line", excerpt(line)))
	case len(line) == 1:
		fault = errPretty
	default:
		return nil
	}
	if s.Offset() <= int64(len(byteOrderMark)) {
		return s.fail(s.Offset(), fault)
	}
	return s.Refuse(s.Offset(), "", fault)
}

func (s *jsonScanner) noteKeys(object []byte) {
	s.unseen = slices.DeleteFunc(s.unseen, func(i int) bool { return s.object.matches[i] != noMatch })
	if len(s.unseen) > 0 && s.keys == nil {
		s.keys = append([]string{}, keysOf(object)...)
	}
}

// searchRest looks past the piece for the unseen columns, and returns io.EOF if
// all is well.
func (s *jsonScanner) searchRest() error {
	if end := s.piece.Length; end < s.piece.File.Size {
		lines := input.Lines().NewReader(input.Options{})
		if err := lines.Open(s.ctx, s.span(end, s.piece.File.Size)); err != nil {
			return err
		}
		var err error
		for len(s.unseen) > 0 && err == nil {
			var line []byte
			line, err = lines.Next()
			if line = trimLine(line); peek(line, 0) == '{' {
				if _, malformed := s.object.scan(line); malformed == nil {
					s.noteKeys(line)
				}
			}
		}
		if err := cmp.Or(lines.Close(), unlessEOF(err)); err != nil {
			return err
		}
	}
	if len(s.unseen) == 0 || s.keys == nil {
		s.unseen = s.unseen[:0]
		return io.EOF
	}
	return input.Finalf("%s: no object has the key %q; the first has %s",
		s.piece.Name, s.object.columns[s.unseen[0]].Name, listNames(s.keys))
}
