package coordinator

import (
	"context"
	"slices"
	"time"

	"github.com/quern/quern/internal/protocol"
	"github.com/quern/quern/internal/schedule"
)

// A link is the coordinator's side of the calls that one worker has open.
type link struct {
	address string
	asks    map[int]chan protocol.Assignment // by slot
	cancels []schedule.AttemptID
	sent    []schedule.AttemptID // the cancels in the last orders
	wake    chan struct{}        // ends the wait of a heartbeat
	lastSeq uint64
	// beats is the connection of its latest heartbeat.
	beats context.Context
	left  chan struct{}
}

func newLink() *link {
	return &link{asks: map[int]chan protocol.Assignment{}, wake: make(chan struct{}, 1), left: make(chan struct{}, 1)}
}

// watch loses a worker as soon as the connection that call came over is closed,
// unless its heartbeats have moved to another by then.
func (c *Coordinator) watch(call context.Context, id schedule.WorkerID) {
	l, connection := c.links[id], protocol.Connection(call)
	if connection == l.beats {
		return
	}
	l.beats = connection
	context.AfterFunc(connection, func() {
		c.event(func(now time.Duration) {
			if l.beats == connection && !c.justPaused(now) && !c.dismissed {
				c.scheduler.Lose(now, id, "its connection was closed")
			}
		})
	})
}

// answer replies to a slot's open Ask. With none, its next one is answered.
func (l *link) answer(slot int, assignment protocol.Assignment) {
	if ask, ok := l.asks[slot]; ok {
		ask <- assignment
		delete(l.asks, slot)
	}
}

// cancel hurries only news. Each heartbeat that lists an attempt which is still
// stopping repeats its cancel, and answering those at once would spin.
func (l *link) cancel(id schedule.AttemptID) {
	l.cancels = append(l.cancels, id)
	if !slices.Contains(l.sent, id) {
		signal(l.wake)
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
