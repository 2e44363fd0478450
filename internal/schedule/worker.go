package schedule

import (
	"fmt"
	"slices"
	"time"
)

// WorkerState is where a worker stands.
type WorkerState uint8

// The states of a worker. Only a Usable one is given tasks.
const (
	Gone   WorkerState = iota // silent, disconnected or left; it may join again
	Usable                    // in good standing
	Faulty                    // had a host fault; it still serves its map outputs
	Barred                    // cut off from other workers; it gets another chance
)

func (w WorkerState) String() string { return [...]string{"gone", "usable", "faulty", "barred"}[w] }

type worker struct {
	id     WorkerID
	host   string
	state  WorkerState
	reason string // for the state

	slots   []slot
	waiting bool // it is in Scheduler.waiting
	speed   speed
	outputs []*task // the maps that it is the owner of

	heardAt   time.Duration
	heartbeat uint64 // the highest Seq seen

	bars        int // how often it has been Barred
	barredUntil time.Duration
}

// slot is a place for one attempt. With none, it is still not free until it
// asks: a cancelled attempt takes time to stop.
type slot struct {
	attempt *attempt
	free    bool
}

func (w *worker) freeSlot() int {
	return slices.IndexFunc(w.slots, func(s slot) bool { return s.free })
}

func (w *worker) canStart() bool { return w.state == Usable && w.freeSlot() >= 0 }

// attempts yields what the worker is running. Attempts may be ended meanwhile.
func (w *worker) attempts(yield func(*attempt) bool) {
	for i := range w.slots {
		if a := w.slots[i].attempt; a != nil && !yield(a) {
			return
		}
	}
}

// Join admits a worker. Map outputs that it holds from before are used again if
// nothing has replaced them. Joining twice does no harm.
func (s *Scheduler) Join(now time.Duration, join Join) {
	s.advance(now)
	w := s.workerByID[join.Worker]
	if w == nil {
		w = &worker{id: join.Worker, host: join.Host, slots: make([]slot, join.Slots)}
		s.workerByID[w.id] = w
		s.workers = append(s.workers, w)
		s.setState(w, Usable, "")
	} else if w.state == Gone {
		s.setState(w, Usable, "joined again")
	}
	w.heardAt = s.clock
	for _, id := range join.Held {
		if t := s.round.outputs[id]; t != nil {
			s.maybeRegain(w, t)
		}
	}
	s.settle()
}

// Lose gives up on a worker without waiting for the timeout, because it has left
// or its connection has plainly died.
func (s *Scheduler) Lose(now time.Duration, id WorkerID, reason string) {
	s.advance(now)
	if w := s.workerByID[id]; w != nil && w.state != Gone {
		s.lose(w, reason)
	}
	s.settle()
}

// lose returns to idle all that a worker was running and all that it served. Its
// completed reduces stand: they are in shared storage.
func (s *Scheduler) lose(w *worker, reason string) {
	s.setState(w, Gone, reason)
	for a := range w.attempts {
		s.end(a, Lost, reason)
	}
	w.loseOutputs(func(*task) bool { return true })
	s.dropComplaints(func(c *complaint) bool { return c.against == w })
}

// loseOutputs returns some of a worker's completed maps to idle.
func (w *worker) loseOutputs(lost func(*task) bool) {
	w.outputs = slices.DeleteFunc(w.outputs, func(t *task) bool {
		if !lost(t) {
			return false
		}
		t.owner = nil
		t.requeue()
		return true
	})
}

// maybeRegain completes a lost map again if its output has turned up on w.
func (s *Scheduler) maybeRegain(w *worker, t *task) {
	if t.state == Completed {
		return
	}
	t.awaited = false
	t.phase.retries = slices.DeleteFunc(t.phase.retries, func(other *task) bool { return other == t })
	s.complete(t, w)
}

// hearFrom notes a sign of life. It returns nil for a worker that must join.
func (s *Scheduler) hearFrom(id WorkerID) *worker {
	w := s.workerByID[id]
	if w == nil || w.state == Gone {
		return nil
	}
	w.heardAt = s.clock
	return w
}

// checkWorkers applies the timers of every worker.
func (s *Scheduler) checkWorkers() {
	timeout := s.config.WorkerTimeout
	for _, w := range s.workers {
		switch {
		case w.state != Gone && timeout > 0 && s.clock-w.heardAt > timeout:
			s.lose(w, fmt.Sprintf("silent for %v", timeout))
		case w.state == Barred && s.clock >= w.barredUntil:
			s.setState(w, Usable, "given another chance")
		}
	}
}

// handleNoWorkers finds a way on for a round without a usable worker, or fails
// the job if waiting cannot help.
func (s *Scheduler) handleNoWorkers() {
	if w := s.findWorker(Barred); w != nil {
		s.setState(w, Usable, "no other worker is left")
		return
	}
	if len(s.attempts) > 0 {
		return // they may yet finish the round
	}
	w := s.findWorker(Faulty)
	if w == nil {
		if s.config.MoreWorkers {
			return
		}
		w = s.findWorker(Gone)
	}
	if w == nil {
		s.failJob(0, "no worker has joined")
		return
	}
	s.failJob(0, fmt.Sprintf("no usable worker is left: %s on %s: %s", w.id, w.host, w.reason))
}

func (s *Scheduler) setState(w *worker, state WorkerState, reason string) {
	if w.state == state {
		return
	}
	if w.state == Usable {
		s.usableSlots -= len(w.slots)
	}
	if state == Usable {
		s.usableSlots += len(w.slots)
		s.markWaiting(w)
	}
	w.state, w.reason = state, reason
	s.emit(WorkerChanged{Worker: w.id, State: state, Reason: reason})
}

func (s *Scheduler) findWorker(state WorkerState) *worker {
	for _, w := range s.workers {
		if w.state == state {
			return w
		}
	}
	return nil
}

func (s *Scheduler) anyUsable(match func(*worker) bool) bool {
	return slices.ContainsFunc(s.workers, func(w *worker) bool { return w.state == Usable && match(w) })
}
