package schedule

import (
	"cmp"
	"slices"
	"time"
)

// TaskState is where a task stands.
type TaskState uint8

// The states of a task.
const (
	Idle TaskState = iota
	InProgress
	Completed
)

func (t TaskState) String() string { return [...]string{"idle", "in-progress", "completed"}[t] }

type task struct {
	id    TaskID
	input Split // maps only
	phase *phase

	state   TaskState
	running []*attempt // one or two while InProgress, else none

	// The last attempt accepted. A map remembers it when the output is lost, to
	// recognize that output if it returns and to compare a new one with it.
	winner AttemptID
	digest uint64

	awaited  bool    // restored, and kept out of line in case its worker returns
	owner    *worker // serves the output of a Completed map that has reduces
	listedIn uint64  // the owner's last heartbeat that listed the output, or 0

	// Separate budgets, so that a bad network cannot use up a task's attempts.
	failures      int
	fetchFailures int
	failedOn      []*worker // a retry goes elsewhere if it can
}

func (t *task) become(state TaskState) {
	t.phase.count[t.state]--
	t.phase.count[state]++
	t.state = state
}

// attempt is a run of a task that has not ended.
type attempt struct {
	Assign
	task    *task
	worker  *worker
	started time.Duration

	progress Progress
	listedIn uint64        // the last heartbeat that listed it, or 0
	activeAt time.Duration // when progress last changed in any way
	movedAt  time.Duration // when progress.Done last grew
}

// phase holds the tasks of one kind.
type phase struct {
	tasks []task
	count [Completed + 1]int // by state
	pace  pace

	// An idle task waits in retries if it has failed somewhere, and otherwise in
	// fresh and in the local queue of each host that holds its input.
	retries []*task
	fresh   queue
	local   map[string]*queue
}

func (p *phase) init(kind Kind, n int) {
	p.tasks = make([]task, n)
	p.count[Idle] = n
	p.local = map[string]*queue{}
	for i := range p.tasks {
		p.tasks[i] = task{id: TaskID{kind, i}, phase: p}
	}
}

// inStartingOrder is the order of the input, except that outsized splits, such
// as large compressed files, go first: begun last, one would run on alone.
func (p *phase) inStartingOrder() []*task {
	var total int64
	tasks := make([]*task, len(p.tasks))
	for i := range p.tasks {
		tasks[i], total = &p.tasks[i], total+p.tasks[i].input.Bytes
	}
	outsized := total / int64(max(len(tasks), 1)) * 3 / 2
	slices.SortStableFunc(tasks, func(a, b *task) int {
		return cmp.Compare(max(b.input.Bytes, outsized), max(a.input.Bytes, outsized))
	})
	return tasks
}

func (p *phase) isComplete() bool { return p.count[Completed] == len(p.tasks) }

func (p *phase) winners() []AttemptID {
	winners := make([]AttemptID, len(p.tasks))
	for i := range p.tasks {
		winners[i] = p.tasks[i].winner
	}
	return winners
}

// requeue makes a task idle and puts it in line.
func (t *task) requeue() {
	t.become(Idle)
	p := t.phase
	if len(t.failedOn) > 0 {
		p.retries = append(p.retries, t)
		return
	}
	p.fresh = append(p.fresh, t)
	for _, host := range t.input.Hosts {
		if p.local[host] == nil {
			p.local[host] = new(queue)
		}
		*p.local[host] = append(*p.local[host], t)
	}
}

// queue is a line of tasks that have failed nowhere. A task stands in several,
// and those that it was not taken from skip it when its turn comes.
type queue []*task

func (q *queue) pop() *task {
	for q != nil && len(*q) > 0 {
		t := (*q)[0]
		*q = (*q)[1:]
		if t.state == Idle && len(t.failedOn) == 0 {
			return t
		}
	}
	return nil
}
