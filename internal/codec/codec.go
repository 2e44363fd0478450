// Package codec turns typed values into bytes that sort, by [bytes.Compare],
// in the values' natural order, and back again.
//
// Reflection describes a type once, as a [Schema], which is compiled to a short
// table of operations on the value's memory. Encodings hold no type information:
// they pass only between processes that run the same binary.
package codec

import (
	"reflect"
	"unsafe"
)

// Framing says how the end of an encoding is found.
type Framing int

const (
	// Open encodings run to the end of their buffer, so that a trailing
	// ascending string or byte slice is stored as it is.
	Open Framing = iota
	// Closed encodings delimit themselves and none is a prefix of another, so
	// that more can follow without upsetting the order.
	Closed
)

// A Codec encodes values of type T. It is safe for concurrent use.
type Codec[T any] struct {
	program
	schema *Schema
}

// For returns the codec of T, or an error that names the part of T that cannot
// be encoded.
func For[T any](framing Framing) (*Codec[T], error) {
	schema, err := describeRoot(reflect.TypeFor[T](), framing)
	if err != nil {
		return nil, err
	}
	return &Codec[T]{compile(schema), schema}, nil
}

// Append appends the encoding of *v to dst. It keeps no reference to v, and
// may overwrite dst's spare capacity.
func (c *Codec[T]) Append(dst []byte, v *T) []byte {
	return c.append(dst, unsafe.Pointer(v))
}

// Schema describes T.
func (c *Codec[T]) Schema() *Schema { return c.schema }

// A Decoder decodes values of type T, for one goroutine.
type Decoder[T any] struct{ decoder }

// NewDecoder returns a decoder of what c encodes.
func (c *Codec[T]) NewDecoder() *Decoder[T] {
	return &Decoder[T]{newDecoder(c.program)}
}

// Decode sets *v from the start of src and returns what follows. Byte slices in
// *v may alias src; all else may be kept, as later calls never write to memory
// that an earlier result points to. Fields that are left out are not touched.
func (d *Decoder[T]) Decode(src []byte, v *T) (rest []byte, err error) {
	return d.decode(src, unsafe.Pointer(v))
}

// Invert flips a Closed encoding in place, so that it sorts in reverse. A second
// call restores it.
func Invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}
