package output

import (
	"slices"
	"strconv"
	"strings"

	"github.com/quern/quern/internal/codec"
)

// A Column is a named part of a pair, of a struct or of a list's element.
type Column struct {
	Name     string
	Schema   *codec.Schema // never a Pointer
	Optional bool          // it lies behind a pointer

	side int   // of a pair: keySide or valueSide
	path []int // field indexes, and follow
}

const (
	keySide = iota
	valueSide
)

// follow is the step of a path that goes through a pointer.
const follow = -1

// In finds the column in v, unless a nil pointer is in the way.
func (c *Column) In(v codec.Value) (cell codec.Value, ok bool) { return (&Cell{v, c.path}).Value() }

// A Cell is the way from a value to one of its columns.
type Cell struct {
	from codec.Value
	path []int
}

// Value returns the column, unless a nil pointer is in the way.
func (c *Cell) Value() (v codec.Value, ok bool) {
	v = c.from
	for _, step := range c.path {
		if step != follow {
			v = v.Field(step)
		} else if v, ok = v.Elem(); !ok {
			return v, false
		}
	}
	return v, true
}

// Whole returns the column that is all of a value, such as a list's element.
func Whole(name string, s *codec.Schema) Column {
	return Column{Name: name, Schema: s}.behindPointers()
}

func (c Column) behindPointers() Column {
	for c.Schema.Kind() == codec.Pointer {
		c.Schema, c.Optional, c.path = c.Schema.Elem(), true, slices.Concat(c.path, []int{follow})
	}
	return c
}

// Members returns the columns of a struct.
func Members(s *codec.Schema) []Column { return distinct(Column{Schema: s}.members()) }

// members returns the columns of the struct c, with those of embedded structs
// among them.
func (c Column) members() []Column {
	var all []Column
	for i, f := range c.Schema.Fields() {
		m := Column{f.Name, f.Schema, c.Optional, c.side, slices.Concat(c.path, []int{i})}.behindPointers()
		switch {
		case f.Name == "" || isRecord(m.Schema) && len(m.members()) == 0:
		case f.Embedded && isRecord(m.Schema):
			all = append(all, m.members()...)
		default:
			all = append(all, m)
		}
	}
	return all
}

// isRecord reports whether s is written field by field.
func isRecord(s *codec.Schema) bool {
	return s.Kind() == codec.Struct && (s.Empty() || !MarshalsText(s))
}

// Columns returns the columns of a pair: the members of a struct, or else "key"
// and "value".
func Columns(key, value *codec.Schema) []Column {
	var all []Column
	for side, c := range []Column{Whole("key", key), Whole("value", value)} {
		if c.side = side; isRecord(c.Schema) {
			all = append(all, c.members()...)
		} else {
			all = append(all, c)
		}
	}
	return distinct(all)
}

// flatten replaces each struct by its members, named as in "outer.inner".
func flatten(columns []Column) []Column {
	var all []Column
	for _, c := range columns {
		if !isRecord(c.Schema) {
			all = append(all, c)
			continue
		}
		for _, m := range flatten(c.members()) {
			m.Name = c.Name + "." + m.Name
			all = append(all, m)
		}
	}
	return distinct(all)
}

// distinct numbers the columns whose names an earlier one has. Like SQL, it
// ignores letter case.
func distinct(columns []Column) []Column {
	first := make(map[string]int)
	for i, c := range slices.Backward(columns) {
		first[strings.ToLower(c.Name)] = i
	}
	for i, c := range columns {
		for n := 2; ; n++ {
			name := strings.ToLower(columns[i].Name)
			if owner, taken := first[name]; !taken || owner == i {
				first[name] = i
				break
			}
			columns[i].Name = c.Name + "_" + strconv.Itoa(n)
		}
	}
	return columns
}
