package codec

import (
	"bytes"
	"fmt"
	"math"
	"net/netip"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unique"

	"pgregory.net/rapid"
)

func errorFor[T any]() error {
	_, err := For[T](Open)
	return err
}

func TestRefusedTypes(t *testing.T) {
	type (
		node struct{ Next *node }
		bag  struct {
			Inner struct{ counts []map[string]int }
		}
		typo struct {
			A int `quern:"a,descending"`
		}
		ignored struct {
			Cache map[string]int `quern:"-"`
		}
	)
	for want, err := range map[string]error{
		"codec.bag: field Inner.counts: map[string]int is a map": errorFor[bag](),
		"field Next: codec.node contains itself":                 errorFor[node](),
		`field A has the unknown option "descending"`:            errorFor[typo](),
		"interface {} is an interface":                           errorFor[[]any](),
		"chan int has no meaning":                                errorFor[chan int](),
		"func() has no meaning":                                  errorFor[func()](),
		"complex128 has no order":                                errorFor[complex128](),
		"unique.Handle[string] has no meaning":                   errorFor[unique.Handle[string]](),
		"time.Location has no meaning":                           errorFor[*time.Location](),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %q, want %q in it", err, want)
		}
	}
	if err := errorFor[ignored](); err != nil {
		t.Error(err)
	}
}

func TestFieldName(t *testing.T) {
	for tag, want := range map[reflect.StructTag]string{
		``:                           "Field",
		`quern:"q" json:"j" csv:"c"`: "q",
		`quern:",desc" json:"j"`:     "j",
		`json:",omitempty" csv:"c"`:  "c",
		`quern:"q" json:"-"`:         "q",
		`quern:"-" json:"j"`:         "",
		`json:"-"`:                   "",
	} {
		if name, skip := FieldName(reflect.StructField{Name: "Field", Tag: tag}); name != want || skip != (want == "") {
			t.Errorf("%s: name %q, skip %v; want %q", tag, name, skip, want)
		}
	}
}

func encode[T any](t *testing.T, v T) []byte { return mustFor[T](t, Open).Append(nil, &v) }

func roundTrip[T any](t *testing.T, v T) (got T) {
	t.Helper()
	if _, err := mustFor[T](t, Open).NewDecoder().Decode(encode(t, v), &got); err != nil {
		t.Fatal(err)
	}
	return got
}

func TestOnlyOurTagLeavesAFieldOut(t *testing.T) {
	type row struct {
		Dropped int `quern:"-"`
		Hidden  int `json:"-"`
	}
	if got := roundTrip(t, row{1, 2}); got != (row{0, 2}) {
		t.Errorf("decoded %v", got)
	}
}

func TestDecodedValuesAreCanonical(t *testing.T) {
	if math.Signbit(roundTrip(t, math.Copysign(0, -1))) {
		t.Error("-0 kept its sign")
	}
	if got := roundTrip(t, time.Time{}); got != (time.Time{}) {
		t.Errorf("the zero time became %#v", got)
	}
	if want := netip.MustParsePrefix("10.0.0.0/8"); roundTrip(t, want) != want {
		t.Errorf("%v changed", want)
	}
}

func TestEncodingsAreShort(t *testing.T) {
	type visit struct {
		User string
		At   int64
		Page string
	}
	for i, c := range []struct {
		got  []byte
		want string
	}{
		{encode(t, 1), "\x19"},
		{encode(t, "a\x00b"), "a\x00b"},
		{encode(t, struct{}{}), ""},
		{encode(t, visit{"u", math.MaxUint32, "/"}), "u\x00\xfb\xff\xff\xff\xff/"},
	} {
		if string(c.got) != c.want {
			t.Errorf("case %d: %q, want %q", i, c.got, c.want)
		}
	}
}

func TestSchemaTraits(t *testing.T) {
	type cached struct {
		n     int
		cache *int `quern:"-"`
	}
	for want, schemas := range map[[3]bool][]*Schema{ // Raw, Empty, PointerFree
		{true, false, false}: {mustFor[string](t, Open).Schema(), mustFor[[]byte](t, Open).Schema()},
		{false, true, true}:  {mustFor[struct{}](t, Open).Schema()},
		{false, false, true}: {mustFor[[2]struct{ a, b float64 }](t, Open).Schema()},
		{false, false, false}: {
			mustFor[string](t, Closed).Schema(), mustFor[time.Time](t, Open).Schema(), mustFor[cached](t, Open).Schema(),
		},
	} {
		for _, s := range schemas {
			if got := [3]bool{s.Raw(), s.Empty(), s.PointerFree()}; got != want {
				t.Errorf("%v: %v, want %v", s.Type(), got, want)
			}
		}
	}
	if got := roundTrip(t, cached{1, new(2)}); got.n != 1 || got.cache != nil {
		t.Errorf("decoded %v", got)
	}
}

