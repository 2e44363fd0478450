package status

import (
	"fmt"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
)

func (r *Recorder) begin(now Seconds, assign schedule.Assign) {
	if assign.Repeat {
		return
	}
	round, w := r.round(), &r.workers[r.byID[assign.Worker]]
	p := &round.phases[assign.Task.Kind]
	a := Attempt{
		ID: assign.Attempt.String(), Stage: round.stage, Phase: string(p.name), Task: assign.Task.Index,
		Worker: w.ID, Host: w.Host, Slot: assign.Slot, Outcome: stillRunning, Backup: assign.Backup, Local: assign.Local,
		Start: now, Redo: p.winners[assign.Task.Index] != nil && !assign.Backup,
	}
	if assign.Task.Kind == schedule.Map {
		split := round.splits[a.Task]
		a.Input, a.Bytes = describe(split), split.Size()
	}
	if !p.begun {
		p.begun, p.start, p.doneBefore = true, now, p.won
	}
	w.Running++
	r.running[assign.Attempt] = &liveAttempt{index: len(r.attempts), task: assign.Task}
	r.attempts = append(r.attempts, a)
	if a.Backup {
		r.backups++
		r.announce(Event{now, BackupStarted, w.ID, fmt.Sprintf("a backup of %s %d, which is slow, started on %s", a.Phase, a.Task, w.ID)})
	}
}

func describe(split input.Split) string {
	switch pieces := split.Pieces; {
	case len(pieces) == 0:
		return ""
	case len(pieces) > 1:
		return fmt.Sprintf("%d files, from %s to %s", len(pieces), pieces[0].Name, pieces[len(pieces)-1].Name)
	case pieces[0].Length == pieces[0].File.Size:
		return pieces[0].Name
	default:
		return fmt.Sprintf("%s, from offset %d", pieces[0].Name, pieces[0].Offset)
	}
}

func (r *Recorder) advance(a *Attempt, done, total int64) {
	a.Bytes = max(a.Bytes, total)
	gained := max(min(done, a.Bytes)-a.Done, 0)
	a.Done += gained
	switch task.Phase(a.Phase) {
	case task.Mapping:
		r.read.Map += gained
	case task.Reducing:
		r.read.Reduce += gained
	}
}

// end announces a failure only if it is not the job's, whose error says it all.
func (r *Recorder) end(now Seconds, ended schedule.Ended, reported *task.Result, jobFailed bool) {
	live := r.running[ended.Attempt]
	a, succeeded := &r.attempts[live.index], ended.Outcome == schedule.Succeeded
	a.Error = ended.Error
	if reported != nil && reported.Attempt == ended.Attempt {
		a.Spills = reported.Counters[task.MapSpills]
		if !succeeded || r.logBytes < maxLogBytes {
			a.Log, r.logBytes = reported.Log, r.logBytes+len(reported.Log)
		}
		if succeeded {
			r.advance(a, max(a.Bytes, reported.Bytes), reported.Bytes)
			r.workers[r.byID[a.Worker]].Succeeded++
		}
	}
	outcome := ended.Outcome.String()
	if jobFailed && ended.Outcome == schedule.Superseded {
		outcome = cancelled
	}
	r.retire(now, ended.Attempt, live, outcome)
	if !jobFailed && (ended.Outcome == schedule.Failed || ended.Outcome == schedule.Hung) {
		r.announce(Event{now, AttemptFailed, a.Worker, fmt.Sprintf("an attempt at %s %d failed on %s: %s", a.Phase, a.Task, a.Worker, firstLine(a.Error))})
	}
}

func (r *Recorder) retire(now Seconds, id schedule.AttemptID, live *liveAttempt, outcome string) {
	a := &r.attempts[live.index]
	a.End, a.Outcome = now, outcome
	w := &r.workers[r.byID[a.Worker]]
	w.Running--
	w.Busy += a.End - a.Start
	r.outcomes[outcome]++
	r.ends = append(r.ends, live.index)
	delete(r.running, id)
}
