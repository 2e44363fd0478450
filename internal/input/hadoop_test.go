package input

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/quern/quern/internal/output"
)

// readCompressed decodes data as the file name says.
func readCompressed(name string, data []byte) ([]byte, error) {
	r, err := new(decoders).open(compressionByName(name), bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

func TestHadoopCodecs(t *testing.T) {
	var text []byte
	for i := range 40_000 {
		text = fmt.Appendln(text, "line", i*i)
	}
	for _, name := range []string{"deflate", "hadoop-snappy", "hadoop-lz4"} {
		compression, err := output.LookupCompression(name)
		if err != nil {
			t.Fatal(err)
		}
		var file bytes.Buffer
		for _, member := range [][]byte{text, nil, text} {
			w := compression.Wrap(&file)
			if _, err := w.Write(member); err != nil || w.Close() != nil {
				t.Fatal(name, err)
			}
		}
		if got, err := readCompressed(compression.Extension, file.Bytes()); err != nil || !bytes.Equal(got, slices.Concat(text, text)) {
			t.Errorf("%s: %d bytes came back: %v", name, len(got), err)
		}
		for _, length := range []int{1, 4, 6, 8, 100, file.Len() - 1} {
			if _, err := readCompressed(compression.Extension, file.Bytes()[:length]); err == nil {
				t.Errorf("%s: the first %d bytes passed for a whole file", name, length)
			}
		}
	}
}

func FuzzHadoopBlocks(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x03\x00\x00\x00\x05\x03\ba\t\n"))
	f.Add([]byte("\x00\x00\x00\x03\x00\x00\x00\x040a\t\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{".snappy", ".lz4"} {
			// Neither format can expand its input more than 255 times.
			if text, _ := readCompressed(name, data); len(text) > 255*len(data) {
				t.Errorf("%s: %d bytes came of %d", name, len(text), len(data))
			}
		}
	})
}
