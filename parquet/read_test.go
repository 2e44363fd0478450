package parquet

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/input/table"
	"github.com/quern/quern/internal/input/table/tabletest"
)

const null = tabletest.Null

// samples are the values that the files in testdata repeat 40 times.
var samples = map[string][]string{
	"id":      {"1", "2", "3"},
	"text":    {"é", null, ""},
	"flag":    {"true", null, "false"},
	"tiny":    {"-5", null, "0"},
	"huge":    {"18446744073709551615", null, "0"},
	"word":    {"4000000000", null, "0"},
	"single":  {"0.1", null, "2"},
	"double":  {"1000000000000000", null, "-2.5"},
	"cents":   {"-0.05", null, "0.00"},
	"mills":   {"12.345", null, "1.000"},
	"wide":    {"-123456789012345678901234.5", null, "-1.0"},
	"day":     {"1969-12-31", null, "2024-02-29"},
	"stamp":   {"2024-01-02 03:04:05.678", null, "1960-01-01 00:00:00"},
	"instant": {"2024-01-02T01:04:05Z", null, "1970-01-01T00:00:00Z"},
	"clock":   {"01:02:03.5", null, "00:00:00"},
	"uuid":    {"00112233-4455-6677-8899-aabbccddeeff", null, "ffffffff-0000-0000-0000-000000000000"},
	"point.x": {"1", null, null},
	"point":   {`{"x":1}`, null, `{"x":null}`},
	"list":    {"[1]", null, "[]"},
}

func checkColumn(t *testing.T, file, column string, want []string) {
	t.Helper()
	for _, size := range []int64{1, tabletest.Whole} {
		rows, err := tabletest.Cells(t.Context(), table.Columns("", column), "testdata/"+file+".parquet", size)
		if got := slices.Concat(rows...); err != nil || !slices.Equal(got, slices.Repeat(want, 40)) {
			t.Errorf("%s, %s: got %d rows that start %q, %v", file, column, len(got), got[:min(3, len(got))], err)
		}
	}
}

func TestReadsWhatOthersWrite(t *testing.T) {
	for _, file := range []string{"duckdb", "pyarrow", "pyarrow-plain"} {
		for column, want := range samples {
			checkColumn(t, file, column, want)
		}
	}
	checkColumn(t, "int96", "STAMP", samples["stamp"])
	checkColumn(t, "pyarrow", "nothing", []string{null, null, null})
	checkColumn(t, "pyarrow-plain", "nothing", []string{null, null, null})
}

func TestReadsNestedColumnsAsJSON(t *testing.T) {
	checkColumn(t, "nested", "grid", []string{"[[1,null],[],null]", null, "[]"})
	checkColumn(t, "nested", "lookup", []string{`{"1":["a\"b"],"2":null}`, null, "{}"})
	checkColumn(t, "nested", "events", []string{`[{"on":"2024-02-29","f":"+Inf"},null,{"on":null,"f":0.5}]`, null, "[]"})
}

