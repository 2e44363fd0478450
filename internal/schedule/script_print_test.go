package schedule_test

import "github.com/quern/quern/internal/schedule"

func (p *player) printCommands() {
	for _, command := range p.scheduler.Commands() {
		switch c := command.(type) {
		case schedule.Assign:
			p.assigns[c.Attempt] = c
			p.last[schedule.Ask{Worker: c.Worker, Slot: c.Slot}] = c.Attempt
			p.print("assign %v to %s as %v%s%s%s", c.Task, c.Worker, c.Attempt,
				when(c.Local, ", local"), when(c.Backup, ", backup"), when(c.Repeat, ", repeated"))
		case schedule.Cancel:
			p.print("cancel %v on %s", c.Attempt, c.Worker)
		case schedule.Accept:
			p.round.Restored = append(p.round.Restored, c.Completion)
			p.print("accept %v for %v%s", c.Attempt, c.Task, when(c.Replaces != 0, " in place of "+c.Replaces.String()))
		case schedule.Revoke:
			p.print("revoke %v for %v", c.Attempt, c.Task)
		case schedule.Ended:
			if c.Outcome != schedule.Succeeded { // the accept says so
				p.print("end %v: %v%s", c.Attempt, c.Outcome, when(c.Error != "", ": "+c.Error))
			}
		case schedule.WorkerChanged:
			if c.Reason != "" { // the join says so
				p.print("%s is %v: %s", c.Worker, c.State, c.Reason)
			}
		case schedule.RoundDone:
			p.print("round done: maps %v, reduces %v", c.Maps, c.Reduces)
		case schedule.JobFailed:
			p.print("job failed: %s", c.Reason)
		}
	}
}

func (p *player) status() {
	for _, kind := range []schedule.Kind{schedule.Map, schedule.Reduce} {
		n := p.scheduler.Counts(kind)
		p.print("%vs: %d idle, %d in progress, %d completed", kind, n.Idle, n.InProgress, n.Completed)
	}
	for _, w := range p.scheduler.Workers() {
		p.print("%s: %v%s, runs %d, serves %d", w.ID, w.State, when(w.Slow, ", slow"), w.Running, w.Outputs)
	}
	if what := p.scheduler.WaitingFor(); what != "" {
		p.print("waiting for %s", what)
	}
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
