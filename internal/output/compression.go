package output

import (
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// A Compression is a way to compress a whole output file. The same input always
// gives the same bytes.
type Compression struct {
	Name      string
	Extension string // with its dot, or empty
	// Wrap compresses into w. Closing the result does not close w.
	Wrap func(w io.Writer) io.WriteCloser
}

var compressions = []Compression{
	{"", "", func(w io.Writer) io.WriteCloser { return uncompressed{w} }},
	{"gzip", ".gz", func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }},
	{"zstd", ".zst", newZstd},
	{"bzip2", ".bz2", newBzip2},
	{"deflate", ".deflate", newDeflate},
	{"hadoop-snappy", ".snappy", newHadoopSnappy},
	{"hadoop-lz4", ".lz4", newHadoopLZ4},
}

// LookupCompression returns the one of that name or, for the empty name, none.
func LookupCompression(name string) (Compression, error) {
	for _, c := range compressions {
		if strings.EqualFold(c.Name, name) {
			return c, nil
		}
	}
	return Compression{}, fmt.Errorf("unknown compression %q; choose gzip or zstd, or for Hadoop bzip2, deflate, hadoop-snappy or hadoop-lz4", name)
}

type uncompressed struct{ io.Writer }

func (uncompressed) Close() error { return nil }

func newZstd(w io.Writer) io.WriteCloser {
	// Tasks already fill the cores. Without a frame, an empty file is not zstd.
	encoder, err := zstd.NewWriter(w,
		zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
	if err != nil {
		panic(err) // only an invalid option fails
	}
	return encoder
}
