package table

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/input/table/tabletest"
	"github.com/quern/quern/internal/scan"
)

func TestBatchesBindLikeSingleRows(t *testing.T) {
	type row struct {
		N int
		F float64
		S string
		P *int8
	}
	single, err := newBinder(reflect.TypeFor[row](), nil)
	if err != nil {
		t.Fatal(err)
	}
	cell := rapid.SampledFrom([]string{"1", "22", "3", "4", "5", "6", "7", "8", "-9", "300", "0.5", "", "x"})
	rapid.Check(t, func(rt *rapid.T) {
		rows := rapid.SliceOfN(rapid.SliceOfN(cell, 4, 4), 1, 7).Draw(rt, "rows")
		csv, jsonl := "id,n,f,s,p\n", ""
		var want []any
		for i := range rapid.IntRange(1, 3*MaxBatchRows).Draw(rt, "count") {
			c := rows[i%len(rows)]
			csv += "0," + strings.Join(c, ",") + "\n"
			jsonl += fmt.Sprintf(`{"n":%q,"f":%q,"s":%q,"p":%q}`+"\n", c[0], c[1], c[2], c[3])
			var r row
			if column, err := single.bind(unsafe.Pointer(&r), [][]byte{[]byte(c[0]), []byte(c[1]), []byte(c[2]), []byte(c[3])}); err != nil {
				want = append(want, column+err.Error())
			} else {
				want = append(want, r)
			}
		}
		for name, content := range map[string]string{"f.csv": csv, "f.jsonl": jsonl} {
			var got []any
			err := tabletest.Each(t.Context(), Rows[row](""), tabletest.Write(t, name, content), tabletest.Whole, func(r row, err error) error {
				if refused, ok := errors.AsType[*input.RecordError](err); ok {
					got = append(got, refused.Column+refused.Err.Error())
				} else {
					got = append(got, r)
				}
				return nil
			})
			if err != nil || !reflect.DeepEqual(got, want) {
				rt.Fatalf("%s: got %v, %v; want %v", name, got, err, want)
			}
		}
	})
}

// Each of the file's lines holds its own offset, and some are refused.
func TestOffsetAndDoneFollowTheRows(t *testing.T) {
	for name, lines := range map[string][]string{
		"f.csv":   {"at,n\n", "%d,1\n", "%d,x\n", "%d\n"},
		"f.jsonl": {"", `{"at":%d,"n":1}` + "\n", `{"at":%d,"n":"x"}` + "\n", `{"at":%d` + "\n"},
	} {
		content := lines[0]
		var offsets []int64
		for i := range 5 * MaxBatchRows {
			offsets = append(offsets, int64(len(content)))
			content += fmt.Sprintf(lines[1+max(i%150-147, 0)], len(content))
		}
		format := Rows[struct{ At, N int64 }]("")
		pieces, err := tabletest.Pieces(t.Context(), format.Layout, tabletest.Write(t, name, content), tabletest.Whole)
		if err != nil {
			t.Fatal(err)
		}
		reader := format.NewReader(input.Options{})
		if err := reader.Open(t.Context(), pieces[0]); err != nil {
			t.Fatal(err)
		}
		for i, want := range offsets {
			row, err := reader.Next()
			if done := reader.Done(); reader.Offset() != want || (err != nil) != (i%150 > 147) || err == nil && row.At != want || done < want-100 || done > want+100 {
				t.Fatalf("%s: the row at %d is %v, %v, with Offset %d and Done %d", name, want, row, err, reader.Offset(), done)
			}
		}
		if err := reader.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestCellsOfABatchOutlastTheirLines(t *testing.T) {
	var content strings.Builder
	var want []string
	for i := range 600 {
		want = append(want, strings.Repeat(fmt.Sprint(i), i*i%7*(1+i%50/49*keptBytes/4)*20)+"\n")
		fmt.Fprintf(&content, `{"a":%q,"b":%d}`+"\n", want[i], i)
	}
	rows, err := tabletest.Cells(t.Context(), Columns("", "a", "b"), tabletest.Write(t, "f.jsonl", content.String()), tabletest.Whole)
	for i := range want {
		if err != nil || rows[i][0] != want[i] || rows[i][1] != fmt.Sprint(i) {
			t.Fatalf("row %d differs; error %v", i, err)
		}
	}
}

func TestCommonTimesReadAsInPackageTime(t *testing.T) {
	text := rapid.StringMatching(`(19|20|00|2x)[09][04]-(0[0-2]|1[23])[-/](0[01]|2[89]|3[0-2])([T x](00|2[34]):(00|59|60|5:)[:.](00|59|60)([.,][0-9]{0,10})?)?(Z|Z|z|\+01)?`)
	quick := 0
	for seed := range 20_000 {
		cell := text.Example(seed)
		got, ok := scan.ParseUTC([]byte(cell))
		if !ok {
			continue
		}
		// Padding leads past the shortcut.
		if want, err := new(timeParser).parse([]byte(" " + cell)); err != nil || got != want {
			t.Fatalf("%s: got %v, want %v, %v", cell, got, want, err)
		}
		quick++
	}
	if _, ok := scan.ParseUTC([]byte(time.Unix(1e9, 5).UTC().Format(time.RFC3339Nano))); !ok || quick < 100 {
		t.Errorf("only %d times took the shortcut", quick)
	}
}
