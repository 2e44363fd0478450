package table

import (
	"bytes"
	"encoding"
	"encoding/hex"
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
	return t.Kind() == reflect.Struct || t.Kind() == reflect.Map || isList(t)
}

func isList(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() != reflect.Uint8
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
	case integerOf(t).set != nil:
		return integerOf(t).set, nil
	}
	switch t.Kind() {
	case reflect.String:
		return stringSetter(), nil
	case reflect.Slice:
		return store(func(cell []byte) ([]byte, error) { return cell, nil }), nil
	case reflect.Array:
		return hexSetter(t.Len()), nil
	case reflect.Bool:
		return store(parseBool), nil
	case reflect.Float32:
		return store(parseFloat[float32]), nil
	case reflect.Float64:
		return store(parseFloat[float64]), nil
	}
	return nil, fmt.Errorf("%v cannot be read from a cell; give it an UnmarshalText method, or tag the field `quern:\"-\"`", t)
}

// An integerType is the ways to fill fields of one size and sign.
type integerType struct {
	set  setter
	bind func(b *batchBinder, column int, values []int64)
}

func integerFrom[T integer](parse func([]byte) (T, error)) integerType {
	return integerType{store(parse), bindInts[T]}
}

// By size in bytes.
var (
	signedTypes = [...]integerType{
		1: integerFrom(parseInt[int8]), 2: integerFrom(parseInt[int16]), 4: integerFrom(parseInt[int32]), 8: integerFrom(parseInt[int64]),
	}
	unsignedTypes = [...]integerType{
		1: integerFrom(parseUint[uint8]), 2: integerFrom(parseUint[uint16]), 4: integerFrom(parseUint[uint32]), 8: integerFrom(parseUint[uint64]),
	}
)

// integerOf is zero unless t is an integer.
func integerOf(t reflect.Type) integerType {
	switch t.Kind() {
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return signedTypes[t.Size()]
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return unsignedTypes[t.Size()]
	}
	return integerType{}
}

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

func hexSetter(length int) setter {
	return func(to unsafe.Pointer, cell []byte) error {
		if digits := bytes.TrimSpace(cell); len(digits) == hex.EncodedLen(length) {
			if _, err := hex.Decode(unsafe.Slice((*byte)(to), length), digits); err == nil {
				return nil
			}
		}
		return valueError(cell, fmt.Sprintf("%d bytes in hexadecimal", length))
	}
}

// A pointeeSlab provides what pointers point to. Its memory is never reused, so
// users may keep them.
type pointeeSlab struct {
	elem reflect.Type
	size uintptr
	slab unsafe.Pointer
	left int
}

const slabBytes = 4096

// point makes the pointer at to lead to a zero value, and returns it.
func (s *pointeeSlab) point(to unsafe.Pointer) unsafe.Pointer {
	if s.left == 0 {
		s.size = s.elem.Size()
		s.left = max(1, slabBytes/int(max(s.size, 1)))
		s.slab = reflect.MakeSlice(reflect.SliceOf(s.elem), s.left, s.left).UnsafePointer()
	}
	s.left--
	value := unsafe.Add(s.slab, uintptr(s.left)*s.size)
	*(*unsafe.Pointer)(to) = value
	return value
}

func pointerSetter(elem reflect.Type, outer []reflect.Type) (setter, error) {
	set, err := newSetter(elem, outer)
	pointees, isText := pointeeSlab{elem: elem}, elem.Kind() == reflect.String
	return func(to unsafe.Pointer, cell []byte) error {
		if len(cell) == 0 || cell[0] <= ' ' && !isText && len(bytes.TrimSpace(cell)) == 0 {
			return nil
		}
		return set(pointees.point(to), cell)
	}, err
}

func textSetter(t reflect.Type) setter {
	none := reflect.NewAt(t, nil).Interface().(encoding.TextUnmarshaler)
	return func(to unsafe.Pointer, cell []byte) error {
		// An interface's second word is the pointer in it. Setting that spares each
		// cell the reflection above.
		value := none
		(*[2]unsafe.Pointer)(unsafe.Pointer(&value))[1] = to
		return value.UnmarshalText(cell)
	}
}
