package coordinator

import (
	"github.com/quern/quern/internal/input"
)

// recordRound tells the job's record of a round that is about to start.
func (c *Coordinator) recordRound(r *round) {
	splits := make([]input.Split, len(r.maps))
	for i, m := range r.maps {
		splits[i] = m.split
	}
	c.config.Status.StartRound(r.shared, splits)
	for _, e := range c.history.rounds[r.number] {
		c.config.Status.Restore(e.Completion.Task, e.Result)
	}
}
