package table

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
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
	// plain is the field's kind if bind may store a plain value without set,
	// which saves two calls.
	plain reflect.Kind
}

func plainKind(t reflect.Type) reflect.Kind {
	switch {
	case t == reflect.TypeFor[float64]():
		return reflect.Float64
	case t == reflect.TypeFor[int64](), t == reflect.TypeFor[int]() && t.Size() == 8:
		return reflect.Int64
	}
	return reflect.Invalid
}

// bind fills the zeroed struct at to, or tells which column is at fault.
func (b *binder) bind(to unsafe.Pointer, cells [][]byte) (column string, err error) {
	for i, cell := range cells[:len(b.fields)] {
		f := &b.fields[i]
		value := unsafe.Add(to, f.offset)
		switch f.plain {
		case reflect.Int64:
			if n, ok := parseDigits(cell); ok {
				*(*uint64)(value) = n
				continue
			}
		case reflect.Float64:
			if x, ok := parseShortDecimal(cell); ok {
				*(*float64)(value) = x
				continue
			}
		}
		if err := f.set(value, cell); err != nil {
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
	b.columns = append(b.columns, Column{Name: name, Optional: t.Kind() == reflect.Pointer, raw: takesJSON(t)})
	b.fields = append(b.fields, field{offset, set, plainKind(t)})
	return err
}
