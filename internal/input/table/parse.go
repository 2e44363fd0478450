package table

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/quern/quern/internal/scan"
)

var errEmpty = errors.New("the value is empty or missing (a pointer field would allow that)")

// view is cell as a string that must not outlive it.
func view(cell []byte) string { return unsafe.String(unsafe.SliceData(cell), len(cell)) }

// wholePart drops padding, and the ".0" that a whole number gains by passing
// through a float. It leaves ".000", which may be a thousand.
func wholePart(cell []byte) string {
	text := strings.TrimSpace(view(cell))
	whole, fraction, _ := strings.Cut(text, ".")
	if len(fraction) == 3 || strings.Trim(fraction, "0") != "" {
		return text
	}
	return whole
}

func cutSign(cell []byte) (rest []byte, sign int) {
	if peek(cell, 0) == '-' {
		return cell[1:], -1
	}
	return cell, 1
}

func parseInt[T int8 | int16 | int32 | int64](cell []byte) (T, error) {
	digits, sign := cutSign(cell)
	if n, ok := scan.ParseDigits(digits); ok && T(n) >= 0 && uint64(T(n)) == n {
		return T(sign) * T(n), nil
	}
	n, err := strconv.ParseInt(wholePart(cell), 10, 8*int(unsafe.Sizeof(T(0))))
	return T(n), numberError[T](cell, "a whole number", err)
}

func parseUint[T uint8 | uint16 | uint32 | uint64](cell []byte) (T, error) {
	if n, ok := scan.ParseDigits(cell); ok && uint64(T(n)) == n {
		return T(n), nil
	}
	n, err := strconv.ParseUint(strings.TrimPrefix(wholePart(cell), "+"), 10, 8*int(unsafe.Sizeof(T(0))))
	return T(n), numberError[T](cell, "a whole number of 0 or more", err)
}

func parseFloat[T float32 | float64](cell []byte) (T, error) {
	if unsafe.Sizeof(T(0)) == 8 {
		digits, sign := cutSign(cell)
		if f, ok := scan.ParseShortDecimal(digits); ok {
			return T(sign) * T(f), nil
		}
	}
	f, err := strconv.ParseFloat(strings.TrimSpace(view(cell)), 8*int(unsafe.Sizeof(T(0))))
	if bytes.IndexByte(cell, '_') >= 0 { // Go's own spelling of 1000 is no one else's
		err = strconv.ErrSyntax
	}
	return T(f), numberError[T](cell, "a number", err)
}

var groupedNumber = regexp.MustCompile(`^[-+]?\d[\d.,' \x{A0}\x{202F}]*,\d[\d.]*$|^[-+]?\d{1,3}([.' \x{A0}\x{202F}]\d{3})+(\.\d+)?$`)

func numberError[T any](cell []byte, want string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("%s is out of range for %T", excerpt(cell), *new(T))
	case groupedNumber.Match(bytes.TrimSpace(cell)):
		return fmt.Errorf("%s is ambiguous: write %s without thousands separators or a decimal comma", excerpt(cell), want)
	}
	return valueError(cell, want)
}

func valueError(cell []byte, want string) error {
	if len(bytes.TrimSpace(cell)) == 0 {
		return errEmpty
	}
	return fmt.Errorf("%s is not %s", excerpt(cell), want)
}

func parseBool(cell []byte) (bool, error) {
	if yes := view(cell) == "true"; yes || view(cell) == "false" {
		return yes, nil
	}
	text := strings.TrimSpace(view(cell))
	for i, word := range [...]string{"false", "true", "0", "1", "f", "t", "no", "yes", "n", "y"} {
		if strings.EqualFold(text, word) {
			return i%2 == 1, nil
		}
	}
	return false, valueError(cell, "true or false")
}

func parseDuration(cell []byte) (time.Duration, error) {
	d, err := time.ParseDuration(strings.TrimSpace(view(cell)))
	if err != nil {
		return 0, valueError(cell, "a duration with its unit, such as 90s or 1h30m")
	}
	return d, nil
}

// timeLayouts all put the year first, so no text fits two with different results.
var timeLayouts = func() (layouts []string) {
	for _, date := range []string{time.DateOnly, "2006/01/02"} {
		for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04"} {
			for _, zone := range []string{"Z07:00", "", "Z07", "Z0700", " Z07:00", " Z0700", " UTC"} {
				layouts = append(layouts, date+clock+zone)
			}
		}
		layouts = append(layouts, date)
	}
	return layouts
}()

var yearLastDate = regexp.MustCompile(`^\s*\d\d?[-/.]\d\d?[-/.]\d\d`)

// A timeParser tries first the layout that fitted last.
type timeParser struct{ last int }

func (p *timeParser) parse(cell []byte) (time.Time, error) {
	if t, ok := scan.ParseUTC(cell); ok {
		return t, nil
	}
	text := strings.TrimSpace(view(cell))
	for range timeLayouts {
		// Unlike Parse, this never puts the worker's own zone in the result.
		if t, err := time.ParseInLocation(timeLayouts[p.last], text, time.UTC); err == nil {
			return t, nil
		}
		p.last = (p.last + 1) % len(timeLayouts)
	}
	if yearLastDate.Match(cell) {
		return time.Time{}, fmt.Errorf("%s is ambiguous, as day or month may come first: write dates as YYYY-MM-DD", excerpt(cell))
	}
	return time.Time{}, valueError(cell, "a time such as 2024-01-31 or 2024-01-31T15:04:05Z")
}
