package streaming

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/quern/quern/internal/shuffle"
)

// newAggregator returns nil for an unknown type.
func newAggregator(kind string) aggregator {
	switch strings.ToLower(kind) {
	case "longvaluesum":
		return &longs{fold: func(a, b int64) int64 { return a + b }}
	case "longvaluemax":
		return &longs{fold: func(a, b int64) int64 { return max(a, b) }}
	case "longvaluemin":
		return &longs{fold: func(a, b int64) int64 { return min(a, b) }}
	case "doublevaluesum":
		return new(doubleSum)
	case "stringvaluemax":
		return &extreme{direction: 1}
	case "stringvaluemin":
		return &extreme{direction: -1}
	case "uniqvaluecount":
		return new(histogram)
	case "valuehistogram":
		return &histogram{counted: true}
	}
	return nil
}

func parseLong(text []byte) (int64, error) {
	n, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		return 0, errors.New("it is not a whole number of 64 bits")
	}
	return n, nil
}

type longs struct {
	fold   func(a, b int64) int64
	result int64
}

func (l *longs) add(value []byte, first bool) error {
	n, err := parseLong(value)
	if !first {
		n = l.fold(l.result, n)
	}
	l.result = n
	return err
}

func (l *longs) report(dst []byte) []byte { return strconv.AppendInt(dst, l.result, 10) }

type doubleSum struct{ sum float64 }

func (d *doubleSum) add(value []byte, first bool) error {
	// Java takes blanks around a number, and the suffix of a literal.
	x, err := strconv.ParseFloat(string(bytes.TrimRight(bytes.TrimSpace(value), "dDfF")), 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return errors.New("it is not a number")
	}
	if first {
		d.sum = 0
	}
	d.sum += x
	return nil
}

func (d *doubleSum) report(dst []byte) []byte { return appendDouble(dst, d.sum) }

// appendDouble prints x as Java does.
func appendDouble(dst []byte, x float64) []byte {
	size := math.Abs(x)
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return append(dst, strings.NewReplacer("+", "", "Inf", "Infinity").Replace(fmt.Sprint(x))...)
	}
	format := byte('E')
	if size == 0 || size >= 1e-3 && size < 1e7 {
		format = 'f'
	}
	var room [32]byte
	digits, exponent, scientific := bytes.Cut(strconv.AppendFloat(room[:0], x, format, -1, 64), []byte("E"))
	if dst = append(dst, digits...); bytes.IndexByte(digits, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	if scientific {
		n, _ := parseLong(exponent)
		dst = strconv.AppendInt(append(dst, 'E'), n, 10)
	}
	return dst
}

// An extreme keeps the greatest or the least text.
type extreme struct {
	direction int
	best      []byte
}

func (e *extreme) add(value []byte, first bool) error {
	if value = asJavaReadsIt(value); first || slices.CompareFunc(value, e.best, compareAsUTF16)*e.direction > 0 {
		e.best = append(e.best[:0], value...)
	}
	return nil
}

// compareAsUTF16 orders bytes of UTF-8 so that U+E000 to U+FFFF come last.
func compareAsUTF16(a, b byte) int {
	rank := func(c byte) int {
		if c == 0xee || c == 0xef {
			return int(c) + 0x10
		}
		return int(c)
	}
	return rank(a) - rank(b)
}

func (e *extreme) report(dst []byte) []byte { return append(dst, e.best...) }

// A histogram holds the distinct values of a key.
type histogram struct {
	counted bool // a value may end in a tab and a count, and those are reported
	counts  map[string]*int64
}

func (h *histogram) add(value []byte, first bool) (err error) {
	if first {
		h.counts = map[string]*int64{}
	}
	n := int64(1)
	if tab := bytes.LastIndexByte(value, '\t'); h.counted && tab >= 0 {
		n, err = parseLong(value[tab+1:])
		value = value[:tab]
	}
	count := h.counts[string(value)]
	if count == nil {
		count = new(int64)
		h.counts[string(value)] = count
	}
	*count += n
	return err
}

func (h *histogram) parts(key []byte, out shuffle.Sink) error {
	var value []byte
	for _, item := range slices.Sorted(maps.Keys(h.counts)) {
		if value = append(value[:0], item...); h.counted {
			value = strconv.AppendInt(append(value, '\t'), *h.counts[item], 10)
		}
		if err := out.Add(key, value); err != nil {
			return err
		}
	}
	return nil
}

func (h *histogram) report(dst []byte) []byte {
	if dst = strconv.AppendInt(dst, int64(len(h.counts)), 10); !h.counted {
		return dst
	}
	var counts []int64
	var sum int64
	for _, n := range h.counts {
		counts, sum = append(counts, *n), sum+*n
	}
	slices.Sort(counts)
	n := len(counts)
	mean, squares := float64(sum)/float64(n), 0.0
	for _, count := range counts {
		difference := float64(count) - mean
		squares += float64(difference * difference) // the conversion keeps it from being fused
	}
	dst = fmt.Appendf(dst, "\t%d\t%d\t%d\t", counts[0], counts[n/2], counts[n-1])
	return appendDouble(append(appendDouble(dst, mean), '\t'), math.Sqrt(squares/float64(n)))
}
