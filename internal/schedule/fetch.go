package schedule

import (
	"fmt"
	"slices"
	"time"
)

const (
	// maxFetchFailures is how many outputs of one map may prove unreadable.
	maxFetchFailures = 10
	// repeatsToConvict is how many timeouts in a row, seen from one host, stand
	// in for a second witness. There may be no other host to ask.
	repeatsToConvict = 3
	// firstBar is how long a worker is first barred for. It doubles each time, so
	// that a lasting fault stops costing work.
	firstBar     = 15 * time.Second
	maxDoublings = 16
)

// Location says where the output of a map is.
type Location struct {
	Worker  WorkerID
	Attempt AttemptID
}

// Locations returns what a running reduce should read from up to limit maps,
// starting at index first. It returns false if one of them is lost or the reduce
// attempt has ended.
func (s *Scheduler) Locations(reduce AttemptID, first, limit int) ([]Location, bool) {
	maps := s.round.maps.tasks
	if a := s.attempts[reduce]; a == nil || a.Task.Kind != Reduce || first < 0 || first > len(maps) || limit < 0 {
		return nil, false
	}
	page := make([]Location, min(limit, len(maps)-first))
	for i := range page {
		t := &maps[first+i]
		if t.state != Completed {
			return nil, false
		}
		page[i] = Location{Worker: t.owner.id, Attempt: t.winner}
	}
	return page, true
}

// handleMissing believes an owner that cannot produce an output.
func (s *Scheduler) handleMissing(report Report) {
	missing := map[AttemptID]bool{}
	for _, id := range report.Sources {
		missing[id] = true
	}
	for _, owner := range s.round.owners(report.Sources) {
		s.condemn(owner, report, func(t *task) bool { return missing[t.winner] })
	}
}

// condemn loses some of an owner's outputs for good, even if it still lists them.
func (s *Scheduler) condemn(owner *worker, report Report, unreadable func(*task) bool) {
	var exhausted *task
	owner.loseOutputs(func(t *task) bool {
		if !unreadable(t) {
			return false
		}
		delete(s.round.outputs, t.winner)
		t.avoid(owner)
		if t.fetchFailures++; t.fetchFailures >= maxFetchFailures {
			exhausted = t
		}
		return true
	})
	if exhausted != nil {
		s.failJob(report.Attempt, fmt.Sprintf("the output of %v was unreadable %d times, last on %s: %s",
			exhausted.id, maxFetchFailures, owner.host, report.Error))
	}
}

// complaint records that reduces on one host cannot reach a worker.
type complaint struct {
	from    string
	against *worker
	repeats int
	at      time.Duration // of the last repeat
}

// handleTimeout looks for the side that is at fault, which one timeout cannot tell.
func (s *Scheduler) handleTimeout(a *attempt, report Report) {
	witness := a.worker
	if witness.state != Usable {
		return
	}
	owners := s.round.owners(report.Sources)
	for _, owner := range owners {
		s.complain(a, owner)
	}
	if s.isCutOff(witness.host) && s.anyUsable(func(w *worker) bool { return w.host != witness.host }) {
		s.dropComplaints(func(c *complaint) bool { return c.from == witness.host })
		s.bar(witness, "it cannot reach most other hosts")
		return
	}
	for _, owner := range owners {
		if s.isConvicted(owner) {
			s.dropComplaints(func(c *complaint) bool { return c.against == owner || c.from == owner.host })
			s.bar(owner, "other workers cannot reach it")
			s.condemn(owner, report, func(*task) bool { return true })
		}
	}
}

func (s *Scheduler) complain(a *attempt, owner *worker) {
	for _, c := range s.complaints {
		if c.from == a.worker.host && c.against == owner {
			// Attempts that ran side by side saw the same outage.
			if a.started >= c.at {
				c.repeats++
				c.at = s.clock
			}
			return
		}
	}
	s.complaints = append(s.complaints, &complaint{from: a.worker.host, against: owner, repeats: 1, at: s.clock})
}

// isCutOff reports whether a host has failed against several others, and against
// most of those that have anything to fetch.
func (s *Scheduler) isCutOff(host string) bool {
	unreached, serving := map[string]bool{}, map[string]bool{}
	for _, c := range s.complaints {
		if c.from == host && c.against.host != host {
			unreached[c.against.host] = true
		}
	}
	for _, w := range s.workers {
		if len(w.outputs) > 0 && w.host != host {
			serving[w.host] = true
		}
	}
	return len(unreached) >= 2 && 2*len(unreached) > len(serving)
}

func (s *Scheduler) isConvicted(owner *worker) bool {
	witnesses := 0
	for _, c := range s.complaints {
		if c.against == owner {
			if witnesses++; witnesses >= 2 || c.repeats >= repeatsToConvict {
				return true
			}
		}
	}
	return false
}

func (s *Scheduler) bar(w *worker, reason string) {
	if w.state == Usable {
		w.barredUntil = s.clock + firstBar<<min(w.bars, maxDoublings)
		w.bars++
		s.setState(w, Barred, reason)
	}
}

// withdrawComplaints forgets what a host said before it began a reduce that has
// now succeeded, and so has reached every owner.
func (s *Scheduler) withdrawComplaints(a *attempt) {
	if a.Task.Kind == Reduce {
		s.dropComplaints(func(c *complaint) bool { return c.from == a.worker.host && c.at <= a.started })
	}
}

func (s *Scheduler) dropComplaints(match func(*complaint) bool) {
	s.complaints = slices.DeleteFunc(s.complaints, match)
}

// owners returns the workers that serve the given outputs. Outputs that are lost
// or replaced already have none, so many reports of one loss count once.
func (r *round) owners(outputs []AttemptID) []*worker {
	var owners []*worker
	for _, id := range outputs {
		if t := r.outputs[id]; t != nil && t.owner != nil && !slices.Contains(owners, t.owner) {
			owners = append(owners, t.owner)
		}
	}
	return owners
}
