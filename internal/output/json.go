package output

import (
	"errors"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/quern/quern/internal/codec"
)

var (
	errNotUTF8   = errors.New("is not valid UTF-8, as JSON must be; only a cell of its own in --format text or csv takes any bytes")
	errNotFinite = errors.New("holds NaN or an infinity, which JSON has no number for; use --format parquet")
)

func newJSONL(to io.Writer, key, value *codec.Schema) Writer {
	var fields []field
	opener := "{"
	for _, m := range newMembers(Columns(key, value)) {
		fields = append(fields, field{Column: m.Column, lead: newLiteral(opener + string(m.prefix)), print: m.print, null: "null", quote: '"'})
		opener = ""
	}
	return newFieldWriter(to, key, value, fields, newByteSet(' ', '"', '\\', true), opener+"}\n")
}

// A member is a part of a JSON object or array.
type member struct {
	Column
	prefix []byte // such as `,"name":`
	print  Printer
}

func newMembers(columns []Column) []member {
	members := make([]member, len(columns))
	for i, c := range columns {
		var prefix []byte
		if i > 0 {
			prefix = []byte{','}
		}
		prefix = AppendJSONString(prefix, []byte(strings.ToValidUTF8(c.Name, "_")))
		members[i] = member{c, append(prefix, ':'), jsonPrinter(c.Schema)}
	}
	return members
}

func (m *member) append(dst []byte, parent codec.Value) ([]byte, error) {
	dst = append(dst, m.prefix...)
	if v, ok := m.In(parent); ok {
		return m.print(dst, v)
	}
	return append(dst, "null"...), nil
}

// jsonPrinter, unlike encoding/json, takes in unexported fields and never
// replaces a byte.
func jsonPrinter(s *codec.Schema) Printer {
	if MarshalsText(s) {
		return quotedPrinter(PlainPrinter(s))
	}
	switch s.Kind() {
	case codec.Bool, codec.Int, codec.Uint:
		return PlainPrinter(s)
	case codec.Float:
		return finitePrinter(PlainPrinter(s))
	case codec.String, codec.Bytes:
		return func(dst []byte, v codec.Value) ([]byte, error) { return appendJSONText(dst, v.Bytes()) }
	case codec.Array, codec.Slice:
		element := Whole("", s.Elem())
		return arrayPrinter(member{Column: element, print: jsonPrinter(element.Schema)})
	case codec.Struct:
		return objectPrinter(newMembers(Members(s)))
	}
	return quotedPrinter(PlainPrinter(s))
}

func quotedPrinter(plain Printer) Printer {
	var text []byte
	return func(dst []byte, v codec.Value) (_ []byte, err error) {
		if text, err = plain(text[:0], v); err != nil {
			return dst, err
		}
		return appendJSONText(dst, text)
	}
}

func finitePrinter(plain Printer) Printer {
	return func(dst []byte, v codec.Value) ([]byte, error) {
		if f := v.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
			return dst, errNotFinite
		}
		return plain(dst, v)
	}
}

func arrayPrinter(element member) Printer {
	return func(dst []byte, v codec.Value) (_ []byte, err error) {
		dst = append(dst, '[')
		for i := 0; i < v.Len() && err == nil; i++ {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst, err = element.append(dst, v.Index(i))
		}
		return append(dst, ']'), err
	}
}

func objectPrinter(members []member) Printer {
	return func(dst []byte, v codec.Value) (_ []byte, err error) {
		dst = append(dst, '{')
		for i := 0; i < len(members) && err == nil; i++ {
			dst, err = members[i].append(dst, v)
		}
		return append(dst, '}'), err
	}
}

func appendJSONText(dst, text []byte) ([]byte, error) {
	if !utf8.Valid(text) {
		return dst, errNotUTF8
	}
	return AppendJSONString(dst, text), nil
}

// AppendJSONString quotes text. Bytes that are not UTF-8 pass through.
func AppendJSONString(dst, text []byte) []byte {
	const hexDigits = "0123456789abcdef"
	dst = append(dst, '"')
	start := 0
	for i, b := range text {
		if b >= ' ' && b != '"' && b != '\\' {
			continue
		}
		dst, start = append(dst, text[start:i]...), i+1
		if short := strings.IndexByte("\"\\\n\r\t", b); short >= 0 {
			dst = append(dst, '\\', `"\nrt`[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[b>>4], hexDigits[b&15])
		}
	}
	return append(append(dst, text[start:]...), '"')
}
