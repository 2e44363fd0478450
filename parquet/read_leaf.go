package parquet

import (
	"errors"
	"io"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
)

var errTooFewValues = errors.New("it has fewer values than its row group has rows")

// A leaf is a place among the pages of one column chunk.
type leaf struct {
	index   int  // among the file's leaves
	present byte // the definition level of a value that is not null

	pages       pq.Pages
	page        pq.Page
	left        int    // values in the page, null or not
	definitions []byte // of those, or nil if none is null
	repetitions []byte // of those, or nil outside lists

	values  encoding.Values // of the dictionary, if the page has one
	entries int             // in that dictionary, or -1
	indexes []int32         // into it
	next    int             // of the values or indexes
}

func newLeaf(node *pq.Column) leaf {
	return leaf{index: node.Index(), present: byte(node.MaxDefinitionLevel())}
}

func (l *leaf) open(group pq.RowGroup) {
	l.close()
	l.pages, l.left = group.ColumnChunks()[l.index].Pages(), 0
}

func (l *leaf) close() {
	if l.pages != nil {
		pq.Release(l.page)
		l.pages.Close()
		l.pages, l.page = nil, nil
	}
}

// nextPage moves to a page that has values, or returns errTooFewValues.
func (l *leaf) nextPage() (err error) {
	for l.left == 0 {
		pq.Release(l.page)
		l.page = nil // lest it be released again if ReadPage panics
		if l.page, err = l.pages.ReadPage(); errors.Is(err, io.EOF) {
			return errTooFewValues
		} else if err != nil {
			return err
		}
		l.left = int(l.page.NumValues())
	}
	l.definitions, l.repetitions = nil, l.page.RepetitionLevels()
	if l.page.NumNulls() > 0 {
		l.definitions = l.page.DefinitionLevels()
	}
	l.values, l.entries, l.indexes, l.next = l.page.Data(), -1, nil, 0
	if dictionary := l.page.Dictionary(); dictionary != nil {
		l.indexes = l.values.Int32()
		l.values, l.entries = dictionary.Page().Data(), dictionary.Len()
	}
	return nil
}

// take passes as many of the page's values as buffer has room for. It returns
// where each one is in l.values, or -1 for a null.
func (l *leaf) take(buffer []int32) (places []int32) {
	n, next := len(buffer), l.next
	l.left -= n
	if l.repetitions != nil {
		l.repetitions = l.repetitions[n:]
	}
	switch {
	case l.definitions != nil:
		for i, level := range l.definitions[:n] {
			switch {
			case level != l.present:
				buffer[i] = -1
			case l.entries >= 0:
				buffer[i], next = l.indexes[next], next+1
			default:
				buffer[i], next = int32(next), next+1
			}
		}
		l.definitions, l.next = l.definitions[n:], next
		return buffer
	case l.entries >= 0:
		buffer = l.indexes[next:][:n]
	default:
		for i := range buffer {
			buffer[i] = int32(next + i)
		}
	}
	l.next += n
	return buffer
}
