package parquet

import (
	"bytes"
	"errors"
	"slices"

	pq "github.com/parquet-go/parquet-go"

	"github.com/quern/quern/internal/input/table"
	"github.com/quern/quern/internal/output"
)

// A nestedReader reads a list, map or struct as JSON, which is how such fields
// are read from every format.
type nestedReader struct {
	root   *assembler
	leaves []*nestedLeaf
	text   []byte
	cells  [][]byte // that are ready
	memory [table.MaxBatchRows][]byte
}

func newNestedReader(node *pq.Column, column table.Column) (r *nestedReader, err error) {
	r = new(nestedReader)
	r.root, err = r.newAssembler(node, column)
	return r, err
}

func (r *nestedReader) open(group pq.RowGroup) {
	r.cells = nil
	for _, l := range r.leaves {
		l.open(group)
		l.err = nil
	}
}

func (r *nestedReader) close() {
	for _, l := range r.leaves {
		l.close()
	}
}

func (r *nestedReader) ready(most int) (int, error) {
	if len(r.cells) > 0 {
		return min(most, len(r.cells)), nil
	}
	r.text, r.cells = r.text[:0], r.memory[:0]
	for len(r.cells) < most && len(r.text) < maxBatchBytes {
		start := len(r.text)
		r.text = r.root.append(r.text)
		cell := slices.Clip(r.text[start:])
		if string(cell) == "null" {
			cell = nil
		}
		r.cells = append(r.cells, cell)
		for _, l := range r.leaves {
			if l.err != nil {
				return 0, l.err
			}
		}
	}
	return len(r.cells), nil
}

func (r *nestedReader) read(b *table.Batch, column int) {
	for row, cell := range r.cells[:b.Rows] {
		b.Cells[row*len(b.Vectors)+column] = cell
	}
	r.cells = r.cells[b.Rows:]
}

// A nestedLeaf is read a value at a time. After an error, its values are null.
type nestedLeaf struct {
	leaf
	textOf   textFormat
	text     valueText
	unquoted []byte
	err      error
}

// more reports whether there is a next value.
func (l *nestedLeaf) more() bool {
	if l.left == 0 && l.err == nil {
		if err := l.nextPage(); err == nil {
			l.text = l.textOf(l.values)
		} else if !errors.Is(err, errTooFewValues) {
			l.err = err
		}
	}
	return l.left > 0 && l.err == nil
}

// defines reports whether the next value has a node of that definition level.
func (l *nestedLeaf) defines(level int) bool {
	return l.more() && (l.definitions == nil || int(l.definitions[0]) >= level)
}

// repeats reports whether the next value continues a list of that repetition level.
func (l *nestedLeaf) repeats(level int) bool { return l.more() && int(l.repetitions[0]) >= level }

// skip passes the next value, and returns its place or -1.
func (l *nestedLeaf) skip() int {
	if l.more() {
		var place [1]int32
		return int(l.take(place[:])[0])
	}
	if l.err == nil {
		l.err = errTooFewValues
	}
	return -1
}

// appendValue quotes all but booleans and finite numbers.
func (l *nestedLeaf) appendValue(dst []byte, bare bool) []byte {
	place := l.skip()
	if place < 0 {
		return append(dst, "null"...)
	}
	l.unquoted = l.text(l.unquoted[:0], place)
	if bare && string(l.unquoted) != "NaN" && !bytes.HasSuffix(l.unquoted, []byte("Inf")) {
		return append(dst, l.unquoted...)
	}
	return output.AppendJSONString(dst, l.unquoted)
}
