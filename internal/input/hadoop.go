package input

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"
	"github.com/pierrec/lz4/v4"
)

// maxHadoopBlock is far above the 256 KiB that Hadoop writes by default.
const maxHadoopBlock = 64 << 20

// openDeflate reads zlib streams, one after another.
func (d *decoders) openDeflate() (io.Reader, error) {
	stream, err := zlib.NewReader(d.source)
	return readerFunc(func(p []byte) (int, error) {
		n, err := stream.Read(p)
		if errors.Is(err, io.EOF) {
			if _, err = d.source.Peek(1); err == nil {
				err = stream.(zlib.Resetter).Reset(d.source, nil)
			}
		}
		return n, err
	}), err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (d *decoders) openHadoopSnappy() (io.Reader, error) {
	return &blockReader{source: d.source, decode: func(from, to []byte) (int, error) {
		if n, err := snappy.DecodedLen(from); err != nil || n > len(to) {
			return 0, snappy.ErrCorrupt
		}
		text, err := snappy.Decode(to, from)
		return len(text), err
	}}, nil
}

func (d *decoders) openHadoopLZ4() (io.Reader, error) {
	return &blockReader{source: d.source, decode: lz4.UncompressBlock}, nil
}

// A blockReader reads Hadoop's framing. A block is its plain length and then
// chunks, each after its compressed length, until they add up to that.
type blockReader struct {
	source       io.Reader
	decode       func(from, to []byte) (int, error)
	chunk, block []byte
	unread       bytes.Reader
}

func (r *blockReader) Read(p []byte) (int, error) {
	for r.unread.Len() == 0 {
		if err := r.nextBlock(); err != nil {
			return 0, err
		}
	}
	return r.unread.Read(p)
}

func (r *blockReader) nextBlock() (err error) {
	if r.block, err = r.sized(r.block); err != nil {
		return err
	}
	for rest := r.block; len(rest) > 0; {
		if r.chunk, err = r.sized(r.chunk); err == nil {
			_, err = io.ReadFull(r.source, r.chunk)
		}
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		n, err := r.decode(r.chunk, rest[:len(rest):len(rest)])
		if err != nil {
			return err
		}
		rest = rest[n:]
	}
	r.unread.Reset(r.block)
	return nil
}

// sized reads a length, and returns room of that length in buffer's place.
func (r *blockReader) sized(buffer []byte) ([]byte, error) {
	var field [4]byte
	if _, err := io.ReadFull(r.source, field[:]); err != nil {
		return buffer, err
	}
	n := binary.BigEndian.Uint32(field[:])
	if n > maxHadoopBlock {
		return buffer, errors.New("it is not in Hadoop's blocks of up to 64 MiB")
	}
	return slices.Grow(buffer[:0], int(n))[:n], nil
}
