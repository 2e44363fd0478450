package schedule

import (
	"slices"
	"time"
)

// Ask offers a slot. It returns false if the worker must join first.
func (s *Scheduler) Ask(now time.Duration, ask Ask) bool {
	s.advance(now)
	w := s.hearFrom(ask.Worker)
	if w == nil || ask.Slot < 0 || ask.Slot >= len(w.slots) {
		return false
	}
	slot := &w.slots[ask.Slot]
	if a := slot.attempt; a != nil {
		if ask.Last < a.Attempt {
			// The answer was lost, or this is an old request. Repeating is safe.
			repeat := a.Assign
			repeat.Repeat = true
			s.emit(repeat)
			return true
		}
		s.end(a, Lost, "its slot moved on without a report")
	}
	slot.free = true
	s.markWaiting(w)
	s.settle()
	return true
}

func (s *Scheduler) markWaiting(w *worker) {
	if !w.waiting {
		w.waiting = true
		s.waiting = append(s.waiting, w)
	}
}

// assignTasks fills free slots, best matches first. No slot stays empty for the
// sake of locality, and a slow worker gets only what the others have no room for.
func (s *Scheduler) assignTasks() {
	p := s.round.openPhase()
	if p == nil {
		return
	}
	for _, group := range [...]speed{normal, slow} {
		if len(p.retries) > 0 {
			s.offer(group, func(w *worker) *task { return s.pickRetry(p, w) })
		}
		if len(p.fresh) > 0 {
			s.offer(group, func(w *worker) *task { return p.local[w.host].pop() })
			s.offer(group, func(*worker) *task { return p.fresh.pop() })
		}
	}
	// A slot that is still free has nothing better to do: the phase nears its end.
	if len(s.round.stragglers) > 0 && s.hasRoomForBackup() {
		group := normal
		if !s.anyUsable(func(w *worker) bool { return w.speed == normal }) {
			group = slow // which still beats an attempt that is stuck
		}
		s.offer(group, func(w *worker) *task { return s.pickStraggler(p, w) })
	}
}

// openPhase returns the phase whose tasks may start, if any. Lost maps thus go
// before reduces, which could do nothing but wait for them.
func (r *round) openPhase() *phase {
	switch {
	case r.over:
		return nil
	case r.maps.isComplete():
		return &r.reduces
	case r.needsMaps():
		return &r.maps
	}
	return nil
}

// offer lets the waiting workers of one speed pick tasks until none wants more.
// They take turns, so that a few tasks spread over many workers.
func (s *Scheduler) offer(group speed, pick func(*worker) *task) {
	for again := true; again; {
		again = false
		for _, w := range s.waiting {
			if w.speed != group || !w.canStart() {
				continue
			}
			if t := pick(w); t != nil {
				s.start(t, w)
				again = true
			}
		}
		s.waiting = slices.DeleteFunc(s.waiting, func(w *worker) bool {
			w.waiting = w.canStart()
			return !w.waiting
		})
	}
}

// pickRetry takes a task that has failed before, and that w may try.
func (s *Scheduler) pickRetry(p *phase, w *worker) *task {
	for i, t := range p.retries {
		if s.mayRetry(t, w) {
			p.retries[i] = p.retries[0]
			p.retries = p.retries[1:]
			return t
		}
	}
	return nil
}

// mayRetry keeps a task from a worker where it failed, until it has failed on
// all. A broken worker fails fast and so is always the first to ask.
func (s *Scheduler) mayRetry(t *task, w *worker) bool {
	untried := func(w *worker) bool { return !slices.Contains(t.failedOn, w) }
	return untried(w) || !s.anyUsable(untried)
}

// start begins an attempt at t in a free slot of w.
func (s *Scheduler) start(t *task, w *worker) {
	s.lastAttempt++
	a := &attempt{
		Assign: Assign{
			Attempt: s.lastAttempt,
			Task:    t.id,
			Worker:  w.id,
			Slot:    w.freeSlot(),
			Backup:  t.state == InProgress,
			Local:   slices.Contains(t.input.Hosts, w.host),
		},
		task: t, worker: w,
		started: s.clock, activeAt: s.clock, movedAt: s.clock,
	}
	s.attempts[a.Attempt] = a
	w.slots[a.Slot] = slot{attempt: a}
	t.running = append(t.running, a)
	t.become(InProgress)
	s.round.tally(a, +1)
	s.emit(a.Assign)
}

// tally adds an attempt to the round's counts, or takes it out.
func (r *round) tally(a *attempt, n int) {
	if a.Backup {
		r.backups += n
	}
	if a.Task.Kind == Reduce && !a.progress.Fetched {
		r.fetching += n
	}
}
