package coordinator

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"sync"

	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
	"github.com/quern/quern/storage"
)

// journalVersion is the first byte of every record; an entry in gob follows.
const journalVersion = 1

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
		var e entry
		if err := gob.NewDecoder(bytes.NewReader(record[1:])).Decode(&e); err != nil {
			return h, fmt.Errorf("read the job's journal: %w", err)
		}
		switch {
		case e.Header != nil:
			h.header = e.Header
		case e.Outcome != nil:
			h.outcome = e.Outcome
		default:
			h.rounds[e.Round] = append(h.rounds[e.Round], e)
		}
	}
	return h, nil
}

// A journal writes entries in the background, in order. Those that arrive
// during one write share the next, so the disk does not pace the scheduler.
type journal struct {
	mu      sync.Mutex
	next    *batch // open to more entries
	last    *batch // the latest that has any
	wake    chan struct{}
	stop    chan struct{}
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

func newJournal(ctx context.Context, claim storage.Claim, fail func(error)) *journal {
	j := &journal{next: newBatch(), wake: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{})}
	j.close = sync.OnceFunc(func() {
		close(j.stop)
		<-j.stopped
	})
	go func() {
		defer close(j.stopped)
		var err error // after one, nothing more is written: the journal must have no gap
		for {
			select {
			case <-j.stop:
				return
			case <-j.wake:
			}
			j.mu.Lock()
			b := j.next
			j.next = newBatch()
			j.mu.Unlock()
			if err == nil && len(b.entries) > 0 {
				if err = write(ctx, claim, b.entries); err != nil {
					fail(err)
				}
			}
			b.err = err
			close(b.written)
		}
	}()
	return j
}

func write(ctx context.Context, claim storage.Claim, entries []entry) error {
	records := make([][]byte, len(entries))
	for i := range entries {
		record := bytes.NewBuffer([]byte{journalVersion})
		if err := gob.NewEncoder(record).Encode(&entries[i]); err != nil {
			return err
		}
		records[i] = record.Bytes()
	}
	return claim.Append(ctx, records...)
}

// add queues e, which nothing may change afterwards.
func (j *journal) add(e entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.next.entries, j.last = append(j.next.entries, e), j.next
	signal(j.wake)
}

// sync waits until all that has been added is durable.
func (j *journal) sync(ctx context.Context) error {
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
