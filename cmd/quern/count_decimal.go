package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
)

// maxSumDigits is what 192 bits hold beside a sign. It leaves room for any
// number of rows of SQL's widest decimal, which has 38.
const maxSumDigits = 57

// A decimal is the exact sum of some cells. Its arithmetic wraps around, which
// makes it the same in any order; MarshalText tells from its shape whether it may have.
//
// It has four words, the most that the compiler keeps in registers, and no
// pointers, so that it is combined in place.
type decimal struct {
	Units int192 // the value times 10 to the power of the scale
	Shape shape
}

// A shape holds the number of cells, the most digits that one has before the
// point, which is 0 if all are blank, and the scale: the most after it.
type shape uint64

const (
	digitBits = 6
	digitMask = 1<<digitBits - 1
)

func newShape(cells, digits, scale int) shape {
	return shape(cells)<<(2*digitBits) | shape(digits)<<digitBits | shape(scale)
}

func (s shape) cells() int  { return int(s >> (2 * digitBits)) }
func (s shape) digits() int { return int(s >> digitBits & digitMask) }
func (s shape) scale() int  { return int(s & digitMask) }

// An int192 is in two's complement. Unlike an array, it is passed in registers.
type int192 struct{ Low, Middle, High uint64 }

func (n int192) plus(m int192) int192 {
	low, carry := bits.Add64(n.Low, m.Low, 0)
	middle, carry := bits.Add64(n.Middle, m.Middle, carry)
	return int192{low, middle, n.High + m.High + carry}
}

func (n int192) negated() int192 { return int192{^n.Low, ^n.Middle, ^n.High}.plus(int192{Low: 1}) }

func (n int192) timesTenTo(power int) int192 {
	for range power {
		intoMiddle, low := bits.Mul64(n.Low, 10)
		intoHigh, middle := bits.Mul64(n.Middle, 10)
		n = int192{low, middle, n.High * 10}.plus(int192{0, intoMiddle, intoHigh})
	}
	return n
}

func (n int192) dividedByTen() (quotient int192, digit byte) {
	if n.High|n.Middle == 0 {
		return int192{Low: n.Low / 10}, byte(n.Low % 10)
	}
	middle, rest := bits.Div64(n.High%10, n.Middle, 10)
	low, rest := bits.Div64(rest, n.Low, 10)
	return int192{low, middle, n.High / 10}, byte(rest)
}

func addDecimals(a, b decimal) decimal {
	scale := max(a.Shape.scale(), b.Shape.scale())
	if a.Shape.scale() != b.Shape.scale() {
		a.Units, b.Units = a.Units.timesTenTo(scale-a.Shape.scale()), b.Units.timesTenTo(scale-b.Shape.scale())
	}
	return decimal{a.Units.plus(b.Units), newShape(a.Shape.cells()+b.Shape.cells(), max(a.Shape.digits(), b.Shape.digits()), scale)}
}

// parseDecimal reads a number such as -12.50 or 1e-3. A blank cell is no value.
func parseDecimal(cell []byte) (d decimal, err error) {
	if d, ok := parseShort(cell); ok {
		return d, nil
	}
	text := bytes.TrimSpace(cell)
	if len(text) == 0 {
		return decimal{Shape: newShape(1, 0, 0)}, nil
	}
	negative := text[0] == '-'
	if negative || text[0] == '+' {
		text = text[1:]
	}
	d, ok := parseShort(text)
	if !ok {
		if d, err = parseLong(text); err != nil {
			return d, fmt.Errorf("%.60q %w", cell, err)
		}
	}
	if negative {
		d.Units = d.Units.negated()
	}
	return d, nil
}

// parseShort reads digits, and a point after the first, that fit in one word.
func parseShort(text []byte) (d decimal, ok bool) {
	if len(text) == 0 || len(text) > 19 {
		return d, false
	}
	units, point := uint64(0), len(text)
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			units = units*10 + uint64(c-'0')
		case c == '.' && point == len(text) && i > 0:
			point = i
		default:
			return d, false
		}
	}
	return decimal{int192{Low: units}, newShape(1, point, max(len(text)-point-1, 0))}, true
}

var (
	errNotNumber = errors.New("is not a number")
	errComma     = errors.New("is ambiguous: write numbers without thousands separators or a decimal comma")
	errTooLong   = fmt.Errorf("overflows the %d digits of an exact sum", maxSumDigits)
)

func parseLong(text []byte) (d decimal, err error) {
	exponent := int64(0)
	if e := bytes.IndexAny(text, "eE"); e >= 0 {
		if exponent, err = strconv.ParseInt(string(text[e+1:]), 10, 32); err != nil {
			return d, errNotNumber
		}
		text = text[:e]
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	switch {
	case bytes.ContainsRune(text, ',') && len(bytes.Trim(text, "0123456789., ")) == 0:
		return d, errComma
	case len(whole)+len(fraction) == 0, !allDigits(whole), !allDigits(fraction):
		return d, errNotNumber
	}
	whole, fraction = bytes.TrimLeft(whole, "0"), bytes.TrimRight(fraction, "0")
	digits, scale := max(int64(len(whole))+exponent, 1), max(int64(len(fraction))-exponent, 0)
	if digits+scale > maxSumDigits {
		return d, errTooLong
	}
	var units int192
	for _, part := range [...][]byte{whole, fraction} {
		for _, c := range part {
			units = units.timesTenTo(1).plus(int192{Low: uint64(c - '0')})
		}
	}
	return decimal{units.timesTenTo(int(exponent) - len(fraction)), newShape(1, int(digits), int(scale))}, nil
}

func allDigits(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c-'0' > 9 })
}

// MarshalText leaves out trailing zeros. The sum of no values has no text, like
// SQL's NULL.
func (d decimal) MarshalText() ([]byte, error) {
	cells, digits, scale := d.Shape.cells(), d.Shape.digits(), d.Shape.scale()
	if digits == 0 {
		return nil, nil
	}
	needed := digits + scale
	for n := cells - 1; n > 0; n /= 10 {
		needed++
	}
	if needed > maxSumDigits {
		return nil, fmt.Errorf("the sum of %d values, with up to %d digits before the point and %d after it, %w", cells, digits, scale, errTooLong)
	}
	units, negative := d.Units, int64(d.Units.High) < 0
	if negative {
		units = units.negated()
	}
	text := make([]byte, 0, needed+len("-."))
	for place := -scale; place <= 0 || units != (int192{}); place++ {
		if place == 0 && len(text) > 0 {
			text = append(text, '.')
		}
		var digit byte
		if units, digit = units.dividedByTen(); digit != 0 || place >= 0 || len(text) > 0 {
			text = append(text, '0'+digit)
		}
	}
	if negative {
		text = append(text, '-')
	}
	slices.Reverse(text)
	return text, nil
}
