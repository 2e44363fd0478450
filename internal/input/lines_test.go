package input

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func eachReading(size int, delimiter string, f func(reading)) {
	for splitSize := 1; splitSize <= min(size, 16)+1; splitSize++ {
		for chunk := range min(size, 16) + 1 {
			f(reading{splitSize: int64(splitSize), chunk: chunk, delimiter: delimiter})
		}
	}
}

func TestLinesAtEverySplitAndBufferSize(t *testing.T) {
	for _, c := range []struct {
		text, delimiter string
		want            []string
	}{
		{"aa\r\nbb\r\ncc\r\n", "", []string{"aa", "bb", "cc"}},
		{"a\rb\n\r\r\n\nc", "", []string{"a", "b", "", "", "", "c"}},
		{"a\r", "", []string{"a"}},
		{"\n", "", []string{""}},
		{"", "", nil},
		{"1aaab2aab3", "aab", []string{"1a", "2", "3"}},
		{"1aaaaa2aaaa3aaa", "aa", []string{"1", "", "a2", "", "3", "a"}},
		{"1\n\n\n2\r\n\n", "\n\n", []string{"1", "\n2\r"}},
		{"abababababa", "aba", []string{"", "b", "b"}},
	} {
		file := put("lines", c.text)
		eachReading(len(c.text), c.delimiter, func(how reading) {
			wantEqual(t, textsOf(mustRead(t, Lines(), how, file)), c.want)
		})
	}
}

var lineEnd = regexp.MustCompile("\r\n|\r|\n")

// splitLines is the reference for Lines.
func splitLines(text, delimiter string) (lines []record) {
	at := len(text) - len(strings.TrimPrefix(text, utf8BOM))
	for at < len(text) {
		end := lineEnd.FindStringIndex(text[at:])
		if i := strings.Index(text[at:], delimiter); i < 0 {
			end = nil
		} else if delimiter != "" {
			end = []int{i, i + len(delimiter)}
		}
		if end == nil {
			return append(lines, record{text[at:], int64(at)})
		}
		lines = append(lines, record{text[at : at+end[0]], int64(at)})
		at += end[1]
	}
	return lines
}

// checkLineFormats compares Lines, LinesContaining and Text with the reference.
func checkLineFormats(t tester, file Piece, text, literal string, how reading) {
	want := splitLines(text, how.delimiter)
	wantEqual(t, mustRead(t, Lines(), how, file), want)

	matching := slices.DeleteFunc(slices.Clone(want), func(r record) bool { return !strings.Contains(r.text, literal) })
	wantEqual(t, mustRead(t, LinesContaining([]byte(literal)), how, file), matching)

	documents := mustRead(t, Text(), how, file)
	wantEqual(t, []string{strings.Join(textsOf(documents), "")}, []string{strings.TrimPrefix(text, utf8BOM)})
	if len(want) == 0 {
		wantEqual(t, textsOf(documents), []string{""})
		return
	}
	for _, d := range documents {
		if d.text == "" || !slices.ContainsFunc(want, func(line record) bool { return line.offset == d.offset }) {
			t.Fatalf("document %#v does not start at a line", d)
		}
	}
}

func TestLineFormatsEqualReference(t *testing.T) {
	part := rapid.SampledFrom([]string{"a", "a", "b", "ab", "\n", "\r", "\r\n", "\xbf", strings.Repeat("b", 70), strings.Repeat("a", 9)})
	for range 10 {
		rapid.Check(t, func(t *rapid.T) {
			text := rapid.SampledFrom([]string{"", "", utf8BOM}).Draw(t, "bom") + strings.Join(rapid.SliceOfN(part, 0, 40).Draw(t, "text"), "")
			how := reading{
				splitSize: rapid.Int64Range(0, 200).Draw(t, "split size"),
				chunk:     rapid.IntRange(0, 200).Draw(t, "chunk"),
				delimiter: rapid.SampledFrom([]string{"", "", "", "", "a", "\xbf", "aa", "aaa", "ab", "aba", "abab", "aabaa", "\n\n", "\r\n"}).Draw(t, "delimiter"),
			}
			content := text
			if rapid.IntRange(0, 9).Draw(t, "compress") == 9 {
				content = zstded(text)
			}
			checkLineFormats(t, put("lines", content), text, rapid.StringMatching("[ab\n]{0,3}").Draw(t, "literal"), how)
		})
	}
}

