package table

import (
	"context"
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/scan"
)

// A rowReader yields each row as a struct.
type rowReader[T any] struct {
	batchBinder
	rows []T
}

func newRowReader[T any](c cursor, fields []field) *rowReader[T] {
	const maxRowsBytes = 64 << 10
	size := reflect.TypeFor[T]().Size()
	c.batch.MaxRows = min(c.batch.MaxRows, 1+maxRowsBytes/int(size+1))
	r := &rowReader[T]{batchBinder{cursor: c, fields: fields, stride: size}, make([]T, c.batch.MaxRows)}
	r.first = unsafe.Pointer(&r.rows[0])
	r.clearRows = func() { clear(r.rows[:r.batch.Rows]) }
	return r
}

func (r *rowReader[T]) Next() (zero T, _ error) {
	if r.next == r.stop {
		if err := r.advance(); err != nil {
			return zero, err
		}
	}
	r.next++
	return r.rows[r.next-1], nil
}

func (r *rowReader[T]) Batch() ([]T, *int) { return r.rows[:r.stop], &r.next }

// A batchBinder fills an array of structs from a batch, a column at a time, so
// that the way to read each column is chosen once and not for every row.
type batchBinder struct {
	stop int // the next row that is refused, or the end of the batch
	cursor
	fields    []field
	first     unsafe.Pointer
	stride    uintptr
	clearRows func()
	faults    [MaxBatchRows]error
	strings   codec.StringSlab
}

func (b *batchBinder) Open(ctx context.Context, p input.Piece) error {
	b.stop = 0
	return b.cursor.Open(ctx, p)
}

// advance deals with whatever stopped the rows. Unless it fails, one is ready.
func (b *batchBinder) advance() (err error) {
	if b.next == b.batch.Rows {
		if err := b.nextBatch(); err != nil {
			b.stop = 0
			return err
		}
		b.bindBatch()
	}
	if b.next == b.stop {
		err, b.next, b.stop = b.faults[b.next], b.next+1, b.batch.Rows
		if i := slices.IndexFunc(b.faults[b.next:b.stop], func(err error) bool { return err != nil }); i >= 0 {
			b.stop = b.next + i
		}
	}
	return err
}

func (b *batchBinder) bindBatch() {
	b.clearRows()
	clear(b.faults[:])
	b.stop = b.batch.Rows
	for i := range b.fields {
		switch f, v := &b.fields[i], &b.batch.Vectors[i]; v.Kind {
		case Text:
			b.bindText(i)
		case Int:
			f.bindInts(b, i, v.Ints)
		case Float32:
			bindValues(b, i, v.Float32s)
		case Float64:
			bindValues(b, i, v.Float64s)
		case Time:
			bindValues(b, i, v.Times)
		case String:
			bindValues(b, i, v.Strings)
		}
	}
	b.next = 0
}

// fieldsOf returns where a column's field is in the first row, and how far apart
// the rows are.
func (b *batchBinder) fieldsOf(column int) (first unsafe.Pointer, stride uintptr) {
	return unsafe.Add(b.first, b.fields[column].offset), b.stride
}

// set is the way that any cell can take. A row keeps its first fault.
func (b *batchBinder) set(row, column int, cell []byte) {
	if b.faults[row] != nil {
		return
	}
	b.next = row + 1 // so that Offset is right if the user's method panics
	f := &b.fields[column]
	if err := f.set(unsafe.Add(b.first, uintptr(row)*b.stride+f.offset), cell); err != nil {
		b.faults[row], b.stop = b.scanner.Refuse(b.Offset(), b.columns[column].Name, err), min(b.stop, row)
	}
}

func (b *batchBinder) bindText(column int) {
	first, stride := b.fieldsOf(column)
	cells, width, shortcut := b.batch.Cells, len(b.fields), b.fields[column].shortcut
	for row := range b.batch.Rows {
		to, cell := unsafe.Add(first, uintptr(row)*stride), cells[row*width+column]
		switch shortcut {
		case plainBytes:
			*(*[]byte)(to) = cell
			continue
		case plainString:
			*(*string)(to) = b.strings.Keep(cell)
			continue
		case plainInt:
			if n, ok := scan.ParseDigits(cell); ok {
				*(*uint64)(to) = n
				continue
			}
		case plainFloat:
			if x, ok := scan.ParseShortDecimal(cell); ok {
				*(*float64)(to) = x
				continue
			}
		}
		b.set(row, column, cell)
	}
}

// target returns where a row's typed value goes, or nil if the row is null.
// Only a column that has nulls, or a field that is a pointer, needs it.
func (b *batchBinder) target(row, column int) unsafe.Pointer {
	if places := b.batch.Vectors[column].Places; places != nil && places[row] < 0 {
		b.set(row, column, nil)
		return nil
	}
	f := &b.fields[column]
	to := unsafe.Add(b.first, uintptr(row)*b.stride+f.offset)
	if f.pointees != nil {
		return f.pointees.point(to)
	}
	return to
}

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// bindInts passes a value that does not fit to the setter, for its error.
func bindInts[To integer](b *batchBinder, column int, values []int64) {
	var narrowed [MaxBatchRows]To
	for row, n := range values {
		if narrowed[row] = To(n); int64(To(n)) != n || To(n) < 0 != (n < 0) {
			b.set(row, column, strconv.AppendInt(nil, n, 10))
		}
	}
	bindValues(b, column, narrowed[:len(values)])
}

func bindValues[V any](b *batchBinder, column int, values []V) {
	first, stride := b.fieldsOf(column)
	indirect := b.batch.Vectors[column].Places != nil || b.fields[column].pointees != nil
	for row, value := range values {
		to := unsafe.Add(first, uintptr(row)*stride)
		if indirect {
			if to = b.target(row, column); to == nil {
				continue
			}
		}
		*(*V)(to) = value
	}
}
