package parquet

import (
	"bytes"
	"errors"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/output"
)

// pairWriter returns a writer of the registered format, and the codec of its
// keys. Values are empty.
func pairWriter[K any](to io.Writer) (output.Writer, *codec.Codec[K]) {
	format, formatErr := output.Lookup("parquet")
	keys, keyErr := codec.For[K](codec.Open)
	values, valueErr := codec.For[struct{}](codec.Open)
	if err := errors.Join(formatErr, keyErr, valueErr); err != nil {
		panic(err)
	}
	return format.New(to, keys.Schema(), values.Schema()), keys
}

func writeKeys[K any](keys ...K) (*pq.File, error) {
	var file bytes.Buffer
	w, c := pairWriter[K](&file)
	var encoded []byte
	for _, key := range keys {
		encoded = c.Append(encoded[:0], &key)
		if err := w.Add(encoded, nil); err != nil {
			return nil, err
		}
		clear(encoded)
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return pq.OpenFile(bytes.NewReader(file.Bytes()), int64(file.Len()))
}

type writtenPoint struct {
	X    int32
	Tags []string `parquet:",list"`
}

type writtenRow struct {
	Text   string
	Blob   []byte
	Flag   bool
	Big    int64
	Small  int8
	Huge   uint64
	Wide   uint32
	Single float32
	Double float64
	Option *string
	Inner  writtenPoint
	Maybe  *writtenPoint
	Points []writtenPoint `parquet:",list"`
}

func TestWrittenRowsReadBack(t *testing.T) {
	c, err := codec.For[[]writtenRow](codec.Closed)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.Make[writtenRow]()).Draw(t, "rows")
		want = slices.Repeat(want, rapid.SampledFrom([]int{1, 40}).Draw(t, "copies"))
		file, err := writeKeys(want...)
		if err != nil {
			t.Fatal(err)
		}
		got, err := pq.Read[writtenRow](file, file.Size())
		// Encodings are compared, as they equate nil and empty slices.
		if err != nil || !bytes.Equal(c.Append(nil, &got), c.Append(nil, &want)) {
			t.Fatalf("read %+v, error %v", got, err)
		}
	})
}

func TestWrittenColumnsKeepOrderAndType(t *testing.T) {
	file, err := writeKeys[struct {
		When  time.Time
		Count *uint16 `json:"n"`
		Hash  [4]byte
		Marks []struct{}
	}]()
	if err != nil {
		t.Fatal(err)
	}
	const want = `message quern {
	required int64 When (TIMESTAMP(isAdjustedToUTC=true,unit=MICROS));
	optional int32 n (INT(16,false));
	required binary Hash;
	required group Marks (LIST) {
		repeated group list {
			required binary element (STRING);
		}
	}
}`
	if got := file.Schema().String(); got != want {
		t.Errorf("schema:\n%s\nwant:\n%s", got, want)
	}
}

func TestWrittenTimesAreExact(t *testing.T) {
	type row struct{ At time.Time }
	want := []time.Time{{}, time.UnixMicro(-1).UTC(), time.Date(9999, 12, 31, 0, 0, 0, 1000, time.UTC)}
	file, err := writeKeys(row{want[0]}, row{want[1]}, row{want[2]})
	if err != nil {
		t.Fatal(err)
	}
	rows, err := pq.Read[struct{ At int64 }](file, file.Size())
	var got []time.Time
	for _, r := range rows {
		got = append(got, time.UnixMicro(r.At).UTC())
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %v, error %v; want %v", got, err, want)
	}
}

func TestWriteRefusesWhatWouldChange(t *testing.T) {
	_, word := writeKeys([]byte("caf\xe9"))
	_, nanos := writeKeys(time.Unix(0, 1))
	_, distant := writeKeys(time.Unix(math.MaxInt64/1000, 0))
	for i, err := range []error{word, nanos, distant} {
		if _, ok := errors.AsType[*output.UnwritableError](err); !ok {
			t.Errorf("case %d: error %v, want an UnwritableError", i, err)
		}
	}
}

func TestWrittenRowGroupsAreBounded(t *testing.T) {
	const rowBytes, rows = 100 << 10, 400
	file, err := writeKeys(slices.Repeat([]string{strings.Repeat("x", rowBytes)}, rows)...)
	if err != nil || file.NumRows() != rows {
		t.Fatalf("error %v, or rows are missing", err)
	}
	for _, group := range file.RowGroups() {
		if size := group.NumRows() * rowBytes; size > writeRowGroupBytes+rowBytes {
			t.Errorf("a row group holds %d bytes", size)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	type row struct {
		Word  string
		Count int
	}
	w, c := pairWriter[row](io.Discard)
	key := c.Append(nil, &row{"millstone", 1234})
	b.ReportAllocs()
	for b.Loop() {
		if err := w.Add(key, nil); err != nil {
			b.Fatal(err)
		}
	}
}
