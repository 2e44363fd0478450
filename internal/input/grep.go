package input

import (
	"bytes"

	"github.com/quern/quern/internal/scan"
)

// LinesContaining reads those of the records of Lines that contain literal.
// It searches whole buffers, and looks for line ends only around a match.
func LinesContaining(literal []byte) Format[[]byte] {
	format := Lines()
	if len(literal) > 0 {
		literal = bytes.Clone(literal)
		format.NewReader = func(opts Options) Reader[[]byte] {
			return &matchReader{
				lineCursor: newLineCursor(opts),
				finder:     scan.NewFinder(literal),
				spansLines: bytes.ContainsAny(literal, "\r\n"),
			}
		}
	}
	return format
}

type matchReader struct {
	lineCursor
	finder     scan.Finder
	spansLines bool // and so is in no line, unless a delimiter is set
}

func (r *matchReader) Next() ([]byte, error) {
	for len(r.passages.delimiter) > 0 {
		if line, err := r.nextDelimited(); err != nil || r.finder.Index(line) >= 0 {
			return line, err
		}
	}
	for {
		rest := r.passage[r.next:]
		if i := r.finder.Index(rest); i >= 0 && !r.spansLines {
			end := r.next + i + scan.LineEnd(rest[i:])
			r.start = r.next + scan.LastLineEnd(rest[:i]) + 1
			r.next = scan.AfterLineEnd(r.passage, end)
			return r.passage[r.start:end:end], nil
		}
		if err := r.nextPassage(); err != nil {
			return nil, err
		}
	}
}
