package streaming

import (
	"bytes"

	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/shuffle"
)

// A keyOrder is Hadoop's KeyFieldBasedComparator, as an encoding that sorts by
// its bytes: a code for each field, and then the key itself, which breaks ties.
//
// A code ends at its only byte 0. That of a reversed field is inverted.
type keyOrder []keyField

// The first byte of a code. That of a missing field has none, and so comes first.
const (
	negative byte = iota + 1
	zero          // or not a number
	positive      // or text
)

func (o keyOrder) encode(dst, key []byte) []byte {
	for i := range o {
		f, start := &o[i], len(dst)
		if field, found := f.in(key); found && f.numeric {
			dst = appendNumber(dst, field)
		} else if found {
			dst = appendText(append(dst, positive), field)
		}
		if dst = append(dst, 0); f.reverse {
			codec.Invert(dst[start:])
		}
	}
	return append(dst, key...)
}

func (o keyOrder) decode(encoded []byte) (key []byte) {
	for i := range o {
		var end byte
		if o[i].reverse {
			end = ^end
		}
		encoded = encoded[bytes.IndexByte(encoded, end)+1:]
	}
	return encoded
}

// appendText writes the bytes 0 and 1 as 1 1 and 1 2.
func appendText(dst, text []byte) []byte {
	if bytes.IndexByte(text, 0) < 0 && bytes.IndexByte(text, 1) < 0 {
		return append(dst, text...)
	}
	for _, c := range text {
		if c <= 1 {
			dst = append(dst, 1, c+1)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// appendNumber writes the number that text starts with: its sign, how many
// digits come before the point, and the digits.
func appendNumber(dst, text []byte) []byte {
	unsigned, minus := bytes.CutPrefix(text, []byte("-"))
	whole := leadingDigits(unsigned)
	var fraction []byte
	if rest := unsigned[len(whole):]; len(rest) > 0 && rest[0] == '.' {
		fraction = bytes.TrimRight(leadingDigits(rest[1:]), "0")
	}
	if whole = bytes.TrimLeft(whole, "0"); len(whole)+len(fraction) == 0 {
		// What is not a number goes by its first byte, which is signed in Java.
		var first byte
		if len(text) > 0 {
			if first = text[0]; minus || first == '.' {
				first = '0'
			}
		}
		first ^= 0x80
		return append(dst, zero, 1+first>>4, 1+first&15)
	}
	sign := len(dst)
	dst = append(dst, positive)
	const long = 250
	length := len(whole)
	for ; length >= long; length -= long {
		dst = append(dst, 1+long)
	}
	dst = append(append(append(dst, byte(1+length)), whole...), fraction...)
	if minus {
		dst[sign] = negative
		dst = append(dst, 1) // so that -1 comes after -1.5
		codec.Invert(dst[sign+1:])
	}
	return dst
}

func leadingDigits(text []byte) []byte {
	for i, c := range text {
		if c-'0' > 9 {
			return text[:i]
		}
	}
	return text
}

// encoding returns a sink that encodes keys on their way to out.
func (o keyOrder) encoding(out shuffle.Sink) shuffle.Sink {
	if len(o) == 0 {
		return out
	}
	return &keyEncoder{order: o, out: out}
}

// decoding is the reverse of encoding.
func (o keyOrder) decoding(out shuffle.Sink) shuffle.Sink {
	if len(o) == 0 {
		return out
	}
	return &keyDecoder{o, out}
}

type keyEncoder struct {
	order keyOrder
	out   shuffle.Sink
	key   []byte
}

func (e *keyEncoder) Add(key, value []byte) error {
	e.key = e.order.encode(e.key[:0], key)
	return e.out.Add(e.key, value)
}

type keyDecoder struct {
	order keyOrder
	out   shuffle.Sink
}

func (d *keyDecoder) Add(key, value []byte) error { return d.out.Add(d.order.decode(key), value) }
