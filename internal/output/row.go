package output

import (
	"errors"

	"github.com/quern/quern/internal/codec"
)

// A Row decodes one pair after another.
type Row struct {
	keySchema *codec.Schema
	readers   [2]*codec.Reader
	sides     [2]codec.Value
}

// NewRow returns a row for pairs of the given types.
func NewRow(key, value *codec.Schema) *Row {
	return &Row{keySchema: key, readers: [2]*codec.Reader{key.NewReader(), value.NewReader()}}
}

// Read makes the pair the current one. Its cells alias key and value.
func (r *Row) Read(key, value []byte) (err error) {
	if r.sides[keySide], err = r.readers[keySide].Read(key); err != nil {
		return err
	}
	r.sides[valueSide], err = r.readers[valueSide].Read(value)
	return err
}

// Side returns the key or the value: the one that holds c, one of [Columns].
func (r *Row) Side(c *Column) codec.Value { return r.sides[c.side] }

// Unwritable blames a column of the current pair.
func (r *Row) Unwritable(c *Column, cause error) error {
	var key []byte
	whole := Whole("", r.keySchema)
	for i, part := range newCells(flatten([]Column{whole}), PlainPrinter) {
		if i > 0 {
			key = append(key, ", "...)
		}
		if v, ok := part.In(r.sides[keySide]); ok {
			key, _ = part.print(key, v) // as much as prints is of help
		}
	}
	return &UnwritableError{string(key[:min(len(key), maxQuotedKey)]), c.Name, cause}
}

// CheckColumns is the Check of formats whose files need at least one column.
func CheckColumns(key, value *codec.Schema) error {
	if len(Columns(key, value)) == 0 {
		return errors.New("neither the key nor the value has a column to write")
	}
	return nil
}

// A cell is a column with the way to print it.
type cell struct {
	Column
	print Printer
	free  bool // it may print any byte, as a plain number does not
}

func newCells(columns []Column, printer func(*codec.Schema) Printer) []cell {
	cells := make([]cell, len(columns))
	for i, c := range columns {
		number := c.Schema.Kind() <= codec.Float && predeclared(c.Schema)
		cells[i] = cell{c, printer(c.Schema), !number}
	}
	return cells
}
