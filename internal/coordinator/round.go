package coordinator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
)

// A round is what the scheduler is working through: the tasks of one phase,
// or the maps and reduces of one stage.
type round struct {
	number int
	shared task.Spec // what its tasks have in common
	maps   []mapTask
	// assigned holds each running attempt, and those whose end could be the job's.
	assigned map[schedule.AttemptID]schedule.Assign
	results  map[schedule.AttemptID]*task.Result // of the winners
	// crashers has an entry for each map that has crashed, if records may be skipped.
	crashers map[int][]task.Place
	skipped  int // by the whole job so far
	done     chan schedule.RoundDone
}

// runRound returns the results of the winners: the maps', then the reduces'.
func (c *Coordinator) runRound(ctx context.Context, shared task.Spec, maps []mapTask) ([]*task.Result, error) {
	shared.Maps = len(maps)
	r := &round{
		number: c.rounds, shared: shared, maps: maps, skipped: len(c.outcome.Skipped),
		assigned: map[schedule.AttemptID]schedule.Assign{},
		results:  map[schedule.AttemptID]*task.Result{},
		crashers: map[int][]task.Place{},
		done:     make(chan schedule.RoundDone, 1),
	}
	c.rounds++
	spec := schedule.Round{Reduces: shared.Partitions}
	for _, m := range maps {
		spec.Maps = append(spec.Maps, schedule.Split{Bytes: m.split.Size(), Hosts: m.split.Hosts})
	}
	for _, e := range c.history.rounds[r.number] {
		spec.Restored = append(spec.Restored, e.Completion)
		r.results[e.Completion.Attempt] = e.Result
	}
	c.event(func(now time.Duration) {
		c.round = r
		c.recordRound(r)
		c.scheduler.StartRound(now, spec)
	})
	done, err := c.await(ctx, r)

	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.round = nil // no task starts any more, and no worker is missed
		c.config.Status.Stop()
		return nil, err
	}
	var results []*task.Result
	r.skipped = len(c.outcome.Skipped) // counted afresh, restored tasks included
	for _, id := range slices.Concat(done.Maps, done.Reduces) {
		c.dropBelow = max(c.dropBelow, id+1)
		results = append(results, r.results[id])
		if err := c.countSkipped(r.results[id], nil); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// await keeps the scheduler's time until the round is done.
func (c *Coordinator) await(ctx context.Context, r *round) (schedule.RoundDone, error) {
	ticker := time.NewTicker(schedule.TickInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			c.event(c.tick)
		case done := <-r.done:
			if c.config.Foreign { // whose workers, once dismissed, could not redo what a crash lost
				return done, c.journal.sync(ctx)
			}
			return done, nil
		case err := <-c.failure:
			return schedule.RoundDone{}, err
		case <-ctx.Done():
			return schedule.RoundDone{}, context.Cause(ctx)
		}
	}
}

func (r *round) spec(assign schedule.Assign) *task.Spec {
	spec := r.shared
	spec.ID, spec.Index = assign.Attempt, assign.Task.Index
	if assign.Task.Kind == schedule.Reduce {
		spec.Phase, spec.Bounds = task.Reducing, nil
		return &spec
	}
	spec.Input, spec.Split = r.maps[spec.Index].input, r.maps[spec.Index].split
	spec.Crashers, spec.Trace = r.crashers[spec.Index]
	return &spec
}

// excuseCrash turns a map's crash into a free retry, if the next attempt can
// get further: first by tracing its records, then by skipping the one found.
func (r *round) excuseCrash(result *task.Result) {
	assign, ok := r.assigned[result.Attempt]
	if !ok || assign.Task.Kind != schedule.Map {
		return
	}
	known, traced := r.crashers[assign.Task.Index]
	switch {
	case result.CrashedAt != nil && !slices.Contains(known, *result.CrashedAt):
		known = append(slices.Clip(known), *result.CrashedAt)
	case traced:
		return
	}
	r.crashers[assign.Task.Index], result.Outcome = known, schedule.Retry
}

// countSkipped holds the job to its limit on bad records. replaced may be nil.
func (c *Coordinator) countSkipped(result, replaced *task.Result) error {
	r, limit := c.round, c.config.Briefing.Settings.SkipLimit
	if r.shared.Phase != task.Mapping || len(result.Skipped) == 0 {
		return nil
	}
	if r.skipped += len(result.Skipped); replaced != nil {
		r.skipped -= len(replaced.Skipped)
	}
	if last := result.Skipped[len(result.Skipped)-1]; r.skipped > limit {
		return task.TooManySkipped(limit, fmt.Sprintf("%s, offset %d: %s", last.File, last.Offset, last.Reason))
	}
	return nil
}

// explain adds the input of the map that failed, if the reason does not name it.
func (r *round) explain(failed schedule.JobFailed) string {
	assign, ok := r.assigned[failed.Attempt]
	if !ok || assign.Task.Kind != schedule.Map {
		return failed.Reason
	}
	pieces := r.maps[assign.Task.Index].split.Pieces
	for _, p := range pieces {
		if strings.Contains(failed.Reason, p.Name) {
			return failed.Reason
		}
	}
	switch len(pieces) {
	case 0:
		return failed.Reason
	case 1:
		return fmt.Sprintf("%s\nits input: %s, from offset %d", failed.Reason, pieces[0].Name, pieces[0].Offset)
	}
	return fmt.Sprintf("%s\nits input: %d files, from %s to %s", failed.Reason, len(pieces), pieces[0].Name, pieces[len(pieces)-1].Name)
}
