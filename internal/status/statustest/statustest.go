// Package statustest plays a job to a Recorder, through a real scheduler.
package statustest

import (
	"fmt"
	"slices"
	"time"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/status"
	"github.com/quern/quern/internal/task"
)

// SplitSize is the input of each map.
const SplitSize = 1 << 20

// A Job has one stage, and workers of one slot that do as the test says.
type Job struct {
	*status.Recorder
	scheduler *schedule.Scheduler
	started   time.Time
	assigned  map[schedule.WorkerID]schedule.Assign
}

// New starts a job that has no workers yet.
func New(maps, reduces int) *Job {
	j := &Job{
		Recorder:  status.NewRecorder(status.Job{Name: "job", Args: []string{"in"}, Output: "out", Stages: 1}),
		scheduler: schedule.New(schedule.Config{Epoch: 1, Backups: true, MoreWorkers: true}),
		started:   time.Now(), assigned: map[schedule.WorkerID]schedule.Assign{},
	}
	splits := make([]input.Split, maps)
	for i := range splits {
		splits[i].Pieces = []input.Piece{{Name: fmt.Sprint("in/", i), Length: SplitSize}}
	}
	j.StartRound(task.Spec{Phase: task.Mapping, Partitions: reduces}, splits)
	j.scheduler.StartRound(j.now(), schedule.Round{Maps: slices.Repeat([]schedule.Split{{Bytes: SplitSize}}, maps), Reduces: reduces})
	j.observe(nil)
	return j
}

func (j *Job) now() time.Duration { return time.Since(j.started) }

func (j *Job) observe(reported *task.Result) {
	commands := j.scheduler.Commands()
	for _, command := range commands {
		if assign, ok := command.(schedule.Assign); ok {
			j.assigned[assign.Worker] = assign
		}
	}
	j.Observe(j.scheduler, commands, reported)
}

// Join adds workers, each on a host of its own, which ask for a task.
func (j *Job) Join(workers ...string) {
	for _, w := range workers {
		j.scheduler.Join(j.now(), schedule.Join{Worker: w, Host: "host-" + w, Slots: 1})
		j.observe(nil)
		j.ask(w)
	}
}

func (j *Job) ask(worker string) {
	j.scheduler.Ask(j.now(), schedule.Ask{Worker: worker, Last: j.assigned[worker].Attempt})
	j.observe(nil)
}

// Progress has the worker's attempt get through so many bytes of SplitSize.
func (j *Job) Progress(worker string, done int64) {
	j.Advance([]schedule.Progress{{Attempt: j.assigned[worker].Attempt, Done: done, Total: SplitSize, Fetched: true}})
}

// End ends the worker's attempt with result, and has it ask for another.
func (j *Job) End(worker string, result task.Result) {
	result.Attempt = j.assigned[worker].Attempt
	j.scheduler.Report(j.now(), result.Report)
	j.observe(&result)
	j.ask(worker)
}

// Lose takes a worker away.
func (j *Job) Lose(worker, reason string) {
	j.scheduler.Lose(j.now(), worker, reason)
	j.observe(nil)
}

// Pass lets time go by, which takes none within package synctest.
func (j *Job) Pass(d time.Duration) {
	for ; d > 0; d -= schedule.TickInterval {
		time.Sleep(min(d, schedule.TickInterval))
		j.scheduler.Tick(j.now())
		j.observe(nil)
	}
}
