package table

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/quern/quern/internal/input/table/tabletest"
)

// An example is a file and what it reads as: rows ended by ";" with cells
// parted by "|", then any final error.
type example struct{ name, content, want string }

func describe(rows [][]string, err error) string {
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(strings.Join(row, "|") + ";")
	}
	if err != nil {
		text.WriteString("FINAL " + err.Error())
	}
	return text.String()
}

// fits reports whether got is want, in which "..." stands for any text.
func fits(got, want string) bool {
	literal, rest, more := strings.Cut(want, "...")
	got, ok := strings.CutPrefix(got, literal)
	for i := 0; ok && more && i <= len(got); i++ {
		if fits(got[i:], rest) {
			return true
		}
	}
	return ok && !more && got == ""
}

func checkAtEverySplitSize(t *testing.T, file string, columns []string, examples []example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			path := tabletest.Write(t, file, e.content)
			for size := range int64(len(e.content) + 1) {
				got := describe(tabletest.Cells(t.Context(), Columns("", columns...), path, size+1))
				if !fits(got, e.want) {
					t.Fatalf("split size %d:\ngot  %q\nwant %q", size+1, got, e.want)
				}
			}
		})
	}
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	fmt.Fprint(w, text)
	w.Close()
	return out.String()
}

func TestFormatFollowsExtension(t *testing.T) {
	for file, e := range map[string]example{
		"a.CSV":       {"case", "a\n1\n", "1;"},
		"a.csv.GZ":    {"gzip", gzipped("a,b\n\"1\n\",2\n\n3\n"), "1\n;a.csv.GZ, line 5 ..."},
		"a.ndjson":    {"ndjson", `{"a":1}`, "1;"},
		"a.json.gz":   {"json", gzipped(`{"a":1}`), "1;"},
		"utf16.tsv":   {"UTF-16", "\xff\xfea\x00\t\x00b\x00\n\x001\x00\t\x002\x00", "1;"},
		"a.txt":       {"unknown", "a\n1\n", "FINAL a.txt: ...--input-format..."},
		"csv":         {"none", "a\n1\n", "FINAL csv: ...--input-format..."},
		"a.parquet":   {"not imported", "PAR1", `FINAL a.parquet: ...import _ "github.com/quern/quern/parquet"`},
		"cut.csv.gz":  {"cut off", strings.TrimSuffix(gzipped("a\n1\n"), "\x00\x00\x00"), "...FINAL cut.csv.gz: ...cut off..."},
		"empty.jsonl": {"empty", "", ""},
	} {
		checkAtEverySplitSize(t, file, []string{"a"}, []example{e})
	}
}

func TestUnusableFormats(t *testing.T) {
	type inner struct{ A int }
	for want, err := range map[string]error{
		"must be a struct":        CSV[int]().Err,
		"no field":                CSV[struct{}]().Err,
		"field C: chan int":       CSV[struct{ C chan int }]().Err,
		"field L: field F: func":  JSONLines[struct{ L []struct{ F func() } }]().Err,
		"rather than a pointer":   CSV[struct{ *inner }]().Err,
		`format "xml"; use csv`:   Rows[inner]("xml").Err,
		"1 fields for the 2 col":  Rows[inner]("csv", "a", "b").Err,
		"import _":                Rows[inner]("parquet").Err,
		"at least one column":     Columns("csv").Err,
		"name of a column is emp": Columns("csv", " ").Err,
		`also reads the column "A"`: CSV[struct {
			inner
			A string
		}]().Err,
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
