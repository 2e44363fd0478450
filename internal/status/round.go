package status

import (
	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
)

// A round mirrors one of the scheduler's.
type round struct {
	stage  int
	splits []input.Split
	bytes  int64    // in splits
	phases [2]phase // by schedule.Kind
	done   bool
}

type phase struct {
	name    task.Phase
	counts  schedule.Counts
	winners []*task.Result // by task; that of a map stays when its output is lost
	won     int            // of winners
	bytes   int64          // that winners read

	begun      bool
	start, end Seconds // end is the last time that it had work to do
	doneBefore int     // by an earlier coordinator
}

// StartRound is told of a round before the scheduler is.
func (r *Recorder) StartRound(shared task.Spec, splits []input.Split) {
	r.update(func(Seconds) {
		next := &round{stage: shared.Stage, splits: splits}
		for _, split := range splits {
			next.bytes += split.Size()
		}
		next.phases[schedule.Map] = newPhase(shared.Phase, len(splits))
		next.phases[schedule.Reduce] = newPhase(task.Reducing, shared.Partitions)
		r.state, r.rounds, r.waiting = Running, append(r.rounds, next), ""
	})
}

func newPhase(name task.Phase, tasks int) phase {
	return phase{name: name, counts: schedule.Counts{Idle: tasks}, winners: make([]*task.Result, tasks)}
}

// Restore is told of a task of this round that an earlier coordinator completed.
func (r *Recorder) Restore(id schedule.TaskID, result *task.Result) {
	r.update(func(Seconds) { r.setWinner(id, result) })
}

func (r *Recorder) round() *round { return r.rounds[len(r.rounds)-1] }

// setWinner replaces a task's result. Either may be nil.
func (r *Recorder) setWinner(id schedule.TaskID, result *task.Result) {
	round := r.round()
	p := &round.phases[id.Kind]
	tally := func(result *task.Result, sign int64) {
		if result == nil {
			return
		}
		p.won += int(sign)
		if id.Kind == schedule.Map {
			p.bytes += sign * round.splits[id.Index].Size()
		} else {
			p.bytes += sign * result.Bytes
		}
		if round.isMain() {
			for name, n := range result.Counters {
				r.counters[name] += sign * n
			}
		}
	}
	tally(p.winners[id.Index], -1)
	tally(result, +1)
	p.winners[id.Index] = result
}

// isMain tells a stage's own round from those that prepare it, which do not count.
func (r *round) isMain() bool { return r.phases[schedule.Map].name == task.Mapping }

func (r *round) count(now Seconds, s *schedule.Scheduler) {
	for kind := range r.phases {
		r.phases[kind].setCounts(now, s.Counts(schedule.Kind(kind)))
	}
}

// finish counts every task as completed: a map that was lost after all the
// reduces had read it no longer matters.
func (r *round) finish(now Seconds) {
	r.done = true
	for kind := range r.phases {
		p := &r.phases[kind]
		p.setCounts(now, schedule.Counts{Completed: len(p.winners)})
	}
}

func (p *phase) setCounts(now Seconds, counts schedule.Counts) {
	if p.counts.Completed < len(p.winners) {
		p.end = now
	}
	p.counts = counts
}

// An underway sums up the running attempts of a phase, the foremost of each task.
type underway struct {
	tasks   float64 // the shares of them that are done
	bytes   int64   // done
	fetched int     // reduces that have all their input
	input   int64   // of those
}

func (r *Recorder) underway(kind schedule.Kind) (u underway) {
	foremost := map[int]*liveAttempt{}
	for _, live := range r.running {
		other := foremost[live.task.Index]
		if live.task.Kind == kind && (other == nil || r.attempts[live.index].Done > r.attempts[other.index].Done) {
			foremost[live.task.Index] = live
		}
	}
	for _, live := range foremost {
		a := &r.attempts[live.index]
		u.tasks, u.bytes = u.tasks+float64(a.Done)/float64(max(a.Bytes, 1)), u.bytes+a.Done
		if live.fetched && kind == schedule.Reduce {
			u.fetched, u.input = u.fetched+1, u.input+a.Bytes
		}
	}
	return u
}

func (r *Recorder) phases() []Phase {
	phases := []Phase{}
	for _, round := range r.rounds {
		var maps, reduces underway
		if !round.done {
			maps, reduces = r.underway(schedule.Map), r.underway(schedule.Reduce)
		}
		phases = append(phases, round.describe(schedule.Map, maps))
		if p := &round.phases[schedule.Reduce]; len(p.winners) > 0 {
			reduce := round.describe(schedule.Reduce, reduces)
			phases = append(phases, shuffleOf(reduce, reduces.fetched, p.bytes+reduces.input), reduce)
		}
	}
	return phases
}

func (r *round) describe(kind schedule.Kind, u underway) Phase {
	p := &r.phases[kind]
	d := Phase{
		Stage: r.stage, Name: string(p.name), Tasks: len(p.winners),
		Idle: p.counts.Idle, Running: p.counts.InProgress, Completed: p.counts.Completed,
	}
	// The scheduler does not say which maps were lost, so they are taken to be of average size.
	d.Bytes = int64(float64(p.bytes)*ratio(d.Completed, p.won)) + u.bytes
	switch {
	case d.Completed == d.Tasks:
		d.Progress = 1
	case kind == schedule.Map && r.bytes > 0:
		d.Progress = min(ratio(d.Bytes, r.bytes), 1)
	default:
		d.Progress = (float64(d.Completed) + u.tasks) / float64(d.Tasks)
	}
	if p.begun {
		d.Elapsed = max(p.end-p.start, 0)
	}
	if gained := d.Progress - ratio(p.doneBefore, d.Tasks); gained > 0 && d.Elapsed > 0 {
		d.Rate = float64(d.Bytes) * gained / d.Progress / float64(d.Elapsed)
		if d.Running > 0 {
			d.Left = d.Elapsed * Seconds((1-d.Progress)/gained)
		}
	}
	return d
}

// shuffleOf describes the first step of a phase's reduces.
func shuffleOf(reduce Phase, fetched int, bytes int64) Phase {
	s := Phase{
		Stage: reduce.Stage, Name: Shuffle, Tasks: reduce.Tasks, Bytes: bytes,
		Idle: reduce.Idle, Running: reduce.Running - fetched, Completed: reduce.Completed + fetched,
	}
	s.Progress = ratio(s.Completed, s.Tasks)
	return s
}

// ratio is 0 where b is.
func ratio[N int | int64 | Seconds](a, b N) float64 {
	if b == 0 {
		return 0
	}
	return float64(a) / float64(b)
}
