// Package status keeps a record of a job as it runs. One snapshot of that
// record, a [Report], feeds the terminal, the live page, the metrics and the
// report files.
package status

import "time"

// Format and Version open every report. Version rises when a field is removed
// or changes its meaning.
const (
	Format  = "quern-report"
	Version = 1
)

// Listening is the message that is logged when workers can join, with their
// address as "join" and the place of the secret as "secret".
const Listening = "listening for workers"

// Seconds is a duration, or a time since the job started.
type Seconds float64

// A State is how far a job has come.
type State string

// The states of a job. The last three are final.
const (
	Planning    State = "planning"
	Running     State = "running"
	Succeeded   State = "succeeded"
	Failed      State = "failed"
	Interrupted State = "interrupted"
)

// Final reports whether the job has ended.
func (s State) Final() bool { return s != Planning && s != Running }

// A Summary is the part of a report whose size does not grow with the tasks.
type Summary struct {
	Format  string    `json:"format"`
	Version int       `json:"version"`
	Job     Job       `json:"job"`
	State   State     `json:"state"`
	Error   string    `json:"error"`
	Started time.Time `json:"started"`
	Elapsed Seconds   `json:"elapsed"`
	// Waiting completes the sentence "The job is waiting for ...", if it is.
	Waiting string   `json:"waiting"`
	Phases  []Phase  `json:"phases"`
	Workers []Worker `json:"workers"`
	// Counters come from the winning attempt of each task.
	Counters map[string]int64 `json:"counters"`
	// Outcomes counts the attempts that have ended, by how they did.
	Outcomes map[string]int `json:"outcomes"`
	Backups  int            `json:"backups"`
}

// A Report is all that is known of a job at one moment.
type Report struct {
	Summary
	Findings   []Finding    `json:"findings"`
	Events     []Event      `json:"events"`
	Skipped    []Skipped    `json:"skipped"`
	Partitions []Partitions `json:"partitions"`
	Throughput []Sample     `json:"throughput"`
	Attempts   []Attempt    `json:"attempts"`
}

// Job says which job a report is of.
type Job struct {
	Name   string   `json:"name"`
	Args   []string `json:"args"`
	Output string   `json:"output"`
	Stages int      `json:"stages"`
}

// Shuffle is the Name of the Phase that stands for the reduces' fetching.
const Shuffle = "shuffle"

// A Phase is the tasks of one kind in one stage.
type Phase struct {
	Stage     int    `json:"stage"`
	Name      string `json:"name"`
	Tasks     int    `json:"tasks"`
	Idle      int    `json:"idle"`
	Running   int    `json:"running"`
	Completed int    `json:"completed"`
	// Progress runs from 0 to 1, and goes back when finished work is lost.
	Progress float64 `json:"progress"`
	Bytes    int64   `json:"bytes"` // of input, done
	Rate     float64 `json:"rate"`  // bytes a second
	Elapsed  Seconds `json:"elapsed"`
	Left     Seconds `json:"left"` // 0 if it cannot be told
}

// A Worker is a process that has joined the job.
type Worker struct {
	ID     string `json:"id"`
	Host   string `json:"host"`
	Slots  int    `json:"slots"`
	State  string `json:"state"`
	Reason string `json:"reason"` // for the state
	Slow   bool   `json:"slow"`
	// Running and Succeeded count attempts, and Busy sums the time of all that have ended.
	Running   int     `json:"running"`
	Succeeded int     `json:"succeeded"`
	Busy      Seconds `json:"busy"`
}

// The outcomes of an attempt, besides those that the scheduler names.
const (
	stillRunning = "running"
	cancelled    = "cancelled" // the job ended first
)

// An Attempt is one run of a task.
type Attempt struct {
	ID      string  `json:"id"`
	Stage   int     `json:"stage"`
	Phase   string  `json:"phase"`
	Task    int     `json:"task"`
	Worker  string  `json:"worker"`
	Host    string  `json:"host"`
	Slot    int     `json:"slot"`
	Outcome string  `json:"outcome"`
	Backup  bool    `json:"backup"`
	Local   bool    `json:"local"`
	Start   Seconds `json:"start"`
	End     Seconds `json:"end"` // the time of the snapshot, while it runs
	Error   string  `json:"error"`
	Input   string  `json:"input,omitempty"`
	Bytes   int64   `json:"bytes"` // of input
	Done    int64   `json:"done"`  // of Bytes
	Spills  int64   `json:"spills,omitempty"`
	// Redo says that the task had been completed before, and its result was lost.
	Redo bool   `json:"redo,omitempty"`
	Log  string `json:"log,omitempty"`
}

// An Event is something that a person who watches the job should be told.
type Event struct {
	Time    Seconds   `json:"time"`
	Kind    EventKind `json:"kind"`
	Worker  string    `json:"worker,omitempty"`
	Message string    `json:"message"`
}

// An EventKind tells events apart for programs.
type EventKind string

// The kinds of event.
const (
	WorkerLost    EventKind = "worker-lost"
	WorkerUnfit   EventKind = "worker-unfit"
	WorkerBack    EventKind = "worker-back"
	BackupStarted EventKind = "backup-started"
	AttemptFailed EventKind = "attempt-failed"
)

// A Finding says in words what cost the job time, or its result.
type Finding struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// A Skipped is a bad record that was left out.
type Skipped struct {
	File   string `json:"file"`
	Offset int64  `json:"offset"`
	Reason string `json:"reason"`
}

// Partitions describes what the reduces of one stage were given.
type Partitions struct {
	Stage int `json:"stage"`
	// Bytes has the size of each partition, or -1 until it has been fetched.
	Bytes []int64 `json:"bytes"`
	// Heaviest ranks the partitions' heaviest keys.
	Heaviest []Key `json:"heaviest"`
}

// A Key is the one that had the most values in its partition.
type Key struct {
	Key       string `json:"key"`
	Values    int64  `json:"values"`
	AtLeast   bool   `json:"atLeast"` // there may have been more
	Partition int    `json:"partition"`
}

// A Sample counts the bytes that all attempts had read by some time.
type Sample struct {
	Time   Seconds `json:"time"`
	Map    int64   `json:"map"`
	Reduce int64   `json:"reduce"`
}
