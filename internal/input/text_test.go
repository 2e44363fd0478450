package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"go.uber.org/goleak"
	"golang.org/x/text/encoding/unicode"

	"github.com/quern/quern/internal/disk"
	"github.com/quern/quern/storage"
)

// The standard library cannot write bzip2.
const (
	bzip2AB    = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x3c\x85\x41\x12\x00\x00\x01\x41\x00\x00\x10\x30\x00\x20\x00\x30\xcc\x0c\x7a\x82\x71\x77\x24\x53\x85\x09\x03\xc8\x54\x11\x20"
	bzip2Empty = "\x42\x5a\x68\x39\x17\x72\x45\x38\x50\x90\x00\x00\x00\x00"
)

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestEncodings(t *testing.T) {
	const text = "é\r\n😀\n"
	for name, c := range map[string]struct{ content, want string }{
		"bom":               {utf8BOM + "k\nk\n", "k k"},
		"bom.gz":            {gzipped(utf8BOM + "k\nk\n"), "k k"},
		"bom alone":         {utf8BOM, ""},
		"bom later":         {"a\n" + utf8BOM + "b", "a " + utf8BOM + "b"},
		"little-endian":     {utf16(unicode.LittleEndian, text), "é 😀"},
		"big-endian":        {utf16(unicode.BigEndian, text), "é 😀"},
		"utf-16.zst":        {zstded(utf16(unicode.LittleEndian, text)), "é 😀"},
		"latin-1":           {"caf\xe9\n\xff\n", "caf\xe9 \xff"},
		"joined.gz":         {gzipped("a\n") + gzipped("") + gzipped("b\n"), "a b"},
		"joined.zst":        {zstded("a\n") + zstded("") + zstded("b\n"), "a b"},
		"joined.bz2":        {bzip2AB + bzip2Empty + bzip2AB, "a b a b"},
		"skippable first":   {"\x50\x2a\x4d\x18\x01\x00\x00\x00?" + zstded("a\n"), "a"},
		"unnamed gzip":      {gzipped("a\n"), "a"},
		"really zstd.GZ":    {zstded("a\n"), "a"},
		"no bytes.gz":       {"", ""},
		"no text.gz":        {gzipped(""), ""},
		"no text.bz2":       {bzip2Empty, ""},
		"starts like bzip2": {"BZh9_is_text\n", "BZh9_is_text"},
	} {
		t.Run(name, func(t *testing.T) {
			file := put(name, c.content)
			eachReading(len(c.content), "", func(how reading) {
				// Twice, as the second file meets the first one's decoders.
				wantEqual(t, textsOf(mustRead(t, Lines(), how, file, file)), strings.Fields(c.want+" "+c.want))
			})
		})
	}
}

func TestCutOffArchives(t *testing.T) {
	for name, member := range map[string]string{"a.gz": gzipped("a\nb\n"), "a.zst": zstded("a\nb\n"), "a.bz2": bzip2AB} {
		for n := 1; n < 2*len(member); n++ {
			if n != len(member) {
				t.Run(fmt.Sprint(name, n), func(t *testing.T) {
					_, err := read(t.Context(), Lines(), reading{}, put(name, (member + member)[:n]))
					wantError(t, err, name)
				})
			}
		}
	}
}

func TestRefusedFiles(t *testing.T) {
	flipped := []byte(gzipped("some text\n"))
	flipped[len(flipped)-6] ^= 1
	for name, c := range map[string]struct{ content, want string }{
		"flipped.gz":  {string(flipped), "corrupt"},
		"trailing.gz": {gzipped("a\n") + "and then some text", "corrupt"},
		"plain.gz":    {"plain text\n", "is not one"},
		"plain.ZST":   {"plain text\n", "is not one"},
		"plain.bz2":   {"plain text\n", "is not one"},
		"wide.zst":    {"\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00", "--long=27"},
		"a.xz":        {"\xfd7zXZ\x00....", "cannot read xz"},
		"a.snappy":    {"\x00\x00\x00\x04....", "snappy data is corrupt"},
		"a.lz4":       {"\x04\x22\x4d\x18....", "cannot read framed lz4"},
		"sheet.xlsx":  {"PK\x03\x04....", "cannot read zip"},
		"a.tar.gz":    {gzipped("a\x00\x00"), "cannot read tar"},
	} {
		for _, splitSize := range []int64{3, 1000} {
			_, err := read(t.Context(), Lines(), reading{splitSize: splitSize}, put(name, c.content))
			wantError(t, err, name, c.want)
		}
	}
}

func TestDoneFollowsCompressedText(t *testing.T) {
	const lines = 200_000
	var text strings.Builder
	for i := range lines {
		fmt.Fprintln(&text, i*7919%100_003)
	}
	for _, p := range []Piece{put("a", text.String()), put("a.gz", gzipped(text.String()))} {
		r := Lines().NewReader(Options{})
		check(t, r.Open(t.Context(), p))
		for range lines / 2 {
			_, err := r.Next()
			check(t, err)
		}
		if share := float64(r.Done()) / float64(p.Length); share < 0.4 || share > 0.65 {
			t.Errorf("%s: half the lines are %.2f of the file", p.Name, share)
		}
		check(t, r.Close())
	}
}

