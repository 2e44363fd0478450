package codec

import (
	"bytes"
	"cmp"
	"math"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func mustFor[T any](t testing.TB, framing Framing) *Codec[T] {
	t.Helper()
	c, err := For[T](framing)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// checkOrder checks, for both framings, that encodings sort as compare says and
// decode to an equal value.
func checkOrder[T any](t *testing.T, gen *rapid.Generator[T], compare func(a, b T) int) {
	t.Run(reflect.TypeFor[T]().String(), func(t *testing.T) {
		open, closed := mustFor[T](t, Open), mustFor[T](t, Closed)
		rapid.Check(t, func(t *rapid.T) {
			values := rapid.SliceOfN(gen, 2, 12).Draw(t, "values")
			for _, a := range values {
				checkRoundTrip(t, open, a, nil, compare)
				checkRoundTrip(t, closed, a, []byte("\x00\x01\xff what follows"), compare)
				for _, b := range values {
					want := compare(a, b)
					if got := bytes.Compare(open.Append(nil, &a), open.Append(nil, &b)); got != want {
						t.Fatalf("open: %v and %v compare as %d, want %d", a, b, got, want)
					}
					checkClosedPair(t, closed.Append(nil, &a), closed.Append(nil, &b), want)
				}
			}
		})
	})
}

func checkClosedPair(t *rapid.T, a, b []byte, want int) {
	if got := bytes.Compare(a, b); got != want || want != 0 && bytes.HasPrefix(a, b) {
		t.Fatalf("closed: %x and %x compare as %d, want %d and no prefix", a, b, got, want)
	}
	Invert(a)
	Invert(b)
	if got := bytes.Compare(a, b); got != -want {
		t.Fatalf("inverted: %x and %x compare as %d, want %d", a, b, got, -want)
	}
}

func checkRoundTrip[T any](t *rapid.T, c *Codec[T], v T, after []byte, compare func(a, b T) int) {
	var got T
	encoded := c.Append(nil, &v)
	rest, err := c.NewDecoder().Decode(slices.Concat(encoded, after), &got)
	if err != nil || !bytes.Equal(rest, after) || compare(got, v) != 0 {
		t.Fatalf("%v decodes to %v, rest %q, error %v", v, got, rest, err)
	}
	if after == nil {
		return
	}
	for n := range encoded {
		if _, err := c.NewDecoder().Decode(encoded[:n], &got); err == nil {
			t.Fatalf("%v decodes from %d of its %d bytes", v, n, len(encoded))
		}
	}
}

// Few distinct values make the ties that let later fields decide.
var (
	trickyBytes  = rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 2, 'a', 'a', 'a', 'a', 'b', 0x80, 0xFE, 0xFF}), 0, 20)
	trickyString = rapid.Map(trickyBytes, func(b []byte) string { return string(b) })
	fewStrings   = rapid.OneOf(rapid.SampledFrom([]string{"", "a"}), trickyString)
	edgeInts     = rapid.Custom(func(t *rapid.T) int64 {
		edge := rapid.SampledFrom([]int64{1, -1, minSmall, maxSmall}).Draw(t, "edge")
		return edge<<(8*rapid.IntRange(0, 7).Draw(t, "bytes")) + rapid.Int64Range(-1, 1).Draw(t, "step")
	})
	floats = rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{
		0, math.Copysign(0, -1), math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), 5e-324, -5e-324,
	}))
	times = rapid.Custom(func(t *rapid.T) time.Time {
		seconds := rapid.Int64Range(-1<<40, 1<<40).Draw(t, "seconds")
		zone := time.FixedZone("", 3600*rapid.IntRange(-12, 12).Draw(t, "zone"))
		return time.Unix(seconds, rapid.Int64Range(0, 1e9-1).Draw(t, "nanos")).In(zone)
	})
	addrs = rapid.Custom(func(t *rapid.T) netip.Addr {
		n := rapid.SampledFrom([]int{0, 4, 16}).Draw(t, "length")
		a, _ := netip.AddrFromSlice(rapid.SliceOfN(rapid.ByteMax(1), n, n).Draw(t, "ip"))
		return a.WithZone(fewStrings.Draw(t, "zone"))
	})
)

func compareFloats[F float32 | float64](a, b F) int { return -cmp.Compare(-a, -b) } // NaN last

func compareBools(a, b bool) int {
	number := map[bool]int{true: 1}
	return cmp.Compare(number[a], number[b])
}

func comparePointers[T cmp.Ordered](a, b *T) int {
	if a == nil || b == nil {
		return compareBools(a != nil, b != nil)
	}
	return cmp.Compare(*a, *b)
}

