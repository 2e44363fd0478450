// Package coordinator is the shell around the scheduler: it plans a job's
// rounds, answers workers, keeps the journal and commits the output. It runs
// none of the job's functions.
package coordinator

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"time"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/protocol"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/status"
	"github.com/quern/quern/internal/status/profile"
	"github.com/quern/quern/internal/task"
	"github.com/quern/quern/storage"
)

// Config describes one run of a job.
type Config struct {
	Job *task.Job
	// Briefing is for workers. Open completes it.
	Briefing protocol.Briefing
	// Inputs are the user's arguments, and SideFiles paths by name.
	Inputs    []string
	SideFiles map[string]string
	// Reducers and SplitSize follow from the input if they are 0.
	Reducers          int
	SplitSize         int64
	Resume, Overwrite bool
	// Program and Arguments must be unchanged for a job to be resumed.
	Program   func() (string, error)
	Arguments []string
	// Foreign says that workers may come that this process did not start.
	// Otherwise all are on this machine, and leave it to sync their parts.
	Foreign  bool
	Schedule schedule.Config
	Log      *slog.Logger
	Status   *status.Recorder // may be nil
	Profiles *profile.Sum     // may be nil
}

// An Outcome is what a job that has run to its end has made.
type Outcome struct {
	Parts    []storage.Part
	Printed  []input.Piece // see task.Print
	Counters task.Counters
	Skipped  []task.Skipped
}

// A Coordinator runs one job.
type Coordinator struct {
	config  Config
	output  storage.Output
	claim   storage.Claim
	journal *journal
	history history
	inputs  map[string][]input.Piece // whole files, by the name of their input
	started time.Time
	rounds  int // begun so far
	outcome Outcome
	drops   sync.WaitGroup

	mu        sync.Mutex
	scheduler *schedule.Scheduler
	round     *round
	links     map[schedule.WorkerID]*link
	// accepted holds every attempt that has ever won, whose files must stay.
	accepted  map[schedule.AttemptID]bool
	reported  *task.Result // the one that the scheduler is being told of
	dropBelow schedule.AttemptID
	failure   chan error
	dismissed bool
	lastTick  time.Duration
	lastPause time.Duration
}

// Open checks the job's input and claims its output. The caller must then end
// with Commit, Discard, Abandon or Suspend.
func Open(ctx context.Context, config Config) (*Coordinator, error) {
	c := &Coordinator{
		config:    config,
		started:   time.Now(),
		outcome:   Outcome{Counters: task.Counters{}},
		links:     map[schedule.WorkerID]*link{},
		accepted:  map[schedule.AttemptID]bool{},
		failure:   make(chan error, 1),
		lastPause: -time.Hour,
	}
	if err := c.open(ctx); err != nil {
		return nil, err
	}
	config.Schedule.Epoch = uint32(c.claim.Epoch())
	c.scheduler = schedule.New(config.Schedule)
	return c, nil
}

// Run runs every stage, with whatever workers come.
func (c *Coordinator) Run(ctx context.Context) (Outcome, error) {
	if c.history.outcome != nil { // an earlier coordinator died while committing
		return *c.history.outcome, nil
	}
	handovers := make([][]input.Piece, len(c.config.Job.Stages))
	for stage := range handovers {
		var err error
		if handovers[stage], err = c.runStage(ctx, stage, handovers); err != nil {
			return Outcome{}, err
		}
	}
	c.outcome.Printed = handovers[len(handovers)-1]
	return c.outcome, nil
}

// Commit publishes the outcome. It is written down first, so that a resumed
// coordinator publishes the very same files.
func (c *Coordinator) Commit(ctx context.Context, outcome Outcome) error {
	c.config.Status.WaitFor("its output to be published")
	if c.history.outcome == nil {
		c.journal.add(entry{Outcome: &outcome})
	}
	if err := c.journal.sync(ctx); err != nil {
		return err
	}
	c.settle()
	before, beforeErr := c.success(ctx)
	err := c.claim.Publish(ctx, outcome.Parts)
	if err == nil || beforeErr != nil || errors.Is(err, fs.ErrExist) || errors.Is(err, storage.ErrSuperseded) {
		return err
	}
	if now, _ := c.success(ctx); now != before && now.Path != "" {
		return fmt.Errorf("the output is in place and complete, but syncing it or clearing up failed: %w", err)
	}
	return err
}

// success returns the output's mark of success, or the zero File.
func (c *Coordinator) success(ctx context.Context) (storage.File, error) {
	path := storage.Join(c.config.Briefing.Settings.Output, storage.Success)
	store, err := storage.For(path)
	if err != nil {
		return storage.File{}, err
	}
	file, err := store.Stat(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return storage.File{}, nil
	}
	return file, err
}

// Discard removes all that the job has written.
func (c *Coordinator) Discard(ctx context.Context) error {
	c.settle()
	return c.claim.Discard(context.WithoutCancel(ctx))
}

// Abandon discards a job that has failed of cause, and returns the error to show.
func (c *Coordinator) Abandon(ctx context.Context, cause error) error {
	err := c.Discard(ctx)
	if errors.Is(err, storage.ErrSuperseded) {
		return err // which explains whatever else went wrong
	}
	return errors.Join(cause, err)
}

// Suspend leaves the job for a resumption.
func (c *Coordinator) Suspend() {
	c.journal.finish()
	c.settle()
	c.claim.Release()
}

// settle ends the work on the claim that goes on in the background.
func (c *Coordinator) settle() {
	c.mu.Lock()
	c.round = nil // which makes late reports do nothing
	c.mu.Unlock()
	c.journal.close()
	c.drops.Wait()
}

// Job is the id that workers know the job by.
func (c *Coordinator) Job() string { return c.config.Briefing.Job }

// NoMoreWorkers makes the job fail, rather than wait, when it has no worker.
func (c *Coordinator) NoMoreWorkers() {
	c.event(c.scheduler.NoMoreWorkers)
}

// Fail ends Run with err, unless it has ended.
func (c *Coordinator) Fail(err error) {
	select {
	case c.failure <- err:
	default:
	}
}
