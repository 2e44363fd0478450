package shuffle

import (
	"encoding/binary"
	"errors"
	"io"
)

// listMemory is how much of a List stays in memory.
const listMemory = 1 << 20

// A List holds values that can be read any number of times. Once they outgrow
// a little memory, they move to a temporary file.
type List struct {
	ws     *Workspace
	values []byte // each after its length, until there is a file
	file   io.WriteCloser
	writer *Writer
	stored Segment
}

// NewList returns an empty list.
func NewList(ws *Workspace) *List { return &List{ws: ws} }

// Add appends value. It may not be called between Seal and Reset.
func (l *List) Add(value []byte) error {
	if l.writer != nil {
		return l.writer.Add(nil, value)
	}
	if l.values = append(binary.AppendUvarint(l.values, uint64(len(value))), value...); len(l.values) <= listMemory {
		return nil
	}
	file, path, err := l.ws.CreateTemp()
	if err != nil {
		return err
	}
	w := NewWriter(file, l.ws.Tick)
	w.Begin(0)
	readErr := l.Each(func(value []byte) bool { err = w.Add(nil, value); return err == nil })
	l.file, l.writer, l.stored = file, w, Segment{Path: path, Temporary: true}
	return errors.Join(readErr, err)
}

// Seal makes the list ready to be read.
func (l *List) Seal() (err error) {
	if l.writer == nil {
		return nil
	}
	if l.stored.Extent, err = l.writer.End(); err != nil {
		return err
	}
	return l.writer.Flush()
}

// Each yields the values in order. Each is valid only during its call.
func (l *List) Each(yield func(value []byte) bool) error {
	if l.writer == nil {
		for rest := l.values; len(rest) > 0; {
			var n int
			if n, rest = cutLength(rest); !yield(rest[:n:n]) {
				break
			}
			rest = rest[n:]
		}
		return nil
	}
	ws := *l.ws
	ws.Memory = nil // it is in use by the merge that the values came from
	m, err := ws.open([]Segment{l.stored})
	if err != nil {
		return err
	}
	for m.Next() {
		if !yield(m.Value) {
			break
		}
	}
	return errors.Join(m.Err(), m.Close())
}

// Reset empties the list and removes its file.
func (l *List) Reset() error {
	l.values = l.values[:0]
	if l.writer == nil {
		return nil
	}
	l.writer = nil
	return errors.Join(l.file.Close(), scratchError(l.ws.Disk.RemoveAll(l.stored.Path)))
}
