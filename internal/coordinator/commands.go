package coordinator

import (
	"context"
	"errors"
	"time"

	"github.com/quern/quern/internal/protocol"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
)

// event tells the scheduler something, and does what it then commands.
func (c *Coordinator) event(tell func(now time.Duration)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	tell(time.Since(c.started))
	commands := c.scheduler.Commands()
	for _, command := range commands {
		if c.round != nil {
			c.carryOut(command)
		}
	}
	if c.round != nil && !c.dismissed {
		c.config.Status.Observe(c.scheduler, commands, c.reported)
	}
}

func (c *Coordinator) carryOut(command schedule.Command) {
	r := c.round
	switch command := command.(type) {
	case schedule.Assign:
		r.assigned[command.Attempt] = command
		c.links[command.Worker].answer(command.Slot, protocol.Assignment{Spec: r.spec(command)})
	case schedule.Cancel:
		// A winner is listed until it is in the journal. Cancelling it would
		// cost a heartbeat for each task, each with all the worker's outputs.
		if !c.accepted[command.Attempt] {
			c.links[command.Worker].cancel(command.Attempt)
		}
	case schedule.Accept:
		c.accept(command)
	case schedule.Revoke:
		delete(r.results, command.Attempt) // its files go with the work area
	case schedule.RoundDone:
		r.done <- command
	case schedule.JobFailed:
		c.Fail(errors.New(r.explain(command)))
	}
}

func (c *Coordinator) accept(accept schedule.Accept) {
	r, result := c.round, c.reported
	if accept.Task.Kind == schedule.Map {
		result.Counters[task.MapLocalTasks] = 0
		if r.assigned[accept.Attempt].Local {
			result.Counters[task.MapLocalTasks] = 1
		}
	}
	if err := c.countSkipped(result, r.results[accept.Replaces]); err != nil {
		c.Fail(err)
	}
	delete(r.results, accept.Replaces)
	delete(r.assigned, accept.Attempt)
	r.results[accept.Attempt], c.accepted[accept.Attempt] = result, true
	c.journal.add(entry{Round: r.number, Completion: accept.Completion, Result: result})
}

// drop removes the files of an attempt that lost, to free their space early.
// If that fails, they go with the work area.
func (c *Coordinator) drop(ctx context.Context, loser *task.Result) {
	for _, part := range loser.Parts {
		c.drops.Go(func() { _ = c.claim.Drop(context.WithoutCancel(ctx), part) })
	}
}

// pause is a gap between ticks that only a stopped process explains.
const pause = time.Second

func (c *Coordinator) tick(now time.Duration) {
	if now-c.lastTick > pause {
		c.lastPause = now
	}
	c.lastTick = now
	c.scheduler.Tick(now)
}

// justPaused reports whether workers may have hung up on this process because
// it was stopped.
func (c *Coordinator) justPaused(now time.Duration) bool {
	return now-c.lastTick > pause || now-c.lastPause < pause
}
