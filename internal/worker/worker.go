// Package worker asks for tasks, runs them and reports, and serves the output
// of its maps to other workers.
//
// A worker in a process of its own is a supervisor: each slot's attempts run in
// a child, so that user code that crashes or hangs costs one attempt and not
// the map outputs that the worker holds.
package worker

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quern/quern/internal/disk"
	"github.com/quern/quern/internal/protocol"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
)

const (
	// maxUnacknowledged bounds the reports, each with a connection of its own,
	// that a slot leaves waiting for a journal that has fallen behind.
	maxUnacknowledged = 64
	// parallelRemovals overlap, as freeing a stored file may wait for the disk.
	parallelRemovals = 32
)

// A Worker is one member of a job.
type Worker struct {
	ID          schedule.WorkerID
	Host        string
	Address     string // of its map output server
	Slots       int
	Scratch     string
	Coordinator protocol.Coordinator
	// Patience is how long it keeps trying a coordinator that does not answer.
	Patience time.Duration
	// NewRunner is called once for each slot.
	NewRunner func() Runner

	mu           sync.Mutex
	running      map[schedule.AttemptID]*attempt // until their reports are acknowledged
	held         map[schedule.AttemptID]bool     // map outputs
	droppedBelow schedule.AttemptID
}

// A Runner runs one slot's attempts, one at a time.
type Runner interface {
	// Run returns soon after ctx ends, even if user code does not.
	Run(ctx context.Context, spec task.Spec, progress *task.Progress) task.Result
	Close()
}

type attempt struct {
	progress task.Progress
	cancel   context.CancelFunc
	ended    bool
}

// Join introduces the worker, or brings it back with the outputs that it holds.
func (w *Worker) Join(ctx context.Context) error {
	w.mu.Lock()
	join := schedule.Join{Worker: w.ID, Host: w.Host, Slots: w.Slots, Held: slices.Sorted(maps.Keys(w.held))}
	w.mu.Unlock()
	_, err := w.Coordinator.Join(ctx, protocol.Join{Join: join, Address: w.Address})
	return err
}

// Work runs tasks until the worker is dismissed, which returns nil, or until
// ctx ends or the coordinator is lost. No attempt is running afterwards.
func (w *Worker) Work(ctx context.Context) error {
	w.mu.Lock()
	w.running, w.held = map[schedule.AttemptID]*attempt{}, map[schedule.AttemptID]bool{}
	w.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	var group sync.WaitGroup
	defer w.dropOutputs(ctx, math.MaxUint64)
	defer group.Wait()
	defer cancel()
	for slot := range w.Slots {
		group.Go(func() { w.runSlot(ctx, slot, &group) })
	}
	return w.sendHeartbeats(ctx, &group)
}

// runSlot is the loop: ask, run, report.
func (w *Worker) runSlot(ctx context.Context, slot int, background *sync.WaitGroup) {
	unacknowledged := make(chan struct{}, maxUnacknowledged)
	runner := w.NewRunner()
	defer runner.Close()
	ask := protocol.Ask{Ask: schedule.Ask{Worker: w.ID, Slot: slot}}
	for ctx.Err() == nil {
		assignment, err := w.Coordinator.Ask(ctx, ask)
		if err != nil || assignment.Rejoin { // the heartbeats deal with both
			sleep(ctx, retryDelay)
			continue
		}
		ask.Result = nil
		if spec := assignment.Spec; spec != nil && spec.ID > ask.Last {
			ask.Last = spec.ID
			if result, wanted := w.run(ctx, runner, *spec); wanted {
				ask.Result = &result
				unacknowledged <- struct{}{}
				background.Go(func() {
					w.report(ctx, result)
					<-unacknowledged
				})
			}
		}
	}
}

// run returns the attempt's result, unless it was cancelled.
func (w *Worker) run(ctx context.Context, runner Runner, spec task.Spec) (result task.Result, wanted bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a := &attempt{cancel: cancel}
	w.mu.Lock()
	w.running[spec.ID] = a
	w.mu.Unlock()

	result = runner.Run(ctx, spec, &a.progress)

	w.mu.Lock()
	defer w.mu.Unlock()
	a.ended = true
	if result.Outcome == schedule.Succeeded && spec.Phase == task.Mapping && spec.Partitions > 0 {
		w.held[spec.ID] = true
	}
	if wanted = ctx.Err() == nil || result.Outcome == schedule.Succeeded; !wanted {
		delete(w.running, spec.ID)
	}
	return result, wanted
}

func (w *Worker) report(ctx context.Context, result task.Result) {
	for ctx.Err() == nil {
		if _, err := w.Coordinator.Report(ctx, result); err == nil {
			break
		}
		sleep(ctx, retryDelay)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.running, result.Attempt)
}

func (w *Worker) sendHeartbeats(ctx context.Context, background *sync.WaitGroup) error {
	for seq := uint64(0); ; {
		orders, err := persist(ctx, w.Patience, func(ctx context.Context) (protocol.Orders, error) {
			seq++
			orders, err := w.Coordinator.Heartbeat(ctx, w.heartbeat(seq))
			if err == nil && orders.Rejoin && !orders.Dismissed {
				err = w.Join(ctx)
			}
			return orders, err
		})
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("lost the coordinator: %w", err)
		}
		if err != nil || orders.Dismissed {
			return err
		}
		w.obey(ctx, orders, background)
	}
}

func (w *Worker) heartbeat(seq uint64) schedule.Heartbeat {
	w.mu.Lock()
	defer w.mu.Unlock()
	beat := schedule.Heartbeat{Worker: w.ID, Seq: seq, Held: slices.Sorted(maps.Keys(w.held))}
	for id, a := range w.running {
		if a.ended {
			a.progress.Activity.Add(1) // waiting to be acknowledged is not a hang
		}
		beat.Running = append(beat.Running, a.progress.Load(id))
	}
	return beat
}

func (w *Worker) obey(ctx context.Context, orders protocol.Orders, background *sync.WaitGroup) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, id := range orders.Cancel {
		if a, ok := w.running[id]; ok {
			a.cancel()
		}
	}
	if orders.DropBelow > w.droppedBelow {
		w.droppedBelow = orders.DropBelow
		background.Go(func() { w.dropOutputs(ctx, orders.DropBelow) }) // heartbeats must go on meanwhile
	}
}

// dropOutputs removes the map outputs with ids below limit.
func (w *Worker) dropOutputs(ctx context.Context, limit schedule.AttemptID) {
	w.mu.Lock()
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(w.held)), func(id schedule.AttemptID) bool { return id >= limit })
	maps.DeleteFunc(w.held, func(id schedule.AttemptID, _ bool) bool { return id < limit })
	w.mu.Unlock()
	var group errgroup.Group
	group.SetLimit(parallelRemovals)
	for _, id := range ids {
		group.Go(func() error { return disk.From(ctx).RemoveAll(task.MapOutputPath(w.Scratch, id)) })
	}
	_ = group.Wait() // what is left goes with the directory
}
