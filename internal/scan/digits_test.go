package scan

import (
	"fmt"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func FuzzNumbers(f *testing.F) {
	for _, text := range []string{"0", ".5", "5.", "1.2.3", "12345678", "1234567.8", "0.1234567890123", "9007199254740993", "1234567:9"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkShortNumber(t, text) })
}

func TestShortNumbersReadAsInStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkShortNumber(t, rapid.StringMatching(`[-+]?[0-9]{0,10}[./:]?[0-9]{0,10}`).Draw(t, "text"))
	})
}

func checkShortNumber(t rapid.TB, text string) {
	wantInt, err := strconv.ParseUint(text, 10, 64)
	if got, ok := ParseDigits([]byte(text)); ok != (err == nil && len(text) <= 16) || ok && got != wantInt {
		t.Errorf("%q: got %v, %v", text, got, ok)
	}
	wantAtoi, wantErr := strconv.Atoi(text)
	if got, err := Atoi([]byte(text)); got != wantAtoi || fmt.Sprint(err) != fmt.Sprint(wantErr) {
		t.Errorf("Atoi(%q) = %v, %v", text, got, err)
	}
	wantFloat, err := strconv.ParseFloat(text, 64)
	if got, ok := ParseShortDecimal([]byte(text)); ok && (got != wantFloat || err != nil) {
		t.Errorf("%q: got %v, want %v, %v", text, got, wantFloat, err)
	}
}
