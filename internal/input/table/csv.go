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
			return &csvScanner{columns: columns, usual: usual}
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

	// firstCuts has, for each row of the batch, the cut before it.
	firstCuts [MaxBatchRows]int32
	scratch   []byte
}

func (s *csvScanner) Open(ctx context.Context, p input.Piece) error {
	if err := s.open(textFile{ctx, p}, s.columns, s.usual); err != nil {
		return err
	}
	s.filler.reset(s.header)
	s.rows, s.row, s.start, s.trim = s.rows[:0], 0, 0, s.padded()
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

func (s *csvScanner) Scan(b *Batch) error {
	if s.row == len(s.rows) {
		if err := s.indexMore(); err != nil {
			return err
		}
	}
	err := s.pickRows(b)
	s.scratch = s.scratch[:0]
	for i, place := range s.places {
		s.pickCells(b.Cells[i:], s.firstCuts[:b.Rows], place)
	}
	return err
}

// pickRows finds the next indexed rows that hold data.
func (s *csvScanner) pickRows(b *Batch) (err error) {
	text, all, cut, width, base := s.text, s.cuts, s.cut, len(s.names), s.buffer.Offset()
	if s.malformed != nil {
		width = -1
	}
	picked, rows := 0, s.rows[s.row:min(len(s.rows), s.row+b.MaxRows)]
	for len(rows) > 0 && err == nil {
		first, cuts := cut, all[cut:rows[0]+1]
		start := cuts[0] + 1
		if start >= s.limit {
			err = io.EOF
			break
		}
		cut, rows, s.row, s.start = rows[0], rows[1:], s.row+1, start
		b.Offsets[picked], s.firstCuts[picked] = base+int64(start), first
		skip := start == cuts[len(cuts)-1]
		if !skip && (len(cuts)-1 != width || s.filler.suspects(text, cuts)) {
			skip, err = s.inspect(cuts)
		}
		if !skip && err == nil {
			picked++
		}
	}
	b.Rows, s.cut = picked, cut
	return err
}

// pickCells sets one cell of each row, starting with the first of cells.
func (s *csvScanner) pickCells(cells [][]byte, firstCuts []int32, place int) {
	width := len(s.places)
	if place < 0 {
		for row := range firstCuts {
			cells[row*width] = nil
		}
		return
	}
	text, cuts := s.text, s.cuts[min(place, len(s.cuts)):]
	for row, cut := range firstCuts {
		start, end := cuts[cut]+1, cuts[cut+1]
		cells[row*width] = text[start:end:end]
	}
	if !s.trim && !s.quoted {
		return
	}
	for row := range firstCuts {
		cell := &cells[row*width]
		if s.trim {
			*cell = trimSpaces(*cell)
		}
		if len(*cell) > 0 && (*cell)[0] == '"' {
			*cell = unquote(*cell, &s.scratch)
		}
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
			return false, s.fail(s.offset(), err)
		}
		if skip || len(cuts)-1 == len(s.names) {
			return skip, nil
		}
		fault = fmt.Errorf("the row has %d cells and the header has %d, split at %q", len(cuts)-1, len(s.names), s.separator)
	}
	if !bytes.ContainsAny(s.text[s.start:cuts[len(cuts)-1]], "\r\n") {
		return false, s.Refuse(s.offset(), "", fault)
	}
	if !errors.Is(fault, errQuotesOrText) {
		fault = fmt.Errorf("%w; the row spans lines, so a closing quote may be missing", fault)
	}
	// Skipping this as one bad record could lose many good ones.
	return false, s.fail(s.offset(), fault)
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
	s.rows, s.quoted, s.malformed = append(s.rows[:0], int32(last)), true, fault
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

func (s *csvScanner) offset() int64 { return s.buffer.Offset() + int64(s.start) }

func (s *csvScanner) Done() int64 {
	if s.buffer.End() == math.MaxInt64 { // offsets are of decoded text
		return s.buffer.Done()
	}
	return max(0, min(s.offset()-s.piece.Offset, s.piece.Length))
}

func (s *csvScanner) Close() error { return s.buffer.Close() }
