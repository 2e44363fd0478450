package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Records reads binary records of size bytes each. As a record can start with
// any bytes, only its name says that a file is compressed.
func Records(size int) Format[[]byte] {
	if size < 1 || size > MaxRecord {
		return Format[[]byte]{Err: fmt.Errorf("the size of a record must be from 1 to %d bytes, not %d", MaxRecord, size)}
	}
	return Format[[]byte]{
		Layout: Layout{Cut: func(ctx context.Context, whole Piece, splitSize int64) ([]Piece, error) {
			return cutRecords(ctx, whole, splitSize, int64(size))
		}},
		NewReader: func(Options) Reader[[]byte] { return &recordReader{size: size} },
	}
}

func cutRecords(ctx context.Context, whole Piece, splitSize, size int64) ([]Piece, error) {
	if compressionByName(whole.Name) != nil {
		return []Piece{whole}, nil
	}
	pieces, err := CutEvenly(ctx, whole, max(splitSize, size))
	for i, p := range pieces {
		start, end := min(roundUp(p.Offset, size), whole.Length), min(roundUp(p.end(), size), whole.Length)
		pieces[i].Offset, pieces[i].Length = start, end-start
	}
	return slices.DeleteFunc(pieces, func(p Piece) bool { return p.Length == 0 }), err
}

func roundUp(n, unit int64) int64 { return ceilDiv(n, unit) * unit }

type recordReader struct {
	Buffer
	size  int
	start int64
}

func (r *recordReader) Open(ctx context.Context, p Piece) error {
	if compressionByName(p.Name) != nil {
		return r.open(ctx, p, 0, r.decompress)
	}
	return r.open(ctx, p, min(roundUp(p.Offset, int64(r.size)), p.end()), nil)
}

func (r *recordReader) Next() ([]byte, error) {
	if r.offset >= r.end {
		return nil, io.EOF
	}
	r.start = r.offset
	for len(r.data) < r.size {
		err := r.Fill()
		if short := len(r.data); errors.Is(err, io.EOF) && short > 0 {
			r.Discard(short)
			err = &RecordError{Name: r.piece.Name, Offset: r.start, Err: fmt.Errorf("the last record has only %d of %d bytes", short, r.size)}
		}
		if err != nil {
			return nil, err
		}
	}
	record := r.data[:r.size:r.size]
	r.Discard(r.size)
	return record, nil
}

func (r *recordReader) Offset() int64 { return r.start }
