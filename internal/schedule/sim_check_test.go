package schedule_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/schedule"
)

// history is what has really happened, whatever any coordinator believes.
type history struct {
	assigned  map[schedule.AttemptID]bool
	digests   map[schedule.AttemptID]uint64 // of each attempt that succeeded
	published []schedule.RoundDone
	tally     tally
}

func newHistory() history {
	return history{assigned: map[schedule.AttemptID]bool{}, digests: map[schedule.AttemptID]uint64{}}
}

// view is what a coordinator's commands have said so far.
type view struct {
	open   []schedule.Assign // not yet Ended
	states map[schedule.WorkerID]schedule.WorkerState
	tasks  [2][]taskView // by kind
	redos  int           // times that a map changed its digest
}

type taskView struct {
	winner        schedule.AttemptID
	wins, charges int
}

func newView() view { return view{states: map[schedule.WorkerID]schedule.WorkerState{}} }

func (v *view) task(id schedule.TaskID) *taskView { return &v.tasks[id.Kind][id.Index] }

// resetView begins a round. A restored reduce should stand if its file is there,
// and no map has changed since.
func (c *coordinator) resetView(round schedule.Round) {
	w := c.world
	c.tasks = [2][]taskView{make([]taskView, len(round.Maps)), make([]taskView, round.Reduces)}
	for _, done := range round.Restored {
		t := c.task(done.Task)
		if done.Task.Kind == schedule.Map && t.winner != 0 && w.digests[t.winner] != done.Digest {
			clear(c.tasks[schedule.Reduce])
		}
		t.winner = done.Attempt
	}
}

func (c *coordinator) check(command schedule.Command) {
	switch command := command.(type) {
	case schedule.Assign:
		c.checkAssign(command)
	case schedule.Cancel:
		if command.Attempt.Epoch() == c.world.config.Epoch && c != c.world.coordinator {
			c.world.failf("a deposed coordinator cancels %v", command.Attempt)
		}
	case schedule.Ended:
		c.checkEnded(command)
	case schedule.Accept:
		c.checkAccept(command)
	case schedule.Revoke:
		if c.task(command.Task).winner != command.Attempt || c.redos == 0 {
			c.world.failf("%v is revoked without cause", command.Attempt)
		}
		c.task(command.Task).winner = 0
		c.world.tally.Revoked++
	case schedule.WorkerChanged:
		c.states[command.Worker] = command.State
		c.world.tally.WorkerStates[command.State]++
	case schedule.RoundDone:
		c.checkDone(command)
	case schedule.JobFailed:
		c.checkFailed(command)
	}
}

func (c *coordinator) checkAssign(a schedule.Assign) {
	w := c.world
	if w.assigned[a.Attempt] != a.Repeat {
		w.failf("attempt id %v is not unique, or repeats nothing", a.Attempt)
	}
	if a.Repeat {
		return
	}
	w.assigned[a.Attempt] = true
	if state := c.states[a.Worker]; state != schedule.Usable {
		w.failf("%v goes to a worker that is %v", a.Attempt, state)
	}
	for _, other := range c.open {
		if other.Worker == a.Worker && other.Slot == a.Slot {
			w.failf("%v and %v share a slot", other.Attempt, a.Attempt)
		}
		if other.Task == a.Task && (!a.Backup || !w.config.Backups || other.Worker == a.Worker) {
			w.failf("%v runs beside %v, and is no proper backup", a.Attempt, other.Attempt)
		}
	}
	if a.Task.Kind == schedule.Reduce && slices.ContainsFunc(c.tasks[schedule.Map], func(t taskView) bool { return t.winner == 0 }) {
		w.failf("%v starts before the maps are done", a.Task)
	}
	if a.Backup {
		w.tally.Backups++
	}
	c.open = append(c.open, a)
}

func (c *coordinator) checkEnded(e schedule.Ended) {
	i := slices.IndexFunc(c.open, func(a schedule.Assign) bool { return a.Attempt == e.Attempt })
	if i < 0 {
		c.world.failf("%v ends, but was not running", e.Attempt)
	}
	c.open = slices.Delete(c.open, i, i+1)
	if e.Outcome == schedule.Failed || e.Outcome == schedule.Hung {
		c.task(e.Task).charges++
	}
	c.world.tally.Outcomes[e.Outcome]++
}

