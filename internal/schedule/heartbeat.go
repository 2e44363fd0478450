package schedule

import (
	"fmt"
	"time"
)

// Heartbeat compares what a worker has with what it should have, and mends the
// difference. It returns false if the worker must join first.
//
// A heartbeat may have been composed before an assignment arrived or a map
// finished. So a thing counts as missing only if an earlier heartbeat listed it.
func (s *Scheduler) Heartbeat(now time.Duration, beat Heartbeat) bool {
	s.advance(now)
	w := s.hearFrom(beat.Worker)
	if w == nil {
		return false
	}
	if beat.Seq > w.heartbeat {
		w.heartbeat = beat.Seq
		s.checkRunning(w, beat.Running)
		s.checkHeld(w, beat.Held)
		s.settle()
	}
	return true
}

func (s *Scheduler) checkRunning(w *worker, running []Progress) {
	for _, progress := range running {
		if a := s.attempts[progress.Attempt]; a != nil {
			a.listedIn = w.heartbeat
			s.noteProgress(a, progress)
		} else if progress.Attempt.Epoch() <= s.config.Epoch { // leave a successor's work alone
			s.emit(Cancel{Attempt: progress.Attempt, Worker: w.id})
		}
	}
	timeout := s.config.TaskTimeout
	for a := range w.attempts {
		overdue := timeout > 0 && s.clock-a.activeAt > timeout
		switch {
		case w.stoppedListing(a.listedIn):
			s.end(a, Lost, "its worker no longer runs it")
		case overdue && a.listedIn == 0:
			s.cancel(a, Lost, "its worker never began it")
		case overdue:
			s.cancel(a, Hung, fmt.Sprintf("no progress for %v", timeout))
		}
	}
}

func (s *Scheduler) noteProgress(a *attempt, progress Progress) {
	if progress != a.progress {
		a.activeAt = s.clock
	}
	if progress.Done > a.progress.Done {
		a.movedAt = s.clock
	}
	s.round.tally(a, -1)
	a.progress = progress
	s.round.tally(a, +1)
}

func (s *Scheduler) checkHeld(w *worker, held []AttemptID) {
	for _, id := range held {
		if t := s.round.outputs[id]; t != nil {
			s.maybeRegain(w, t)
			t.listedIn = w.heartbeat
		}
	}
	w.loseOutputs(func(t *task) bool { return w.stoppedListing(t.listedIn) })
}

func (w *worker) stoppedListing(listedIn uint64) bool {
	return listedIn != 0 && listedIn != w.heartbeat
}
