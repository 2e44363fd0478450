package input

import (
	"errors"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTextGivesOneDocumentForAPiece(t *testing.T) {
	text := strings.Repeat("line\r\n", 100)
	got := mustRead(t, Text(), reading{chunk: 16}, put("a", text), put("empty", ""), put("b.gz", gzipped(text)))
	wantEqual(t, textsOf(got), []string{text, "", text})
}

func TestTextDividesWhatCannotBeCut(t *testing.T) {
	text := strings.Repeat("line\n", 100) + strings.Repeat("x", 300) + "\nend"
	r := Text().NewReader(Options{})
	r.(*textReader).decodedSize, bufferOf(r).Chunk = 100, 16
	documents, err := readPiece(t.Context(), r, put("a.gz", gzipped(text)))
	check(t, err)
	wantEqual(t, []string{strings.Join(textsOf(documents), "")}, []string{text})
	for _, d := range documents {
		if len(d.text) > 100 && !strings.Contains(d.text, "x") || d.offset > 0 && text[d.offset-1] != '\n' {
			t.Errorf("document %#v", d)
		}
	}
}

func TestFilesAreReadAsStored(t *testing.T) {
	contents := []string{gzipped("a"), "", utf8BOM + "b\r\n"}
	got := mustRead(t, Files(), reading{splitSize: 1}, put("a.gz", contents[0]), put("b", contents[1]), put("c", contents[2]))
	wantEqual(t, textsOf(got), contents)

	_, err := read(t.Context(), Files(), reading{}, sized("giant", MaxRecord+1))
	wantError(t, err, "giant", "limit")
}

func TestDocumentsCarryTheUsersName(t *testing.T) {
	for _, format := range []Format[Document]{Text(), Files()} {
		r := format.NewReader(Options{})
		check(t, r.Open(t.Context(), put("typed", "a\n")))
		if d, err := r.Next(); err != nil || d.Name != "typed" {
			t.Errorf("got %q, %v", d.Name, err)
		}
		check(t, r.Close())
	}
}

func TestRecordsEqualReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(1, 20).Draw(t, "size")
		data := rapid.SampledFrom([]string{"", utf8BOM, "\xff\xfe", "\x1f\x8b\x08"}).Draw(t, "head") + rapid.String().Draw(t, "data")
		data = data[:len(data)/size*size]
		var want []record
		for at := 0; at < len(data); at += size {
			want = append(want, record{data[at : at+size], int64(at)})
		}
		how := reading{splitSize: rapid.Int64Range(0, 50).Draw(t, "split size"), chunk: rapid.IntRange(0, 50).Draw(t, "chunk")}
		wantEqual(t, mustRead(t, Records(size), how, put("a.bin", data)), want)
		wantEqual(t, mustRead(t, Records(size), how, put("a.zst", zstded(data))), want)

		anywhere := Records(size)
		anywhere.Cut = CutEvenly
		wantEqual(t, mustRead(t, anywhere, how, put("a.bin", data)), want)
	})
}

func TestShortLastRecord(t *testing.T) {
	file := put("short.bin", "aaaabbbbcc")
	eachReading(10, "", func(how reading) {
		got, err := read(t.Context(), Records(4), how, file)
		wantEqual(t, textsOf(got), []string{"aaaa", "bbbb"})
		wantError(t, err, "short.bin, offset 8", "2 of 4 bytes")
	})

	r := Records(16).NewReader(Options{})
	check(t, r.Open(t.Context(), file))
	if _, err := r.Next(); !errors.As(err, new(*RecordError)) {
		t.Errorf("got %v, want a RecordError", err)
	}
	if _, err := r.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("after it: %v", err)
	}
	check(t, r.Close())
}

func TestRecordSizeIsChecked(t *testing.T) {
	wantError(t, Records(0).Err, "not 0")
	wantError(t, Records(MaxRecord+1).Err, "size")
}
