package output

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"math"
	"net"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"github.com/quern/quern/internal/codec"
)

type none = struct{}

type pair[K, V any] struct {
	Key   K
	Value V
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func encode[T any](v T) []byte { return must(codec.For[T](codec.Open)).Append(nil, &v) }

func schemaOf[T any]() *codec.Schema { return must(codec.For[T](codec.Open)).Schema() }

func newWriter[K, V any](format string, to io.Writer) Writer {
	return must(Lookup(format)).New(to, schemaOf[K](), schemaOf[V]())
}

func writeAll[K, V any](format string, pairs []pair[K, V]) (string, error) {
	var file strings.Builder
	w := newWriter[K, V](format, &file)
	var err error
	for _, p := range pairs {
		err = errors.Join(err, w.Add(encode(p.Key), encode(p.Value)))
	}
	err = errors.Join(err, w.Close())
	return file.String(), err
}

// write returns the file of one pair, or the message of an UnwritableError.
func write[K, V any](format string, key K, value V) string {
	file, err := writeAll(format, []pair[K, V]{{key, value}})
	if unwritable, ok := errors.AsType[*UnwritableError](err); ok {
		return unwritable.Error()
	}
	return must(file, err)
}

type (
	place struct {
		City string `json:"city"`
		zip  *int
	}
	visit struct {
		place
		From   *place `csv:"from"`
		Secret string `json:"-"`
		Tags   []string
	}
	stamped struct {
		time.Time
		N int
	}
	broken int
)

func (broken) MarshalText() ([]byte, error) { return nil, errors.New("no name") }

func TestFiles(t *testing.T) {
	trip := visit{place{"Oslo", new(150)}, nil, "hidden", []string{"a", "b\n"}}
	noon := time.Date(2024, 5, 6, 14, 0, 0, 5e8, time.FixedZone("", 7200))
	clash := struct{ Value, Value2 int }{1, 2}
	for _, c := range [][2]string{
		{write("text", "word", 7), "word\t7\n"},
		{write("text", []byte("\x00\xff"), int16(-300)), "\x00\xff\t-300\n"},
		{write("text", "", "a\tb"), "\ta\tb\n"},
		{write("text", "alone", none{}), "alone\n"},
		{write("text", none{}, uint64(math.MaxUint64)), "18446744073709551615\n"},
		{write("text", float32(0.1), 1e20), "0.1\t100000000000000000000\n"},
		{write("text", 1e21, math.NaN()), "1e+21\tNaN\n"},
		{write("text", noon, true), "2024-05-06T12:00:00.5Z\ttrue\n"},
		{write("text", "k", 1500*time.Millisecond), "k\t1.5s\n"},
		{write("text", net.IPv4(10, 0, 0, 1), 1), "10.0.0.1\t1\n"},
		{write("text", netip.MustParseAddr("::1"), [2]byte{1, 255}), "::1\t01ff\n"},
		{write("text", stamped{noon, 3}, none{}), "2024-05-06T12:00:00.5Z\t3\n"},
		{write("text", trip, 1), "Oslo\t150\t\t\t[\"a\",\"b\\n\"]\t1\n"},
		{write("lines", "a\tb", []byte("\rc")), "a\tb\rc\n"},
		{write("lines", none{}, "v"), "v\n"},
		{write("csv", trip, 1), "city,zip,from.city,from.zip,Tags,value\n" + `Oslo,150,,,"[""a"",""b\n""]",1` + "\n"},
		{write("csv", clash, 3), "Value,Value2,value_2\n1,2,3\n"},
		{write("csv", "", (*string)(nil)), "key,value\n\"\",\n"},
		{write("csv", (*int)(nil), none{}), "key\n\"\"\n"},
		{write("csv", slog.LevelWarn, time.Second), "key,value\nWARN,1s\n"},
		{write("tsv", "a,b", "c\td"), "key\tvalue\na,b\t\"c\td\"\n"},
		{must(writeAll[string, int]("csv", nil)), "key,value\n"},
		{write("jsonl", trip, noon), `{"city":"Oslo","zip":150,"from":null,"Tags":["a","b\n"],"value":"2024-05-06T12:00:00.5Z"}` + "\n"},
		{write("jsonl", []byte("é<"), []*place{nil, {}}), `{"key":"é<","value":[null,{"city":"","zip":null}]}` + "\n"},
		{write("jsonl", slog.LevelWarn, []int(nil)), `{"key":"WARN","value":[]}` + "\n"},
	} {
		if c[0] != c[1] {
			t.Errorf("wrote %q, want %q", c[0], c[1])
		}
	}
}

func TestUnwritablePairs(t *testing.T) {
	for _, c := range [][2]string{
		{write("text", "a\tb", 1), `key "a\tb": column "key" holds a tab, which text output does not escape; use --format jsonl`},
		{write("text", "a\tb", none{}), "holds a tab"},
		{write("text", pair[string, int]{"k", 2}, "a\rb"), `key "k, 2": column "value_2" holds a line end`},
		{write("text", 1, place{City: "a\tb"}), `key "1": column "city" holds a tab`},
		{write("text", strings.Repeat("x", 1e6)+"\n", 1), `"` + strings.Repeat("x", maxQuotedKey) + `"`},
		{write("csv", "k", broken(1)), "failed in MarshalText: no name"},
		{write("jsonl", "\xff", 1), `key "\xff": column "key" is not valid UTF-8`},
		{write("jsonl", "k", []float64{math.Inf(1), 0}), "holds NaN or an infinity"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("got %q, want %q in it", c[0], c[1])
		}
	}
}

func TestTextFindsEveryForbiddenByte(t *testing.T) {
	var file, want bytes.Buffer
	w, one := newWriter[string, int]("text", &file), encode(1)
	for length := 1; length <= 25; length++ {
		for i := range length * 256 {
			key := bytes.Repeat([]byte{'x'}, length)
			key[i/256] = byte(i)
			err := w.Add(key, one)
			if (err != nil) != bytes.ContainsAny(key, "\t\r\n") {
				t.Fatalf("key %q: error %v", key, err)
			} else if err == nil {
				want.WriteString(string(key) + "\t1\n")
			}
		}
	}
	if err := w.Close(); err != nil || !bytes.Equal(file.Bytes(), want.Bytes()) {
		t.Errorf("error %v, or the file is not the accepted rows", err)
	}
}

func TestCSVReadsBack(t *testing.T) {
	// encoding/csv drops a CR before an LF, even within quotes.
	cells := rapid.StringOf(rapid.RuneFrom([]rune("a é,\t\"\r\n"))).Filter(func(s string) bool { return !strings.Contains(s, "\r\n") })
	for format, separator := range map[string]rune{"csv": ',', "tsv": '\t'} {
		rapid.Check(t, func(t *rapid.T) {
			key, value := cells.Draw(t, "key"), cells.Draw(t, "value")
			r := csv.NewReader(strings.NewReader(write(format, key, value)))
			r.Comma = separator
			if got, err := r.ReadAll(); err != nil || !reflect.DeepEqual(got, [][]string{{"key", "value"}, {key, value}}) {
				t.Fatalf("read %q, error %v", got, err)
			}
		})
	}
}

func TestJSONLReadsBack(t *testing.T) {
	type record struct {
		Text    string
		Signed  int32
		Single  float32
		Double  *float64
		Matrix  [][2]uint16
		Members []pair[bool, *int8]
	}
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Make[record]().Draw(t, "record")
		line := write("jsonl", none{}, want)
		var got record
		if err := json.Unmarshal([]byte(line), &got); err != nil || !bytes.Equal(encode(got), encode(want)) {
			t.Fatalf("%s read as %+v, error %v", line, got, err)
		}
	})
}

