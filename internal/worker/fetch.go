package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quern/quern/internal/arena"
	"github.com/quern/quern/internal/protocol"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

const (
	// parallelFetches is how many workers one reduce reads from at a time.
	parallelFetches = 4
	locatePatience  = time.Minute
)

var errLost = errors.New("the output of a map is lost")

// A fetcher gathers the input of one slot's reduces.
type fetcher struct {
	coordinator protocol.Coordinator
	self        schedule.WorkerID
	scratch     string
	peers       *peers // nil in a cluster of one
}

// A batch is what one reduce needs from one worker.
type batch struct {
	worker  schedule.WorkerID
	address string
	maps    []schedule.AttemptID
	indexes []int // of those maps
}

// A landing is where the segments of one reduce arrive.
type landing struct {
	*task.Attempt
	segments []shuffle.Segment // by map index

	mu     sync.Mutex
	memory []byte // not yet taken
}

func (f *fetcher) fetch(a *task.Attempt) ([]shuffle.Segment, error) {
	batches, err := f.locate(a)
	if err != nil {
		return nil, err
	}
	l := &landing{Attempt: a, segments: make([]shuffle.Segment, a.Maps)}
	all := a.Workspace.Memory
	l.memory, _ = arena.Split(all, len(all)/4*3)
	offered := len(l.memory)
	// One failure does not stop the other fetches: which of them fail tells
	// the scheduler whether the fault is here or there.
	errs := make([]error, len(batches))
	var group errgroup.Group
	group.SetLimit(parallelFetches)
	for i := range batches {
		i := (i + a.Index) % len(batches) // so that reduces do not all start on one worker
		group.Go(func() error {
			if b := batches[i]; b.worker == f.self {
				errs[i] = f.findOwn(l, b)
			} else {
				errs[i] = f.peers.download(l, b, func(ctx context.Context) bool { return f.hasMoved(ctx, a, b) })
			}
			return nil
		})
	}
	_ = group.Wait()
	_, a.Workspace.Memory = arena.Split(all, offered-len(l.memory)+arena.CacheLine-1)
	return l.segments, worst(errs)
}

func (f *fetcher) locate(a *task.Attempt) (batches []*batch, err error) {
	byWorker := map[schedule.WorkerID]*batch{}
	for index := 0; index < a.Maps; {
		page, err := persist(a.Context, locatePatience, func(ctx context.Context) (protocol.Locations, error) {
			return f.coordinator.Locate(ctx, protocol.Locate{Reduce: a.ID, First: index, Count: a.Maps})
		})
		if err == nil && len(page.Maps) == 0 {
			err = errLost
		}
		if err != nil {
			return nil, &task.OutcomeError{Outcome: schedule.NoInput, Err: err}
		}
		for _, m := range page.Maps {
			b := byWorker[m.Worker]
			if b == nil {
				b = &batch{worker: m.Worker, address: page.Addresses[m.Worker]}
				byWorker[m.Worker], batches = b, append(batches, b)
			}
			b.maps, b.indexes = append(b.maps, m.Attempt), append(b.indexes, index)
			index++
		}
	}
	return batches, nil
}

// hasMoved reports whether the coordinator has given up on the owner of b.
func (f *fetcher) hasMoved(ctx context.Context, a *task.Attempt, b *batch) bool {
	page, err := f.coordinator.Locate(ctx, protocol.Locate{Reduce: a.ID, First: b.indexes[0], Count: 1})
	return err == nil && (len(page.Maps) == 0 || page.Maps[0].Worker != b.worker)
}

// findOwn looks up the segments on this worker's disk, which are merged in place.
func (f *fetcher) findOwn(l *landing, b *batch) error {
	var missing []schedule.AttemptID
	var cause error
	for i, id := range b.maps {
		if err := l.Tick(); err != nil {
			return err
		}
		segment, err := shuffle.OpenSegment(l.Workspace.Disk, task.MapOutputPath(f.scratch, id), uint64(id), l.Index, l.take)
		if err != nil {
			missing, cause = append(missing, id), err
		}
		segment.Origin = uint64(id)
		l.segments[b.indexes[i]] = segment
	}
	if missing != nil {
		return &task.OutcomeError{Outcome: schedule.FetchMissing, Sources: missing, Err: fmt.Errorf("read map output: %w", cause)}
	}
	return nil
}

// take returns size bytes of memory, or nil if there is not that much left.
func (l *landing) take(size int64) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	if size > int64(len(l.memory)) {
		return nil
	}
	taken := l.memory[:size:size]
	l.memory = l.memory[size:]
	return taken
}

// worst picks the failure to report: one of this attempt's own, or else the
// outputs that are known to be gone, then those that were out of reach, and last
// those that the scheduler knows of.
func worst(errs []error) error {
	merged := map[schedule.Outcome]*task.OutcomeError{}
	for _, err := range errs {
		failure, ok := errors.AsType[*task.OutcomeError](err)
		switch {
		case err == nil:
		case !ok:
			return err
		case merged[failure.Outcome] == nil:
			merged[failure.Outcome] = failure
		default:
			merged[failure.Outcome].Sources = append(merged[failure.Outcome].Sources, failure.Sources...)
		}
	}
	for _, outcome := range []schedule.Outcome{schedule.FetchMissing, schedule.FetchTimedOut, schedule.NoInput} {
		if failure := merged[outcome]; failure != nil {
			return failure
		}
	}
	return nil
}