// checkAccept holds tasks to one winner. Only a map that lives on a worker may
// win again, and then it names the winner that it replaces.
func (c *coordinator) checkAccept(a schedule.Accept) {
	w, t := c.world, c.task(a.Task)
	if digest, ok := w.digests[a.Attempt]; !ok || digest != a.Digest {
		w.failf("%v wins with an output that it did not make", a.Attempt)
	}
	replaceable := a.Task.Kind == schedule.Map && len(c.tasks[schedule.Reduce]) > 0
	if t.winner != a.Replaces || t.winner != 0 && !replaceable {
		w.failf("%v has two winners: %v and %v", a.Task, t.winner, a.Attempt)
	}
	if t.winner != 0 && w.digests[t.winner] != a.Digest {
		c.redos++
	}
	t.winner = a.Attempt
	t.wins++
}

// checkLocations keeps reduces from seeing any output but the accepted one.
func (c *coordinator) checkLocations(first int, page []schedule.Location) {
	for i, at := range page {
		if winner := c.tasks[schedule.Map][first+i].winner; at.Attempt != winner {
			c.world.failf("map %d is announced as %v, but %v won", first+i, at.Attempt, winner)
		}
	}
}

// checkDone demands a result that a run without faults could have given: all of
// it exists, and every reduce read the same output of each map.
func (c *coordinator) checkDone(done schedule.RoundDone) {
	w := c.world
	for kind, winners := range [2][]schedule.AttemptID{done.Maps, done.Reduces} {
		if !slices.EqualFunc(winners, c.tasks[kind], func(id schedule.AttemptID, t taskView) bool { return id != 0 && id == t.winner }) {
			w.failf("the round is done with %v, but accepted were %+v", winners, c.tasks[kind])
		}
	}
	final, want := done.Maps, []uint64(nil)
	if len(done.Reduces) > 0 {
		final = done.Reduces
		for _, id := range done.Maps {
			want = append(want, w.digests[id])
		}
	}
	for _, id := range final {
		if read, ok := w.files[id]; !ok {
			w.failf("the output of %v is published, but does not exist", id)
		} else if !slices.Equal(read, want) {
			w.failf("%v read map versions %v, but %v are accepted", id, read, want)
		}
	}
	if len(c.open) > 0 {
		w.failf("the round is done, but %+v still run", c.open)
	}
	if c.round == len(w.published) {
		w.published = append(w.published, done)
	}
	if before := w.published[c.round]; !slices.Equal(before.Maps, done.Maps) || !slices.Equal(before.Reduces, done.Reduces) {
		w.failf("round %d was published as %v, and now as %v", c.round, before, done)
	}
}

// checkFailed allows a job to fail only for a reason that is true.
func (c *coordinator) checkFailed(failed schedule.JobFailed) {
	all := slices.Concat(c.tasks[:]...)
	justified := false
	switch reason := failed.Reason; {
	case strings.Contains(reason, "times, last on") && !strings.Contains(reason, "unreadable"):
		justified = slices.ContainsFunc(all, func(t taskView) bool { return t.charges >= schedule.DefaultMaxAttempts })
	case strings.Contains(reason, "unreadable"):
		justified = slices.ContainsFunc(all, func(t taskView) bool { return t.wins >= 9 })
		c.world.tally.Unreadable++
	case strings.Contains(reason, "started over"):
		justified = c.redos > 8
	case strings.Contains(reason, "disk full"):
		justified = !slices.ContainsFunc(c.world.workers, func(k *worker) bool {
			return c.states[k.id] == schedule.Usable || c.states[k.id] == schedule.Barred
		})
	}
	if !justified || len(c.open) > 0 {
		c.world.failf("the job fails without cause, or with %d attempts running: %s", len(c.open), failed.Reason)
	}
}

// tally counts what simulations came across.
type tally struct {
	Finished, Failed, Unreadable int
	Backups, Revoked             int
	Outcomes                     [schedule.Outdated + 1]int
	WorkerStates                 [schedule.Barred + 1]int
}

func (t *tally) add(other tally) {
	t.Finished += other.Finished
	t.Failed += other.Failed
	t.Unreadable += other.Unreadable
	t.Backups += other.Backups
	t.Revoked += other.Revoked
	for i, n := range other.Outcomes {
		t.Outcomes[i] += n
	}
	for i, n := range other.WorkerStates {
		t.WorkerStates[i] += n
	}
}

// checkCoverage fails if the faults have become too tame to test anything, or
// so harsh that few jobs get to the end.
func (t *tally) checkCoverage(test *testing.T) {
	for outcome, n := range t.Outcomes {
		if n == 0 && schedule.Outcome(outcome) != schedule.Fatal {
			test.Errorf("no attempt ended as %v", schedule.Outcome(outcome))
		}
	}
	if slices.Contains(t.WorkerStates[:], 0) || t.Backups == 0 || t.Revoked == 0 || t.Failed == 0 || t.Failed > t.Finished/5 {
		test.Errorf("the simulation is lopsided: %+v", t)
	}
}
