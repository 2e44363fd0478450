package quern

import (
	"iter"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/scan"
)

// A Source is where a map function's records come from.
type Source[T any] struct {
	format input.Format[T]
	name   string
	// earlier, if set, plans the stage that the records are the output of.
	earlier func(*planner) (int, error)
}

// NewSource is how Quern's opt-in packages make a Source of their format.
func NewSource[T any](format input.Format[T]) Source[T] { return Source[T]{format: format} }

// Lines reads text line by line, without the line ends. A line ends at LF,
// CRLF or a lone CR, or else at the --delimiter that the user gives.
func Lines() Source[[]byte] { return NewSource(input.Lines()) }

// LinesContaining reads only those Lines that contain literal. It passes over
// the others far faster than a map function could.
func LinesContaining(literal []byte) Source[[]byte] {
	return NewSource(input.LinesContaining(literal))
}

// A Document is a file's name and its bytes.
type Document = input.Document

// Files reads each file whole, as one record.
func Files() Source[Document] { return NewSource(input.Files()) }

// Records reads binary records of size bytes each.
func Records(size int) Source[[]byte] { return NewSource(input.Records(size)) }

// Named makes the source read the arguments of the form NAME=INPUT, instead of
// the plain ones. That is how a job tells several inputs apart.
func (s Source[T]) Named(name string) Source[T] {
	s.name = name
	return s
}

// Words yields the words of text, which are what [strings.Fields] says they
// are, several times faster than [bytes.FieldsSeq] does.
func Words(text []byte) iter.Seq[[]byte] { return scan.Words(text) }

// Cut slices text around its first separator, as [bytes.Cut] does, but
// faster on fields as short as a log's.
func Cut(text []byte, separator byte) (before, after []byte, found bool) {
	return scan.Cut(text, separator)
}

// Atoi is [strconv.Atoi] for bytes, which it reads eight at a time.
func Atoi(text []byte) (int, error) { return scan.Atoi(text) }
