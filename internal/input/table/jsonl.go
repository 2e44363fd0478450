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

	unseen []int    // required columns that no object has had yet
	keys   []string // of the first object, while some are unseen
}

func newJSONScanner(columns []Column, opts input.Options) Scanner {
	return &jsonScanner{Reader: input.Lines().NewReader(opts), object: newObjectScanner(columns)}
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

func (s *jsonScanner) Next() ([][]byte, error) {
	for {
		line, err := s.Reader.Next()
		if err != nil {
			if errors.Is(err, io.EOF) && len(s.unseen) > 0 {
				return nil, s.searchRest()
			}
			return nil, err
		}
		if len(line) < 2 || line[0] != '{' || line[1] != '"' {
			if line = trimLine(line); len(line) == 0 {
				continue
			}
			if err := s.checkStart(line); err != nil {
				return nil, err
			}
		}
		cells, err := s.object.scan(line)
		if err != nil {
			return nil, s.Refuse("", err)
		}
		if len(s.unseen) > 0 {
			s.noteKeys(line)
		}
		return cells, nil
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
		return s.Refuse("", fmt.Errorf("%s is not a JSON object; JSON Lines has one whole object a line", excerpt(line)))
	case len(line) == 1:
		fault = errPretty
	default:
		return nil
	}
	if s.Offset() <= int64(len(byteOrderMark)) {
		return s.fail(s.Offset(), fault)
	}
	return s.Refuse("", fault)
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

func (s *jsonScanner) Refuse(column string, err error) error {
	return s.refuse(s.Offset(), column, err)
}
