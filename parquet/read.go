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

	ctx     context.Context
	piece   input.Piece
	stored  *storedFile
	groups  []rowGroup // still to be started
	readers []columnReader
	row     int64 // of the file, that comes next
	end     int64 // of the current row group

	rowsRead, rowsInPiece int64
}

type rowGroup struct {
	pq.RowGroup
	firstRow int64
}

func newScanner(columns []table.Column, _ input.Options) table.Scanner {
	return &scanner{columns: columns}
}

func (s *scanner) Open(ctx context.Context, p input.Piece) error {
	*s = scanner{columns: s.columns, ctx: ctx, piece: p}
	if p.File.Size == 0 {
		return nil
	}
	stored, file, err := openFile(ctx, p, len(s.columns))
	if err != nil {
		return err
	}
	s.stored = stored
	readers, err := newColumnReaders(file.Root(), s.columns)
	if err != nil {
		return cmp.Or(s.Close(), input.Finalf("%s: %w", p.Name, err))
	}
	s.readers = readers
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

func (s *scanner) Scan(b *table.Batch) (err error) {
	defer func() {
		// The counts, levels and values of a damaged page need not agree.
		if r := recover(); r != nil {
			b.Rows, err = 0, s.stored.explain(fmt.Errorf("a page is damaged at or after row %d: %v", s.row+1, r))
		}
	}()
	if s.row == s.end {
		if err := s.nextGroup(); err != nil {
			return err
		}
	}
	rows := int(min(s.end-s.row, int64(b.MaxRows)))
	for i, r := range s.readers {
		if rows, err = r.ready(rows); err != nil {
			return cmp.Or(s.ctx.Err(), s.stored.explain(fmt.Errorf("column %q, row %d: %w", s.columns[i].Name, s.row+1, err)))
		}
	}
	b.Rows = rows
	for i, r := range s.readers {
		r.read(b, i)
	}
	first := s.row
	for i := range b.Offsets[:rows] {
		b.Offsets[i] = first + int64(i)
	}
	s.row, s.rowsRead = s.row+int64(rows), s.rowsRead+int64(rows)
	return s.ctx.Err()
}

func (s *scanner) nextGroup() error {
	if len(s.groups) == 0 {
		return io.EOF
	}
	group := s.groups[0]
	s.groups, s.row, s.end = s.groups[1:], group.firstRow, group.firstRow+group.NumRows()
	for _, r := range s.readers {
		r.open(group)
	}
	return nil
}

func (s *scanner) Done() int64 {
	return int64(float64(s.piece.Length) * float64(s.rowsRead) / float64(max(s.rowsInPiece, 1)))
}

func (s *scanner) Refuse(offset int64, column string, err error) error {
	return &input.RecordError{Name: s.piece.Name, Offset: offset, Column: column, Err: fmt.Errorf("row %d: %w", offset+1, err)}
}

func (s *scanner) Close() error {
	for _, r := range s.readers {
		r.close()
	}
	stored := s.stored
	if s.stored = nil; stored == nil {
		return nil
	}
	return stored.Close()
}