func TestScalarsKeepOrder(t *testing.T) {
	checkOrder(t, rapid.Bool(), compareBools)
	checkOrder(t, rapid.Int8(), cmp.Compare)
	checkOrder(t, rapid.Int16(), cmp.Compare)
	checkOrder(t, rapid.Int32(), cmp.Compare)
	checkOrder(t, rapid.Int(), cmp.Compare)
	checkOrder(t, edgeInts, cmp.Compare)
	checkOrder(t, rapid.Uint8(), cmp.Compare)
	checkOrder(t, rapid.Uint16(), cmp.Compare)
	checkOrder(t, rapid.Uint32(), cmp.Compare)
	checkOrder(t, rapid.Uint64(), cmp.Compare)
	checkOrder(t, rapid.Make[time.Duration](), cmp.Compare)
	checkOrder(t, floats, compareFloats)
	checkOrder(t, rapid.Map(floats, func(f float64) float32 { return float32(f) }), compareFloats)
	checkOrder(t, trickyString, strings.Compare)
	checkOrder(t, trickyBytes, bytes.Compare)
	checkOrder(t, times, time.Time.Compare)
	checkOrder(t, addrs, netip.Addr.Compare)
}

func TestCollectionsKeepOrder(t *testing.T) {
	checkOrder(t, rapid.Make[[3]byte](), func(a, b [3]byte) int { return bytes.Compare(a[:], b[:]) })
	checkOrder(t, rapid.Make[[3]int8](), func(a, b [3]int8) int { return slices.Compare(a[:], b[:]) })
	checkOrder(t, rapid.Ptr(fewStrings, true), comparePointers)
	checkOrder(t, rapid.SliceOf(fewStrings), slices.Compare)
	checkOrder(t, rapid.SliceOf(rapid.SliceOf(rapid.IntRange(0, 1))), func(a, b [][]int) int {
		return slices.CompareFunc(a, b, slices.Compare)
	})
	checkOrder(t, rapid.Make[[]struct{}](), func(a, b []struct{}) int { return cmp.Compare(len(a), len(b)) })
}

type (
	reversed[T any] struct {
		v T `quern:",desc"`
	}
	inner struct {
		Name string
		rank int8 `quern:",desc"`
	}
	nested struct {
		inner
		Flipped inner `quern:"flipped,desc"`
		Option  *int8
		Tail    string
	}
)

func checkReversed[T any](t *testing.T, gen *rapid.Generator[T], compare func(a, b T) int) {
	checkOrder(t, rapid.Map(gen, func(v T) reversed[T] { return reversed[T]{v} }),
		func(a, b reversed[T]) int { return compare(b.v, a.v) })
}

func TestDescendingFields(t *testing.T) {
	checkReversed(t, rapid.Bool(), compareBools)
	checkReversed(t, edgeInts, cmp.Compare)
	checkReversed(t, rapid.Uint64(), cmp.Compare)
	checkReversed(t, floats, compareFloats)
	checkReversed(t, rapid.Float32(), compareFloats)
	checkReversed(t, trickyString, strings.Compare)
	checkReversed(t, trickyBytes, bytes.Compare)
	checkReversed(t, times, time.Time.Compare)
	checkReversed(t, addrs, netip.Addr.Compare)
	checkReversed(t, rapid.Make[[3]byte](), func(a, b [3]byte) int { return bytes.Compare(a[:], b[:]) })
	checkReversed(t, rapid.Ptr(fewStrings, true), comparePointers)
	checkReversed(t, rapid.SliceOf(fewStrings), slices.Compare)
	checkReversed(t, rapid.SliceOf(inners), func(a, b []inner) int { return slices.CompareFunc(a, b, compareInners) })
}

var inners = rapid.Custom(func(t *rapid.T) inner {
	return inner{fewStrings.Draw(t, "name"), rapid.Int8Range(0, 1).Draw(t, "rank")}
})

func compareInners(a, b inner) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.rank, a.rank))
}

func TestStructsSortFieldByField(t *testing.T) {
	checkOrder(t, rapid.Custom(func(t *rapid.T) nested {
		option := rapid.Ptr(rapid.Int8Range(0, 1), true).Draw(t, "option")
		return nested{inners.Draw(t, "inner"), inners.Draw(t, "flipped"), option, trickyString.Draw(t, "tail")}
	}), func(a, b nested) int {
		return cmp.Or(compareInners(a.inner, b.inner), compareInners(b.Flipped, a.Flipped),
			comparePointers(a.Option, b.Option), cmp.Compare(a.Tail, b.Tail))
	})
}
