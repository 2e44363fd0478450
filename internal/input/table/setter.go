package table

import (
	"bytes"
	"encoding"
	"encoding/json"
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

func stringSetter() setter {
	var slab codec.StringSlab
	return func(to unsafe.Pointer, cell []byte) error {
		*(*string)(to) = slab.Keep(cell)
		return nil
	}
}

// Pointers are carved from slabs that are never reused, so users may keep them.
const slabBytes = 4096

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
