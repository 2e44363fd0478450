package schedule

// Counts is the number of tasks in each state.
type Counts struct {
	Idle, InProgress, Completed int
}

// Counts describes the current round, or the last one.
func (s *Scheduler) Counts(kind Kind) Counts {
	count := s.round.maps.count
	if kind == Reduce {
		count = s.round.reduces.count
	}
	return Counts{Idle: count[Idle], InProgress: count[InProgress], Completed: count[Completed]}
}

// WorkerStatus describes a worker.
type WorkerStatus struct {
	ID      WorkerID
	Host    string
	State   WorkerState
	Reason  string // for the state
	Slow    bool
	Slots   int
	Running int // attempts
	Outputs int // of maps, which it serves
}

// Workers describes every worker that has ever joined, in order of joining.
func (s *Scheduler) Workers() []WorkerStatus {
	statuses := make([]WorkerStatus, len(s.workers))
	for i, w := range s.workers {
		statuses[i] = WorkerStatus{
			ID: w.id, Host: w.host, State: w.state, Reason: w.reason,
			Slow: w.speed == slow, Slots: len(w.slots), Outputs: len(w.outputs),
		}
		for range w.attempts {
			statuses[i].Running++
		}
	}
	return statuses
}

// WaitingFor completes the sentence "The job is waiting for ...". It is empty
// unless something outside the job holds it up.
func (s *Scheduler) WaitingFor() string {
	r := s.round
	switch {
	case r.over || len(s.attempts) > 0:
		return ""
	case s.usableSlots == 0:
		return "a worker to join"
	case r.inGrace && !r.maps.isComplete():
		return "workers to return with their finished maps"
	}
	return ""
}
