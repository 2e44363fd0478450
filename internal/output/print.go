package output

import (
	"encoding"
	"encoding/hex"
	"fmt"
	"net/netip"
	"reflect"
	"strconv"
	"time"

	"github.com/quern/quern/internal/codec"
)

// A Printer appends a value to dst as text, for one goroutine. Its errors read as a
// predicate of the column, such as "is not valid UTF-8", and come with all of dst.
type Printer func(dst []byte, v codec.Value) ([]byte, error)

// MarshalsText reports whether values are written as their own text: that of
// MarshalText or, since a bare number has no unit, that of a Duration.
func MarshalsText(s *codec.Schema) bool {
	t := s.Type()
	if t == reflect.TypeFor[time.Duration]() {
		return true
	}
	if t == reflect.TypeFor[time.Time]() || t == reflect.TypeFor[netip.Addr]() {
		return false // these are printed without allocating
	}
	if t.Kind() == reflect.Struct && t.NumField() > 1 {
		// The method of an embedded field would leave out the other fields.
		for f := range t.Fields() {
			if f.Anonymous && has[encoding.TextMarshaler](f.Type) {
				return false
			}
		}
	}
	return has[encoding.TextMarshaler](t)
}

func has[Methods any](t reflect.Type) bool {
	methods := reflect.TypeFor[Methods]()
	return t.Implements(methods) || reflect.PointerTo(t).Implements(methods)
}

// PlainPrinter returns the printer for a cell of a table that programs read.
func PlainPrinter(s *codec.Schema) Printer {
	if s.Type() == reflect.TypeFor[time.Duration]() {
		return func(dst []byte, v codec.Value) ([]byte, error) {
			return append(dst, time.Duration(v.Int()).String()...), nil
		}
	}
	if MarshalsText(s) {
		return marshaledPrinter()
	}
	switch s.Kind() {
	case codec.Bool:
		return func(dst []byte, v codec.Value) ([]byte, error) { return strconv.AppendBool(dst, v.Bool()), nil }
	case codec.Int:
		return func(dst []byte, v codec.Value) ([]byte, error) { return AppendInt(dst, v.Int()), nil }
	case codec.Uint:
		return func(dst []byte, v codec.Value) ([]byte, error) { return AppendUint(dst, v.Uint()), nil }
	case codec.Float:
		bits := s.Type().Bits()
		return func(dst []byte, v codec.Value) ([]byte, error) { return AppendFloat(dst, v.Float(), bits), nil }
	case codec.String, codec.Bytes:
		return func(dst []byte, v codec.Value) ([]byte, error) { return append(dst, v.Bytes()...), nil }
	case codec.ByteArray:
		return func(dst []byte, v codec.Value) ([]byte, error) { return hex.AppendEncode(dst, v.Bytes()), nil }
	case codec.Addr:
		return func(dst []byte, v codec.Value) ([]byte, error) { return v.Addr().AppendTo(dst), nil }
	case codec.Time:
		return func(dst []byte, v codec.Value) ([]byte, error) {
			return v.Time().AppendFormat(dst, time.RFC3339Nano), nil
		}
	}
	return jsonPrinter(s)
}

// readablePrinter is PlainPrinter for people, who want a Month as "May".
// What String returns seldom parses back, so other formats do not call it.
func readablePrinter(s *codec.Schema) Printer {
	if s.Type().Kind() == reflect.Struct || MarshalsText(s) || !has[fmt.Stringer](s.Type()) {
		return PlainPrinter(s)
	}
	var stringer receiver[fmt.Stringer]
	return func(dst []byte, v codec.Value) ([]byte, error) { return append(dst, stringer.of(v).String()...), nil }
}

func marshaledPrinter() Printer {
	var marshaler receiver[encoding.TextMarshaler]
	return func(dst []byte, v codec.Value) ([]byte, error) {
		text, err := marshaler.of(v).MarshalText()
		if err != nil {
			return dst, fmt.Errorf("failed in MarshalText: %w", err)
		}
		return append(dst, text...), nil
	}
}

// A receiver finds a value's methods by reflection only if it is at a new place,
// as a column outside lists and pointers never is.
type receiver[Methods any] struct {
	place   codec.Value
	methods Methods
}

func (r *receiver[Methods]) of(v codec.Value) Methods {
	if v != r.place {
		r.place, r.methods = v, v.Receiver().(Methods)
	}
	return r.methods
}