// Short strings take a quicker path when dst has room to spare.
func TestSpareCapacityDoesNotChangeAnEncoding(t *testing.T) {
	c, err := For[string](Closed)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		s := string(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 2, 'a', 'b', 'c', 0x80, 0x81, 0xff}), 0, 18).Draw(t, "s"))
		dirty := bytes.Repeat([]byte{0xee}, 64)[:0]
		if got, want := c.Append(dirty, &s), c.Append(nil, &s); !bytes.Equal(got, want) {
			t.Fatalf("%q is %x with room to spare, and %x without", s, got, want)
		}
	})
}

func TestIntegersThatDoNotFitAreCorrupt(t *testing.T) {
	_, narrow := mustFor[int8](t, Open).NewDecoder().Decode(encode(t, 128), new(int8))
	_, negative := mustFor[uint64](t, Open).NewDecoder().Decode(encode(t, -1), new(uint64))
	_, huge := mustFor[int64](t, Open).NewDecoder().Decode(encode(t, uint64(1<<63)), new(int64))
	if narrow == nil || negative == nil || huge == nil {
		t.Errorf("errors: %v, %v, %v", narrow, negative, huge)
	}
}

func TestResultsSurviveLaterCalls(t *testing.T) {
	type row struct {
		Name   string
		Option *string
		Words  []string
		Tail   string
	}
	c := mustFor[row](t, Open)
	decoder := c.NewDecoder()
	var got, want []row
	var v row
	for i := range 1000 {
		name := fmt.Sprint(i)
		want = append(want, row{name, &name, slices.Repeat([]string{name}, 1+i%300), strings.Repeat(name, i)})
		src := c.Append(nil, &want[i])
		if _, err := decoder.Decode(src, &v); err != nil || cap(v.Words) != len(v.Words) {
			t.Fatalf("error %v, or spare capacity", err)
		}
		clear(src)
		got = append(got, v)
	}
	runtime.GC()
	if !reflect.DeepEqual(got, want) {
		t.Error("kept results changed")
	}
}

type everything struct {
	Bool   bool
	Int    int16
	Uint   uint64 `quern:",desc"`
	Single float32
	Double float64
	Hash   [2]byte
	Pair   [2]int
	Time   time.Time
	Addr   netip.Addr
	Option *string
	List   []inner `quern:",desc"`
	Bytes  []byte
	Tail   string
}

var sample = everything{
	true, -300, 1 << 40, 1.5, -2.5, [2]byte{1, 2}, [2]int{3, 4}, time.Unix(1e9, 5), netip.MustParseAddr("::1"),
	new("a\x00b"), []inner{{"x", 1}, {"y", 2}}, []byte("\x01"), "tail",
}

func TestNoAllocationPerRecord(t *testing.T) {
	texts, all := mustFor[string](t, Open), mustFor[everything](t, Open)
	decoder, reader := all.NewDecoder(), all.Schema().NewReader()
	word, dst, src := []byte("word"), make([]byte, 0, 256), all.Append(nil, &sample)
	for name, f := range map[string]func(){
		"append a string": func() { s := string(word); dst = texts.Append(dst[:0], &s) },
		"append a struct": func() { v := sample; dst = all.Append(dst[:0], &v) },
		"decode":          func() { var v everything; _, _ = decoder.Decode(src, &v) },
		"read":            func() { _, _ = reader.Read(src) },
	} {
		if n := testing.AllocsPerRun(1000, f); n != 0 { // rounded down, which forgives the slabs
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func FuzzDecode(f *testing.F) {
	c := mustFor[everything](f, Closed)
	f.Add(c.Append(nil, &sample))
	f.Add(c.Append(nil, &everything{}))
	f.Fuzz(func(t *testing.T, src []byte) {
		var first, second everything
		if _, err := c.NewDecoder().Decode(src, &first); err != nil {
			return
		}
		encoded := c.Append(nil, &first)
		rest, err := c.NewDecoder().Decode(encoded, &second)
		if err != nil || len(rest) > 0 || !bytes.Equal(c.Append(nil, &second), encoded) {
			t.Errorf("%+v became %+v, rest %x, error %v", first, second, rest, err)
		}
	})
}

func benchmark[T any](b *testing.B, name string, v T) {
	c := mustFor[T](b, Open)
	encoded, decoder := c.Append(nil, &v), c.NewDecoder()
	b.Run("append/"+name, func(b *testing.B) {
		for dst := make([]byte, 0, 256); b.Loop(); {
			c.Append(dst, &v)
		}
	})
	b.Run("decode/"+name, func(b *testing.B) {
		for b.Loop() {
			_, _ = decoder.Decode(encoded, &v)
		}
	})
}

func BenchmarkCodec(b *testing.B) {
	benchmark(b, "count", 1)
	benchmark(b, "id", 123456789)
	benchmark(b, "uint32", uint32(123456789))
	benchmark(b, "float", 1.5)
	benchmark(b, "word", "millstone")
	benchmark(b, "struct", struct {
		User string
		At   int64
	}{"user123456", 1.7e9})
}
