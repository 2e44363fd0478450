package parquet

import (
	"cmp"
	"fmt"
	"strings"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/input/table"
	"github.com/quern/quern/internal/output"
)

var errLongList = fmt.Errorf("a list is longer than %d GiB as JSON", input.MaxRecord>>30)

// An appender appends the JSON of a node's next value.
type appender func(dst []byte) []byte

// An assembler puts one node of the schema together from the leaves below it.
type assembler struct {
	leaves                 []*nestedLeaf
	definition, repetition int
	brackets               string // if the node is repeated
	// present appends a value that is not null, or one element if the node is repeated.
	present appender
}

func (a *assembler) append(dst []byte) []byte {
	first := a.leaves[0]
	switch {
	case !first.defines(a.definition):
		for _, l := range a.leaves {
			l.skip()
		}
		return append(dst, cmp.Or(a.brackets, "null")...)
	case a.brackets == "":
		return a.present(dst)
	}
	dst = a.present(append(dst, a.brackets[0]))
	for first.repeats(a.repetition) {
		if dst = a.present(append(dst, ',')); len(dst) > input.MaxRecord {
			first.err = errLongList
		}
	}
	return append(dst, a.brackets[1])
}

// onlyRepeated returns the child of a node that has just one, which is repeated.
func onlyRepeated(node *pq.Column) *pq.Column {
	if children := node.Columns(); len(children) == 1 && children[0].Repeated() {
		return children[0]
	}
	return nil
}

func isList(node *pq.Column) bool {
	_, ok := logicalType(node.Type()).(*format.ListType)
	return ok && onlyRepeated(node) != nil
}

func isMap(node *pq.Column) bool {
	_, ok := logicalType(node.Type()).(*format.MapType)
	entry := onlyRepeated(node)
	return ok && entry != nil && len(entry.Columns()) == 2 && entry.Columns()[0].Leaf()
}

// wrapsElement tells the middle level of a list from a struct of one field, which
// older writers put there under these names.
func wrapsElement(list, middle *pq.Column) bool {
	return len(middle.Columns()) == 1 && !middle.Columns()[0].Repeated() &&
		middle.Name() != "array" && middle.Name() != list.Name()+"_tuple"
}

func (r *nestedReader) newAssembler(node *pq.Column, column table.Column) (*assembler, error) {
	return r.assemble(node, "[]", func() (appender, error) {
		switch middle := onlyRepeated(node); {
		case node.Leaf():
			return r.newValue(node, column, isBare(node.Type()))
		case isMap(node):
			entries, err := r.assemble(middle, "{}", func() (appender, error) { return r.newEntry(middle, column) })
			return entries.append, err
		case isList(node) && wrapsElement(node, middle):
			elements, err := r.assemble(middle, "[]", func() (appender, error) {
				element, err := r.newAssembler(middle.Columns()[0], column)
				return element.append, err
			})
			return elements.append, err
		case isList(node):
			elements, err := r.newAssembler(middle, column)
			return elements.append, err
		}
		return r.newObject(node, column)
	})
}

// assemble gives node the leaves that newPresent adds.
func (r *nestedReader) assemble(node *pq.Column, brackets string, newPresent func() (appender, error)) (a *assembler, err error) {
	a = &assembler{definition: node.MaxDefinitionLevel(), repetition: node.MaxRepetitionLevel()}
	if node.Repeated() {
		a.brackets = brackets
	}
	first := len(r.leaves)
	a.present, err = newPresent()
	if a.leaves = r.leaves[first:]; len(a.leaves) == 0 && err == nil {
		err = fmt.Errorf("column %q is a struct with no members", strings.Join(node.Path(), "."))
	}
	return a, err
}

func isBare(t pq.Type) bool {
	switch logicalType(t).(type) {
	case nil:
		return t.Kind() <= pq.Double && t.Kind() != pq.Int96
	case *format.IntType, *format.DecimalType:
		return true
	}
	return false
}

func (r *nestedReader) newValue(node *pq.Column, column table.Column, bare bool) (appender, error) {
	textOf, err := textFormatFor(node, column)
	l := &nestedLeaf{leaf: newLeaf(node), textOf: textOf}
	r.leaves = append(r.leaves, l)
	return func(dst []byte) []byte { return l.appendValue(dst, bare) }, err
}

func (r *nestedReader) newEntry(entry *pq.Column, column table.Column) (appender, error) {
	key, keyErr := r.newValue(entry.Columns()[0], table.Column{}, false)
	value, err := r.newAssembler(entry.Columns()[1], column.Member(""))
	return func(dst []byte) []byte { return value.append(append(key(dst), ':')) }, cmp.Or(keyErr, err)
}

func (r *nestedReader) newObject(node *pq.Column, column table.Column) (appender, error) {
	var members []*assembler
	var leads [][]byte
	opener := byte('{')
	for _, child := range node.Columns() {
		member, err := r.newAssembler(child, column.Member(child.Name()))
		if err != nil {
			return nil, err
		}
		members, leads = append(members, member), append(leads, append(output.AppendJSONString([]byte{opener}, []byte(child.Name())), ':'))
		opener = ','
	}
	return func(dst []byte) []byte {
		for i, member := range members {
			dst = member.append(append(dst, leads[i]...))
		}
		return append(dst, '}')
	}, nil
}
