package schedule

import "fmt"

// Kind tells maps from reduces.
type Kind uint8

// The kinds of task.
const (
	Map Kind = iota
	Reduce
)

func (k Kind) String() string { return [...]string{"map", "reduce"}[k] }

// TaskID names a task within its round.
type TaskID struct {
	Kind  Kind
	Index int
}

func (t TaskID) String() string { return fmt.Sprintf("%v %d", t.Kind, t.Index) }

// AttemptID names one run of a task. Ids rise over the whole job, across rounds
// and coordinators: the epoch is in the upper half. Zero is no attempt.
type AttemptID uint64

const epochShift = 32

// Epoch returns the epoch of the coordinator that started the attempt.
func (a AttemptID) Epoch() uint32 { return uint32(a >> epochShift) }

// String returns a form fit for file names, such as "1-42".
func (a AttemptID) String() string { return fmt.Sprintf("%d-%d", a.Epoch(), uint32(a)) }

// WorkerID names a worker process. No other process ever has the same id.
type WorkerID = string

// Round describes one pass of maps and reduces.
type Round struct {
	Maps []Split // at least one
	// Reduces is R. With none, the maps write to shared storage, and their
	// outputs are never lost.
	Reduces int
	// Restored holds this round's journaled completions, in journal order.
	Restored []Completion
}

// Split describes the input of one map.
type Split struct {
	Bytes int64
	Hosts []string // those that hold a replica
}

// Completion records that an attempt won its task.
type Completion struct {
	Task    TaskID
	Attempt AttemptID
	Digest  uint64
}

// Join introduces a worker, or brings back one that was given up for lost.
type Join struct {
	Worker WorkerID
	Host   string
	Slots  int         // at least 1
	Held   []AttemptID // the maps whose output it can serve
}

// Ask says that a slot is free.
type Ask struct {
	Worker WorkerID
	Slot   int       // from 0
	Last   AttemptID // the last attempt that this slot was given, if any
}

// Heartbeat says that a worker is alive, and what it has.
type Heartbeat struct {
	Worker WorkerID
	Seq    uint64 // rises with each heartbeat that the process composes, from 1
	// Running lists each attempt until its report is acknowledged.
	Running []Progress
	Held    []AttemptID // the maps whose output it can serve
}

// Progress is how far a running attempt has come.
type Progress struct {
	Attempt     AttemptID
	Done, Total int64  // bytes of input; Total is 0 until it is known
	Activity    uint64 // changes whenever the attempt does anything
	Fetched     bool   // a reduce has all of its input, and needs no map again
}

// Report says how an attempt ended.
type Report struct {
	Attempt AttemptID
	Outcome Outcome
	// Digest sums up the output of a map that succeeded. It may always be 0
	// where no output can be lost.
	Digest  uint64
	Bytes   int64       // the Total of Progress, for a reduce that succeeded
	Sources []AttemptID // the maps that a failed fetch was for, at least one
	Error   string
}

// Outcome is the way in which an attempt ended.
type Outcome uint8

// A worker reports the outcomes up to Retry. Only the scheduler finds the rest.
const (
	Succeeded     Outcome = iota
	Failed                // user code failed or crashed; charged to the task
	Hung                  // no activity for too long; charged to the task
	HostFault             // a full disk, say; the worker gets no more tasks
	FetchMissing          // the owner of Sources lacks them, or they are corrupt
	FetchTimedOut         // the owners of Sources could not be reached
	NoInput               // a reduce gave up its slot because a map is lost
	Fatal                 // no retry can help, as when the input has changed
	Retry                 // run it again free of charge; the shell bounds these
	Lost                  // its worker is gone, or no longer runs it
	Superseded            // another attempt won, or its result is not needed
	Outdated              // a reduce may have read a map output that was replaced
)

func (o Outcome) String() string {
	return [...]string{
		"succeeded", "failed", "hung", "host-fault", "fetch-missing", "fetch-timed-out",
		"no-input", "fatal", "retry", "lost", "superseded", "outdated",
	}[o]
}
