package streaming

import (
	"bytes"
	"strconv"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

// A source is one of Hadoop's input formats for text.
type source struct {
	splitter
	// keySeparator, if set, ends a line's key. Otherwise the key is its offset.
	keySeparator []byte
	// valuesOnly puts each value in its key's place.
	valuesOnly bool
}

// newSource also settles whether mapper, which may be nil, is shown keys.
func newSource(s *settings, mapper *program) source {
	format := s.class("mapred.input.format.class", "TextInputFormat", "KeyValueTextInputFormat", "NLineInputFormat")
	from := source{splitter: newSplitter(s)}
	switch format {
	case "KeyValueTextInputFormat":
		separator := s.separator("mapreduce.input.keyvaluelinerecordreader.key.value.separator")
		from.keySeparator = separator[:min(1, len(separator))]
	case "NLineInputFormat":
		from.linesPerMap = s.number("mapreduce.input.lineinputformat.linespermap", 1, 1)
	}
	if mapper != nil && !mapper.in.keyOnly && s.flag("stream.map.input.ignoreKey", format == "TextInputFormat") {
		from.valuesOnly, mapper.in.separator = true, nil
	}
	return from
}

// read sends the pairs of the attempt's split to out.
func (s *source) read(a *task.Attempt, out shuffle.Sink) error {
	if s.valuesOnly && s.keySeparator == nil {
		return task.Read(a, input.Lines(), func(line []byte, out shuffle.Sink) error { return out.Add(line, nil) }, out)
	}
	var number []byte
	first := a.Split.Pieces[0].Offset == 0
	return task.Read(a, input.Lines(), func(line []byte, out shuffle.Sink) error {
		if s.keySeparator != nil {
			key, value, _ := bytes.Cut(line, s.keySeparator)
			if s.valuesOnly {
				return out.Add(value, nil)
			}
			return out.Add(key, value)
		}
		_, offset := a.Place()
		if first { // a byte order mark counts as part of the line
			offset, first = 0, false
		}
		number = strconv.AppendInt(number[:0], offset, 10)
		return out.Add(number, line)
	}, out)
}
