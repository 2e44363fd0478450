package codec

import (
	"net/netip"
	"reflect"
	"time"
	"unsafe"
)

// A Reader decodes values whose type is known only by its schema, for one
// goroutine.
type Reader struct {
	decoder
	value Value
}

// NewReader returns a reader for the codec that s came from.
func (s *Schema) NewReader() *Reader {
	r := &Reader{newDecoder(compile(s)), Value{s, reflect.New(s.typ).UnsafePointer()}}
	r.borrow = true
	return r
}

// Read decodes all of src. The value aliases src, and is valid until the next call.
func (r *Reader) Read(src []byte) (Value, error) {
	rest, err := r.decode(src, r.value.p)
	if len(rest) > 0 {
		err = errCorrupt
	}
	return r.value, err
}

// A Value is a decoded value or a part of one. Each method may be called only
// for the kinds that it names.
type Value struct {
	schema *Schema
	p      unsafe.Pointer
}

// Bool returns a Bool.
func (v Value) Bool() bool { return *(*bool)(v.p) }

// Int returns an Int.
func (v Value) Int() int64 {
	unused := 64 - 8*v.schema.size
	return int64(v.Uint()<<unused) >> unused
}

// Uint returns a Uint.
func (v Value) Uint() uint64 {
	switch v.schema.size {
	case 8:
		return *(*uint64)(v.p)
	case 4:
		return uint64(*(*uint32)(v.p))
	case 2:
		return uint64(*(*uint16)(v.p))
	}
	return uint64(*(*uint8)(v.p))
}

// Float returns a Float.
func (v Value) Float() float64 {
	if v.schema.size == 4 {
		return float64(*(*float32)(v.p))
	}
	return *(*float64)(v.p)
}

// Bytes returns the bytes of a String, Bytes or ByteArray, for reading only.
func (v Value) Bytes() []byte {
	if v.schema.kind == ByteArray {
		return unsafe.Slice((*byte)(v.p), v.schema.length)
	}
	return bytesOf(*(*string)(v.p))
}

// Time returns a Time.
func (v Value) Time() time.Time { return *(*time.Time)(v.p) }

// Addr returns an Addr.
func (v Value) Addr() netip.Addr { return *(*netip.Addr)(v.p) }

// Field returns the part of a Struct that its schema's Fields has at i.
func (v Value) Field(i int) Value {
	f := &v.schema.fields[i]
	return Value{f.Schema, unsafe.Add(v.p, f.offset)}
}

// Elem returns what a Pointer points to, unless it is nil.
func (v Value) Elem() (elem Value, ok bool) {
	target := *(*unsafe.Pointer)(v.p)
	return Value{v.schema.elem, target}, target != nil
}

// Len returns the length of an Array or Slice.
func (v Value) Len() int {
	if v.schema.kind == Array {
		return v.schema.length
	}
	return (*sliceHeader)(v.p).len
}

// Index returns an element of an Array or Slice; i must be less than Len.
func (v Value) Index(i int) Value {
	first := v.p
	if v.schema.kind == Slice {
		first = (*sliceHeader)(v.p).data
	}
	return Value{v.schema.elem, unsafe.Add(first, uintptr(i)*v.schema.elem.size)}
}

// Receiver returns a pointer to a value of any kind, on which to call its methods.
func (v Value) Receiver() any { return reflect.NewAt(v.schema.typ, v.p).Interface() }
