package output

import (
	"bufio"
	"encoding/binary"
	"io"
	"slices"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"
	"github.com/pierrec/lz4/v4"
)

// hadoopBlock fits Hadoop's buffer of 256 KiB even if it does not compress.
const hadoopBlock = 128 << 10

func newDeflate(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }

func newBzip2(w io.Writer) io.WriteCloser {
	encoder, err := bzip2.NewWriter(w, nil)
	if err != nil {
		panic(err) // only an invalid option fails
	}
	return encoder
}

func newHadoopSnappy(w io.Writer) io.WriteCloser {
	return newBlockWriter(w, func(from, to []byte) (int, error) { return len(snappy.Encode(to, from)), nil })
}

func newHadoopLZ4(w io.Writer) io.WriteCloser {
	return newBlockWriter(w, new(lz4.Compressor).CompressBlock)
}

// A blockWriter writes Hadoop's framing: each block follows its plain and its
// compressed length.
type blockWriter struct {
	w      io.Writer
	encode func(from, to []byte) (int, error)
	frame  []byte
}

type flushOnClose struct{ *bufio.Writer }

func (f flushOnClose) Close() error { return f.Flush() }

func newBlockWriter(w io.Writer, encode func(from, to []byte) (int, error)) io.WriteCloser {
	return flushOnClose{bufio.NewWriterSize(&blockWriter{w, encode, make([]byte, 2*hadoopBlock)}, hadoopBlock)}
}

func (b *blockWriter) Write(p []byte) (int, error) {
	for block := range slices.Chunk(p, hadoopBlock) {
		n, err := b.encode(block, b.frame[8:])
		if err != nil {
			return 0, err
		}
		binary.BigEndian.PutUint32(b.frame, uint32(len(block)))
		binary.BigEndian.PutUint32(b.frame[4:], uint32(n))
		if _, err := b.w.Write(b.frame[:8+n]); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}
