package input

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	// headSize is enough of a file's start to tell how it is encoded.
	headSize = 10
	// maxZstdWindow is the most that the zstd command accepts unasked.
	maxZstdWindow = 128 << 20
)

// A compression is a way to compress a file, which we may be unable to read.
type compression struct {
	name       string
	extensions []string
	starts     func(head []byte) bool
	open       func(*decoders) (io.Reader, error)
}

var compressions = []compression{
	{"gzip", []string{".gz", ".gzip"}, startsWith("\x1f\x8b\x08"), (*decoders).openGzip},
	{"zstd", []string{".zst", ".zstd"}, startsZstd, (*decoders).openZstd},
	{"bzip2", []string{".bz2"}, startsBzip2, (*decoders).openBzip2},
	{"xz", []string{".xz", ".lzma"}, startsWith("\xfd7zXZ\x00"), nil},
	{"zip", []string{".zip"}, startsWith("PK\x03\x04"), nil},
	{"7z", []string{".7z"}, startsWith("7z\xbc\xaf\x27\x1c"), nil},
	{"rar", []string{".rar"}, startsWith("Rar!\x1a\x07"), nil},
	{"lz4", []string{".lz4"}, nil, (*decoders).openHadoopLZ4},
	{"framed lz4", nil, startsWith("\x04\x22\x4d\x18"), nil},
	{"lzo", []string{".lzo", ".lzo_deflate"}, startsWith("\x89LZO\x00"), nil},
	{"snappy", []string{".snappy"}, nil, (*decoders).openHadoopSnappy},
	{"framed snappy", nil, startsWith("\xff\x06\x00\x00sNaPpY"), nil},
	{"deflate", []string{".deflate"}, nil, (*decoders).openDeflate},
}

// tarball is told by name alone, as it starts like any compressed file.
var tarball = compression{name: "tar", extensions: []string{".tar", ".tgz", ".tbz2", ".tar.gz", ".tar.zst", ".tar.bz2"}}

func startsWith(magic string) func([]byte) bool {
	return func(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }
}

// startsZstd also accepts a skippable frame, which pzstd writes first.
func startsZstd(head []byte) bool {
	return len(head) >= 4 && (string(head[:4]) == "\x28\xb5\x2f\xfd" || head[0]>>4 == 5 && string(head[1:4]) == "\x2a\x4d\x18")
}

// startsBzip2 looks for a block or the end of the stream too, since text may
// well start with "BZh".
func startsBzip2(head []byte) bool {
	return len(head) >= 10 && string(head[:3]) == "BZh" &&
		(string(head[4:10]) == "1AY&SY" || string(head[4:10]) == "\x17\x72\x45\x38\x50\x90")
}

func (c *compression) names(file string) bool {
	return slices.ContainsFunc(c.extensions, func(ext string) bool {
		return len(file) >= len(ext) && strings.EqualFold(file[len(file)-len(ext):], ext)
	})
}

// compressionByName returns the compression that a file's name claims, or nil.
func compressionByName(name string) *compression {
	if tarball.names(name) {
		return &tarball
	}
	for i := range compressions {
		if compressions[i].names(name) {
			return &compressions[i]
		}
	}
	return nil
}

// NamedAsCompressed reports whether a file's name claims a compression.
func NamedAsCompressed(name string) bool { return compressionByName(name) != nil }

// compressionOf returns the readable compression of the file that starts with
// head, or nil if it has none.
func compressionOf(name string, head []byte) (*compression, error) {
	if len(head) == 0 {
		return nil, nil
	}
	c := compressionByName(name)
	i := slices.IndexFunc(compressions, func(c compression) bool { return c.starts != nil && c.starts(head) })
	switch {
	case i >= 0 && c != &tarball:
		c = &compressions[i]
	case c == nil:
		return nil, nil
	case c.open != nil && c.starts != nil:
		return nil, Finalf("%s: is named like a %s file but is not one; rename it if it is not compressed", name, c.name)
	}
	if c.open == nil {
		return nil, Finalf("%s: cannot read %s files; unpack it first (gzip, zstd and bzip2 are read directly)", name, c.name)
	}
	return c, nil
}

// explain names the file in a decoder's error.
func (c *compression) explain(name string, err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return Finalf("%s: the %s data is cut off: %w", name, c.name, err)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return Finalf("%s: the zstd window is over %d MiB; compress with --long=27 or less: %w", name, maxZstdWindow>>20, err)
	}
	return Finalf("%s: the %s data is corrupt: %w", name, c.name, err)
}

// decoders are kept from file to file, as their tables are costly to make.
type decoders struct {
	source *bufio.Reader
	gzip   *gzip.Reader
	zstd   *zstd.Decoder
}

func (d *decoders) open(c *compression, source io.Reader) (io.Reader, error) {
	if d.source == nil {
		d.source = bufio.NewReaderSize(nil, 64<<10)
	}
	d.source.Reset(source)
	return c.open(d)
}

func (d *decoders) openGzip() (io.Reader, error) {
	if d.gzip == nil {
		d.gzip = new(gzip.Reader)
	}
	return d.gzip, d.gzip.Reset(d.source)
}

func (d *decoders) openZstd() (_ io.Reader, err error) {
	if d.zstd == nil {
		// With a concurrency of 1 it starts no goroutine and needs no Close.
		d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
	}
	return d.zstd, d.zstd.Reset(d.source)
}

func (d *decoders) openBzip2() (io.Reader, error) { return bzip2.NewReader(d.source), nil }
