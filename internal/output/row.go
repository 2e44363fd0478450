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

// Cell returns the place of c, one of [Columns] or a member of one, in whichever
// pair is current.
func (r *Row) Cell(c Column) Cell {
	// A reader decodes every value into the same memory, and returns it even on failure.
	v, _ := r.readers[c.side].Read(nil)
	for ; len(c.path) > 0 && c.path[0] != follow; c.path = c.path[1:] {
		v = v.Field(c.path[0])
	}
	return Cell{v, c.path}
}

// Unwritable blames a column of the current pair.
func (r *Row) Unwritable(c *Column, cause error) error {
	var key []byte
	whole := Whole("", r.keySchema)
	for i, part := range flatten([]Column{whole}) {
		if i > 0 {
			key = append(key, ", "...)
		}
		if v, ok := part.In(r.sides[keySide]); ok {
			key, _ = PlainPrinter(part.Schema)(key, v) // as much as prints is of help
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
