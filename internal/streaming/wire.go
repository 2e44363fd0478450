package streaming

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/quern/quern/internal/output"
	"github.com/quern/quern/internal/scan"
)

// A wire is how pairs are written as lines on one of a program's pipes.
type wire struct {
	separator []byte
	keyFields int
	keyOnly   bool
	// preferred, if set, cuts the lines in which it finds a whole key.
	preferred *wire
}

// wire reads the settings of the "input" or "output" of "map" or "reduce".
func (s *settings) wire(phase, end string) wire {
	name := "stream." + phase + "." + end
	kind := strings.ToLower(s.text(name, "text"))
	if kind != "text" && kind != "keyonlytext" {
		s.refuse(name, "Quern passes only text and keyonlytext to programs")
	}
	return wire{
		separator: s.separator(name + ".field.separator"),
		keyFields: int(s.number("stream.num."+phase+"."+end+".key.fields", 1, 1)),
		keyOnly:   kind == "keyonlytext",
	}
}

// orElse is the wire of a combiner's output, given w of the map's. A combiner
// should put out the map's keys. But if it is the reducer too, it ends them
// with the reducer's separator.
func (w wire) orElse(reduce wire) wire {
	if !bytes.Equal(w.separator, reduce.separator) {
		w.preferred = &reduce
	}
	return w
}

// cut divides a line. With too few separators, all of it is the key.
func (w *wire) cut(line []byte) (key, value []byte) {
	if w.keyOnly {
		return line, nil
	}
	if w.keyFields == 1 && len(w.separator) == 1 && w.preferred == nil {
		key, value, _ = scan.Cut(line, w.separator[0])
		return key, value
	}
	if w.preferred != nil {
		if key, value = w.preferred.cut(line); len(key) < len(line) {
			return key, value
		}
	}
	for at, left := 0, w.keyFields; ; left-- {
		i := index(line[at:], w.separator)
		if i < 0 {
			return line, nil
		}
		if at += i + len(w.separator); left == 1 {
			return line[:at-len(w.separator)], line[at:]
		}
	}
}

func (w *wire) newWriter(to io.Writer) output.Writer {
	if w.keyOnly {
		return keyWriter{output.Joined("").New(to, nil, nil)}
	}
	return output.Joined(string(w.separator)).New(to, nil, nil)
}

type keyWriter struct{ output.Writer }

func (w keyWriter) Add(key, _ []byte) error { return w.Writer.Add(key, nil) }

// eachLine calls fn for each line that r holds, which ends at LF, CRLF or CR
// and is valid during the call. Its buffer grows from size bytes to limit, and
// a line that fills that comes in parts.
func eachLine(r io.Reader, size, limit int, fn func(line []byte) error) error {
	var ends scan.LineIndex
	text := make([]byte, 0, size) // between reads, a line that has not ended
	afterCR := false
	for {
		start, from := 0, len(text)
		n, readErr := r.Read(text[from:min(cap(text), limit)])
		if text = text[:from+n]; n > 0 {
			if afterCR && text[0] == '\n' {
				start, from = 1, 1
			}
			afterCR = text[len(text)-1] == '\r'
		}
		for batch := ends.Ends(text, from); len(batch) > 0; batch = ends.Ends(text, start) {
			for _, last := range batch {
				end := int(last)
				if end > start && text[end-1] == '\r' {
					end--
				}
				if err := fn(text[start:end]); err != nil {
					return err
				}
				start = int(last) + 1
			}
		}
		if start > 0 {
			text = text[:copy(text, text[start:])]
		}
		atEnd := errors.Is(readErr, io.EOF)
		if len(text) == limit || atEnd && len(text) > 0 {
			if err := fn(text); err != nil {
				return err
			}
			text = text[:0]
		}
		switch {
		case atEnd:
			return nil
		case readErr != nil:
			return readErr
		case len(text) == cap(text):
			text = slices.Grow(text, min(len(text), limit-len(text)))
		}
	}
}