func TestClashingNamesYieldToGivenOnes(t *testing.T) {
	var got []string
	for _, c := range distinct([]Column{{Name: "a"}, {Name: "A"}, {Name: "a_2"}, {Name: "a"}}) {
		got = append(got, c.Name)
	}
	if want := []string{"a", "A_3", "a_2", "a_4"}; !slices.Equal(got, want) {
		t.Errorf("names %v, want %v", got, want)
	}
}

func TestRefusalsBeforeWork(t *testing.T) {
	_, parquet := Lookup("parquet")
	_, unknown := Lookup("xml")
	_, compression := LookupCompression("rar")
	for want, err := range map[string]error{
		`import _ "github.com/quern/quern/parquet"`: parquet,
		"csv, jsonl, lines, text, tsv":                      unknown,
		"gzip or zstd":                                      compression,
		"not int":                                           Lines("\n").Check(schemaOf[string](), schemaOf[int]()),
		"has a column":                                      must(Lookup("CSV")).Check(schemaOf[none](), schemaOf[none]()),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %q, want %q in it", err, want)
		}
	}
}

func TestLinesTerminator(t *testing.T) {
	var file strings.Builder
	w := Lines("<>").New(&file, schemaOf[string](), schemaOf[none]())
	if err := errors.Join(w.Add([]byte("a\n"), nil), w.Add(nil, nil), w.Close()); err != nil || file.String() != "a\n<><>" {
		t.Errorf("wrote %q, error %v", file.String(), err)
	}
}

