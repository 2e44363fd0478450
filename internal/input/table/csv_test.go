package table

import (
	"encoding/csv"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/quern/quern/internal/input/table/tabletest"
)

func TestCSVRows(t *testing.T) {
	checkAtEverySplitSize(t, "f.csv", []string{"a", "b"}, []example{
		{"empty", "", ""},
		{"blank", "\n \r\n,,\n", ""},
		{"header alone", "a,b", ""},
		{"line ends", "a,b\r\n1,2\r3,4\n5,", "1|2;3|4;5|;"},
		{"quoted line end", "a,b\n1,\"p\n2,q\n\"\n3,r\n", "1|p\n2,q\n;3|r;"},
		{"quotes in quotes", "a,b\n\"\"\"\",\"x\"\"\r\n\"\"\"\n\"\",\",\"", "\"|x\"\r\n\";|,;"},
		{"stray quotes", "a,b\n5\" nail,x\n\"y\n\",6\"\"\n", "5\" nail|x;y\n|6\"\";"},
		{"empty rows", "a,b\n,\n\n\"\",\"\"\n , \n,,,\n1,2\n", "1|2;"},
		{"wrong width", "a,b\n1\n2,3,4\n5,6\n", "f.csv, line 2 (offset 4): the row has 1 cells and the header has 2...;f.csv, line 3 ...;5|6;"},
		{"text after a quote", "a,b\n\"x\"y,1\n2,3\n", "f.csv, line 2 ...follows the closing quote...;2|3;"},
		{"unclosed quote", "a,b\n1,2\n3,\"x\n4,5\n", "...FINAL f.csv, line 3 (offset 10): ...never closed"},
		{"quote closed by another cell", "a,b\n1,\"x\n2,\"y\"\n", "FINAL f.csv, line 2 ...closing quote may be missing"},
		{"joined files", "a,b\n1,2\n\uFEFF\"A\",\"B\"\r\n3,4\na,b\nb,b\n", "1|2;3|4;b|b;"},
		{"joined in another order", "a,b\n1,2\nb,a\n3,4\n", "1|2;FINAL f.csv, line 3 ...another order..."},
	})
}

func TestCSVHeader(t *testing.T) {
	checkAtEverySplitSize(t, "f.csv", []string{"a", "b"}, []example{
		{"case and padding", "\uFEFF B ,x, \"A\"\n1,2,3\n", "3|1;"},
		{"padded cells", "a, b\n1 , \" x\"\n2, \n", "1| x;2|;"},
		{"spaces that are text", "a,b\n1 , x\n", "1 | x;"},
		{"exact name wins", "A,a,b\n1,2,3\n", "2|3;"},
		{"semicolons", "a;b\n1,5;2\n", "1,5|2;"},
		{"tabs", "a\tb\n1\t2\n", "1|2;"},
		{"pipes", "b|a\n1|2\n", "2|1;"},
		{"separator line", "sep=:\na:b\n1,2:3\n", "1,2|3;"},
		{"titles", "\"Sales\nby day, 2024\n,\nb,a\n1,2\n", "2|1;"},
		{"notes", "a,north\nyear,2024\n\na,b\n1,2\n", "1|2;"},
		{"name with a line end", "\"x\ny\",a,b\n1,2,3\n", "2|3;"},
		{"missing", "Report\na;c\n1;2\n", `FINAL f.csv, line 2 (offset 7): no column "b"; found "a", "c"`},
		{"missing until a joined file", "a,c\n1,2\na,b,c\n1,2,3\n", `FINAL f.csv, line 1 ...no column "b"...`},
		{"ambiguous", "a,B,b \n1,2,3\n", `FINAL ...column "b" is ambiguous: it fits columns 2 and 3 of "a", "B", "b "`},
		{"bad first row", "a,b\n1\n2,3\na,b\n4,5\n", "f.csv, line 2 ...;2|3;4|5;"},
	})
	checkAtEverySplitSize(t, "f.csv", []string{"sales"}, []example{
		{"one column", "sales\nx;y\nsales\n\uFEFFsales\nz\n", "x;y;sales;z;"},
		{"title is the name", "Sales\nregion;sales\nn;1\n", "1;"},
		{"padded title is the name", "Sales,\nregion,sales\nn,1\n", "1;"},
		{"index column", ",sales\n0,sales\n1,x\n", "sales;x;"},
		{"value is the name", "team,size\nsales,4\nit,2\n", `FINAL f.csv, line 1 ...found "team", "size"`},
		{"footer is the name", "team,size\nit,2\n\nsales\n", `FINAL f.csv, line 1 ...found "team", "size"`},
		{"two separators", "sales,x;sales\n1,2;3\n", "FINAL ...may be ',' or ';'..."},
	})
}

func TestTSVQuotes(t *testing.T) {
	checkAtEverySplitSize(t, "f.tsv", []string{"a", "b"}, []example{
		{"quoted", "a\tb\n\"x\ty\"\t\"p\n\"\"q\"\"\"\n1\t2\n", "x\ty|p\n\"q\";1|2;"},
		{"quotation", "a\tb\n\"Hi\" he said\t\"a\" or \"b\"\n", "\"Hi\" he said|\"a\" or \"b\";"},
		{"unclosed", "a\tb\n\"x\t1\n\"y\t2\n\"z\nz\"\t3\n\"w\t4\n", "\"x|1;\"y|2;z\nz|3;\"w|4;"},
		{"either", "a\tb\n\"x\t1\n12\"\t2\n", "FINAL f.tsv, line 2 ...name the format csv..."},
	})
}

