// Package input finds a job's input files, cuts them into splits and reads
// their records. The records never depend on where the cuts fall.
package input

import (
	"context"
	"fmt"

	"github.com/quern/quern/storage"
)

// A Piece is a range of one file. It owns the records that start in it.
type Piece struct {
	File           storage.File
	Name           string // what users call the file, in messages and in map
	Offset, Length int64
	// Divisible says that any range within this piece is a valid piece too.
	Divisible bool
	// Unsettled says that the piece cannot be read until it has been surveyed.
	Unsettled bool
	// Context is the format's own note, such as whether Offset is within quotes.
	Context []byte
	// Quota, if not 0, marks a piece in a sample that could not be divided. It
	// has had its fair share once the reader's Done reaches Quota.
	Quota int64
}

// A Split is the input of one map task.
type Split struct {
	Pieces []Piece
	Hosts  []string // that hold a replica
}

// Size is the number of stored bytes in the split.
func (s Split) Size() (bytes int64) {
	for _, p := range s.Pieces {
		bytes += p.Length
	}
	return bytes
}

// A Layout tells where a format's files can be cut.
type Layout struct {
	// Cut divides whole, a piece that covers a file of more than size bytes,
	// into pieces of about that size. If Cut is nil, files stay whole.
	Cut func(ctx context.Context, whole Piece, size int64) ([]Piece, error)
	// Survey reads an unsettled piece, on a worker, and returns a few bytes.
	Survey func(ctx context.Context, p Piece) ([]byte, error)
	// Settle is given all the pieces of one file, in order, with what Survey
	// found in each, and sets their Context.
	Settle func(pieces []*Piece, findings [][]byte) error
}

// A Format is a way to read files as records of type T.
type Format[T any] struct {
	Layout
	// NewReader is called once for each attempt.
	NewReader func(Options) Reader[T]
	// Err, if set, is why the format cannot be used, such as an unsupported T.
	Err error
}

// Options are the settings of a run that formats heed.
type Options struct {
	// Delimiter, if not empty, ends lines instead of LF, CRLF and CR.
	Delimiter string
}

// A Reader reads the records of one piece after another, reusing its buffers.
type Reader[T any] interface {
	Open(ctx context.Context, p Piece) error
	// Next returns io.EOF after the piece's last record. After a *RecordError
	// reading may go on; any other error is final. Byte slices in the record
	// are valid until the next call and have no spare capacity. Strings in it
	// may be kept.
	Next() (T, error)
	// Offset is where the record that Next last returned or refused starts: in
	// bytes of the file (of its text, if it is compressed or UTF-16), or in
	// rows where records have no place of their own.
	Offset() int64
	// Done estimates how many of the piece's Length bytes have been consumed.
	Done() int64
	// Close ends the piece. Its error matters: the file may have changed.
	Close() error
}

// A BatchReader is a Reader that decodes many records at once.
type BatchReader[T any] interface {
	// Batch returns the records among which Next last found one. The caller may
	// take records[*next] in place of a call of Next, once it has advanced *next.
	Batch() (records []T, next *int)
}

// A RecordError is one record that cannot be decoded.
type RecordError struct {
	Name   string
	Offset int64
	Column string // if one column is at fault
	Err    error
	// Line, if set, finds the record's line number. That may read the file up
	// to the record, so it is called only for an error that will be shown.
	Line func() (int64, error)
}

func (e *RecordError) Error() string {
	place := fmt.Sprintf("%s, offset %d", e.Name, e.Offset)
	if e.Line != nil {
		if line, err := e.Line(); err == nil {
			place = fmt.Sprintf("%s, line %d (offset %d)", e.Name, line, e.Offset)
		}
	}
	if e.Column != "" {
		place += fmt.Sprintf(", column %q", e.Column)
	}
	return place + ": " + e.Err.Error()
}

func (e *RecordError) Unwrap() error { return e.Err }

// A FinalError is a fault of a file as a whole, or of the way that the job asks
// to read it. Unlike a fault of the store, it would come again on a retry.
type FinalError struct{ error }

// Finalf is fmt.Errorf for a *FinalError.
func Finalf(format string, args ...any) error { return &FinalError{fmt.Errorf(format, args...)} }

func (e *FinalError) Unwrap() error { return e.error }
