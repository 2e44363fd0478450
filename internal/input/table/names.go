package table

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A Column is one that a job asks for.
type Column struct {
	Name     string
	Optional bool         // a file need not have it
	Kind     Kind         // that its values may come as, instead of text
	raw      bool         // a JSON string keeps its quotes and escapes
	typ      reflect.Type // of its field, if it has one
}

// element returns the type of the column's field within any pointers and lists.
func (c Column) element() reflect.Type {
	t := c.typ
	// A type may be a list of itself.
	for depth := 0; t != nil && depth < maxJSONDepth && (t.Kind() == reflect.Pointer || nested(t) && isList(t)); depth++ {
		t = t.Elem()
	}
	return t
}

// WantsHex reports whether the column's field takes bytes in hexadecimal, as
// arrays of bytes do.
func (c Column) WantsHex() bool {
	t := c.element()
	return t != nil && t.Kind() == reflect.Array && !hasOwnText(t)
}

// Member returns the column that reads one member of the objects in c, if any does.
func (c Column) Member(name string) Column {
	t := c.element()
	if t == nil || !nested(t) {
		return Column{}
	}
	if t.Kind() == reflect.Map {
		return Column{typ: t.Elem()}
	}
	if b, err := newBinder(t, nil); err == nil {
		for i, member := range b.columns {
			if matchName(b.columns, i, name) != noMatch {
				return member
			}
		}
	}
	return Column{}
}

// A match is how well a name in a file fits a column.
type match uint8

const (
	noMatch match = iota
	looseMatch
	exactMatch
)

const (
	byteOrderMark = "\uFEFF"
	// Quotes count as padding because they are literal in the header `"a", "b"`.
	padding = " \t\r\n\u00A0\"" + byteOrderMark
)

// fold drops what may differ between two spellings of one name.
func fold(name string) string { return strings.ToLower(strings.Trim(name, padding)) }

// matchName tells how well name fits columns[i]. A name that is exactly one
// column's is no other's.
func matchName(columns []Column, i int, name string) match {
	switch {
	case columns[i].Name == name:
		return exactMatch
	case !strings.EqualFold(strings.Trim(columns[i].Name, padding), strings.Trim(name, padding)),
		slices.ContainsFunc(columns, func(c Column) bool { return c.Name == name }):
		return noMatch
	}
	return looseMatch
}

// Locate finds the place of each column among a file's names, or -1 for an
// optional one that is absent. There are no places if a column is missing.
func Locate(columns []Column, names []string) ([]int, error) {
	places := make([]int, len(columns))
	var ambiguous error
	for i, column := range columns {
		fits := bestFits(columns, i, names)
		switch {
		case len(fits) == 0 && !column.Optional:
			return nil, missingError(column, names)
		case len(fits) == 0:
			places[i] = -1
			continue
		case len(fits) > 1:
			ambiguous = fmt.Errorf("column %q is ambiguous: it fits columns %d and %d of %s",
				column.Name, fits[0]+1, fits[1]+1, listNames(names))
		}
		places[i] = fits[0]
	}
	if slices.Max(places) < 0 {
		return nil, missingError(columns[0], names)
	}
	return places, ambiguous
}

func bestFits(columns []Column, i int, names []string) (fits []int) {
	best := looseMatch
	for place, name := range names {
		switch m := matchName(columns, i, name); {
		case m > best:
			best, fits = m, []int{place}
		case m == best:
			fits = append(fits, place)
		}
	}
	return fits
}

func missingError(column Column, names []string) error {
	return fmt.Errorf("no column %q; found %s", column.Name, listNames(names))
}

const maxListedNames = 100

func listNames(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	var quoted []string
	for _, name := range names[:min(len(names), maxListedNames)] {
		quoted = append(quoted, excerpt([]byte(name)))
	}
	if len(names) > maxListedNames {
		quoted = append(quoted, "...")
	}
	return strings.Join(quoted, ", ")
}

// excerpt quotes text from a file, or its start, for a message.
func excerpt(text []byte) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(string(bytes.ToValidUTF8(text[:most], nil))) + "..."
	}
	return strconv.Quote(string(text))
}
