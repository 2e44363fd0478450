package status

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
)

const (
	// These bound the events of each kind. The attempts still tell everything.
	maxEvents, maxFailureEvents = 1000, 20
	// maxLogBytes bounds the logs that are kept of attempts that went well.
	maxLogBytes = 16 << 20
	// maxSamples of throughput are kept, ever further apart.
	maxSamples     = 400
	sampleInterval = Seconds(0.25)
)

// A Recorder listens to a coordinator. It is safe for concurrent use, and a
// nil one ignores what it is told.
type Recorder struct {
	job     Job
	started time.Time
	clock   func() Seconds

	mu       sync.Mutex
	state    State
	failure  string
	ended    Seconds
	waiting  string
	rounds   []*round
	workers  []Worker
	byID     map[schedule.WorkerID]int // in workers
	attempts []Attempt
	running  map[schedule.AttemptID]*liveAttempt
	ends     []int // attempts, in the order in which they ended
	counters task.Counters
	outcomes map[string]int
	backups  int
	skipped  []task.Skipped // of a job that has succeeded
	events   []Event
	ofKind   map[EventKind]int // in events
	logBytes int

	read        Sample // so far
	samples     []Sample
	sampleEvery Seconds
}

type liveAttempt struct {
	index   int // in attempts
	task    schedule.TaskID
	fetched bool
}

// NewRecorder starts the record, and the clock, of a job.
func NewRecorder(job Job) *Recorder {
	started := time.Now()
	return &Recorder{
		job: job, started: started, state: Planning, sampleEvery: sampleInterval, samples: []Sample{{}},
		clock: func() Seconds { return Seconds(time.Since(started).Microseconds()) / 1e6 },
		byID:  map[schedule.WorkerID]int{}, running: map[schedule.AttemptID]*liveAttempt{},
		counters: task.Counters{}, outcomes: map[string]int{}, ofKind: map[EventKind]int{},
	}
}

// update makes a change, unless the record is closed.
func (r *Recorder) update(change func(now Seconds)) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.state.Final() {
		change(r.clock())
	}
}

// WaitFor says what holds the job up while no round is under way.
func (r *Recorder) WaitFor(what string) {
	r.update(func(Seconds) { r.waiting = what })
}

// Observe is told what the scheduler commanded after each event. reported is
// the last result that it was given.
func (r *Recorder) Observe(s *schedule.Scheduler, commands []schedule.Command, reported *task.Result) {
	r.update(func(now Seconds) {
		jobFailed := slices.ContainsFunc(commands, failsJob)
		for _, command := range commands {
			switch command := command.(type) {
			case schedule.WorkerChanged:
				r.noteWorkers(s)
				r.announceWorker(now, command)
			case schedule.Assign:
				if _, known := r.byID[command.Worker]; !known { // it joined before the first round
					r.noteWorkers(s)
				}
				r.begin(now, command)
			case schedule.Ended:
				r.end(now, command, reported, jobFailed)
			case schedule.Accept:
				r.setWinner(command.Task, reported)
			case schedule.Revoke:
				r.setWinner(command.Task, nil)
			case schedule.RoundDone:
				r.round().finish(now)
				r.noteWorkers(s)
				r.waiting = ""
			}
		}
		if len(r.rounds) > 0 && !r.round().done {
			r.round().count(now, s)
			r.waiting = s.WaitingFor()
		}
		if now >= r.samples[len(r.samples)-1].Time+r.sampleEvery {
			r.noteWorkers(s)
			r.sample(now)
		}
	})
}

func failsJob(command schedule.Command) bool {
	_, fails := command.(schedule.JobFailed)
	return fails
}

// Advance is told the progress that a heartbeat lists.
func (r *Recorder) Advance(running []schedule.Progress) {
	r.update(func(Seconds) {
		for _, p := range running {
			if live := r.running[p.Attempt]; live != nil {
				live.fetched = p.Fetched
				r.advance(&r.attempts[live.index], p.Done, p.Total)
			}
		}
	})
}

// Succeed closes the record with the job's own totals, which also cover what
// was done before it was resumed.
func (r *Recorder) Succeed(counters task.Counters, skipped []task.Skipped) {
	r.update(func(now Seconds) {
		r.counters, r.skipped = counters, skipped
		r.close(now, Succeeded)
	})
}

// Fail closes the record of a job that is Failed or Interrupted.
func (r *Recorder) Fail(state State, err error) {
	r.update(func(now Seconds) {
		r.failure = err.Error()
		r.close(now, state)
	})
}

// Stop is told that the round has been given up, and the job is about to fail.
func (r *Recorder) Stop() {
	r.update(func(now Seconds) {
		r.cancelAttempts(now)
		r.waiting = "its workers to stop and its files to be put away"
	})
}

func (r *Recorder) cancelAttempts(now Seconds) {
	for id, live := range r.running {
		counts := &r.round().phases[live.task.Kind].counts
		counts.Idle, counts.InProgress = counts.Idle+counts.InProgress, 0
		r.retire(now, id, live, cancelled)
	}
}

func (r *Recorder) close(now Seconds, state State) {
	r.cancelAttempts(now)
	r.sample(now)
	r.state, r.ended, r.waiting = state, now, ""
}

func (r *Recorder) noteWorkers(s *schedule.Scheduler) {
	for i, status := range s.Workers() {
		if i == len(r.workers) {
			r.workers, r.byID[status.ID] = append(r.workers, Worker{ID: status.ID, Host: status.Host}), i
		}
		w := &r.workers[i]
		w.Slots, w.State, w.Reason, w.Slow = status.Slots, status.State.String(), status.Reason, status.Slow
	}
}

func (r *Recorder) announceWorker(now Seconds, change schedule.WorkerChanged) {
	kind, verb := WorkerUnfit, "gets no more tasks"
	switch {
	case change.Reason == "" && change.State == schedule.Usable:
		return
	case change.State == schedule.Usable:
		kind, verb = WorkerBack, "is back"
	case change.State == schedule.Gone:
		kind, verb = WorkerLost, "was lost"
	}
	r.announce(Event{now, kind, change.Worker, fmt.Sprintf("worker %s %s: %s", change.Worker, verb, firstLine(change.Reason))})
}

func (r *Recorder) announce(e Event) {
	if n := r.ofKind[e.Kind]; n < maxFailureEvents || n < maxEvents && e.Kind != AttemptFailed {
		r.ofKind[e.Kind]++
		r.events = append(r.events, e)
	}
}

func (r *Recorder) sample(now Seconds) {
	if len(r.samples) == maxSamples {
		for i := range maxSamples / 2 {
			r.samples[i] = r.samples[2*i]
		}
		r.samples, r.sampleEvery = r.samples[:maxSamples/2], 2*r.sampleEvery
	}
	r.read.Time = now
	r.samples = append(r.samples, r.read)
}
