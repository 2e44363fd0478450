package parquet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/input/table"
	"github.com/quern/quern/internal/input/table/tabletest"
)

// readAs describes each row of a column in a field of type T, or why it is refused.
func readAs[T any](t *testing.T, path, column string) (rows []string) {
	err := tabletest.Each(t.Context(), table.Rows[struct{ V T }]("", column), path, tabletest.Whole, func(row struct{ V T }, err error) error {
		var value any = row.V
		if p, ok := value.(*int16); ok && p != nil {
			value = *p
		}
		if refused, ok := errors.AsType[*input.RecordError](err); ok {
			value = strings.TrimPrefix(refused.Err.Error(), fmt.Sprintf("row %d: ", len(rows)+1))
		}
		rows = append(rows, fmt.Sprint(value))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// checkTypesReadLikeText compares a column with its text in a JSON Lines file.
func checkTypesReadLikeText(t *testing.T, rt rapid.TB, path, column string) {
	var lines bytes.Buffer
	err := tabletest.Each(t.Context(), table.Columns("", column), path, tabletest.Whole, func(cells [][]byte, _ error) error {
		return json.NewEncoder(&lines).Encode(map[string]string{column: string(cells[0])})
	})
	if err != nil {
		rt.Fatal(err)
	}
	text := tabletest.Write(t, "f.jsonl", lines.String())
	for i, read := range []func(*testing.T, string, string) []string{
		readAs[int64], readAs[int8], readAs[uint64], readAs[uint32], readAs[*int16], readAs[float64], readAs[float32],
		readAs[time.Time], readAs[*time.Time], readAs[time.Duration], readAs[string],
	} {
		if got, want := read(t, path, column), read(t, text, column); !slices.Equal(got, want) {
			rt.Fatalf("%s, %s, type %d:\ngot  %q\nwant %q", path, column, i, slices.Compact(got), slices.Compact(want))
		}
	}
}

func TestTypedValuesReadLikeTheirText(t *testing.T) {
	for _, column := range slices.Sorted(maps.Keys(samples)) {
		checkTypesReadLikeText(t, t, "testdata/pyarrow.parquet", column)
	}
	checkTypesReadLikeText(t, t, "testdata/int96.parquet", "stamp")

	nodes := []pq.Node{
		pq.Int(64), pq.Uint(64), pq.Int(32), pq.Uint(32), pq.Uint(8), pq.Leaf(pq.DoubleType), pq.Leaf(pq.FloatType), pq.Date(),
		pq.Decimal(2, 18, pq.Int64Type), pq.Decimal(9, 9, pq.Int32Type), pq.Timestamp(pq.Millisecond), pq.Timestamp(pq.Nanosecond),
	}
	rapid.Check(t, func(rt *rapid.T) {
		node := pq.Optional(nodes[rapid.IntRange(0, len(nodes)-1).Draw(rt, "type")])
		if rapid.Bool().Draw(rt, "dictionary") {
			node = pq.Encoded(node, &pq.RLEDictionary)
		}
		var rows []pq.Row
		for _, n := range rapid.SliceOfN(rapid.Ptr(rapid.Int64(), true), 1, 4).Draw(rt, "values") {
			rows = append(rows, slices.Repeat([]pq.Row{{valueOf(node.Type().Kind(), n)}}, rapid.IntRange(1, 80).Draw(rt, "copies"))...)
		}
		var file bytes.Buffer
		w := pq.NewGenericWriter[any](&file, pq.NewSchema("", pq.Group{"v": node}), pq.PageBufferSize(512), pq.MaxRowsPerRowGroup(150))
		if _, err := w.WriteRows(rows); err != nil || w.Close() != nil {
			rt.Fatal("writing failed", err)
		}
		checkTypesReadLikeText(t, rt, tabletest.Write(t, "f.parquet", file.String()), "v")
	})
}

func valueOf(kind pq.Kind, n *int64) pq.Value {
	if n == nil {
		return pq.NullValue().Level(0, 0, 0)
	}
	return map[pq.Kind]pq.Value{
		pq.Int32: pq.Int32Value(int32(*n)), pq.Int64: pq.Int64Value(*n),
		pq.Float: pq.FloatValue(float32(*n) / 10), pq.Double: pq.DoubleValue(math.Float64frombits(uint64(*n))),
	}[kind].Level(0, 1, 0)
}

func TestQuernReadsWhatItWrites(t *testing.T) {
	type part struct {
		Hash  [3]byte
		Blob  []byte
		Words []string
		Maybe *int32
	}
	type row struct {
		Hash   [4]byte
		Blob   []byte
		Hashes [][2]byte
		Grid   [][2]float32
		Gaps   []*bool
		One    part
		Option *part
		Parts  []part
		Wait   []time.Duration
	}
	rapid.Check(t, func(rt *rapid.T) {
		want := slices.Repeat(rapid.SliceOfN(rapid.Make[row](), 0, 5).Draw(rt, "rows"), rapid.SampledFrom([]int{1, 70}).Draw(rt, "copies"))
		checkReadsBack(t, rt, want)
	})
	type long struct {
		Numbers []int
		Hosts   []netip.Addr
		Times   []time.Time
	}
	pagesLong := long{make([]int, writePageBytes/4), []netip.Addr{netip.IPv6Loopback()}, []time.Time{time.UnixMicro(1).UTC()}}
	checkReadsBack(t, t, []long{pagesLong, {}, pagesLong, pagesLong})
}

// checkReadsBack compares encodings, as they equate nil and empty slices.
func checkReadsBack[Row any](t *testing.T, rt rapid.TB, rows []Row) {
	var file strings.Builder
	w, c := pairWriter[Row](&file)
	var got, want [][]byte
	for i := range rows {
		want = append(want, c.Append(nil, &rows[i]))
		if err := w.Add(want[i], nil); err != nil {
			rt.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		rt.Fatal(err)
	}
	err := tabletest.Each(t.Context(), table.Rows[Row](""), tabletest.Write(t, "f.parquet", file.String()), tabletest.Whole, func(row Row, err error) error {
		got = append(got, c.Append(nil, &row))
		return err
	})
	if err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
		rt.Fatalf("error %v, or the rows differ", err)
	}
}

func TestRowsFromADictionaryMayBeChanged(t *testing.T) {
	type row struct {
		Text string `parquet:"text,dict"`
	}
	want := slices.Repeat([]row{{"short"}, {strings.Repeat("long", maxBatchBytes/100)}, {""}, {strings.Repeat("x", 17)}}, 100)
	read := 0
	err := tabletest.Each(t.Context(), table.Columns("", "text"), libraryFile(t, want), tabletest.Whole, func(cells [][]byte, err error) error {
		if err == nil && string(cells[0]) != want[read].Text {
			err = fmt.Errorf("row %d is %.20q", read, cells[0])
		}
		clear(cells[0])
		read++
		return err
	})
	if err != nil || read != len(want) {
		t.Errorf("%d rows, %v", read, err)
	}
}
