package table

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/quern/quern/internal/input"
)

func csvDriver(usual dialect) *Driver {
	return &Driver{
		Cut: cutCSV,
		NewScanner: func(columns []Column, _ input.Options) Scanner {
			return &csvScanner{columns: columns, usual: usual, cells: make([][]byte, len(columns))}
		},
		survey: func(ctx context.Context, p input.Piece, columns []Column) ([]byte, error) {
			return survey(textFile{ctx, p}, columns, usual)
		},
	}
}

// A csvScanner reads CSV and TSV. It takes both CR and LF for line ends, so
// that CRLF is a line end and an empty row.
type csvScanner struct {
	csvText
	columns []Column
	usual   dialect
	filler  fillerTest
	trim    bool

	index
	text      []byte // the window, which the index is of
	row       int    // the next of the index's rows
	cut       int32  // the cut before that row
	start     int32  // in text, of the last row
	limit     int32  // in text, where the next piece's rows start
	malformed error  // the fault of the index's only row

	cells   [][]byte
	scratch []byte
}

func (s *csvScanner) Open(ctx context.Context, p input.Piece) error {
	if err := s.open(textFile{ctx, p}, s.columns, s.usual); err != nil {
		return err
	}
	s.filler.reset(s.header)
	s.rows, s.row, s.trim = s.rows[:0], 0, s.padded()
	if p.Offset > 0 {
		if err := s.skipToPiece(); err != nil {
			return cmp.Or(s.buffer.Close(), err)
		}
	}
	return nil
}

// skipToPiece goes to the first row that starts in the piece.
func (s *csvScanner) skipToPiece() error {
	if s.piece.Offset <= s.rowsStart {
		return s.seek(s.rowsStart)
	}
	// Splitting can start at a cell's opening quote, or anywhere outside quotes.
	opener, quoted := decodeOpener(s.piece.Context)
	if !quoted {
		opener = s.piece.Offset - 1
	}
	err := s.seek(opener)
	if err == nil && !quoted {
		_, err = s.skipQuotes()
	}
	for first := true; err == nil && (first || s.buffer.Offset() < s.piece.Offset); first = false {
		if err = s.indexOneRow(); err == nil {
			s.discardIndexed()
		}
	}
	return unlessEOF(err)
}

func (s *csvScanner) Next() ([][]byte, error) {
	for {
		if s.row == len(s.rows) {
			if err := s.indexMore(); err != nil {
				return nil, err
			}
		}
		last := s.rows[s.row]
		text, cuts := s.text, s.cuts[s.cut:last+1]
		if cuts[0]+1 >= s.limit {
			return nil, io.EOF
		}
		s.row, s.cut, s.start = s.row+1, last, cuts[0]+1
		if s.start == cuts[len(cuts)-1] {
			continue
		}
		if len(cuts)-1 != len(s.names) || s.malformed != nil || s.filler.suspects(text, cuts) {
			if skip, err := s.inspect(cuts); err != nil {
				return nil, err
			} else if skip {
				continue
			}
		}
		s.scratch = s.scratch[:0]
		cells := s.cells[:len(s.places)]
		for i, place := range s.places {
			if place < 0 {
				cells[i] = nil
				continue
			}
			start, end := cuts[place]+1, cuts[place+1]
			cell := text[start:end:end]
			if s.trim {
				cell = trimSpaces(cell)
			}
			if len(cell) > 0 && cell[0] == '"' {
				cell = unquote(cell, &s.scratch)
			}
			cells[i] = cell
		}
		return cells, nil
	}
}

// trimSpaces never returns nil, which is a missing cell.
func trimSpaces(cell []byte) []byte {
	if trimmed := bytes.Trim(cell, " "); trimmed != nil {
		return slices.Clip(trimmed)
	}
	return cell[:0:0]
}

// inspect decides on a row that may be wrong or hold no data.
func (s *csvScanner) inspect(cuts []int32) (skip bool, err error) {
	fault := s.malformed
	if fault == nil {
		if skip, err = s.filler.isFiller(s.text, cuts); err != nil {
			return false, s.fail(s.Offset(), err)
		}
		if skip || len(cuts)-1 == len(s.names) {
			return skip, nil
		}
		fault = fmt.Errorf("the row has %d cells and the header has %d, split at %q", len(cuts)-1, len(s.names), s.separator)
	}
	if !bytes.ContainsAny(s.text[s.start:cuts[len(cuts)-1]], "\r\n") {
		return false, s.Refuse("", fault)
	}
	if !errors.Is(fault, errQuotesOrText) {
		fault = fmt.Errorf("%w; the row spans lines, so a closing quote may be missing", fault)
	}
	// Skipping this as one bad record could lose many good ones.
	return false, s.fail(s.Offset(), fault)
}

func (s *csvScanner) discardIndexed() {
	if len(s.rows) > 0 {
		s.buffer.Discard(min(int(s.cuts[s.rows[len(s.rows)-1]])+1, len(s.text)))
	}
	s.rows, s.row, s.cut, s.start, s.malformed = s.rows[:0], 0, 0, 0, nil
}

// indexMore indexes at least one more row.
func (s *csvScanner) indexMore() error {
	s.discardIndexed()
	left := s.buffer.End() - s.buffer.Offset()
	if left <= 0 {
		return io.EOF
	}
	s.text, s.limit = s.buffer.Bytes(), int32(min(left, maxRowBytes))
	if s.build(s.text, s.dialect); len(s.rows) > 0 {
		return nil
	}
	return s.indexOneRow()
}

var errQuotesOrText = errors.New("a quote here and one on a later line may enclose one cell, or be text in separate rows; " +
	"if they enclose a cell, name the format csv, which also reads tabs")

func (s *csvScanner) indexOneRow() error {
	if err := s.need(1); err != nil || len(s.buffer.Bytes()) == 0 {
		return cmp.Or(err, io.EOF)
	}
	cuts, fault, err := s.splitRow(s.dialect, s.cuts, 0)
	s.text, s.cuts = s.buffer.Bytes(), cuts
	last := len(cuts) - 1
	switch {
	case err != nil:
		return err
	case fault != nil && !errors.Is(fault, errAfterQuote):
		return s.fail(s.buffer.Offset()+int64(cuts[last]+1), fault)
	case s.literalQuotes && last == len(s.names) && eachLineIsRow(s.text[:cuts[last]], s.header):
		fault = errQuotesOrText
	}
	s.rows, s.malformed = append(s.rows[:0], int32(last)), fault
	return nil
}

// eachLineIsRow reports whether row has several lines, all as wide as the header.
func eachLineIsRow(row []byte, h header) bool {
	if len(h.names) < 2 || !bytes.ContainsAny(row, "\r\n") {
		return false
	}
	for line := range bytes.FieldsFuncSeq(row, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if bytes.Count(line, []byte{h.separator}) != len(h.names)-1 {
			return false
		}
	}
	return true
}

func (s *csvScanner) Offset() int64 { return s.buffer.Offset() + int64(s.start) }

func (s *csvScanner) Done() int64 {
	if s.buffer.End() == math.MaxInt64 { // offsets are of decoded text
		return s.buffer.Done()
	}
	return max(0, min(s.Offset()-s.piece.Offset, s.piece.Length))
}

func (s *csvScanner) Refuse(column string, err error) error { return s.refuse(s.Offset(), column, err) }

func (s *csvScanner) Close() error { return s.buffer.Close() }