func FuzzLines(f *testing.F) {
	f.Add("aa\r\nbb\rcc\n", "", "b", uint8(3), uint8(2))
	f.Add("1aaaaa2abaaba", "aa", "1", uint8(1), uint8(1))
	f.Fuzz(func(t *testing.T, text, delimiter, literal string, splitSize, chunk uint8) {
		file := put("fuzz", text)
		if plain, err := isPlainText(t.Context(), file); plain && err == nil {
			checkLineFormats(t, file, text, literal, reading{splitSize: int64(splitSize), chunk: int(chunk), delimiter: delimiter})
		}
	})
}

func TestLongLinePassesAndIsLetGo(t *testing.T) {
	long := strings.Repeat("x", 5<<20)
	file := put("long", "a\n"+long+"\r\n"+strings.Repeat(strings.Repeat("b", 1023)+"\n", 8<<10))
	if got := mustRead(t, Lines(), reading{splitSize: 1 << 20}, file); len(got) != 2+8<<10 || got[1].text != long {
		t.Fatalf("%d lines", len(got))
	}
	r := Lines().NewReader(Options{})
	check(t, r.Open(t.Context(), file))
	for _, err := r.Next(); err == nil; _, err = r.Next() {
		continue
	}
	if size := len(bufferOf(r).memory); size > 4*defaultChunk {
		t.Errorf("%d bytes are still held", size)
	}
	check(t, r.Close())
}

func TestLineLimit(t *testing.T) {
	const limit = 100_000
	for _, delimiter := range []string{"", "\r\n"} {
		for _, splitSize := range []int64{0, 3, 30_000} {
			how := reading{splitSize: splitSize * 100, chunk: 1000, limit: limit, delimiter: delimiter}
			got := mustRead(t, Lines(), how, put("fits", "a\r\n"+strings.Repeat("x", limit)+"\r\nb"))
			if len(got) != 3 || len(got[1].text) != limit {
				t.Fatalf("%d lines", len(got))
			}
			_, err := read(t.Context(), Lines(), how, put("giant", "a\r\n"+strings.Repeat("x", 2*limit)))
			wantError(t, err, "giant, offset 3", "limit")
		}
	}
}

type countingReader struct {
	io.Reader
	count *int
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	*r.count += n
	return n, err
}

func TestPiecesDoNotRereadEachOther(t *testing.T) {
	resetRemote(t)
	file := put("run", strings.Repeat("a", 1<<20))
	for _, delimiter := range []string{"", "b", "aaaaaaaa"} {
		count := 0
		remote.stream = func(r io.Reader) io.Reader { return countingReader{r, &count} }
		mustRead(t, Lines(), reading{splitSize: 16 << 10, delimiter: delimiter}, file)
		if count > 3<<20 {
			t.Errorf("delimiter %q: read %d bytes of a file of %d", delimiter, count, file.Length)
		}
	}
}

func TestSearchStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := LinesContaining([]byte("absent")).NewReader(Options{})
	check(t, r.Open(ctx, put("a", strings.Repeat("line\n", defaultChunk))))
	cancel()
	if _, err := r.Next(); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	check(t, r.Close())
}

func drain[T any](t tester, r Reader[T], p Piece) (records int) {
	check(t, r.Open(t.Context(), p))
	_, err := r.Next()
	for ; err == nil; _, err = r.Next() {
		records++
	}
	if !errors.Is(err, io.EOF) {
		check(t, err)
	}
	check(t, r.Close())
	return records
}

func TestReadersAllocateOnlyToOpen(t *testing.T) {
	file := write(t, filepath.Join(t.TempDir(), "a"), strings.Repeat("some line\n", 50_000))
	opening := testing.AllocsPerRun(5, func() {
		stored, err := Open(t.Context(), file)
		check(t, err)
		check(t, stored.Close())
	})
	for _, format := range []Format[[]byte]{Lines(), LinesContaining([]byte("me")), Records(10)} {
		r := format.NewReader(Options{})
		const section = 1
		if n := testing.AllocsPerRun(5, func() { drain(t, r, file) }); n > opening+section {
			t.Errorf("%T: %v allocations, of which opening takes %v", r, n, opening)
		}
	}
}
