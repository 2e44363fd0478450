package quern

import (
	"cmp"
	"fmt"
	"math"
	"reflect"

	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/short"
	"github.com/quern/quern/internal/shuffle"
)

// An encoding is how pairs become bytes on their way to a reducer or a file.
type encoding[K, V any] struct {
	keys   *codec.Codec[K]
	values *codec.Codec[V]
	order  Order // of the values, which then follow their key and sort with it
	// side, if set, goes before each value and tells the sides of a join apart.
	side    []byte
	combine func(a, b V) V
}

func newEncoding[K, V any](order Order) (enc encoding[K, V], err error) {
	keyFraming, valueFraming := codec.Open, codec.Open
	if order != 0 {
		keyFraming = codec.Closed
	}
	if order == Descending {
		valueFraming = codec.Closed
	}
	enc.order = order
	if enc.keys, err = codec.For[K](keyFraming); err != nil {
		return enc, fmt.Errorf("keys: %w", err)
	}
	if enc.values, err = codec.For[V](valueFraming); err != nil {
		return enc, fmt.Errorf("values: %w", err)
	}
	return enc, nil
}

// plainValues reports whether values are just as their codec has them.
func (e *encoding[K, V]) plainValues() bool { return e.side == nil && e.order != Descending }

func (e *encoding[K, V]) appendValue(dst []byte, value *V) []byte {
	if e.plainValues() {
		return e.values.Append(dst, value)
	}
	dst = append(dst, e.side...)
	start := len(dst)
	if dst = e.values.Append(dst, value); e.order == Descending {
		codec.Invert(dst[start:])
	}
	return dst
}

// A valueDecoder reverses appendValue.
type valueDecoder[V any] struct {
	decoder  *codec.Decoder[V]
	skip     int
	inverted bool
	// A value that is stored once may be read many times, so below this size
	// user code gets a copy, which it is free to write to.
	copyBelow int
	copied    []byte
	shareable bool // value cannot be written through, so it can stand for its repeats
	value     V
}

func (e *encoding[K, V]) newValueDecoder() *valueDecoder[V] {
	d := &valueDecoder[V]{decoder: e.values.NewDecoder(), skip: len(e.side), inverted: e.order == Descending, copied: make([]byte, 0, short.Width)}
	d.shareable = e.values.Schema().PointerFree() || e.values.Schema().Kind() == codec.String
	switch aliases := e.values.Schema().HasBytes(); {
	case d.inverted || aliases && e.order != 0:
		d.copyBelow = math.MaxInt
	case aliases:
		d.copyBelow = shuffle.MaxRepeatedValue + 1
	}
	return d
}

// decode sets d.value, whose byte slices last as long as encoded and until the next call.
func (d *valueDecoder[V]) decode(encoded []byte) error {
	if encoded = encoded[d.skip:]; len(encoded) < d.copyBelow {
		d.copied = short.Append(d.copied[:0], encoded)
		if encoded = d.copied; d.inverted {
			codec.Invert(encoded)
		}
	}
	_, err := d.decoder.Decode(encoded, &d.value)
	return err
}

// decodeAny decodes a pair for a message or a check, at no great speed.
func (e *encoding[K, V]) decodeAny(key, value []byte) (any, any, error) {
	var k K
	_, err := e.keys.NewDecoder().Decode(key, &k)
	values := e.newValueDecoder()
	err = cmp.Or(err, values.decode(value))
	return k, values.value, err
}

// A combiner applies the user's function to encoded values.
type combiner[K, V any] struct {
	enc     encoding[K, V]
	decoder *valueDecoder[V]
	total   V
	// kept holds copies of the encoded values if V could point into them, as
	// the function may return any part of its arguments.
	kept    []byte
	aliases bool
}

// keptSize is how much a combiner copies before it leaves a buffer to the
// garbage collector, which frees it once nothing points into it.
const keptSize = 32 << 10

func (e *encoding[K, V]) newCombiner() shuffle.Combiner {
	if e.combine == nil {
		return nil
	}
	c := &combiner[K, V]{enc: *e, decoder: e.newValueDecoder(), aliases: e.values.Schema().HasBytes()}
	c.decoder.copyBelow = 0 // its copies would not last
	return c
}

func (c *combiner[K, V]) Start(value []byte) error {
	err := c.decoder.decode(value)
	c.total = c.decoder.value
	return err
}

func (c *combiner[K, V]) Add(value []byte) error {
	if c.aliases {
		if len(c.kept)+len(value) > cap(c.kept) {
			c.kept = make([]byte, 0, max(keptSize, len(value)))
		}
		c.kept = append(c.kept, value...)
		value = c.kept[len(c.kept)-len(value):]
	}
	if err := c.decoder.decode(value); err != nil {
		return err
	}
	c.total = c.enc.combine(c.total, c.decoder.value)
	return nil
}

func (c *combiner[K, V]) Result(dst []byte) []byte { return c.enc.appendValue(dst, &c.total) }

// describe shows a key in a message.
func describe[K any](key K) string {
	if v := reflect.ValueOf(key); v.Kind() == reflect.String || v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
		return fmt.Sprintf("%.100q", any(key))
	}
	return fmt.Sprintf("%.200s", fmt.Sprintf("%+v", key))
}
