package output

import (
	"math"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestIntegersPrintAsInStrconv(t *testing.T) {
	check := func(t rapid.TB, n uint64) {
		if got, want := string(AppendUint([]byte("x"), n)), "x"+strconv.FormatUint(n, 10); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
		if got, want := string(AppendInt(nil, int64(n))), strconv.FormatInt(int64(n), 10); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	for n := range uint64(1e4) {
		check(t, n)
		check(t, n*10001)
	}
	for power := range 64 {
		for _, edge := range []uint64{1 << power, uint64(math.Pow10(min(power, 19)))} {
			check(t, edge-1)
			check(t, edge)
			check(t, -edge)
		}
	}
	rapid.Check(t, func(t *rapid.T) { check(t, rapid.Uint64().Draw(t, "n")) })
}

func TestFloatsPrintAsInStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digits := rapid.StringMatching(`-?[0-9]{1,17}`).Draw(t, "digits")
		for exponent := -24; exponent <= 8; exponent++ {
			near, _ := strconv.ParseFloat(digits+"e"+strconv.Itoa(exponent), 64)
			for _, f := range []float64{near, math.Nextafter(near, 0), math.Nextafter(near, math.Inf(1))} {
				format := byte('f')
				if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
					format = 'e'
				}
				if got, want := string(AppendFloat(nil, f, 64)), strconv.FormatFloat(f, format, -1, 64); got != want {
					t.Fatalf("got %s, want %s", got, want)
				}
			}
		}
	})
}
