package task

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/quern/quern/internal/disk"
	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/shuffle"
)

// held keeps back what a record emits and counts until its map call has
// returned, so that a record that is skipped leaves no trace.
type held struct {
	main   shuffle.Sink // as against those of extra outputs
	open   bool         // a record is being tried
	bytes  []byte
	pairs  []heldPair
	counts []heldCount
	trace  *disk.File
}

type heldPair struct {
	out                shuffle.Sink
	keySize, valueSize int
}

type heldCount struct {
	counter *int64
	n       int64
}

type heldSink struct {
	*held
	out shuffle.Sink
}

func (h *held) wrap(out shuffle.Sink) shuffle.Sink { return heldSink{h, out} }

func (s heldSink) Add(key, value []byte) error {
	if !s.open {
		return s.out.Add(key, value)
	}
	s.bytes = append(append(s.bytes, key...), value...)
	s.pairs = append(s.pairs, heldPair{s.out, len(key), len(value)})
	return nil
}

func (h *held) release() error {
	for _, c := range h.counts {
		*c.counter += c.n
	}
	rest := h.bytes
	for _, p := range h.pairs {
		if err := p.out.Add(rest[:p.keySize], rest[p.keySize:][:p.valueSize]); err != nil {
			return err
		}
		rest = rest[p.keySize+p.valueSize:]
	}
	return nil
}

// try maps one record, and skips it if that fails.
func (a *Attempt) try(apply func() error) error {
	if a.Trace {
		if a.isCrasher() {
			return a.skip("it crashed the process")
		}
		if err := a.trace(Place{a.piece, a.offset()}); err != nil {
			return err
		}
	}
	h := a.held
	h.open, h.bytes, h.pairs, h.counts = true, h.bytes[:0], h.pairs[:0], h.counts[:0]
	failed := a.protect(apply)
	h.open = false
	if a.Trace {
		a.Fail(a.trace(Place{Piece: -1})) // a crash from here on is not the record's doing
	}
	if failed == nil {
		return h.release()
	}
	if err := a.Check(); err != nil {
		return err // the attempt's failure, not the record's
	}
	if is[*OutcomeError](failed) {
		return failed // such as a side file that was not given
	}
	for _, p := range h.pairs {
		if p.out == h.main {
			a.Count(MapOutputRecords, -1)
		}
	}
	return a.skip(strings.TrimPrefix(failed.Error(), a.prefix()))
}

func (a *Attempt) skipUndecodable(err error) error {
	bad, _ := errors.AsType[*input.RecordError](err)
	if bad.Column != "" {
		return a.skip(fmt.Sprintf("column %q: %v", bad.Column, bad.Err))
	}
	return a.skip(bad.Err.Error())
}

func (a *Attempt) skip(reason string) error {
	if len(a.Result.Skipped) == a.Settings.SkipLimit {
		return Fatal(TooManySkipped(a.Settings.SkipLimit, a.prefix()+reason))
	}
	file, offset := a.Place()
	reason, _, _ = strings.Cut(reason, "\n")
	a.Result.Skipped = append(a.Result.Skipped, Skipped{file, offset, clip(reason, 200)})
	a.Count(SkippedRecords, 1)
	return nil
}

// TooManySkipped is the error of a job that has passed its limit.
func TooManySkipped(limit int, last string) error {
	return fmt.Errorf("more bad records than the %d that --skip-bad-records allows; the last: %s", limit, last)
}

const traceName = "place"

// trace leaves place where the worker will find it if this process dies.
func (a *Attempt) trace(place Place) (err error) {
	if a.held.trace == nil {
		if err := a.Workspace.MakeDir(); err != nil {
			return err
		}
		if a.held.trace, err = a.Workspace.Disk.Create(filepath.Join(a.Workspace.Dir, traceName), 0o600); err != nil {
			return &shuffle.ScratchError{Err: err}
		}
		a.Defer(a.held.trace.Close)
	}
	entry := binary.LittleEndian.AppendUint64(make([]byte, 0, 16), uint64(place.Piece))
	if _, err := a.held.trace.WriteAt(binary.LittleEndian.AppendUint64(entry, uint64(place.Offset)), 0); err != nil {
		return &shuffle.ScratchError{Err: err}
	}
	return nil
}

// Traced returns the record that a traced attempt was mapping when its process
// died, if any. dir is the attempt's TempDir.
func Traced(dir string) *Place {
	entry, _ := os.ReadFile(filepath.Join(dir, traceName))
	if len(entry) != 16 || int64(binary.LittleEndian.Uint64(entry)) < 0 {
		return nil
	}
	return &Place{int(binary.LittleEndian.Uint64(entry)), int64(binary.LittleEndian.Uint64(entry[8:]))}
}
