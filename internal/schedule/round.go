package schedule

import (
	"fmt"
	"time"
)

// maxRedos is how often a round may start its reduces over.
const maxRedos = 8

// round is one pass of maps and reduces.
//
// Every reduce that is running or completed has read only outputs with the maps'
// current digests. Each reduce reads every map, so that is all that needs to be
// known about who read what.
type round struct {
	maps, reduces phase
	over          bool

	// outputs finds a map by its winner, while that output is usable or may
	// become so again. It is empty in a round without reduces.
	outputs map[AttemptID]*task

	inGrace  bool // some maps may be awaited
	graceEnd time.Duration

	fetching   int // running reduce attempts that do not have all their input
	backups    int // running backup attempts
	stragglers []straggler
	redos      int
}

// StartRound begins a round, which must not be done while another is under way.
// If Restored completes it, RoundDone follows at once.
func (s *Scheduler) StartRound(now time.Duration, spec Round) {
	if !s.round.over {
		panic("schedule: the last round is still under way")
	}
	if s.failed {
		return
	}
	s.advance(now)
	r := &round{outputs: map[AttemptID]*task{}, graceEnd: s.clock + s.config.ResumeGrace}
	s.round = r
	r.maps.init(Map, len(spec.Maps))
	r.reduces.init(Reduce, spec.Reduces)
	for i, split := range spec.Maps {
		r.maps.tasks[i].input = split
	}
	r.restore(spec.Restored)
	r.enqueue(&r.maps)
	r.enqueue(&r.reduces)
	s.maybeEndGrace()
	s.settle()
}

// restore replays the journal. A map that changed its digest revoked the reduces
// before it, so that one record does both and no crash can part them.
func (r *round) restore(journal []Completion) {
	var standing []Completion
	for _, c := range journal {
		if c.Task.Kind == Reduce {
			standing = append(standing, c)
			continue
		}
		t := &r.maps.tasks[c.Task.Index]
		if t.differs(c.Digest) {
			standing = nil
		}
		t.winner, t.digest = c.Attempt, c.Digest
	}
	for _, c := range standing {
		r.reduces.tasks[c.Task.Index].winner = c.Attempt
	}
}

// enqueue gives the tasks of a new round their first state.
func (r *round) enqueue(p *phase) {
	for _, t := range p.inStartingOrder() {
		switch {
		case t.winner == 0:
			t.requeue()
		case r.staysOnWorker(t):
			r.outputs[t.winner] = t
			t.awaited, r.inGrace = true, true
		default:
			t.become(Completed)
		}
	}
}

// maybeEndGrace stops waiting for the workers that hold restored maps.
func (s *Scheduler) maybeEndGrace() {
	r := s.round
	if !r.inGrace || s.clock < r.graceEnd {
		return
	}
	r.inGrace = false
	for i := range r.maps.tasks {
		if t := &r.maps.tasks[i]; t.awaited {
			t.awaited = false
			t.requeue()
		}
	}
}

// accept makes an attempt that has succeeded the winner of its task.
func (s *Scheduler) accept(a *attempt, digest uint64) {
	r, t := s.round, a.task
	changed := t.differs(digest)
	s.emit(Accept{Completion: Completion{t.id, a.Attempt, digest}, Worker: a.Worker, Replaces: t.winner})
	delete(r.outputs, t.winner)
	t.winner, t.digest = a.Attempt, digest
	s.complete(t, a.worker)
	if changed {
		s.redoReduces(t)
	}
}

// complete marks a task as done by w, and stops its other attempts.
func (s *Scheduler) complete(t *task, w *worker) {
	t.become(Completed)
	s.cancelAll(t, Superseded)
	if s.round.staysOnWorker(t) {
		s.round.outputs[t.winner] = t
		t.owner, t.listedIn = w, 0
		w.outputs = append(w.outputs, t)
	}
}

// redoReduces starts the reduces over, because a map came out differently the
// second time. A record that moved between partitions would otherwise be in the
// result twice, or not at all.
func (s *Scheduler) redoReduces(changed *task) {
	r := s.round
	if r.reduces.count[Idle] == len(r.reduces.tasks) {
		return
	}
	for i := range r.reduces.tasks {
		t := &r.reduces.tasks[i]
		s.cancelAll(t, Outdated)
		if t.state == Completed {
			s.emit(Revoke{Task: t.id, Attempt: t.winner})
			t.winner = 0
			t.requeue()
		}
	}
	if r.redos++; r.redos > maxRedos {
		s.failJob(0, fmt.Sprintf("the reduces were started over %d times, because lost maps gave "+
			"different output when run again (last: %v); make the map function deterministic", maxRedos, changed.id))
	}
}

// endRound stops whatever still runs.
func (s *Scheduler) endRound() {
	s.round.over = true
	s.round.outputs = nil
	for _, w := range s.workers {
		for a := range w.attempts {
			s.cancel(a, Superseded, "")
		}
		w.outputs = nil
	}
}

// isComplete reports whether all final output exists. Maps that were lost after
// the reduces had read them do not matter.
func (r *round) isComplete() bool {
	if len(r.reduces.tasks) == 0 {
		return r.maps.isComplete()
	}
	return r.reduces.isComplete()
}

// needsMaps reports whether running an idle map would be of any use.
func (r *round) needsMaps() bool {
	return len(r.reduces.tasks) == 0 || r.reduces.count[Idle] > 0 || r.fetching > 0
}

func (r *round) staysOnWorker(t *task) bool { return t.id.Kind == Map && len(r.reduces.tasks) > 0 }

// differs reports whether the task has had an output with another digest.
func (t *task) differs(digest uint64) bool { return t.winner != 0 && t.digest != digest }