func TestExtensions(t *testing.T) {
	for _, want := range []string{"", ".gz", ".csv", ".tsv.gz", ".jsonl.zst", ".parquet"} {
		if !slices.Contains(Extensions(), want) {
			t.Errorf("%q is not among %q", want, Extensions())
		}
	}
}

func TestWriteErrorsSurface(t *testing.T) {
	for name := range formats {
		r, closed := io.Pipe()
		r.Close()
		w := newWriter[string, string](name, closed)
		if err := w.Add(bytes.Repeat([]byte{'x'}, bufferBytes), nil); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: Add returned %v", name, err)
		}
		if err := w.Close(); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: Close returned %v", name, err)
		}
	}
}

func TestCompressionReadsBack(t *testing.T) {
	for name, open := range map[string]func(io.Reader) io.Reader{
		"gzip": func(r io.Reader) io.Reader { return must(gzip.NewReader(r)) },
		"zstd": func(r io.Reader) io.Reader { return must(zstd.NewReader(r, zstd.WithDecoderConcurrency(1))) },
	} {
		for _, want := range []string{"", strings.Repeat("some rows\n", 50_000)} {
			var file bytes.Buffer
			w := must(LookupCompression(name)).Wrap(&file)
			must(io.WriteString(w, want))
			if err := w.Close(); err != nil || file.Len() == 0 || string(must(io.ReadAll(open(&file)))) != want {
				t.Errorf("%s: %d bytes do not read back; error %v", name, len(want), err)
			}
		}
	}
}

func TestNoAllocationPerRow(t *testing.T) {
	key, value := encode(visit{place{"a,b", new(1)}, &place{}, "", []string{"c"}}), encode(stamped{time.Unix(1e9, 0), 1})
	for _, format := range []string{"text", "csv", "jsonl"} {
		w := newWriter[visit, stamped](format, io.Discard)
		if n := testing.AllocsPerRun(1000, func() { must(0, w.Add(key, value)) }); n != 0 {
			t.Errorf("%s: %v allocations", format, n)
		}
	}
}

func benchmark[K, V any](b *testing.B, format, name string, k K, v V) {
	b.Run(format+"/"+name, func(b *testing.B) {
		w, key, value := newWriter[K, V](format, io.Discard), encode(k), encode(v)
		for b.Loop() {
			if err := w.Add(key, value); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkAdd(b *testing.B) {
	benchmark(b, "lines", "line", strings.Repeat("x", 100), none{})
	benchmark(b, "text", "once", "millstone", 1)
	benchmark(b, "text", "long", "a longer key of 24 bytes", 2)
	for _, format := range []string{"text", "csv", "jsonl"} {
		benchmark(b, format, "count", "millstone", 1234)
		benchmark(b, format, "struct", "user123456", struct{ Sessions, Events, Seconds int }{12, 345, 67890})
	}
}
