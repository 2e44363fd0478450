package table

import (
	"context"
	"slices"
	"time"

	"github.com/quern/quern/internal/input"
)

// A Scanner reads the columns that it was made for, many rows at a time.
type Scanner interface {
	Open(ctx context.Context, p input.Piece) error
	// Scan adds rows to an empty batch. An error, such as io.EOF, comes after
	// those rows. If it refuses one more, that row's offset follows theirs.
	Scan(b *Batch) error
	// Refuse blames a column of the row at offset.
	Refuse(offset int64, column string, err error) error
	// Done and Close are as in input.Reader.
	Done() int64
	Close() error
}

const (
	// MaxBatchRows and maxBatchCells keep a batch in the fastest cache.
	MaxBatchRows  = 128
	maxBatchCells = 512
)

// A Batch is some rows of a table. They are valid until the next Scan.
type Batch struct {
	Rows, MaxRows int
	Offsets       [MaxBatchRows + 1]int64
	// Cells has the text of one row after another, with no spare capacity. A cell
	// is nil if it is null or missing.
	Cells [][]byte
	// Vectors has one element for each column.
	Vectors []Vector
}

// A Kind is a form of values that spares a typed format the way through text.
type Kind uint8

// The kinds.
const (
	Text Kind = iota
	Int
	Float32
	Float64
	Time
	String
)

// A Vector holds a column of a batch in place of its cells, unless its Kind is
// Text. Each value must be the one that its text would be read as.
type Vector struct {
	Kind     Kind
	Ints     []int64
	Float32s []float32
	Float64s []float64
	Times    []time.Time
	Strings  []string
	// Places, if not nil, is negative for the rows that are null. Their values are zero.
	Places []int32
}

// A cursor is a place among the rows that the open piece's Scanner yields.
type cursor struct {
	next  int // of the batch's rows
	batch Batch
	after error // that follows the batch
	// doneBefore is the scanner's Done before the batch.
	doneBefore int64

	scanner  Scanner
	format   string
	columns  []Column
	options  input.Options
	scanners map[*Driver]Scanner
}

func newCursor(format string, columns []Column, options input.Options) cursor {
	rows := max(1, min(MaxBatchRows, maxBatchCells/len(columns)))
	return cursor{
		batch:  Batch{MaxRows: rows, Cells: make([][]byte, rows*len(columns)), Vectors: make([]Vector, len(columns))},
		format: format, columns: columns, options: options, scanners: map[*Driver]Scanner{},
	}
}

func (c *cursor) Open(ctx context.Context, p input.Piece) error {
	driver, err := driverFor(c.format, p.Name)
	if err != nil {
		return err
	}
	if c.scanners[driver] == nil {
		c.scanners[driver] = driver.NewScanner(c.columns, c.options)
	}
	c.scanner, c.next, c.after, c.doneBefore = c.scanners[driver], 0, nil, 0
	c.batch.Rows, c.batch.Offsets[0] = 0, 0
	clear(c.batch.Vectors)
	return c.scanner.Open(ctx, p)
}

// nextBatch moves to the start of a batch that has rows, or else leaves an empty one.
func (c *cursor) nextBatch() error {
	b := &c.batch
	for c.after == nil {
		c.next, b.Rows, c.doneBefore = 0, 0, c.scanner.Done()
		if c.after = c.scanner.Scan(b); b.Rows > 0 {
			return nil
		}
	}
	err := c.after
	c.next, c.after, b.Rows, b.Offsets[0] = 0, nil, 0, b.Offsets[b.Rows]
	return err
}

func (c *cursor) Offset() int64 { return c.batch.Offsets[max(c.next-1, 0)] }

func (c *cursor) Done() int64 {
	if c.scanner == nil {
		return 0
	}
	done := c.scanner.Done()
	return done - (done-c.doneBefore)*int64(c.batch.Rows-c.next)/int64(max(c.batch.Rows, 1))
}

func (c *cursor) Close() error {
	if c.scanner == nil {
		return nil
	}
	return c.scanner.Close()
}

// A cellReader yields each row as its cells.
type cellReader struct {
	cursor
	rows [][][]byte // within the batch's cells
}

func newCellReader(c cursor) input.Reader[[][]byte] {
	return &cellReader{c, slices.Collect(slices.Chunk(c.batch.Cells, len(c.columns)))}
}

func (r *cellReader) Next() ([][]byte, error) {
	if r.next == r.batch.Rows {
		if err := r.nextBatch(); err != nil {
			return nil, err
		}
	}
	r.next++
	return r.rows[r.next-1], nil
}

func (r *cellReader) Batch() ([][][]byte, *int) { return r.rows[:r.batch.Rows], &r.next }
