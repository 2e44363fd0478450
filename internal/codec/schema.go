package codec

import (
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"time"
)

// A Kind is a family of types that are encoded alike.
type Kind uint8

// The kinds. Those from Array on are made of other values.
const (
	Bool Kind = iota
	Int
	Uint
	Float
	String
	Bytes     // a slice of bytes
	ByteArray // such as a hash
	Time
	Addr // netip.Addr
	Array
	Slice
	Pointer
	Struct
)

// A Schema describes an encodable type to code that does not know it.
type Schema struct {
	typ    reflect.Type
	kind   Kind
	size   uintptr
	length int // of an array
	elem   *Schema
	fields []Field
	open   bool // only ever at the root
}

// A Field is an encoded field of a struct.
type Field struct {
	Name     string // of its column, or empty if it has none
	Embedded bool   // and not named by a tag
	Schema   *Schema

	offset     uintptr
	descending bool
}

// Type returns the type that s describes.
func (s *Schema) Type() reflect.Type { return s.typ }

// Kind returns the type's family.
func (s *Schema) Kind() Kind { return s.kind }

// Elem describes what an Array, Slice or Pointer holds.
func (s *Schema) Elem() *Schema { return s.elem }

// Fields lists the fields of a Struct. The caller must not change them.
func (s *Schema) Fields() []Field { return s.fields }

// Raw reports whether the encoding is the string's or byte slice's own bytes.
func (s *Schema) Raw() bool { return s.open && (s.kind == String || s.kind == Bytes) }

// Empty reports whether the type is a struct with nothing to encode.
func (s *Schema) Empty() bool { return s.kind == Struct && len(s.fields) == 0 }

// HasBytes reports whether a decoded value may point into its encoding.
func (s *Schema) HasBytes() bool {
	return s.kind == Bytes || s.elem != nil && s.elem.HasBytes() ||
		slices.ContainsFunc(s.fields, func(f Field) bool { return f.Schema.HasBytes() })
}

// PointerFree reports whether values hold no pointers, even in fields that are
// left out, so that a copy of one shares nothing with it.
func (s *Schema) PointerFree() bool { return pointerFree(s.typ) }

func pointerFree(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return pointerFree(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if !pointerFree(f.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() <= reflect.Complex128
}

func describeRoot(t reflect.Type, framing Framing) (*Schema, error) {
	s, err := describe(t, "", nil)
	if err != nil {
		return nil, fmt.Errorf("cannot encode %v: %w", t, err)
	}
	s.open = framing == Open
	return s, nil
}

// describe builds the schema of t, which is at the given path of field names
// within the types in outer.
func describe(t reflect.Type, path string, outer []reflect.Type) (*Schema, error) {
	kind, err := kindOf(t)
	if slices.Contains(outer, t) {
		err = errors.New("contains itself")
	}
	if err != nil && path != "" {
		return nil, fmt.Errorf("field %s: %v %w", path[1:], t, err)
	} else if err != nil {
		return nil, fmt.Errorf("%v %w", t, err)
	}
	s := &Schema{typ: t, kind: kind, size: t.Size()}
	if t.Kind() == reflect.Array {
		s.length = t.Len()
	}
	switch kind {
	case Array, Slice, Pointer:
		s.elem, err = describe(t.Elem(), path, append(outer, t))
	case Struct:
		s.fields, err = describeFields(t, path, append(outer, t))
	}
	return s, err
}

func describeFields(t reflect.Type, path string, outer []reflect.Type) ([]Field, error) {
	var fields []Field
	for f := range t.Fields() {
		if leftOut(f) {
			continue
		}
		path := path + "." + f.Name
		desc, err := descending(f)
		if err != nil {
			return nil, fmt.Errorf("field %s %w", path[1:], err)
		}
		schema, err := describe(f.Type, path, outer)
		if err != nil {
			return nil, err
		}
		name, _ := FieldName(f)
		fields = append(fields, Field{name, f.Anonymous && taggedName(f) == "", schema, f.Offset, desc})
	}
	return fields, nil
}

func kindOf(t reflect.Type) (Kind, error) {
	switch t.Kind() {
	case reflect.Bool:
		return Bool, nil
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return Int, nil
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		return Uint, nil
	case reflect.Float32, reflect.Float64:
		return Float, nil
	case reflect.String:
		return String, nil
	case reflect.Pointer:
		return Pointer, nil
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return Bytes, nil
		}
		return Slice, nil
	case reflect.Array:
		if t.Elem().Kind() == reflect.Uint8 {
			return ByteArray, nil
		}
		return Array, nil
	case reflect.Struct:
		return kindOfStruct(t)
	case reflect.Map:
		return 0, errors.New("is a map, which has no order; use a sorted slice of structs")
	case reflect.Interface:
		return 0, errors.New("is an interface; use a concrete type")
	case reflect.Complex64, reflect.Complex128:
		return 0, errors.New("has no order; use a struct of two floats")
	}
	return 0, errOneProcess
}

var errOneProcess = errors.New("has no meaning outside one process")

func kindOfStruct(t reflect.Type) (Kind, error) {
	switch {
	case t.ConvertibleTo(reflect.TypeFor[time.Time]()):
		return Time, nil
	case t.ConvertibleTo(reflect.TypeFor[netip.Addr]()):
		return Addr, nil
	case t.PkgPath() == "unique", t == reflect.TypeFor[time.Location]():
		// These are told apart by address, which a copy would lose.
		return 0, errOneProcess
	}
	return Struct, nil
}
