package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/quern/quern/storage"
)

const (
	// MaxRecord is the length of the longest line, row or whole file.
	MaxRecord = 1 << 30
	// defaultChunk stays in the L2 cache between the read and the scan.
	defaultChunk = 128 << 10
	// overrun is how far a read goes past a piece, to end its last record.
	overrun = 4 << 10
	// maxKept is the most memory that a Buffer holds on to without need.
	maxKept = 4 << 20
)

// A Buffer is a sliding window on a piece's file. The zero Buffer is ready to
// be opened, and keeps its memory and decoders from one piece to the next.
type Buffer struct {
	// Chunk is how many bytes Fill reads at a time, or 0 for a good default.
	Chunk int
	// limit, if not 0, stands in for MaxRecord.
	limit int

	memory   []byte
	decoders decoders

	ctx         context.Context
	pulse       func() // or nil
	piece       Piece
	file        storage.Reader
	stored      storedReader
	ahead       io.Closer // of the goroutine that decompresses, or nil
	source      io.Reader // stored, or decoders on top of it
	err         error     // from source, and final
	data        []byte    // the window, within memory
	offset, end int64
}

type pulseKey struct{}

// WithPulse returns a context under which Buffers call pulse after each read.
// That shows a reader to be alive while it passes over much without a record.
func WithPulse(ctx context.Context, pulse func()) context.Context {
	return context.WithValue(ctx, pulseKey{}, pulse)
}

// open starts to read at from, and calls decode, if set, to set up decoders.
func (b *Buffer) open(ctx context.Context, p Piece, from int64, decode func() error) (err error) {
	if b.file, err = Open(ctx, p); err != nil {
		return err
	}
	b.stored = storedReader{reader: b.file.Section(from, min(p.end()+overrun, p.File.Size)-from), file: p.File}
	b.stored.offset.Store(from)
	b.ctx, b.piece, b.source = ctx, p, &b.stored
	b.data, b.err, b.offset, b.end = nil, nil, from, p.end()
	b.pulse, _ = ctx.Value(pulseKey{}).(func())
	if decode != nil {
		if err := decode(); err != nil {
			return cmp.Or(b.Close(), err)
		}
	}
	return nil
}

// Bytes returns what has been read and not discarded. The bytes, discarded or
// not, are valid until the next Fill.
func (b *Buffer) Bytes() []byte { return b.data }

// Discard drops the first n of Bytes.
func (b *Buffer) Discard(n int) {
	b.data = b.data[n:]
	b.offset += int64(n)
}

// Offset is where Bytes starts: in the file, or its text if that is decoded.
func (b *Buffer) Offset() int64 { return b.offset }

// End is the offset at which the records of the next piece start.
func (b *Buffer) End() int64 { return b.end }

// decoded reports whether the text comes out of a decoder, and so is all the piece's.
func (b *Buffer) decoded() bool { return b.end == math.MaxInt64 }

// Fill adds to Bytes, or returns io.EOF if the file has no more. It doubles a
// long window, so scanning a record anew after each Fill takes linear time.
// A window that has outgrown MaxRecord is an error that names its Offset.
func (b *Buffer) Fill() error {
	if err := cmp.Or(b.err, b.ctx.Err()); err != nil {
		return err
	}
	kept, limit := len(b.data), cmp.Or(b.limit, MaxRecord)
	want := cmp.Or(b.Chunk, defaultChunk)
	if left := b.end - b.offset - int64(kept); left < int64(want-overrun) {
		want = int(max(left, 0)) + overrun
	}
	size := kept + max(want, kept)
	if size >= limit {
		size = limit + overrun // with room for the record's delimiters
	}
	if size <= kept {
		return Finalf("%s, offset %d: a record is longer than the limit of %s; are its line ends or delimiter as expected?",
			b.piece.Name, b.offset, humanize.IBytes(uint64(limit)))
	}
	b.slide(size)
	for len(b.data) < size && b.err == nil {
		// Reading by chunks lets a giant record be interrupted.
		n, err := b.source.Read(b.memory[len(b.data):min(size, len(b.data)+maxKept)])
		b.data = b.memory[:len(b.data)+n]
		b.err = cmp.Or(err, b.ctx.Err())
		if b.pulse != nil {
			b.pulse()
		}
	}
	if len(b.data) > kept && errors.Is(b.err, io.EOF) {
		return nil
	}
	return b.err
}

// slide moves the window to the start of memory that holds size bytes.
func (b *Buffer) slide(size int) {
	if size > len(b.memory) || len(b.memory) > maxKept && size <= maxKept/2 {
		b.memory = make([]byte, size+min(size/4, defaultChunk))
	}
	b.data = b.memory[:copy(b.memory, b.data)]
}

// Done estimates how many of the piece's stored bytes have been discarded.
func (b *Buffer) Done() int64 { return b.doneAt(b.offset) }

func (b *Buffer) doneAt(offset int64) int64 {
	done := offset - b.piece.Offset
	if b.decoded() && offset > 0 {
		done = int64(float64(b.stored.offset.Load()) * (float64(offset) / float64(b.offset+int64(len(b.data)))))
	}
	return max(0, min(done, b.piece.Length))
}

// Close ends the piece, if one is open. Its error matters: the file may have changed.
func (b *Buffer) Close() error {
	if b.file == nil {
		return nil
	}
	if b.ahead != nil {
		_ = b.ahead.Close() // which only waits
		b.ahead = nil
	}
	if len(b.memory) > maxKept {
		b.Discard(len(b.data))
		b.memory, b.data = nil, nil
	}
	file := b.file
	b.file = nil
	return file.Close()
}

// A storedReader notes how reading the store goes, beneath any decoders. It
// lets nothing pass for the end of the file but the end of the file.
type storedReader struct {
	reader io.Reader
	file   storage.File
	offset atomic.Int64
	err    error
}

func (r *storedReader) Read(p []byte) (int, error) {
	n, err := r.reader.Read(p)
	offset := r.offset.Add(int64(n))
	switch {
	case !errors.Is(err, io.EOF):
		r.err = cmp.Or(r.err, err)
	case offset < r.file.Size:
		r.err = fmt.Errorf("%s: reading stopped at offset %d of %d: %w", r.file.Path, offset, r.file.Size, io.ErrUnexpectedEOF)
	default:
		return n, io.EOF
	}
	return n, r.err
}
