package parquet

import (
	"math"
	"slices"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"

	"github.com/quern/quern/internal/input/table"
)

// A conversion fills v with the values at places, which is a shortcut for
// writing and parsing their text. It reports false if that might end otherwise.
type conversion func(v *table.Vector, values *encoding.Values, places []int32) bool

// conversionOf returns nil if values of type t reach that kind only as text.
func conversionOf(t pq.Type, kind table.Kind) conversion {
	switch l := logicalType(t).(type) {
	case nil:
		return plainConversion(t.Kind(), kind)
	case *format.IntType:
		if l.IsSigned {
			return plainConversion(t.Kind(), kind)
		}
		if kind == table.Int && isInteger(t.Kind()) {
			return toIntsWithin(0, int64(min(^uint64(0)>>(64-uint(l.BitWidth)), math.MaxInt64)))
		}
	case *format.DecimalType:
		// Powers of ten are exact up to this scale.
		if kind == table.Float64 && isInteger(t.Kind()) && l.Scale <= 22 {
			return toQuotients(math.Pow10(int(l.Scale)))
		}
	case *format.DateType:
		if kind == table.Time {
			return toTimes(startOfDay)
		}
	case *format.TimestampType:
		if kind == table.Time {
			return toTimes(sinceEpoch(l.Unit))
		}
	}
	return nil
}

func isInteger(k pq.Kind) bool { return k == pq.Int32 || k == pq.Int64 }

func plainConversion(from pq.Kind, to table.Kind) conversion {
	switch {
	case isInteger(from) && to == table.Int:
		return toInts
	case isInteger(from) && to == table.Float64:
		return toQuotients(1)
	case from == pq.Double && to == table.Float64, from == pq.Float && to == table.Float32:
		return toFloats
	case from == pq.Int96 && to == table.Time:
		return toLegacyTimes
	}
	return nil
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// gather returns, in the memory of dst, the values at places, and 0 for nulls.
func gather[To int64 | float32 | float64, From int32 | int64 | float32 | float64](dst []To, values []From, places []int32) []To {
	dst = resized(dst, len(places))
	for row, place := range places {
		var value From
		if place >= 0 {
			value = values[place]
		}
		dst[row] = To(value)
	}
	return dst
}

func toInts(v *table.Vector, values *encoding.Values, places []int32) bool {
	if values.Kind() == encoding.Int64 {
		v.Ints = gather(v.Ints, values.Int64(), places)
	} else {
		v.Ints = gather(v.Ints, values.Int32(), places)
	}
	return true
}

func toIntsWithin(least, most int64) conversion {
	return func(v *table.Vector, values *encoding.Values, places []int32) bool {
		return toInts(v, values, places) && !slices.ContainsFunc(v.Ints, func(n int64) bool { return n < least || n > most })
	}
}

func toFloats(v *table.Vector, values *encoding.Values, places []int32) bool {
	if values.Kind() == encoding.Double {
		v.Float64s = gather(v.Float64s, values.Double(), places)
	} else {
		v.Float32s = gather(v.Float32s, values.Float(), places)
	}
	return true
}

// toQuotients divides integers that a float64 holds exactly, and so rounds once.
func toQuotients(divisor float64) conversion {
	toExactInts := toIntsWithin(-1<<53, 1<<53)
	return func(v *table.Vector, values *encoding.Values, places []int32) bool {
		exact := toExactInts(v, values, places)
		v.Float64s = resized(v.Float64s, len(places))
		for row, n := range v.Ints {
			v.Float64s[row] = float64(n) / divisor
		}
		return exact
	}
}

func toTimes(timeOf func(int64) time.Time) conversion {
	return func(v *table.Vector, values *encoding.Values, places []int32) bool {
		toInts(v, values, places)
		v.Times = resized(v.Times, len(places))
		for row, n := range v.Ints {
			v.Times[row] = timeOf(n).UTC()
		}
		return haveFourDigitYears(v.Times)
	}
}

func toLegacyTimes(v *table.Vector, values *encoding.Values, places []int32) bool {
	all := values.Int96()
	v.Times = resized(v.Times, len(places))
	for row, place := range places {
		if v.Times[row] = (time.Time{}); place >= 0 {
			v.Times[row] = legacyTimestamp(all[place])
		}
	}
	return haveFourDigitYears(v.Times)
}

// haveFourDigitYears is false for a time such as DuckDB's infinity, whose text is refused.
func haveFourDigitYears(times []time.Time) bool {
	const year0, year10000 = -62167219200, 253402300800
	return !slices.ContainsFunc(times, func(t time.Time) bool { return t.Unix() < year0 || t.Unix() >= year10000 })
}
