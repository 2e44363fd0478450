package coordinator

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
	"github.com/quern/quern/storage"
)

const (
	// journalVersion is the first byte of every record; entries in gob follow.
	journalVersion = 1
	// journalPause parts one write from the next, unless the job waits for that.
	// Short tasks then share a sync, and a crash costs little more.
	journalPause = 20 * time.Millisecond
	journalGrace = 5 * time.Second
)

// An entry is one of three things: the job's header, which comes first; a
// task's winner; or the job's outcome, which comes last.
type entry struct {
	Header *header

	Round      int
	Completion schedule.Completion
	Result     *task.Result

	Outcome *Outcome
}

// history is what earlier coordinators of the job wrote.
type history struct {
	header  *header
	rounds  map[int][]entry
	outcome *Outcome
}

func readHistory(records [][]byte) (history, error) {
	h := history{rounds: map[int][]entry{}}
	for _, record := range records {
		if len(record) == 0 || record[0] != journalVersion {
			return h, errors.New("the job's journal is in the format of another version of the program")
		}
		if err := h.read(gob.NewDecoder(bytes.NewReader(record[1:]))); err != nil {
			return h, fmt.Errorf("read the job's journal: %w", err)
		}
	}
	return h, nil
}

func (h *history) read(entries *gob.Decoder) error {
	for {
		var e entry
		switch err := entries.Decode(&e); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case e.Header != nil:
			h.header = e.Header
		case e.Outcome != nil:
			h.outcome = e.Outcome
		default:
			h.rounds[e.Round] = append(h.rounds[e.Round], e)
		}
	}
}

// store appends entries to the journal, once the files that they name are durable.
func (c *Coordinator) store(ctx context.Context, entries []entry) (err error) {
	var parts []storage.Part
	record := bytes.NewBuffer([]byte{journalVersion})
	encoder := gob.NewEncoder(record)
	for _, e := range entries {
		if e.Header != nil { // here, no task has to wait for it
			if e.Header.Program, err = c.config.Program(); err != nil {
				return err
			}
		}
		if e.Result != nil && !c.config.Foreign {
			parts = append(parts, e.Result.Parts...)
		}
		if err := encoder.Encode(&e); err != nil {
			return err
		}
	}
	if err := storage.SyncParts(ctx, c.output, parts); err != nil {
		return err
	}
	return c.claim.Append(ctx, record.Bytes())
}

// A journal writes entries in the background, in order. Those that arrive
// during one write share the next, so the disk does not pace the scheduler.
type journal struct {
	mu      sync.Mutex
	next    *batch // open to more entries
	last    *batch // the latest that has any
	wake    chan struct{}
	hurry   chan struct{} // cuts a pause short
	stopped chan struct{}
	close   func()
}

type batch struct {
	entries []entry
	written chan struct{}
	err     error
}

func newBatch() *batch { return &batch{written: make(chan struct{})} }

var errJournalClosed = errors.New("the job has ended")

// newJournal goes on writing after ctx has ended, until it is closed.
func newJournal(ctx context.Context, store func(context.Context, []entry) error, fail func(error)) *journal {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	j := &journal{next: newBatch(), wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1), stopped: make(chan struct{})}
	j.close = func() {
		stop()
		<-j.stopped
	}
	go func() {
		defer close(j.stopped)
		var err error // after one, nothing more is written: the journal must have no gap
		for {
			select {
			case <-ctx.Done():
				return
			case <-j.wake:
			}
			j.mu.Lock()
			b := j.next
			j.next = newBatch()
			j.mu.Unlock()
			if err == nil && len(b.entries) > 0 {
				if err = store(ctx, b.entries); err != nil {
					fail(err)
				}
			}
			b.err = err
			close(b.written)
			select {
			case <-ctx.Done():
			case <-j.hurry:
			case <-time.After(journalPause):
			}
		}
	}()
	return j
}

// add queues e, which nothing may change afterwards.
func (j *journal) add(e entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.next.entries, j.last = append(j.next.entries, e), j.next
	signal(j.wake)
}

// sync is await without the pause.
func (j *journal) sync(ctx context.Context) error {
	signal(j.hurry)
	return j.await(ctx)
}

// finish gives the entries that are still queued a little time to be written.
func (j *journal) finish() {
	ctx, cancel := context.WithTimeout(context.Background(), journalGrace)
	defer cancel()
	_ = j.sync(ctx) // what is not written is only done again
}

// await waits until all that has been added is durable.
func (j *journal) await(ctx context.Context) error {
	j.mu.Lock()
	b := j.last
	j.mu.Unlock()
	if b == nil {
		return nil
	}
	select {
	case <-b.written:
		return b.err
	case <-j.stopped:
		return errJournalClosed
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
