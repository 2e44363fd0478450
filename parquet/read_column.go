package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	pq "github.com/parquet-go/parquet-go"

	"github.com/quern/quern/internal/input/table"
)

const (
	maxBatchRows = 256
	// maxBatchBytes bounds a batch that repeats a long entry of a dictionary.
	maxBatchBytes = 256 << 10
)

// A columnReader yields the cells of one column of a row group.
type columnReader struct {
	index   int  // among the file's leaves
	present byte // the definition level of a value that is not null
	textOf  textFormat

	pages    pq.Pages
	page     pq.Page
	rowsLeft int       // in the page
	levels   []byte    // of those rows, or nil if none is null
	value    int       // the next of the page's values
	text     valueText // of the page's values, unless it has indexes
	indexes  []int32   // into the dictionary

	// The dictionary of the row group is turned into text once.
	entries []byte
	bounds  []int
	longest int

	batch []byte                // never nil, as a nil cell is null
	ends  [maxBatchRows + 1]int // of the batch's cells, after a 0
	nulls []byte                // the batch's levels, or nil if none is null
}

// newColumnReaders finds columns in a schema. Those within a struct are named
// as in "outer.inner".
func newColumnReaders(root *pq.Column, columns []table.Column) ([]*columnReader, error) {
	nodes := descendants(root)
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = strings.Join(node.Path(), ".")
	}
	places, err := table.Locate(columns, names)
	if err != nil {
		return nil, err
	}
	readers := make([]*columnReader, len(columns))
	for i, place := range places {
		if place < 0 {
			continue
		}
		node := nodes[place]
		if !node.Leaf() || node.MaxRepetitionLevel() > 0 {
			return nil, fmt.Errorf("column %q is a list, map or struct, and only single values can be read "+
				"(those in a struct by a name such as outer.inner)", names[place])
		}
		textOf := textFormatOf(node.Type())
		if textOf == nil {
			return nil, fmt.Errorf("column %q has the type %v, which cannot be read", names[place], node.Type())
		}
		readers[i] = &columnReader{index: node.Index(), present: byte(node.MaxDefinitionLevel()), textOf: textOf, batch: []byte{}}
	}
	return readers, nil
}

func descendants(parent *pq.Column) (nodes []*pq.Column) {
	for _, node := range parent.Columns() {
		if nodes = append(nodes, node); !slices.ContainsFunc(node.Columns(), (*pq.Column).Repeated) {
			nodes = append(nodes, descendants(node)...)
		}
	}
	return nodes
}

func (r *columnReader) open(group pq.RowGroup) {
	r.close()
	r.pages, r.rowsLeft, r.bounds = group.ColumnChunks()[r.index].Pages(), 0, r.bounds[:0]
}

func (r *columnReader) close() {
	if r.pages != nil {
		pq.Release(r.page)
		r.pages.Close()
		r.pages, r.page = nil, nil
	}
}

func (r *columnReader) nextPage() (err error) {
	for r.rowsLeft == 0 {
		pq.Release(r.page)
		if r.page, err = r.pages.ReadPage(); errors.Is(err, io.EOF) {
			return errors.New("it has fewer values than its row group has rows")
		} else if err != nil {
			return err
		}
		r.rowsLeft = int(r.page.NumRows())
	}
	r.value, r.levels, r.indexes = 0, nil, nil
	if r.page.NumNulls() > 0 {
		r.levels = r.page.DefinitionLevels()
	}
	values, dictionary := r.page.Data(), r.page.Dictionary()
	if dictionary == nil {
		r.text = r.textOf(values)
		return nil
	}
	if r.indexes = values.Int32(); len(r.bounds) == 0 {
		text := r.textOf(dictionary.Page().Data())
		r.entries, r.bounds, r.longest = r.entries[:0], append(r.bounds, 0), 0
		for i := range dictionary.Len() {
			r.entries = text(r.entries, i)
			r.bounds, r.longest = append(r.bounds, len(r.entries)), max(r.longest, len(r.entries)-r.bounds[i])
		}
	}
	return nil
}

// ready returns how many rows the next batch may have.
func (r *columnReader) ready() (int, error) {
	if r.rowsLeft == 0 {
		if err := r.nextPage(); err != nil {
			return 0, err
		}
	}
	return min(r.rowsLeft, 1+maxBatchBytes/(1+r.longest)), nil
}

// readBatch copies even text that it could point to, as a job may change its
// record in place.
func (r *columnReader) readBatch(rows int) {
	if r.nulls = nil; r.levels != nil {
		r.nulls, r.levels = r.levels[:rows], r.levels[rows:]
	}
	batch, value := r.batch[:0], r.value
	for row := range rows {
		switch {
		case r.nulls != nil && r.nulls[row] != r.present:
		case r.indexes != nil:
			entry := r.indexes[value]
			batch, value = append(batch, r.entries[r.bounds[entry]:r.bounds[entry+1]]...), value+1
		default:
			batch, value = r.text(batch, value), value+1
		}
		r.ends[row+1] = len(batch)
	}
	r.batch, r.value, r.rowsLeft = batch, value, r.rowsLeft-rows
}

// cell is valid until the next batch.
func (r *columnReader) cell(row int) []byte {
	if r.nulls != nil && r.nulls[row] != r.present {
		return nil
	}
	return r.batch[r.ends[row]:r.ends[row+1]:r.ends[row+1]]
}
