package schedule

import (
	"fmt"
	"slices"
	"time"
)

// Report ends an attempt. A report on one that has already ended changes nothing,
// which is what keeps a task to one winner.
func (s *Scheduler) Report(now time.Duration, report Report) {
	s.advance(now)
	a := s.attempts[report.Attempt]
	if a == nil {
		return
	}
	s.hearFrom(a.Worker)
	s.end(a, report.Outcome, report.Error)
	switch report.Outcome {
	case Succeeded:
		s.learnPace(a, report.Bytes)
		s.withdrawComplaints(a)
		s.accept(a, report.Digest)
	case HostFault:
		s.setState(a.worker, Faulty, report.Error)
	case FetchMissing:
		s.handleMissing(report)
	case FetchTimedOut:
		s.handleTimeout(a, report)
	case Fatal:
		s.failJob(a.Attempt, report.Error)
	}
	s.settle()
}

// end takes an attempt off the books. If that leaves its task undone and with no
// attempt, the task goes back in line, or has failed too often and fails the job.
func (s *Scheduler) end(a *attempt, outcome Outcome, message string) {
	t := a.task
	delete(s.attempts, a.Attempt)
	a.worker.slots[a.Slot].attempt = nil
	t.running = slices.DeleteFunc(t.running, func(other *attempt) bool { return other == a })
	s.round.tally(a, -1)
	s.emit(Ended{Attempt: a.Attempt, Task: t.id, Worker: a.Worker, Outcome: outcome, Error: message})

	charged := outcome == Failed || outcome == Hung
	if charged {
		t.failures++
	}
	if charged || outcome == FetchTimedOut {
		t.avoid(a.worker)
	}
	if outcome == Succeeded || t.state == Completed || len(t.running) > 0 {
		return
	}
	t.requeue()
	if charged && t.failures >= s.config.MaxAttempts {
		often := ""
		if t.failures > 1 {
			often = fmt.Sprintf(" %d times, last", t.failures)
		}
		s.failJob(a.Attempt, fmt.Sprintf("%v failed%s on %s: %s", t.id, often, a.worker.host, message))
	}
}

// cancel ends an attempt that its worker is still running.
func (s *Scheduler) cancel(a *attempt, outcome Outcome, message string) {
	s.emit(Cancel{Attempt: a.Attempt, Worker: a.Worker})
	s.end(a, outcome, message)
}

func (s *Scheduler) cancelAll(t *task, outcome Outcome) {
	for len(t.running) > 0 {
		s.cancel(t.running[0], outcome, "")
	}
}

func (t *task) avoid(w *worker) {
	if !slices.Contains(t.failedOn, w) {
		t.failedOn = append(t.failedOn, w)
	}
}
