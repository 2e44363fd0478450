package schedule

import (
	"cmp"
	"time"
)

const (
	// TickInterval is how often the shell calls Tick.
	TickInterval = 50 * time.Millisecond
	// DefaultMaxAttempts stands in for a Config.MaxAttempts of 0.
	DefaultMaxAttempts = 4

	// A longer gap between events means that the coordinator itself was paused.
	maxClockStep = 5 * TickInterval
)

// Config holds the settings of a job.
type Config struct {
	// Epoch is higher than that of every earlier coordinator of the job.
	Epoch uint32
	// MaxAttempts is how often a task may fail or hang before the job fails.
	MaxAttempts int
	// WorkerTimeout is how long a worker may be silent. 0 is for ever.
	WorkerTimeout time.Duration
	// TaskTimeout is how long an attempt may show no activity. 0 is for ever.
	TaskTimeout time.Duration
	// ResumeGrace is how long restored maps wait for their workers to return
	// before they run again. Leave it 0 if no earlier worker can have survived.
	ResumeGrace time.Duration
	// Backups allows a second attempt beside one that is slow.
	Backups bool
	// MoreWorkers makes a job without workers wait for some, until NoMoreWorkers
	// is called. Without it, the workers must join before StartRound.
	MoreWorkers bool
}

// Scheduler keeps the books of one job. It is not safe for concurrent use.
type Scheduler struct {
	config   Config
	commands []Command // not yet collected

	// clock is the time for which the scheduler has been awake. Every other
	// moment in this package is a reading of it.
	clock     time.Duration
	lastEvent time.Duration // on the shell's clock

	// Maps in this package are only for look-up: ranging over one would make the
	// commands differ from run to run.
	workers     []*worker // in order of first joining
	workerByID  map[WorkerID]*worker
	waiting     []*worker // every usable worker with a free slot, and perhaps others
	usableSlots int       // the slots of all usable workers
	complaints  []*complaint

	round       *round // the current one, or else the last
	attempts    map[AttemptID]*attempt
	lastAttempt AttemptID
	failed      bool
}

// New returns a scheduler with no workers and no round.
func New(config Config) *Scheduler {
	config.MaxAttempts = cmp.Or(config.MaxAttempts, DefaultMaxAttempts)
	return &Scheduler{
		config:      config,
		workerByID:  map[WorkerID]*worker{},
		round:       &round{over: true},
		attempts:    map[AttemptID]*attempt{},
		lastAttempt: AttemptID(config.Epoch) << epochShift,
	}
}

// Commands returns the commands issued since the last call. The slice is the
// caller's to keep.
func (s *Scheduler) Commands() []Command {
	commands := s.commands
	s.commands = nil
	return commands
}

// Tick lets time pass.
func (s *Scheduler) Tick(now time.Duration) {
	s.advance(now)
	s.checkWorkers()
	s.maybeEndGrace()
	s.findStragglers()
	s.settle()
}

// NoMoreWorkers ends Config.MoreWorkers: from now on the job fails when it has
// no usable worker.
func (s *Scheduler) NoMoreWorkers(now time.Duration) {
	s.advance(now)
	s.config.MoreWorkers = false
	s.settle()
}

// advance begins every event. It leaves the coordinator's own pauses off the
// clock: workers were not silent then, it was deaf.
func (s *Scheduler) advance(now time.Duration) {
	if now > s.lastEvent {
		s.clock += min(now-s.lastEvent, maxClockStep)
		s.lastEvent = now
	}
}

// settle ends every event, by doing whatever the event has made possible.
func (s *Scheduler) settle() {
	if s.round.over {
		return
	}
	if s.round.isComplete() {
		s.endRound()
		s.emit(RoundDone{Maps: s.round.maps.winners(), Reduces: s.round.reduces.winners()})
		return
	}
	if s.usableSlots == 0 {
		s.handleNoWorkers()
	}
	s.assignTasks()
}

func (s *Scheduler) failJob(culprit AttemptID, reason string) {
	if s.failed {
		return
	}
	s.failed = true
	s.endRound()
	s.emit(JobFailed{Reason: reason, Attempt: culprit})
}

func (s *Scheduler) emit(c Command) { s.commands = append(s.commands, c) }
