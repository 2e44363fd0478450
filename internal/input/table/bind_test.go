package table

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/input/table/tabletest"
)

// checkCells reads each cell into a field of type T, and prints the result.
func checkCells[T any](t *testing.T, cells map[string]string) {
	t.Helper()
	for cell, want := range cells {
		path := tabletest.Write(t, "f.csv", "id;v\n1;"+cell+"\n")
		rows, err := tabletest.Rows(t.Context(), CSV[struct{ V T }](), path, tabletest.Whole)
		got, placed := strings.CutPrefix(fmt.Sprint(err), `f.csv, line 2 (offset 5), column "V": `)
		if err == nil {
			got = fmt.Sprint(rows[0].V)
		}
		if placed == (err == nil) || !fits(got, want) {
			t.Errorf("%q as %T: got %s, want %s", cell, *new(T), got, want)
		}
	}
}

func TestCellsParseOrAreRefused(t *testing.T) {
	const empty, ambiguous, tooBig = "the value is empty...", "...is ambiguous...", "...out of range..."
	checkCells[int](t, map[string]string{
		" -12 ": "-12", "-12": "-12", "-": "...not a whole number", "+007": "7", "3.0": "3", "9223372036854775808": tooBig, "": empty, " ": empty,
		"1,234": ambiguous, "1.000": ambiguous, "1 000": ambiguous, "1.5": "...not a whole number", "0x1": "...not a whole number",
	})
	checkCells[int8](t, map[string]string{"127": "127", "-128": "-128", "128": tooBig, "256": tooBig})
	checkCells[uint16](t, map[string]string{"65535": "65535", "65536": tooBig, "-1": "...0 or more"})
	checkCells[float64](t, map[string]string{
		"1.25": "1.25", "-1.25": "-1.25", "-0": "-0", "--1": "...not a number", "-1e3": "-1000", "1e999": tooBig, "1,5": ambiguous, "1.234,5": ambiguous, "": empty, ".": "...not a number", "1_0": "...not a number",
	})
	checkCells[bool](t, map[string]string{"TRUE": "true", "no": "false", "1": "true", "2": "...not true or false", "": empty})
	checkCells[time.Duration](t, map[string]string{"90s": "1m30s", "90": "...with its unit...", "": empty})
	checkCells[time.Time](t, map[string]string{
		"2024-01-02": "2024-01-02 00:00:00 +0000 UTC", "2024/01/02 03:04": "2024-01-02 03:04:00 +0000 UTC",
		"2024-01-02T03:04:05.5Z": "2024-01-02 03:04:05.5 +0000 UTC", "2024-01-02 03:04:05+02": "2024-01-02 03:04:05 +0200...",
		"01/02/2024": ambiguous, "2024-02-30": "...not a time...", "1700000000": "...not a time...", "": empty,
	})
	checkCells[netip.Addr](t, map[string]string{"::1": "::1", "x": "...unable to parse IP"})
	checkCells[*int](t, map[string]string{"": "<nil>", " ": "<nil>", "x": "...not a whole number"})
	checkCells[string](t, map[string]string{"": "", "  x  ": "  x  "})
	checkCells[[2]byte](t, map[string]string{"01fF": "[1 255]", "01": "...not 2 bytes in hexadecimal", "0x1f": "...in hexadecimal", "": empty})
	checkCells[[2]int](t, map[string]string{"[1, 2]": "[1 2]", "[1]": "...not a JSON array of 2", "[1,2,3]": "...array of 2", "": empty})
	checkCells[[]int](t, map[string]string{"[1, 2]": "[1 2]", "": "[]", "[1,null]": "index 1: " + empty, "[1]]": "...malformed..."})
}

func TestRowsMayBeKept(t *testing.T) {
	type base struct{ ID int }
	type row struct {
		base
		name   string
		Score  *float64 `csv:"points"`
		Absent *string
		Other  int `quern:"-"`
	}
	content := "id,name,points\n"
	var want []row
	for i := range 1500 {
		content += fmt.Sprintf("%d,\"\"\"%d\",%d.5\n", i, i, i)
		want = append(want, row{base: base{i}, name: fmt.Sprint(`"`, i), Score: new(float64(i) + 0.5)})
	}
	got, err := tabletest.Rows(t.Context(), CSV[row](), tabletest.Write(t, "f", content), 5000)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %d rows, %v", len(got), err)
	}
}

