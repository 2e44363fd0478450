package table

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/quern/quern/internal/codec"
)

// A setter decodes a cell into the zero value at to. It may keep state, so
// each reader has its own.
type setter func(to unsafe.Pointer, cell []byte) error

// A binder fills structs of one type from the cells of its columns.
type binder struct {
	columns []Column
	fields  []field
}

type field struct {
	offset uintptr
	set    setter
}

// bind fills the zeroed struct at to, or tells which column is at fault.
func (b *binder) bind(to unsafe.Pointer, cells [][]byte) (column string, err error) {
	for i, f := range b.fields {
		if err := f.set(unsafe.Add(to, f.offset), cells[i]); err != nil {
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
	b.fields = append(b.fields, field{offset, set})
	return err
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func implements[Interface any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Interface]())
}

func isTime(t reflect.Type) bool {
	return t == reflect.TypeFor[time.Time]() ||
		t.ConvertibleTo(reflect.TypeFor[time.Time]()) && !implements[encoding.TextUnmarshaler](t) && !implements[json.Unmarshaler](t)
}

// takesJSON reports whether values of t are left to encoding/json.
func takesJSON(t reflect.Type) bool {
	t = pointee(t)
	return t.Kind() == reflect.Interface && t.NumMethod() == 0 ||
		implements[json.Unmarshaler](t) && !implements[encoding.TextUnmarshaler](t)
}

// nested reports whether values of t are read from the parts of a cell.
func nested(t reflect.Type) bool {
	if isTime(t) || takesJSON(t) || implements[encoding.TextUnmarshaler](t) {
		return false
	}
	return t.Kind() == reflect.Struct || t.Kind() == reflect.Map || t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8
}

func newSetter(t reflect.Type, outer []reflect.Type) (setter, error) {
	if slices.Contains(outer, t) {
		return lazySetter(t), nil
	}
	outer = append(outer, t)
	switch {
	case t.Kind() == reflect.Pointer:
		return pointerSetter(t.Elem(), outer)
	case nested(t):
		return nestedSetter(t, outer)
	case isTime(t):
		return store(new(timeParser).parse), nil
	case t == reflect.TypeFor[time.Duration]():
		return store(parseDuration), nil
	case implements[encoding.TextUnmarshaler](t):
		return textSetter(t), nil
	case takesJSON(t):
		return jsonSetter(t), nil
	}
	switch t.Kind() {
	case reflect.String:
		return stringSetter(), nil
	case reflect.Slice:
		return store(func(cell []byte) ([]byte, error) { return cell, nil }), nil
	case reflect.Bool:
		return store(parseBool), nil
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return intSetters[t.Size()], nil
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return uintSetters[t.Size()], nil
	case reflect.Float32:
		return store(parseFloat[float32]), nil
	case reflect.Float64:
		return store(parseFloat[float64]), nil
	}
	return nil, fmt.Errorf("%v cannot be read from a cell; give it an UnmarshalText method, or tag the field `quern:\"-\"`", t)
}

// By size in bytes.
var (
	intSetters  = [...]setter{1: store(parseInt[int8]), 2: store(parseInt[int16]), 4: store(parseInt[int32]), 8: store(parseInt[int64])}
	uintSetters = [...]setter{1: store(parseUint[uint8]), 2: store(parseUint[uint16]), 4: store(parseUint[uint32]), 8: store(parseUint[uint64])}
)

func store[T any](parse func([]byte) (T, error)) setter {
	return func(to unsafe.Pointer, cell []byte) (err error) {
		*(*T)(to), err = parse(cell)
		return err
	}
}

// Strings and pointers are carved from slabs that are never reused, so users
// may keep them.
const slabBytes = 4096

func stringSetter() setter {
	var slab []byte
	return func(to unsafe.Pointer, cell []byte) error {
		if len(cell) > cap(slab)-len(slab) {
			slab = make([]byte, 0, max(slabBytes, len(cell)))
		}
		start := len(slab)
		slab = slab[:start+len(cell)]
		copy(slab[start:], cell)
		*(*string)(to) = view(slab[start:])
		return nil
	}
}

func pointerSetter(elem reflect.Type, outer []reflect.Type) (setter, error) {
	set, err := newSetter(elem, outer)
	size, isText := elem.Size(), elem.Kind() == reflect.String
	perSlab, slabType := max(1, slabBytes/int(max(size, 1))), reflect.SliceOf(elem)
	var slab unsafe.Pointer
	left := 0
	return func(to unsafe.Pointer, cell []byte) error {
		if len(cell) == 0 || cell[0] <= ' ' && !isText && len(bytes.TrimSpace(cell)) == 0 {
			return nil
		}
		if left == 0 {
			slab, left = reflect.MakeSlice(slabType, perSlab, perSlab).UnsafePointer(), perSlab
		}
		left--
		value := unsafe.Add(slab, uintptr(left)*size)
		*(*unsafe.Pointer)(to) = value
		return set(value, cell)
	}, err
}

func textSetter(t reflect.Type) setter {
	// A row is always bound at the same address, so this is made once.
	var (
		address unsafe.Pointer
		value   encoding.TextUnmarshaler
	)
	return func(to unsafe.Pointer, cell []byte) error {
		if to != address {
			address, value = to, reflect.NewAt(t, to).Interface().(encoding.TextUnmarshaler)
		}
		return value.UnmarshalText(cell)
	}
}