// eachFormat calls f with a way to read a file in each format.
func eachFormat(f func(readAll func(context.Context, Piece) error)) {
	how := reading{splitSize: 16, chunk: 8}
	for _, format := range []Format[[]byte]{Lines(), LinesContaining([]byte("b")), Records(2)} {
		f(func(ctx context.Context, p Piece) error { _, err := read(ctx, format, how, p); return err })
	}
	for _, format := range []Format[Document]{Text(), Files()} {
		f(func(ctx context.Context, p Piece) error { _, err := read(ctx, format, how, p); return err })
	}
}

func TestEveryDiskFaultIsReported(t *testing.T) {
	text, fault := strings.Repeat("abc\n", 10), errors.New("injected")
	for name, content := range map[string]string{"a": text, "a.gz": gzipped(text), "a.zst": zstded(text), "a.bz2": bzip2AB, "wide": utf16(unicode.BigEndian, text)} {
		p := write(t, filepath.Join(t.TempDir(), name), content)
		eachFormat(func(readAll func(context.Context, Piece) error) {
			for failAt := 1; ; failAt++ {
				ops, open := 0, 0
				err := readAll(disk.With(t.Context(), disk.Disk{Fault: func(op, _ string) error {
					if ops++; op == "close" {
						open--
					} else if op == "open" && ops != failAt {
						open++
					}
					if ops == failAt {
						return fault
					}
					return nil
				}}), p)
				if open != 0 {
					t.Fatalf("%s: fault %d leaves %d files open", name, failAt, open)
				}
				if ops < failAt {
					check(t, err)
					return
				}
				if !errors.Is(err, fault) || strings.Contains(err.Error(), "corrupt") {
					t.Fatalf("%s: fault %d gives %v", name, failAt, err)
				}
			}
		})
	}
}

func TestChangedFile(t *testing.T) {
	for _, changed := range []string{"ab\n", strings.Repeat("longer\n", 10)} {
		for _, before := range []string{"open", "read"} {
			eachFormat(func(readAll func(context.Context, Piece) error) {
				p := write(t, filepath.Join(t.TempDir(), "a"), "abc\nabc\n")
				err := readAll(disk.With(t.Context(), disk.Disk{Fault: func(op, path string) error {
					if op == before {
						return os.WriteFile(path, []byte(changed), 0o644)
					}
					return nil
				}}), p)
				if wantError(t, err, p.Name); !errors.Is(err, storage.ErrChanged) {
					t.Fatal(err)
				}
			})
		}
	}
}

func TestLostConnectionIsNotTheEnd(t *testing.T) {
	resetRemote(t)
	for _, lost := range []error{io.EOF, fmt.Errorf("get: %w", io.EOF)} {
		remote.stream = func(r io.Reader) io.Reader { return io.MultiReader(io.LimitReader(r, 4), iotest.ErrReader(lost)) }
		eachFormat(func(readAll func(context.Context, Piece) error) {
			wantError(t, readAll(t.Context(), put("lost", "abc\nabc\n")), "mem://lost")
		})
	}
}

func TestShortReads(t *testing.T) {
	resetRemote(t)
	remote.stream = func(r io.Reader) io.Reader { return iotest.DataErrReader(iotest.OneByteReader(r)) }
	got := mustRead(t, Lines(), reading{splitSize: 3}, put("a", "aa\r\nbb\r\n"), put("b", gzipped("cc\n")))
	wantEqual(t, textsOf(got), []string{"aa", "bb", "cc"})
}

func FuzzOpenText(f *testing.F) {
	for _, seed := range []string{gzipped("a\n"), zstded("a\n"), bzip2AB, utf16(unicode.BigEndian, "a\n")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		file := put("fuzz", content)
		want, err := read(t.Context(), Lines(), reading{limit: 1 << 16}, file)
		if err != nil {
			wantError(t, err, "fuzz")
			return
		}
		wantEqual(t, mustRead(t, Lines(), reading{splitSize: 7, chunk: 3}, file), want)
	})
}

func TestLargeArchivesAreReadAhead(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	resetRemote(t)
	var text, archive bytes.Buffer
	for i := 0; text.Len() < minReadAhead; i++ {
		fmt.Fprintf(&text, "%0999d\n", i)
	}
	w, _ := gzip.NewWriterLevel(&archive, gzip.NoCompression)
	_, _ = w.Write(text.Bytes())
	check(t, w.Close())
	whole := put("large.gz", archive.String())

	// A reader that stops early can go on to another file.
	reader := Lines().NewReader(Options{})
	check(t, reader.Open(t.Context(), whole))
	if bufferOf(reader).ahead == nil {
		t.Fatal("it is not read ahead")
	}
	check(t, reader.Close())
	records, err := readPiece(t.Context(), reader, whole)
	check(t, err)
	if strings.Join(textsOf(records), "\n")+"\n" != text.String() {
		t.Error("the text differs")
	}

	_, err = readPiece(t.Context(), reader, put("cut.gz", archive.String()[:archive.Len()-4]))
	wantError(t, err, "cut.gz", "cut off")
	remote.stream = func(r io.Reader) io.Reader { return io.LimitReader(r, minReadAhead/2) }
	_, err = readPiece(t.Context(), reader, whole)
	wantError(t, err, "large.gz", "reading stopped")
}
