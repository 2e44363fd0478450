package task

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/output"
	"github.com/quern/quern/internal/shuffle"
)

// Results for standard output must come in key order across all partitions,
// and only once the job has succeeded. So a task makes sure that the format
// accepts each pair, and hands it over under the key that orders it:
//
//	value = uvarint(len(key)+1) key value | 0 value     (the key that orders it)
type printedWriter struct {
	a       *Attempt
	out     shuffle.Sink
	check   output.Writer
	ordered bool // by key; otherwise by task, which an empty key gives
	value   []byte
}

func (a *Attempt) openPrinted() (shuffle.Sink, error) {
	format, _, err := a.Settings.Encoding(a.slot.Job)
	if err != nil {
		return nil, err
	}
	out, err := a.openHandover(unbroken)
	stage := a.stage()
	return a.countOutput(&printedWriter{
		a: a, out: out, check: format.New(io.Discard, stage.Key, stage.Value),
		ordered: stage.Reduce != nil && !stage.Reduce.TotalOrder && a.Partitions > 1,
	}), err
}

func (w *printedWriter) Add(key, value []byte) error {
	if err := w.check.Add(key, value); err != nil {
		return err
	}
	var order []byte
	if w.ordered {
		if order = w.a.Group; order == nil {
			order = key
		}
	}
	if w.value = append(w.value[:0], 0); !bytes.Equal(order, key) {
		w.value = append(binary.AppendUvarint(w.value[:0], uint64(len(key))+1), key...)
	}
	w.value = append(w.value, value...)
	return w.out.Add(order, w.value)
}

// Print merges what the last stage's tasks handed over, in local files, into w.
func Print(w io.Writer, job *Job, settings Settings, ws shuffle.Workspace, pieces []input.Piece) error {
	format, compression, err := settings.Encoding(job)
	if err != nil {
		return err
	}
	segments := make([]shuffle.Segment, len(pieces))
	for i, p := range pieces {
		segments[i] = shuffle.Segment{Path: p.File.Path, Extent: shuffle.Extent{Size: p.Length}, Temporary: true}
	}
	in, err := shuffle.Merge(ws, segments)
	if err != nil {
		return err
	}
	defer in.Close()
	last := job.Stages[len(job.Stages)-1]
	compressor := compression.Wrap(w)
	out := format.New(compressor, last.Key, last.Value)
	for in.Next() {
		n, size := binary.Uvarint(in.Value)
		key, value := in.Key, in.Value[size:]
		if n > 0 {
			key, value = value[:n-1], value[n-1:]
		}
		if err := out.Add(key, value); err != nil {
			return err
		}
	}
	if err := in.Err(); err != nil {
		return err
	}
	return errors.Join(out.Close(), compressor.Close())
}
