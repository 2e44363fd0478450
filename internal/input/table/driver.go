package table

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/quern/quern/internal/input"
)

// A Driver reads one format of table.
type Driver struct {
	// Cut is as in input.Layout.
	Cut        func(ctx context.Context, whole input.Piece, size int64) ([]input.Piece, error)
	NewScanner func([]Column, input.Options) Scanner

	survey func(context.Context, input.Piece, []Column) ([]byte, error)
}

var jsonDriver = &Driver{Cut: input.CutText, NewScanner: newJSONScanner}

// drivers are known by the names of formats, which are also their extensions.
var drivers = map[string]*Driver{
	"csv":     csvDriver(dialect{separator: ','}),
	"tsv":     csvDriver(dialect{separator: '\t', literalQuotes: true}),
	"jsonl":   jsonDriver,
	"ndjson":  jsonDriver,
	"json":    jsonDriver,
	"parquet": nil,
}

// RegisterParquet makes Parquet readable. It is called during initialization.
func RegisterParquet(d Driver) { drivers["parquet"] = &d }

const formatNames = "csv, tsv, jsonl or parquet"

var errNoParquet = errors.New(`to read Parquet, add this to the program: import _ "github.com/quern/quern/parquet"`)

func driverNamed(format string) (*Driver, error) {
	driver, known := drivers[strings.ToLower(format)]
	switch {
	case !known:
		return nil, fmt.Errorf("unknown input format %q; use %s", format, formatNames)
	case driver == nil:
		return nil, errNoParquet
	}
	return driver, nil
}

// driverFor goes by the file's name unless a format is given.
func driverFor(format, file string) (*Driver, error) {
	if format == "" {
		name := strings.ToLower(file)
		if ext := path.Ext(name); slices.Contains([]string{".gz", ".gzip", ".zst", ".zstd", ".bz2"}, ext) {
			name = strings.TrimSuffix(name, ext)
		}
		format = strings.TrimPrefix(path.Ext(name), ".")
		if _, known := drivers[format]; !known {
			return nil, input.Finalf("%s: its extension does not tell its format; name one (%s) "+
				"with --input-format for quern count, or in the job's call of Rows or Columns", file, formatNames)
		}
	}
	driver, err := driverNamed(format)
	if err != nil {
		return nil, input.Finalf("%s: %w", file, err)
	}
	return driver, nil
}
