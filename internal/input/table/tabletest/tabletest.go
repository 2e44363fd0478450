// Package tabletest reads files for the tests of table formats, as a job would.
package tabletest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/storage"
)

// Whole is a split size that cuts no file.
const Whole = 1 << 40

// Write makes a temporary file and returns its path.
func Write(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Pieces cuts a file and settles the pieces.
func Pieces(ctx context.Context, layout input.Layout, path string, size int64) ([]input.Piece, error) {
	file, err := storage.Local{}.Stat(ctx, path)
	if err != nil {
		return nil, err
	}
	pieces := []input.Piece{{File: file, Name: filepath.Base(path), Length: file.Size}}
	if file.Size <= size {
		return pieces, nil
	}
	if pieces, err = layout.Cut(ctx, pieces[0], size); err != nil || !pieces[0].Unsettled {
		return pieces, err
	}
	unsettled, findings := make([]*input.Piece, len(pieces)), make([][]byte, len(pieces))
	for i := range pieces {
		unsettled[i] = &pieces[i]
		if findings[i], err = layout.Survey(ctx, pieces[i]); err != nil {
			return nil, err
		}
	}
	return pieces, layout.Settle(unsettled, findings)
}

// Each passes visit every record of a file, or the error that refuses it, and
// stops at the first error that is final or that visit returns.
func Each[T any](ctx context.Context, format input.Format[T], path string, size int64, visit func(T, error) error) error {
	if format.Err != nil {
		return format.Err
	}
	pieces, err := Pieces(ctx, format.Layout, path, size)
	if err != nil {
		return err
	}
	reader := format.NewReader(input.Options{})
	for _, piece := range pieces {
		if err := reader.Open(ctx, piece); err != nil {
			return err
		}
		if err := cmp.Or(drain(reader, visit), reader.Close()); err != nil {
			return err
		}
	}
	return nil
}

func drain[T any](reader input.Reader[T], visit func(T, error) error) error {
	for {
		record, err := reader.Next()
		if err != nil {
			if errors.Is(err, io.EOF) {
				return nil
			}
			if _, skippable := errors.AsType[*input.RecordError](err); !skippable {
				return err
			}
		}
		if err := visit(record, err); err != nil {
			return err
		}
	}
}

// Rows returns the records before the first error. They must hold no byte slices.
func Rows[T any](ctx context.Context, format input.Format[T], path string, size int64) (rows []T, err error) {
	err = Each(ctx, format, path, size, func(row T, err error) error {
		if err == nil {
			rows = append(rows, row)
		}
		return err
	})
	return rows, err
}

// Null stands for a nil cell in the result of Cells.
const Null = "<null>"

// Cells returns the rows of a file. A refused one is a single cell with its error.
func Cells(ctx context.Context, format input.Format[[][]byte], path string, size int64) (rows [][]string, err error) {
	err = Each(ctx, format, path, size, func(cells [][]byte, err error) error {
		var row []string
		if err != nil {
			row = []string{err.Error()}
		}
		for _, cell := range cells {
			switch {
			case cap(cell) > len(cell):
				return errors.New("a cell has spare capacity")
			case cell == nil:
				row = append(row, Null)
			default:
				row = append(row, string(cell))
			}
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}
