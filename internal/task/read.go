package task

import (
	"cmp"
	"fmt"
	"io"

	"github.com/quern/quern/internal/input"
)

// Read calls fn, with out, for each record of the attempt's split.
func Read[T, Out any](a *Attempt, format input.Format[T], fn func(T, Out) error, out Out) error {
	ctx, stop := input.Prefetch(a.Context, a.Split)
	defer stop()
	r := &reading[T, Out]{Attempt: a, reader: format.NewReader(input.Options{Delimiter: a.Settings.Delimiter}), fn: fn, out: out}
	var before int64 // the bytes of earlier pieces
	a.offset, a.measure = r.reader.Offset, func() int64 { return before + r.reader.Done() }
	a.Where = func() string {
		file, offset := a.Place()
		return fmt.Sprintf("%s, offset %d", file, offset)
	}
	for i, piece := range a.Split.Pieces {
		a.piece = i
		if err := r.reader.Open(ctx, piece); err != nil {
			return err
		}
		if err := r.readPiece(piece); err != nil {
			return err
		}
		before += piece.Length
	}
	a.offset, a.measure, a.Where = nil, nil, nil
	a.Progress.Done.Store(before)
	a.Count(MapInputRecords, r.records)
	return nil
}

type reading[T, Out any] struct {
	*Attempt
	reader  input.Reader[T]
	fn      func(T, Out) error
	out     Out
	records int64
}

func (r *reading[T, Out]) readPiece(piece input.Piece) (err error) {
	// A file that changed explains any other error.
	defer func() { err = cmp.Or(r.reader.Close(), err) }()
	if r.held != nil || piece.Quota > 0 {
		return r.protect(func() error { return r.readWithCare(piece) })
	}
	return r.protect(r.readAll)
}

// readAll is the loop that nearly every record goes through.
func (r *reading[T, Out]) readAll() error {
	a, reader, fn, out := r.Attempt, r.reader, r.fn, r.out
	batches, _ := reader.(input.BatchReader[T])
	for {
		record, err := reader.Next()
		if err != nil {
			return unlessEOF(err)
		}
		r.records++
		if err := fn(record, out); err != nil {
			return a.Blame(err, fn)
		}
		if batches != nil {
			records, next := batches.Batch()
			for i := *next; i < len(records) && !a.Due(); i++ {
				*next = i + 1
				r.records++
				if err := fn(records[i], out); err != nil {
					return a.Blame(err, fn)
				}
			}
		}
		if a.Due() {
			if err := a.Check(); err != nil {
				return err
			}
		}
	}
}

// readWithCare also skips bad records, and stops at a sampled piece's quota.
func (r *reading[T, Out]) readWithCare(piece input.Piece) error {
	var record T
	apply := func() error { return r.fn(record, r.out) }
	for piece.Quota == 0 || r.reader.Done() < piece.Quota {
		var err error
		record, err = r.reader.Next()
		switch {
		case r.held != nil && is[*input.RecordError](err):
			err = r.skipUndecodable(err)
		case err != nil:
			return unlessEOF(err)
		case r.held != nil:
			r.records++
			err = r.try(apply)
		default:
			if err = apply(); err != nil {
				return r.Blame(err, r.fn)
			}
		}
		if err == nil && r.Due() {
			err = r.Check()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func unlessEOF(err error) error {
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a cut-off file
		return nil
	}
	return err
}