func TestQuoteLimit(t *testing.T) {
	const line = 1 << 20
	rows := maxQuotedBytes/line + 2
	content := "a\tb\n\"x\t0\n" + strings.Repeat("y\t"+strings.Repeat("y", line)+"\n", rows) + "12\"\t0\n"
	path := tabletest.Write(t, "f", content)
	got := describe(tabletest.Cells(t.Context(), Columns("tsv", "a"), path, 20*line))
	if want := "\"x;" + strings.Repeat("y;", rows) + "12\";"; got != want {
		t.Errorf("TSV: got %.200q", got)
	}
	got = describe(tabletest.Cells(t.Context(), Columns("csv", "a"), path, tabletest.Whole))
	if !fits(got, "FINAL f, line 2 ...not closed within 32 MiB") {
		t.Errorf("CSV: got %.200q", got)
	}
}

func soup(parts ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 60), func(s []string) string { return strings.Join(s, "") })
}

func TestAnyTextReadsAlikeAtAnySplitSize(t *testing.T) {
	for _, format := range []string{"csv", "tsv"} {
		rapid.Check(t, func(rt *rapid.T) {
			body := soup("x", "\t", "\t", "\n", "\r", `"`, `"`, `""`, "1\t2\n", "\"p\nq\"\t\"r\"\r\n", "long enough to fill blocks").Draw(rt, "body")
			path := tabletest.Write(t, "f", "a\tb\n"+body)
			want := describe(tabletest.Cells(t.Context(), Columns(format, "b", "a"), path, tabletest.Whole))
			for _, size := range []int64{1, rapid.Int64Range(2, 100).Draw(rt, "size")} {
				if got := describe(tabletest.Cells(t.Context(), Columns(format, "b", "a"), path, size)); got != want {
					rt.Fatalf("%s, split size %d:\ngot  %q\nwant %q", format, size, got, want)
				}
			}
		})
	}
}

// Pieces longer than the buffer and the survey's tail, with and without quotes near their ends.
func TestLargeFileReadsBack(t *testing.T) {
	var want [][]string
	for i := range 60_000 {
		row := []string{fmt.Sprint(i), "plain"}
		switch {
		case i == 30_000:
			row[1] = strings.Repeat("1,2\n", 100_000)
		case i < 20_000 && i%7 == 0:
			row[1] = "\"x\",\n"[:1+i%5]
		}
		want = append(want, row)
	}
	var content strings.Builder
	if err := csv.NewWriter(&content).WriteAll(append([][]string{{"a", "b"}}, want...)); err != nil {
		t.Fatal(err)
	}
	path := tabletest.Write(t, "f.csv", content.String())
	for _, size := range []int64{9973, 100_003, 300_007, tabletest.Whole} {
		if got, err := tabletest.Cells(t.Context(), Columns("", "a", "b"), path, size); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("split size %d: %d rows, %v", size, len(got), err)
		}
	}
}

func FuzzCSV(f *testing.F) {
	f.Add("1,\"p\n2,q\n\"\n3,r\n", uint8(3))
	f.Add(strings.Repeat("\"x\"\"y\",12345\n,\n", 9), uint8(70))
	f.Fuzz(func(t *testing.T, body string, size uint8) {
		content := "left,right\n" + strings.ReplaceAll(body, "\r", "") // which encoding/csv drops in places
		want, err := csv.NewReader(strings.NewReader(content)).ReadAll()
		got, gotErr := tabletest.Cells(t.Context(), Columns("", "left", "right"), tabletest.Write(t, "f.csv", content), int64(size)+8)
		if err != nil || strings.Contains(strings.ToLower(body), "left") {
			return
		}
		want = slices.DeleteFunc(want[1:], func(row []string) bool { return strings.TrimSpace(row[0]+row[1]) == "" })
		if gotErr != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("got %q, %v; want %q", got, gotErr, want)
		}
	})
}

func FuzzIndexFollowsSplitRow(f *testing.F) {
	f.Add([]byte(strings.Repeat("a,\"b\"\"\n\",c\r\n", 20)+"5\",\"x\"y\n"+strings.Repeat(",\n", 70)), false)
	f.Add([]byte(strings.Repeat("\"a\",b\n", 30)+"\"a\nb\"\n"+strings.Repeat("\n", 70)), true)
	f.Fuzz(func(t *testing.T, text []byte, literalQuotes bool) {
		d := dialect{',', literalQuotes}
		var x index
		x.build(text, d)
		var first int32
		for _, last := range x.rows {
			start := x.cuts[first] + 1
			want, err := d.splitRow(nil, text[start:], true)
			for i := range want {
				want[i] += start
			}
			if got := x.cuts[first : last+1]; err != nil || !slices.Equal(got, want) {
				t.Fatalf("got %v, want %v, %v", got, want, err)
			}
			first = last
		}
	})
}

func TestMasks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOfN(rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte(";\"\r\n"))), 2*blockSize, 2*blockSize).Draw(t, "text")
		var want, fast, portable [2]masks
		for i, c := range text {
			switch m, bit := &want[i/blockSize], uint64(1)<<(i%blockSize); c {
			case ';':
				m.separators |= bit
			case '\r', '\n':
				m.lineEnds |= bit
			case '"':
				m.quotes |= bit
			}
		}
		findMasks(fast[:], text, ';')
		findMasksPortable(portable[:], text, ';')
		if fast != want || portable != want {
			t.Fatalf("got %x and %x, want %x", fast, portable, want)
		}
		var x, twin index
		x.add(want[:], 7)
		twin.addPortable(want[:], 7)
		if !slices.Equal(x.cuts, twin.cuts) || !slices.Equal(x.rows, twin.rows) {
			t.Fatalf("got %v and %v", x, twin)
		}
	})
}
