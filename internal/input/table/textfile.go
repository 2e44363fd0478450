package table

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/quern/quern/internal/input"
)

// A textFile places errors in a file that is made of lines.
type textFile struct {
	ctx   context.Context
	piece input.Piece
}

func (f textFile) Refuse(offset int64, column string, err error) error {
	return &input.RecordError{
		Name: f.piece.Name, Offset: offset, Column: column, Err: err,
		Line: func() (int64, error) { return f.lineAt(offset) },
	}
}

// fail is Refuse for a fault after which reading cannot go on.
func (f textFile) fail(offset int64, err error) error {
	return input.Finalf("%s", f.Refuse(offset, "", err).Error())
}

func (f textFile) lineAt(offset int64) (line int64, err error) {
	lines := input.Lines().NewReader(input.Options{})
	if err := lines.Open(f.ctx, f.span(0, f.piece.File.Size)); err != nil {
		return 0, err
	}
	for _, err = lines.Next(); err == nil && lines.Offset() <= offset; _, err = lines.Next() {
		line++
	}
	return line, cmp.Or(unlessEOF(err), lines.Close())
}

// span returns another piece of the same file.
func (f textFile) span(start, end int64) input.Piece {
	return input.Piece{File: f.piece.File, Name: f.piece.Name, Offset: start, Length: end - start}
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
