// Package table reads CSV, TSV, JSON Lines and, once it is registered, Parquet.
// A format yields the cells of the columns asked for, in batches of rows, and one
// binder fills users' structs from them.
package table

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/quern/quern/internal/input"
)

// CSV reads comma-separated files, or those with another common separator.
func CSV[T any]() input.Format[T] { return Rows[T]("csv") }

// JSONLines reads one JSON object from each line.
func JSONLines[T any]() input.Format[T] { return Rows[T]("jsonl") }

// Rows reads rows into the struct T. The format is "csv", "tsv", "jsonl",
// "parquet", or "" to go by each file's extension. Any names replace those of
// T's columns, in order.
func Rows[T any](format string, names ...string) input.Format[T] {
	t := reflect.TypeFor[T]()
	b, err := newBinder(t, nil)
	if err == nil && len(names) > 0 && len(names) != len(b.columns) {
		err = fmt.Errorf("it has %d fields for the %d columns named", len(b.columns), len(names))
	}
	if err != nil {
		return input.Format[T]{Err: fmt.Errorf("cannot read rows into %v: %w", t, err)}
	}
	for i, name := range names {
		b.columns[i].Name = name
	}
	return newFormat(format, b.columns, func(c cursor) input.Reader[T] {
		own, _ := newBinder(t, nil) // it has succeeded once
		return newRowReader[T](c, own.fields)
	})
}

// Columns reads the cells of the named columns. The format is as for Rows.
func Columns(format string, names ...string) input.Format[[][]byte] {
	if len(names) == 0 {
		return input.Format[[][]byte]{Err: errors.New("name at least one column to read")}
	}
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i].Name = name
	}
	return newFormat(format, columns, newCellReader)
}

func newFormat[T any](format string, columns []Column, wrap func(cursor) input.Reader[T]) input.Format[T] {
	if slices.ContainsFunc(columns, func(c Column) bool { return fold(c.Name) == "" }) {
		return input.Format[T]{Err: errors.New("the name of a column is empty")}
	}
	if format != "" {
		if _, err := driverNamed(format); err != nil {
			return input.Format[T]{Err: err}
		}
	}
	return input.Format[T]{
		Layout: layout(format, columns),
		NewReader: func(opts input.Options) input.Reader[T] {
			return wrap(newCursor(format, columns, opts))
		},
	}
}

// layout leaves each file to its driver. Only CSV and TSV need a survey.
func layout(format string, columns []Column) input.Layout {
	return input.Layout{
		Cut: func(ctx context.Context, whole input.Piece, size int64) ([]input.Piece, error) {
			driver, err := driverFor(format, whole.Name)
			if err != nil {
				return nil, err
			}
			return driver.Cut(ctx, whole, size)
		},
		Survey: func(ctx context.Context, p input.Piece) ([]byte, error) {
			driver, err := driverFor(format, p.Name)
			if err != nil {
				return nil, err
			}
			return driver.survey(ctx, p, columns)
		},
		Settle: settle,
	}
}
