// Package output turns a stream of encoded pairs into the bytes of a file.
package output

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/quern/quern/internal/codec"
)

// A Writer writes one file.
type Writer interface {
	// Add writes a pair, and keeps neither slice. A pair that the format cannot
	// hold is an *UnwritableError.
	Add(key, value []byte) error
	// Close flushes. It does not close the underlying io.Writer.
	Close() error
}

// A Format is a way to write pairs. The schemas that it is given are Open.
type Format struct {
	Name      string
	Extension string // with its dot, or empty
	// Compressed says that the format compresses within the file, and that its
	// readers could not open one that was wrapped in a Compression.
	Compressed bool
	// New may be called only with schemas that Check accepts.
	New func(w io.Writer, key, value *codec.Schema) Writer
	// Check, if not nil, refuses types that the format cannot write.
	Check func(key, value *codec.Schema) error
}

// Parquet's name and extension are known even to programs that leave it out.
const (
	ParquetName      = "parquet"
	ParquetExtension = ".parquet"
)

var formats = map[string]Format{
	"text":  {Name: "text", New: newText},
	"lines": Lines("\n"),
	"csv":   separated("csv", ','),
	"tsv":   separated("tsv", '\t'),
	"jsonl": {Name: "jsonl", Extension: ".jsonl", New: newJSONL},
}

// Register adds a format. It may be called only from an init function.
func Register(f Format) { formats[f.Name] = f }

// Lookup returns the format of the given name, in any letter case.
func Lookup(name string) (Format, error) {
	if f, ok := formats[strings.ToLower(name)]; ok {
		return f, nil
	}
	if strings.EqualFold(name, ParquetName) {
		return Format{}, fmt.Errorf("this program was built without Parquet; add: import _ %q",
			"github.com/quern/quern/parquet")
	}
	return Format{}, fmt.Errorf("unknown output format %q; choose from %s",
		name, strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
}

// Extensions lists every suffix that an output file's name can have: that of a
// format followed by that of a compression. The empty suffix is among them.
func Extensions() []string {
	var all []string
	for _, c := range compressions {
		all = append(all, ParquetExtension+c.Extension)
		for _, f := range formats {
			all = append(all, f.Extension+c.Extension)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// An UnwritableError is a pair that would not read back as it was written.
// Trying again cannot help.
type UnwritableError struct {
	Key    string // at most maxQuotedKey bytes of it
	Column string
	Err    error // what is wrong with the column, and what to do about it
}

const maxQuotedKey = 80

func (e *UnwritableError) Error() string {
	return fmt.Sprintf("cannot write the pair with key %q: column %q %v", e.Key, e.Column, e.Err)
}

func (e *UnwritableError) Unwrap() error { return e.Err }
