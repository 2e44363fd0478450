package table

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/quern/quern/internal/codec"
)

// A binder fills structs of one type from the cells of its columns.
type binder struct {
	columns []Column
	fields  []field
}

type field struct {
	offset uintptr
	set    setter

	// These let most values of a batch do without set.
	shortcut shortcut
	bindInts func(b *batchBinder, column int, values []int64)
	pointees *pointeeSlab // if the field is a pointer
}

// A shortcut is a type of field whose usual cells are stored without a call.
type shortcut uint8

const (
	plainBytes shortcut = iota + 1
	plainString
	plainInt
	plainFloat
)

// hasOwnText reports whether t's kind does not tell how to read it.
func hasOwnText(t reflect.Type) bool {
	return t == reflect.TypeFor[time.Duration]() || implements[encoding.TextUnmarshaler](t) || takesJSON(t) || nested(t)
}

func shortcutFor(t reflect.Type) shortcut {
	switch k := t.Kind(); {
	case hasOwnText(t):
	case k == reflect.Slice:
		return plainBytes
	case k == reflect.String:
		return plainString
	case k == reflect.Float64:
		return plainFloat
	case integerOf(t).bind != nil && t.Size() == 8:
		return plainInt
	}
	return 0
}

func kindFor(t reflect.Type) Kind {
	if shortcutFor(t) == plainString {
		return String
	}
	switch t = pointee(t); {
	case isTime(t):
		return Time
	case hasOwnText(t):
	case integerOf(t).bind != nil:
		return Int
	case t.Kind() == reflect.Float32:
		return Float32
	case t.Kind() == reflect.Float64:
		return Float64
	}
	return Text
}

// bind fills the zeroed struct at to, or tells which column is at fault.
func (b *binder) bind(to unsafe.Pointer, cells [][]byte) (column string, err error) {
	for i, cell := range cells[:len(b.fields)] {
		if err := b.fields[i].set(unsafe.Add(to, b.fields[i].offset), cell); err != nil {
			return b.columns[i].Name, err
		}
	}
	return "", nil
}

// newBinder prepares for structs of type t, which lie within the types in outer.
func newBinder(t reflect.Type, outer []reflect.Type) (*binder, error) {
	if t.Kind() != reflect.Struct {
		return nil, errors.New("a row must be a struct with a field for each column to read")
	}
	b := new(binder)
	if err := b.addFields(t, 0, outer); err != nil {
		return nil, err
	}
	if len(b.columns) == 0 {
		return nil, errors.New("it has no field to read a column into")
	}
	return b, nil
}

func (b *binder) addFields(t reflect.Type, offset uintptr, outer []reflect.Type) error {
	for f := range t.Fields() {
		name, skip := codec.FieldName(f)
		var err error
		switch embedded := f.Anonymous && name == f.Name && nested(pointee(f.Type)); {
		case skip:
		case embedded && f.Type.Kind() == reflect.Struct:
			err = b.addFields(f.Type, offset+f.Offset, outer)
		case embedded && f.Type.Kind() == reflect.Pointer:
			err = errors.New("embed the struct rather than a pointer to it")
		default:
			err = b.addField(name, f.Type, offset+f.Offset, outer)
		}
		if err != nil {
			return fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	return nil
}

func (b *binder) addField(name string, t reflect.Type, offset uintptr, outer []reflect.Type) error {
	if slices.ContainsFunc(b.columns, func(c Column) bool { return c.Name == name }) {
		return fmt.Errorf("another field also reads the column %q", name)
	}
	set, err := newSetter(t, outer)
	f := field{offset: offset, set: set, shortcut: shortcutFor(t), bindInts: integerOf(pointee(t)).bind}
	if t.Kind() == reflect.Pointer {
		f.pointees = &pointeeSlab{elem: t.Elem()}
	}
	b.fields = append(b.fields, f)
	b.columns = append(b.columns, Column{Name: name, Optional: f.pointees != nil, Kind: kindFor(t), raw: takesJSON(t), typ: t})
	return err
}