func TestColumnsNamedAtRunTime(t *testing.T) {
	type row struct{ A, B int }
	rows, err := tabletest.Rows(t.Context(), Rows[row]("csv", "y", "x"), tabletest.Write(t, "f", "x,y\n1,2\n3,z\n"), tabletest.Whole)
	if len(rows) != 1 || rows[0] != (row{2, 1}) || !fits(fmt.Sprint(err), `f, line 3 ...column "y": ...`) {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestNestedJSON(t *testing.T) {
	type tree struct {
		Size     int `json:"n"`
		Children []tree
	}
	type row struct {
		Root   tree
		Waits  map[int]time.Duration
		Parts  []struct{ Data []byte }
		Extra  map[string]any
		Raw    json.RawMessage
		Parent *tree
	}
	path := tabletest.Write(t, "f", `{"root":{"n":1,"children":[{"n":2,"children":[{"n":3}]},{"n":4}]},"waits":{"7":"1s"},`+
		`"parts":[{"data":"a\n"},{"data":"b\n"}],"extra":{"k":"1"},"raw":"x","parent":null}`+"\n"+`{"root":{"n":1,"children":[{}]}}`)
	got, err := tabletest.Rows(t.Context(), JSONLines[row](), path, tabletest.Whole)
	want := []row{{
		Root:  tree{1, []tree{{2, []tree{{Size: 3}}}, {Size: 4}}},
		Waits: map[int]time.Duration{7: time.Second},
		Parts: []struct{ Data []byte }{{[]byte("a\n")}, {[]byte("b\n")}},
		Extra: map[string]any{"k": "1"},
		Raw:   json.RawMessage(`"x"`),
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if !fits(fmt.Sprint(err), `f, line 2 ...column "Root": key "Children": index 0: key "n": the value is empty...`) {
		t.Errorf("got %v", err)
	}
}

type sale struct {
	User   string
	Time   int64
	Amount float64
}

// salesFile has rows of uneven length, as branches would be foreseen otherwise.
func salesFile(t testing.TB, name string, rows int) (path string, size int64) {
	var content strings.Builder
	layout := `{"user":"u%d","time":%d,"page":"/%s","amount":%d.%02d}` + "\n"
	if name != "jsonl" {
		content.WriteString("user,time,page,amount\n")
		layout = map[string]string{"csv": "u%d,%d,/%s,%d.%02d\n", "quoted.csv": "\"u%d\",%d,\"/%s\",%d.%02d\r\n"}[name]
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range rows {
		fmt.Fprintf(&content, layout, random.IntN(1<<random.IntN(20)), 1.7e9+random.Int64N(1e7),
			strings.Repeat("x", random.IntN(32)), random.IntN(200), random.IntN(100))
	}
	return tabletest.Write(t, "sales."+name, content.String()), int64(content.Len())
}

var salesFormats = []string{"csv", "quoted.csv", "jsonl"}

func readAll[T any](t testing.TB, format input.Format[T], path string) {
	if err := tabletest.Each(t.Context(), format, path, 4<<20, func(_ T, err error) error { return err }); err != nil {
		t.Fatal(err)
	}
}

func TestFlatRowsAreNotAllocated(t *testing.T) {
	const rows = 20_000
	for _, name := range salesFormats {
		path, _ := salesFile(t, name, rows)
		if allocations := testing.AllocsPerRun(1, func() { readAll(t, Rows[sale](""), path) }); allocations > rows/50 {
			t.Errorf("%s: %v allocations for %d rows", name, allocations, rows)
		}
	}
}

func benchmarkFormat[T any](b *testing.B, format input.Format[T]) {
	const rows = 500_000
	for _, name := range salesFormats {
		b.Run(name, func(b *testing.B) {
			path, size := salesFile(b, name, rows)
			b.SetBytes(size)
			for b.Loop() {
				readAll(b, format, path)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}

func BenchmarkColumns(b *testing.B) { benchmarkFormat(b, Columns("", "user", "amount")) }

func BenchmarkRows(b *testing.B) { benchmarkFormat(b, Rows[sale]("")) }
