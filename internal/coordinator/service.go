package coordinator

import (
	"context"
	"time"

	"github.com/quern/quern/internal/protocol"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
)

var _ protocol.Coordinator = (*Coordinator)(nil)

// Brief implements protocol.Coordinator.
func (c *Coordinator) Brief(context.Context, struct{}) (protocol.Briefing, error) {
	return c.config.Briefing, nil
}

// Join implements protocol.Coordinator.
func (c *Coordinator) Join(ctx context.Context, join protocol.Join) (struct{}, error) {
	c.event(func(now time.Duration) {
		if c.links[join.Worker] == nil {
			c.links[join.Worker] = newLink()
		}
		c.links[join.Worker].address = join.Address
		c.scheduler.Join(now, join.Join)
		c.watch(ctx, join.Worker)
	})
	return struct{}{}, nil
}

// Ask implements protocol.Coordinator.
func (c *Coordinator) Ask(ctx context.Context, ask protocol.Ask) (protocol.Assignment, error) {
	if ask.Result != nil {
		c.receive(ctx, *ask.Result)
	}
	answer := make(chan protocol.Assignment, 1)
	c.event(func(now time.Duration) {
		if c.scheduler.Ask(now, ask.Ask) {
			c.links[ask.Worker].asks[ask.Slot] = answer
		} else {
			answer <- protocol.Assignment{Rejoin: true}
		}
	})
	select {
	case assignment := <-answer:
		return assignment, nil
	case <-time.After(protocol.AskInterval):
		return protocol.Assignment{}, nil
	case <-ctx.Done():
		return protocol.Assignment{}, ctx.Err()
	}
}

// Heartbeat implements protocol.Coordinator. It is held open for a moment, so
// that orders go out at once.
func (c *Coordinator) Heartbeat(ctx context.Context, beat schedule.Heartbeat) (orders protocol.Orders, err error) {
	var l *link
	c.config.Status.Advance(beat.Running)
	c.event(func(now time.Duration) {
		orders.Dismissed = c.dismissed
		if orders.Rejoin = !c.scheduler.Heartbeat(now, beat); !orders.Rejoin {
			if l = c.links[beat.Worker]; beat.Seq > l.lastSeq {
				l.lastSeq = beat.Seq
				c.watch(ctx, beat.Worker)
			}
		}
	})
	if orders.Rejoin || orders.Dismissed {
		return orders, nil
	}
	select {
	case <-l.wake:
	case <-time.After(protocol.HeartbeatInterval):
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	l.sent, l.cancels = l.cancels, nil
	return protocol.Orders{Cancel: l.sent, DropBelow: c.dropBelow, Dismissed: c.dismissed}, ctx.Err()
}

// Report implements protocol.Coordinator.
func (c *Coordinator) Report(ctx context.Context, result task.Result) (struct{}, error) {
	c.receive(ctx, result)
	return struct{}{}, c.journal.await(ctx)
}

// receive passes a result to the scheduler, which ignores one that it has seen.
func (c *Coordinator) receive(ctx context.Context, result task.Result) {
	c.config.Profiles.Add(uint64(result.Attempt), result.Profile)
	result.Profile = nil // which is not for the journal
	if result.Counters == nil {
		result.Counters = task.Counters{}
	}
	c.event(func(now time.Duration) {
		if c.round == nil {
			return
		}
		if result.Crashed && c.config.Briefing.Settings.SkipLimit > 0 {
			c.round.excuseCrash(&result)
		}
		c.reported = &result
		c.scheduler.Report(now, result.Report)
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.round != nil && !c.accepted[result.Attempt] {
		c.drop(ctx, &result)
	}
}

// Locate implements protocol.Coordinator.
func (c *Coordinator) Locate(_ context.Context, locate protocol.Locate) (protocol.Locations, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps, ok := c.scheduler.Locations(locate.Reduce, locate.First, min(locate.Count, protocol.LocationsPage))
	if !ok {
		return protocol.Locations{}, nil
	}
	addresses := map[schedule.WorkerID]string{}
	for _, m := range maps {
		addresses[m.Worker] = c.links[m.Worker].address
	}
	return protocol.Locations{Maps: maps, Addresses: addresses}, nil
}

// Leave implements protocol.Coordinator.
func (c *Coordinator) Leave(_ context.Context, leave protocol.Leave) (struct{}, error) {
	c.event(func(now time.Duration) {
		l := c.links[leave.Worker]
		if l == nil {
			c.config.Log.Warn("a worker cannot join", "worker", leave.Worker, "reason", leave.Reason)
			return
		}
		if signal(l.left); !c.dismissed {
			c.scheduler.Lose(now, leave.Worker, leave.Reason)
		}
	})
	return struct{}{}, nil
}

// Dismiss tells the workers that the job has ended. The function that it
// returns waits until they have cleaned up and left, or until ctx ends.
func (c *Coordinator) Dismiss() (wait func(ctx context.Context)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dismissed = true
	var present []*link
	for _, w := range c.scheduler.Workers() {
		if l := c.links[w.ID]; w.State != schedule.Gone {
			signal(l.wake)
			present = append(present, l)
		}
	}
	return func(ctx context.Context) {
		for _, l := range present {
			select {
			case <-l.left:
			case <-ctx.Done():
			}
		}
	}
}
