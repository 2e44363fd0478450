package schedule

// A Command is something that the shell must do or may want to know. It is one
// of the types in this file.
type Command interface{ command() }

// Assign answers a slot's Ask, at once or during a later event. If no request
// from the slot is open, drop it: the slot's next Ask brings it out again.
type Assign struct {
	Attempt AttemptID
	Task    TaskID
	Worker  WorkerID
	Slot    int
	Backup  bool // another attempt at the task was running when this one began
	Local   bool // the worker's host holds a replica of the input
	Repeat  bool // this attempt was announced before
}

// Cancel tells a worker to stop an attempt. It may be dropped: each heartbeat
// that lists the attempt repeats it. A worker ignores it for an attempt that has
// succeeded, which may be the winner: the heartbeat may have crossed the report.
type Cancel struct {
	Attempt AttemptID
	Worker  WorkerID
}

// Accept makes an attempt the winner of its task. It comes out of the Report
// call for that attempt. Journal it, with the attempt's result, before
// acknowledging the report.
type Accept struct {
	Completion
	Worker   WorkerID
	Replaces AttemptID // the earlier winner of a map that was run again, or 0
}

// Revoke takes back a completed reduce, which read a map output that has been
// replaced by a different one. Forget its result. It needs no journal record, as
// the map's Accept just before it implies it; for the same reason, delete its
// files only once that Accept is durable.
type Revoke struct {
	Task    TaskID
	Attempt AttemptID
}

// Ended comes exactly once for each assigned attempt. Unless it Succeeded, its
// files are garbage, though its worker may not have stopped writing them yet.
type Ended struct {
	Attempt AttemptID
	Task    TaskID
	Worker  WorkerID
	Outcome Outcome
	Error   string
}

// WorkerChanged announces a worker's first state and each later one.
type WorkerChanged struct {
	Worker WorkerID
	State  WorkerState
	Reason string // empty for a worker that has just joined
}

// RoundDone names the winners, by task index. No attempt is running any more,
// and the round's map outputs on workers may be deleted. Make the journal
// durable, then publish or start the next round.
type RoundDone struct {
	Maps, Reduces []AttemptID
}

// JobFailed is final. No attempt is running any more, and none will start.
type JobFailed struct {
	Reason string // for the user, with the last error in it
	// Attempt is the one whose report or hang ended the job, or 0.
	Attempt AttemptID
}

func (Assign) command()        {}
func (Cancel) command()        {}
func (Accept) command()        {}
func (Revoke) command()        {}
func (Ended) command()         {}
func (WorkerChanged) command() {}
func (RoundDone) command()     {}
func (JobFailed) command()     {}
