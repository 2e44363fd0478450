package parquet

import (
	"fmt"
	"slices"
	"strings"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/input/table"
	"github.com/quern/quern/internal/short"
)

// maxBatchBytes bounds a batch that repeats a long entry of a dictionary.
const maxBatchBytes = 256 << 10

// A columnReader yields one column of a row group.
type columnReader interface {
	open(pq.RowGroup)
	close()
	// ready returns how many rows the next batch may have, from 1 up to most.
	ready(most int) (int, error)
	// read sets the given column of the batch's rows.
	read(b *table.Batch, column int)
}

// newColumnReaders finds columns in a schema. Those within a struct are named
// as in "outer.inner".
func newColumnReaders(root *pq.Column, columns []table.Column) ([]columnReader, error) {
	nodes := descendants(root)
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = strings.Join(node.Path(), ".")
	}
	places, err := table.Locate(columns, names)
	readers := make([]columnReader, len(columns))
	for i := 0; i < len(places) && err == nil; i++ {
		if places[i] < 0 {
			readers[i] = absentReader{}
		} else if node := nodes[places[i]]; node.Leaf() && node.MaxRepetitionLevel() == 0 {
			readers[i], err = newFlatReader(node, columns[i])
		} else {
			readers[i], err = newNestedReader(node, columns[i])
		}
	}
	return readers, err
}

// descendants leaves out what lies within lists and maps.
func descendants(parent *pq.Column) (nodes []*pq.Column) {
	for _, node := range parent.Columns() {
		if nodes = append(nodes, node); !node.Repeated() && !isList(node) && !isMap(node) {
			nodes = append(nodes, descendants(node)...)
		}
	}
	return nodes
}

// textFormatFor is the way to write the leaf node for a field that reads column.
func textFormatFor(node *pq.Column, column table.Column) (textFormat, error) {
	if column.WantsHex() && isBinary(node.Type()) {
		return hexFormat, nil
	}
	if textOf := textFormatOf(node.Type()); textOf != nil {
		return textOf, nil
	}
	return nil, fmt.Errorf("column %q has the type %v, which cannot be read", strings.Join(node.Path(), "."), node.Type())
}

// An absentReader stands for a column that the file lacks.
type absentReader struct{}

func (absentReader) open(pq.RowGroup)            {}
func (absentReader) close()                      {}
func (absentReader) ready(most int) (int, error) { return most, nil }

func (absentReader) read(b *table.Batch, column int) {
	for row := range b.Rows {
		b.Cells[row*len(b.Vectors)+column] = nil
	}
}

// A flatReader reads a column with one value in each row.
type flatReader struct {
	leaf
	kind     table.Kind
	convert  conversion // to kind, or nil
	textOf   textFormat
	verbatim bool      // a value's text is its bytes
	text     valueText // of the page's values

	// The dictionary of the row group is turned into text once.
	entryText []byte
	bounds    []int
	longest   int
	strings   []string // of the entries, for a string field
	slab      codec.StringSlab

	places [table.MaxBatchRows]int32
	batch  []byte // never nil, as a nil cell is null
}

func newFlatReader(node *pq.Column, column table.Column) (*flatReader, error) {
	textOf, err := textFormatFor(node, column)
	t := node.Type()
	_, isString := logicalType(t).(*format.StringType)
	return &flatReader{
		leaf: newLeaf(node), kind: column.Kind, convert: conversionOf(t, column.Kind), textOf: textOf,
		verbatim: t.Kind() == pq.ByteArray && (isString || isBinary(t) && !column.WantsHex()), batch: []byte{},
	}, err
}

func (r *flatReader) open(group pq.RowGroup) {
	r.leaf.open(group)
	r.bounds, r.longest = r.bounds[:0], 0
}

func (r *flatReader) ready(most int) (int, error) {
	if r.left == 0 {
		if err := r.nextPage(); err != nil {
			return 0, err
		}
		if r.text = r.textOf(r.values); r.entries >= 0 && r.convert == nil && len(r.bounds) == 0 {
			r.renderDictionary()
		}
	}
	return min(most, r.left, 1+maxBatchBytes/(1+r.longest)), nil
}

func (r *flatReader) renderDictionary() {
	r.entryText, r.bounds = r.entryText[:0], append(r.bounds, 0)
	for i := range r.entries {
		r.entryText = r.text(r.entryText, i)
		r.bounds, r.longest = append(r.bounds, len(r.entryText)), max(r.longest, len(r.entryText)-r.bounds[i])
	}
	r.entryText = slices.Grow(r.entryText, short.Width)
	if r.kind == table.String {
		r.strings = append(r.strings[:0], "") // for nulls
		for i := range r.entries {
			r.strings = append(r.strings, r.slab.Keep(r.entryText[r.bounds[i]:r.bounds[i+1]]))
		}
	}
}

func (r *flatReader) read(b *table.Batch, column int) {
	vector, places := &b.Vectors[column], r.take(r.places[:b.Rows])
	if r.convert != nil && r.convert(vector, &r.values, places) {
		if vector.Kind, vector.Places = r.kind, nil; r.definitions != nil {
			vector.Places = places
		}
		return
	}
	vector.Kind = table.Text
	switch cells, width := b.Cells[column:], len(b.Vectors); {
	case r.entries >= 0 && r.kind == table.String:
		vector.Kind, vector.Strings = table.String, resized(vector.Strings, len(places))
		for row, place := range places {
			vector.Strings[row] = r.strings[place+1]
		}
	case r.entries >= 0 && r.convert == nil:
		r.copyEntries(cells, width, places)
	case r.verbatim:
		r.pointToValues(cells, width, places)
	default:
		r.renderValues(cells, width, places)
	}
}

// copyEntries gives each row its own copy, as a job may change its record in place.
func (r *flatReader) copyEntries(cells [][]byte, width int, places []int32) {
	stride := max(r.longest, short.Width)
	r.batch = slices.Grow(r.batch[:0], stride*len(places))
	batch, text, bounds := r.batch[:cap(r.batch)], r.entryText[:cap(r.entryText)], r.bounds
	for row, place := range places {
		if place < 0 {
			cells[row*width] = nil
			continue
		}
		start := bounds[place]
		length, to := bounds[place+1]-start, batch[row*stride:]
		if length <= short.Width {
			first := [short.Width]byte(text[start:])
			*(*[short.Width]byte)(to) = first
		} else {
			copy(to, text[start:][:length])
		}
		cells[row*width] = to[:length:length]
	}
}

func (r *flatReader) pointToValues(cells [][]byte, width int, places []int32) {
	data, offsets := r.values.ByteArray()
	if data == nil {
		data = []byte{}
	}
	for row, place := range places {
		var cell []byte
		if place >= 0 {
			cell = slices.Clip(data[offsets[place]:offsets[place+1]])
		}
		cells[row*width] = cell
	}
}

func (r *flatReader) renderValues(cells [][]byte, width int, places []int32) {
	batch := r.batch[:0]
	for row, place := range places {
		var cell []byte
		if start := len(batch); place >= 0 {
			batch = r.text(batch, int(place))
			cell = slices.Clip(batch[start:])
		}
		cells[row*width] = cell
	}
	r.batch = batch
}
