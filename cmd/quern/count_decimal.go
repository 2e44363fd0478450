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

// A decimal is an exact sum. Its arithmetic wraps around, which makes it the
// same in any order; MarshalText tells from the terms' sizes whether it may have.
// The zero decimal is the sum of no values.
type decimal struct {
	Units  int192 // the value times 10^Scale
	Terms  int
	Scale  uint32 // the most digits that a term has after the point
	Digits uint32 // the most that one has before it
}

// An int192 is in two's complement. Unlike an array, it is passed in registers.
type int192 struct{ Low, Middle, High uint64 }

func (n *int192) words() [3]*uint64 { return [3]*uint64{&n.Low, &n.Middle, &n.High} }

// multiplyAdd sets the units to units*factor + addend.
func (d *decimal) multiplyAdd(factor, addend uint64) {
	for _, word := range d.Units.words() {
		high, low := bits.Mul64(*word, factor)
		low, carry := bits.Add64(low, addend, 0)
		*word, addend = low, high+carry
	}
}

func (d *decimal) rescale(scale uint32) {
	for ; d.Scale < scale; d.Scale++ {
		d.multiplyAdd(10, 0)
	}
}

func (d *decimal) negate() {
	var borrow uint64
	for _, word := range d.Units.words() {
		*word, borrow = bits.Sub64(0, *word, borrow)
	}
}

func (d *decimal) add(other decimal) {
	if d.Scale != other.Scale {
		d.rescale(other.Scale)
		other.rescale(d.Scale)
	}
	var carry uint64
	d.Units.Low, carry = bits.Add64(d.Units.Low, other.Units.Low, 0)
	d.Units.Middle, carry = bits.Add64(d.Units.Middle, other.Units.Middle, carry)
	d.Units.High += other.Units.High + carry
	d.Terms, d.Digits = d.Terms+other.Terms, max(d.Digits, other.Digits)
}

// UnmarshalText reads a number such as -12.50 or 1e-3. A blank cell is no value.
func (d *decimal) UnmarshalText(cell []byte) error {
	if d.parseShort(cell) {
		return nil
	}
	*d = decimal{}
	text := bytes.TrimSpace(cell)
	if len(text) == 0 {
		return nil
	}
	negative := text[0] == '-'
	if negative || text[0] == '+' {
		text = text[1:]
	}
	if !d.parseShort(text) {
		if err := d.parseLong(text); err != nil {
			return fmt.Errorf("%.60q %w", cell, err)
		}
	}
	if negative {
		d.negate()
	}
	return nil
}

// parseShort reads digits, and a point after the first, that fit in one word.
func (d *decimal) parseShort(text []byte) bool {
	if len(text) == 0 || len(text) > 19 {
		return false
	}
	units, point := uint64(0), len(text)
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			units = units*10 + uint64(c-'0')
		case c == '.' && point == len(text) && i > 0:
			point = i
		default:
			return false
		}
	}
	d.Units = int192{Low: units}
	d.Terms, d.Scale, d.Digits = 1, uint32(max(len(text)-point-1, 0)), uint32(point)
	return true
}

var (
	errNotNumber = errors.New("is not a number")
	errComma     = errors.New("is ambiguous: write numbers without thousands separators or a decimal comma")
	errTooLong   = fmt.Errorf("overflows the %d digits of an exact sum", maxSumDigits)
)

func (d *decimal) parseLong(text []byte) error {
	exponent := int64(0)
	if e := bytes.IndexAny(text, "eE"); e >= 0 {
		var err error
		if exponent, err = strconv.ParseInt(string(text[e+1:]), 10, 32); err != nil {
			return errNotNumber
		}
		text = text[:e]
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	switch {
	case bytes.ContainsRune(text, ',') && len(bytes.Trim(text, "0123456789., ")) == 0:
		return errComma
	case len(whole)+len(fraction) == 0, !allDigits(whole), !allDigits(fraction):
		return errNotNumber
	}
	whole, fraction = bytes.TrimLeft(whole, "0"), bytes.TrimRight(fraction, "0")
	digits, scale := max(int64(len(whole))+exponent, 1), max(int64(len(fraction))-exponent, 0)
	if digits+scale > maxSumDigits {
		return errTooLong
	}
	for _, part := range [...][]byte{whole, fraction} {
		for _, c := range part {
			d.multiplyAdd(10, uint64(c-'0'))
		}
	}
	for range exponent - int64(len(fraction)) {
		d.multiplyAdd(10, 0)
	}
	d.Terms, d.Scale, d.Digits = 1, uint32(scale), uint32(digits)
	return nil
}

func allDigits(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c-'0' > 9 })
}

// MarshalText leaves out trailing zeros. The sum of no values has no text, like
// SQL's NULL.
func (d decimal) MarshalText() ([]byte, error) {
	if d.Terms == 0 {
		return nil, nil
	}
	needed := int(d.Digits) + int(d.Scale)
	for n := d.Terms - 1; n > 0; n /= 10 {
		needed++
	}
	if needed > maxSumDigits {
		return nil, fmt.Errorf("the sum of %d values, with up to %d digits before the point and %d after it, %w",
			d.Terms, d.Digits, d.Scale, errTooLong)
	}
	negative := int64(d.Units.High) < 0
	if negative {
		d.negate()
	}
	text := make([]byte, 0, needed+len("-."))
	for place := -int(d.Scale); place <= 0 || d.Units != (int192{}); place++ {
		if place == 0 && len(text) > 0 {
			text = append(text, '.')
		}
		if digit := d.divideByTen(); digit != 0 || place >= 0 || len(text) > 0 {
			text = append(text, '0'+digit)
		}
	}
	if negative {
		text = append(text, '-')
	}
	slices.Reverse(text)
	return text, nil
}

func (d *decimal) divideByTen() byte {
	n := &d.Units
	if n.High|n.Middle == 0 {
		digit := n.Low % 10
		n.Low /= 10
		return byte(digit)
	}
	var rest uint64
	n.High, rest = n.High/10, n.High%10
	n.Middle, rest = bits.Div64(rest, n.Middle, 10)
	n.Low, rest = bits.Div64(rest, n.Low, 10)
	return byte(rest)
}
