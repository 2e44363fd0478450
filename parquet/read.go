package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/input/table"
	"github.com/quern/quern/storage"
)

func init() { table.RegisterParquet(table.Driver{Cut: cutAtRowGroups, NewScanner: newScanner}) }

// Rows is [quern.Rows] for Parquet files, whatever they are called.
func Rows[T any]() quern.Source[T] { return quern.Rows[T]("parquet") }

// readBufferBytes, for each column, keeps down the requests to a remote store.
const readBufferBytes = 1 << 20

func openFile(ctx context.Context, p input.Piece, columns int) (*storedFile, *pq.File, error) {
	reader, err := input.Open(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	stored := &storedFile{Reader: reader, name: p.Name}
	file, err := pq.OpenFile(stored, p.File.Size, pq.SkipPageIndex(true), pq.SkipBloomFilters(true),
		pq.ReadBufferSize(readBufferBytes/(1+columns/16)))
	if err != nil {
		return nil, nil, cmp.Or(stored.Close(), stored.explain(err))
	}
	return stored, file, nil
}

// A storedFile notes how reading the store goes, beneath the decoder.
type storedFile struct {
	storage.Reader
	name string
	err  error
}

func (f *storedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.Reader.ReadAt(p, offset)
	// A damaged file may point outside itself, which is not the store's doing.
	if offset >= 0 && !errors.Is(err, io.EOF) {
		f.err = cmp.Or(f.err, err)
	}
	return n, err
}

// explain tells a fault of the store from one of the data. It does not wrap
// err, which may be an io.EOF that ends nothing well.
func (f *storedFile) explain(err error) error {
	return cmp.Or(f.err, input.Finalf("%s: cannot be read as Parquet: %s", f.name, err.Error()))
}

// startOf is the byte of a file by which a row group belongs to a piece.
func startOf(group *format.RowGroup, fileSize int64) int64 {
	if len(group.Columns) == 0 {
		return 0
	}
	chunk := &group.Columns[0].MetaData
	return max(0, min(cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset), fileSize-1))
}

func cutAtRowGroups(ctx context.Context, whole input.Piece, size int64) ([]input.Piece, error) {
	stored, file, err := openFile(ctx, whole, 0)
	if err != nil {
		return nil, err
	}
	edges := []int64{whole.Length}
	for _, group := range file.Metadata().RowGroups {
		edges = append(edges, startOf(&group, whole.Length))
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	pieces := []input.Piece{whole}
	for i := 1; i < len(edges)-1; i++ {
		if last := &pieces[len(pieces)-1]; edges[i+1]-last.Offset > size {
			next := whole
			last.Length, next.Offset, next.Length = edges[i]-last.Offset, edges[i], whole.Length-edges[i]
			pieces = append(pieces, next)
		}
	}
	return pieces, stored.Close()
}

// A scanner reads the row groups that start in a piece. It holds one page of
// each column at a time.
type scanner struct {
	columns []table.Column
	cells   [][]byte

	ctx     context.Context
	piece   input.Piece
	stored  *storedFile
	groups  []rowGroup      // still to be started
	readers []*columnReader // nil for a column that the file lacks
	row     int64           // of the file, that comes next
	end     int64           // of the current row group

	inBatch, batchRows    int
	rowsRead, rowsInPiece int64
}

type rowGroup struct {
	pq.RowGroup
	firstRow int64
}

func newScanner(columns []table.Column, _ input.Options) table.Scanner {
	return &scanner{columns: columns, cells: make([][]byte, len(columns))}
}

func (s *scanner) Open(ctx context.Context, p input.Piece) error {
	*s = scanner{columns: s.columns, cells: s.cells, ctx: ctx, piece: p}
	if p.File.Size == 0 {
		return nil
	}
	stored, file, err := openFile(ctx, p, len(s.columns))
	if err != nil {
		return err
	}
	s.stored = stored
	if s.readers, err = newColumnReaders(file.Root(), s.columns); err != nil {
		return cmp.Or(s.Close(), input.Finalf("%s: %w", p.Name, err))
	}
	var firstRow int64
	for i, group := range file.RowGroups() {
		start := startOf(&file.Metadata().RowGroups[i], p.File.Size)
		if group.NumRows() > 0 && start >= p.Offset && start < p.Offset+p.Length {
			s.groups = append(s.groups, rowGroup{group, firstRow})
			s.rowsInPiece += group.NumRows()
		}
		firstRow += group.NumRows()
	}
	return nil
}

func (s *scanner) Next() ([][]byte, error) {
	if s.inBatch == s.batchRows {
		if err := s.nextBatch(); err != nil {
			return nil, err
		}
	}
	for i, r := range s.readers {
		if s.cells[i] = nil; r != nil {
			s.cells[i] = r.cell(s.inBatch)
		}
	}
	s.inBatch++
	s.row++
	return s.cells, nil
}

// nextBatch turns the next rows into text, one column after another.
func (s *scanner) nextBatch() (err error) {
	defer func() {
		// The counts, levels and values of a damaged page need not agree.
		if r := recover(); r != nil {
			err = s.stored.explain(fmt.Errorf("a page is damaged at or after row %d: %v", s.row+1, r))
		}
	}()
	if s.row == s.end {
		if err := s.nextGroup(); err != nil {
			return err
		}
	}
	rows := int(min(s.end-s.row, maxBatchRows))
	for i, r := range s.readers {
		if r == nil {
			continue
		}
		ready, err := r.ready()
		if err != nil {
			return cmp.Or(s.ctx.Err(), s.stored.explain(fmt.Errorf("column %q, row %d: %w", s.columns[i].Name, s.row+1, err)))
		}
		rows = min(rows, ready)
	}
	for _, r := range s.readers {
		if r != nil {
			r.readBatch(rows)
		}
	}
	s.inBatch, s.batchRows, s.rowsRead = 0, rows, s.rowsRead+int64(rows)
	return s.ctx.Err()
}

func (s *scanner) nextGroup() error {
	if len(s.groups) == 0 {
		return io.EOF
	}
	group := s.groups[0]
	s.groups, s.row, s.end = s.groups[1:], group.firstRow, group.firstRow+group.NumRows()
	for _, r := range s.readers {
		if r != nil {
			r.open(group)
		}
	}
	return nil
}

func (s *scanner) Offset() int64 { return s.row - 1 }

func (s *scanner) Done() int64 {
	return int64(float64(s.piece.Length) * float64(s.rowsRead) / float64(max(s.rowsInPiece, 1)))
}

func (s *scanner) Refuse(column string, err error) error {
	return &input.RecordError{Name: s.piece.Name, Offset: s.Offset(), Column: column, Err: fmt.Errorf("row %d: %w", s.row, err)}
}

func (s *scanner) Close() error {
	for _, r := range s.readers {
		if r != nil {
			r.close()
		}
	}
	stored := s.stored
	if s.stored = nil; stored == nil {
		return nil
	}
	return stored.Close()
}