// Older writers leave out a list's outer or inner level.
func TestReadsBareRepeatedFields(t *testing.T) {
	type point struct{ X, Y int32 }
	type row struct {
		Counts []int64
		Points []point
	}
	want := []row{{[]int64{1, 2}, nil}, {nil, []point{{1, 2}, {3, 4}}}}
	got, err := tabletest.Rows(t.Context(), table.Rows[row](""), libraryFile(t, want), tabletest.Whole)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func libraryFile[T any](t testing.TB, rows []T, options ...pq.WriterOption) string {
	var file bytes.Buffer
	if err := pq.Write(&file, rows, options...); err != nil {
		t.Fatal(err)
	}
	return tabletest.Write(t, "f.parquet", file.String())
}

func TestRowsReadsAFileOfAnyName(t *testing.T) {
	type row struct{ ID int }
	file, err := os.ReadFile("testdata/duckdb.parquet")
	if err != nil {
		t.Fatal(err)
	}
	job := quern.Map(Rows[row](), func(r row, out *quern.Emitter[int, int]) error {
		out.Emit(r.ID, 1)
		return nil
	}).Combine(quern.Sum)
	var got strings.Builder
	_, err = quern.Run(t.Context(), job, quern.Options{Inputs: []string{tabletest.Write(t, "rows.csv", string(file))}, Stdout: &got})
	if err != nil || got.String() != "1\t40\n2\t40\n3\t40\n" {
		t.Errorf("got %q, %v", &got, err)
	}
}

func TestReadsIntoStructs(t *testing.T) {
	type row struct {
		ID     int
		Text   string
		Cents  *float64
		Stamp  *time.Time
		Absent *int
	}
	rows, err := tabletest.Rows(t.Context(), table.Rows[row]("parquet"), "testdata/duckdb.parquet", tabletest.Whole)
	if err != nil {
		t.Fatal(err)
	}
	stamp := time.Date(2024, 1, 2, 3, 4, 5, 678e6, time.UTC)
	if r := rows[0]; r.ID != 1 || r.Text != "é" || *r.Cents != -0.05 || !r.Stamp.Equal(stamp) || rows[1] != (row{ID: 2}) {
		t.Errorf("got %+v", rows[:2])
	}
}

func TestReadErrorsNameThePlace(t *testing.T) {
	const path = "testdata/pyarrow.parquet"
	read := func(path, column string) error {
		_, err := tabletest.Cells(t.Context(), table.Columns("", column), path, tabletest.Whole)
		return err
	}
	var last error
	if err := tabletest.Each(t.Context(), table.Rows[struct{ Tiny int }](""), path, 1, func(_ struct{ Tiny int }, err error) error {
		last = cmp.Or(err, last)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	for want, err := range map[string]error{
		`column "Tiny": row 119: the value is empty`:            last,
		`pyarrow.parquet: no column "nope"; found "id", "text"`: read(path, "nope"),
		"f.parquet: cannot be read as Parquet":                  read(tabletest.Write(t, "f.parquet", "id,text\n1,2\n"), "id"),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if err := read(tabletest.Write(t, "empty.parquet", ""), "id"); err != nil {
		t.Error(err)
	}
}

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	intact, err := os.ReadFile("testdata/pyarrow.parquet")
	if err != nil {
		t.Fatal(err)
	}
	format := table.Columns("", slices.Sorted(maps.Keys(samples))...)
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		damaged := bytes.Clone(intact)
		damaged[random.IntN(len(damaged))] ^= 1 << random.IntN(8)
		_, err := tabletest.Cells(t.Context(), format, tabletest.Write(t, "f.parquet", string(damaged)), tabletest.Whole)
		if err != nil && !strings.HasPrefix(err.Error(), "f.parquet") {
			t.Error(err)
		}
	}
}

type readSale struct {
	User   string `parquet:"user,dict"`
	Time   int64
	Amount float64
}

func salesFile(t testing.TB, rows int) (string, []readSale) {
	sales := make([]readSale, rows)
	for i := range sales {
		sales[i] = readSale{fmt.Sprint("u", i%1000), 1.7e9 + int64(i), float64(i%9973) / 100}
	}
	return libraryFile(t, sales, pq.MaxRowsPerRowGroup(int64(rows/10)), pq.PageBufferSize(8<<10)), sales
}

func TestSplitsByRowGroup(t *testing.T) {
	path, want := salesFile(t, 20_000)
	format := table.Rows[readSale]("")
	for size, count := range map[int64]int{1: 10, 120_000: 5, tabletest.Whole: 1} {
		if pieces, err := tabletest.Pieces(t.Context(), format.Layout, path, size); len(pieces) != count {
			t.Errorf("split size %d: %d pieces, %v", size, len(pieces), err)
		}
		if got, err := tabletest.Rows(t.Context(), format, path, size); err != nil || !slices.Equal(got, want) {
			t.Errorf("split size %d: %d rows, %v", size, len(got), err)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	const rows = 500_000
	path, _ := salesFile(b, rows)
	for b.Loop() {
		if err := tabletest.Each(b.Context(), table.Rows[readSale](""), path, tabletest.Whole, func(_ readSale, err error) error { return err }); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
}

// The library panics on some of these, in a page that is not its column's first.
func TestZeroedBytesAreErrorsThatNameTheFile(t *testing.T) {
	type row struct {
		List []int32 `parquet:",list"`
	}
	path := libraryFile(t, slices.Repeat([]row{{[]int32{1, 2}}, {}}, 100), pq.PageBufferSize(256))
	intact, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for i := range intact {
		if intact[i] == 0 {
			continue
		}
		damaged := bytes.Clone(intact)
		damaged[i] = 0
		if err := os.WriteFile(path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := tabletest.Cells(t.Context(), table.Columns("", "List"), path, tabletest.Whole); err != nil && !strings.HasPrefix(err.Error(), "f.parquet") {
			t.Errorf("byte %d: %v", i, err)
		}
	}
}
