package main

import (
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func sumOf(cells ...string) string {
	var sum decimal
	for _, cell := range cells {
		d, err := parseDecimal([]byte(cell))
		if err != nil {
			return err.Error()
		}
		sum = addDecimals(sum, d)
	}
	text, err := sum.MarshalText()
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func TestDecimalEdges(t *testing.T) {
	nines := strings.Repeat("9", maxSumDigits)
	for _, c := range []struct{ got, want string }{
		{sumOf("0.1", " 0.20 ", ""), "0.3"},
		{sumOf("", " "), ""},
		{sumOf("-0.5", ".5"), "0"},
		{sumOf("9223372036854775807", "1"), "9223372036854775808"},
		{sumOf("-" + nines), "-" + nines},
		{sumOf("9" + nines)[maxSumDigits+4:], errTooLong.Error()},
		{sumOf("1e40", "1e-40"), "the sum of 2 values, with up to 41 digits before the point and 40 after it, " + errTooLong.Error()},
		{sumOf("1e-999999999"), `"1e-999999999" ` + errTooLong.Error()},
		{sumOf("1,234"), `"1,234" ` + errComma.Error()},
		{sumOf("NaN"), `"NaN" is not a number`},
		{sumOf("-."), `"-." is not a number`},
		{sumOf("1.2.3"), `"1.2.3" is not a number`},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestDecimalSumsAreExact(t *testing.T) {
	number := rapid.StringMatching(`[-+]?([0-9]{1,22}\.?|[0-9]{0,12}\.[0-9]{1,12})(e[-+]?[0-9])?`)
	rapid.Check(t, func(t *rapid.T) {
		cells := rapid.SliceOfN(number, 1, 20).Draw(t, "cells")
		exact := new(big.Rat)
		for _, cell := range cells {
			term, _ := new(big.Rat).SetString(cell)
			exact.Add(exact, term)
		}
		decimals, _ := exact.FloatPrec()
		if got, want := sumOf(cells...), exact.FloatString(decimals); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
