package parquet

import (
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"

	"github.com/quern/quern/internal/output"
)

// A valueText appends one of a page's values as a CSV file would have it.
type valueText func(dst []byte, i int) []byte

// A textFormat prepares to write the values of a page as text.
type textFormat func(encoding.Values) valueText

const secondsPerDay = 24 * 60 * 60

func logicalType(t pq.Type) format.LogicalTypeValue {
	if l := t.LogicalType(); l != nil {
		return l.Value
	}
	return nil
}

// isBinary reports whether values are bytes that the file gives no meaning.
func isBinary(t pq.Type) bool {
	return (t.Kind() == pq.ByteArray || t.Kind() == pq.FixedLenByteArray) && t.LogicalType() == nil && t.ConvertedType() == nil
}

var hexFormat = ofBytes(hex.AppendEncode)

// textFormatOf returns nil for a type whose values have no text.
func textFormatOf(t pq.Type) textFormat {
	switch l := logicalType(t).(type) {
	case nil, *format.StringType, *format.EnumType, *format.JsonType, *format.BsonType:
		if c := t.ConvertedType(); c != nil && *c == deprecated.Interval {
			return nil
		}
		return plainFormat(t.Kind())
	case *format.NullType:
		return func(encoding.Values) valueText { return func(dst []byte, _ int) []byte { return dst } }
	case *format.IntType:
		return intFormat(l)
	case *format.DecimalType:
		return decimalFormat(t.Kind(), int(l.Scale))
	case *format.DateType:
		return timeFormat(time.DateOnly, startOfDay)
	case *format.TimeType:
		return timeFormat("15:04:05.999999999", sinceEpoch(l.Unit))
	case *format.TimestampType:
		if l.IsAdjustedToUTC {
			return timeFormat(time.RFC3339Nano, sinceEpoch(l.Unit))
		}
		return timeFormat(zonelessLayout, sinceEpoch(l.Unit))
	case *format.UUIDType:
		return ofBytes(appendUUID)
	}
	return nil
}

const zonelessLayout = time.DateTime + ".999999999"

func plainFormat(kind pq.Kind) textFormat {
	switch kind {
	case pq.Boolean:
		return func(values encoding.Values) valueText {
			bits := values.Boolean()
			return func(dst []byte, i int) []byte { return strconv.AppendBool(dst, bits[i/8]>>(i%8)&1 != 0) }
		}
	case pq.Int32, pq.Int64:
		return ofIntegers(output.AppendInt)
	case pq.Int96:
		return of((*encoding.Values).Int96, appendLegacyTimestamp)
	case pq.Float:
		return of((*encoding.Values).Float, func(dst []byte, f float32) []byte { return appendFloat(dst, float64(f), 32) })
	case pq.Double:
		return of((*encoding.Values).Double, func(dst []byte, f float64) []byte { return appendFloat(dst, f, 64) })
	}
	return ofBytes(func(dst, value []byte) []byte { return append(dst, value...) })
}

func of[T any](get func(*encoding.Values) []T, write func([]byte, T) []byte) textFormat {
	return func(values encoding.Values) valueText {
		all := get(&values)
		return func(dst []byte, i int) []byte { return write(dst, all[i]) }
	}
}

func ofIntegers(write func([]byte, int64) []byte) textFormat {
	return func(values encoding.Values) valueText {
		if values.Kind() == encoding.Int64 {
			return of((*encoding.Values).Int64, write)(values)
		}
		all := values.Int32()
		return func(dst []byte, i int) []byte { return write(dst, int64(all[i])) }
	}
}

func ofBytes(write func(dst, value []byte) []byte) textFormat {
	return func(values encoding.Values) valueText {
		if values.Kind() == encoding.ByteArray {
			data, offsets := values.ByteArray()
			return func(dst []byte, i int) []byte { return write(dst, data[offsets[i]:offsets[i+1]]) }
		}
		data, size := values.FixedLenByteArray()
		return func(dst []byte, i int) []byte { return write(dst, data[i*size:][:size]) }
	}
}

func intFormat(t *format.IntType) textFormat {
	if t.IsSigned {
		return ofIntegers(output.AppendInt)
	}
	mask := ^uint64(0) >> (64 - uint(t.BitWidth))
	return ofIntegers(func(dst []byte, n int64) []byte { return output.AppendUint(dst, uint64(n)&mask) })
}

// appendFloat leaves out the exponent of whole numbers that an integer can hold.
func appendFloat(dst []byte, f float64, bits int) []byte {
	if size := math.Abs(f); size >= 1e-4 && size < 1e21 {
		return output.AppendFloat(dst, f, bits)
	}
	return strconv.AppendFloat(dst, f, 'g', -1, bits)
}

// maxScale is well above the 76 digits of Arrow's widest decimal.
const maxScale = 1000

func decimalFormat(kind pq.Kind, scale int) textFormat {
	if scale < 0 || scale > maxScale {
		return nil
	}
	if kind == pq.Int32 || kind == pq.Int64 {
		return ofIntegers(func(dst []byte, n int64) []byte { return placePoint(output.AppendInt(dst, n), len(dst), scale) })
	}
	return ofBytes(func(dst, value []byte) []byte { return placePoint(appendBigEndian(dst, value), len(dst), scale) })
}

// appendBigEndian writes an integer of any length in two's complement.
func appendBigEndian(dst, value []byte) []byte {
	var n int64
	if len(value) > 0 && value[0] >= 0x80 {
		n = -1
	}
	for _, b := range value {
		if n<<8>>8 != n {
			wide := new(big.Int).SetBytes(value)
			if n < 0 {
				wide.Sub(wide, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(value))))
			}
			return wide.Append(dst, 10)
		}
		n = n<<8 | int64(b)
	}
	return output.AppendInt(dst, n)
}

// placePoint divides the integer in text[start:] by 10 to the power of scale.
func placePoint(text []byte, start, scale int) []byte {
	if scale == 0 {
		return text
	}
	if text[start] == '-' {
		start++
	}
	for len(text)-start <= scale {
		text = slices.Insert(text, start, '0')
	}
	text = append(text, 0)
	point := len(text) - 1 - scale
	copy(text[point+1:], text[point:])
	text[point] = '.'
	return text
}

func timeFormat(layout string, timeOf func(int64) time.Time) textFormat {
	return ofIntegers(func(dst []byte, n int64) []byte { return timeOf(n).UTC().AppendFormat(dst, layout) })
}

func startOfDay(days int64) time.Time { return time.Unix(days*secondsPerDay, 0) }

func sinceEpoch(unit format.TimeUnit) func(int64) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli
	case *format.MicroSeconds:
		return time.UnixMicro
	}
	return func(n int64) time.Time { return time.Unix(0, n) }
}

// legacyTimestamp reads what Spark writes: nanoseconds into a Julian day.
func legacyTimestamp(v deprecated.Int96) time.Time {
	const julianEpoch = 2440588
	days, nanos := int64(int32(v[2]))-julianEpoch, int64(v[1])<<32|int64(v[0])
	return time.Unix(days*secondsPerDay, nanos).UTC()
}

func appendLegacyTimestamp(dst []byte, v deprecated.Int96) []byte {
	return legacyTimestamp(v).AppendFormat(dst, zonelessLayout)
}

func appendUUID(dst, id []byte) []byte {
	for _, size := range [...]int{4, 2, 2, 2} {
		dst, id = append(hex.AppendEncode(dst, id[:size]), '-'), id[size:]
	}
	return hex.AppendEncode(dst, id)
}
