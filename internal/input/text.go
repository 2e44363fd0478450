package input

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"

	"github.com/klauspost/readahead"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	utf8BOM = "\xef\xbb\xbf"
	// minReadAhead is the size from which a compressed file gets a goroutine to
	// decompress it. Its task is a long one, and likely to leave cores idle.
	minReadAhead = 16 << 20
)

// OpenText starts to read the text of p's file: decompressed, without a byte
// order mark, and UTF-8 if it was UTF-16. Reading starts at least behind bytes
// before the piece, or else at the start of the text, and may go on past its
// end. So an Offset at or after p's means that the text starts there.
// After an error the Buffer is closed.
func (b *Buffer) OpenText(ctx context.Context, p Piece, behind int) error {
	from := p.Offset - int64(behind)
	if from <= int64(len(utf8BOM)) {
		return b.open(ctx, p, 0, b.decodeText)
	}
	return b.open(ctx, p, from, nil)
}

func (b *Buffer) decodeText() error {
	if err := b.decompress(); err != nil {
		return err
	}
	if err := b.fillHead(); err != nil {
		return err
	}
	if startsUTF16(b.data) {
		b.source = transform.NewReader(b.rewind(), unicode.BOMOverride(transform.Nop))
	} else if bytes.HasPrefix(b.data, []byte(utf8BOM)) {
		b.Discard(len(utf8BOM))
	}
	return nil
}

func (b *Buffer) decompress() error {
	if err := b.fillHead(); err != nil {
		return err
	}
	c, err := compressionOf(b.piece.Name, b.data)
	if c == nil {
		return err
	}
	d := &decompressor{compression: c, name: b.piece.Name, stored: &b.stored}
	d.decoder, err = b.decoders.open(c, b.rewind())
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return d.explain(err)
	}
	// A sample stops at a Quota of stored bytes, which must not depend on timing.
	if b.source = d; b.piece.Length >= minReadAhead && b.piece.Quota == 0 {
		ahead, err := readahead.NewReaderSize(d, 4, 2*defaultChunk)
		b.source, b.ahead = ahead, ahead
		return err
	}
	return nil
}

// A decompressor tells a fault of the store from one of the data.
type decompressor struct {
	compression *compression
	name        string
	stored      *storedReader
	decoder     io.Reader
}

func (d *decompressor) Read(p []byte) (int, error) {
	n, err := d.decoder.Read(p)
	return n, d.explain(err)
}

func (d *decompressor) explain(err error) error {
	switch {
	case d.stored.err != nil:
		return d.stored.err
	case err == nil:
		return nil
	case errors.Is(err, io.EOF):
		return io.EOF
	}
	return d.compression.explain(d.name, err)
}

func (b *Buffer) fillHead() error {
	for len(b.data) < headSize {
		if err := b.Fill(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// rewind returns the source from its start, for a decoder to take its place.
// What comes out of a decoder cannot be cut, so all of it is the piece's.
func (b *Buffer) rewind() io.Reader {
	var source io.Reader = bytes.NewReader(bytes.Clone(b.data))
	if b.err == nil {
		source = io.MultiReader(source, b.source)
	}
	b.data, b.err, b.end = nil, nil, math.MaxInt64
	return source
}

func startsUTF16(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
}

// isPlainText reports whether the bytes of the file are those of its text.
func isPlainText(ctx context.Context, whole Piece) (bool, error) {
	stored, err := Open(ctx, whole)
	if err != nil {
		return false, err
	}
	head := make([]byte, min(headSize, whole.File.Size))
	if err := readAndClose(stored, whole.File, head); err != nil {
		return false, err
	}
	c, err := compressionOf(whole.Name, head)
	return c == nil && !startsUTF16(head), err
}
