package task

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/quern/quern/internal/disk"
	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/storage"
)

// checkInterval is how often an attempt publishes its progress.
const checkInterval = 25 * time.Millisecond

const maxBallast = 8 << 20

// A Slot runs attempts one at a time, in the same memory.
type Slot struct {
	Job      *Job
	Settings Settings
	// Scratch is the worker's directory, which its slots share.
	Scratch string
	Memory  []byte
	MaxOpen int
	// Fetch gets a reduce its segment of every map's output, in map order. It
	// leaves in a.Workspace.Memory only what it has not used.
	Fetch func(a *Attempt) ([]shuffle.Segment, error)

	// With the data outside it, the heap is so small that the collector would
	// hardly rest. It counts ballast as live, and so waits for more garbage.
	ballast []byte
}

// MapOutputPath is where a worker keeps the output of a map attempt.
func MapOutputPath(scratch string, id schedule.AttemptID) string {
	return filepath.Join(scratch, id.String()+".map")
}

// TempDir is where an attempt keeps everything else, until it ends.
func TempDir(scratch string, id schedule.AttemptID) string {
	return filepath.Join(scratch, id.String())
}

// Run runs an attempt to its end. Whatever user code does short of ending the
// process, there is a result, and only a successful one leaves files behind.
func (s *Slot) Run(ctx context.Context, spec Spec, progress *Progress) Result {
	if s.Settings.Print {
		ctx = storage.WithoutSync(ctx)
	}
	ctx, cancel := context.WithCancel(input.WithPulse(ctx, func() { progress.Activity.Add(1) }))
	defer cancel()
	a := &Attempt{Spec: spec, Settings: s.Settings, Context: ctx, Progress: progress, slot: s, counters: map[string]*int64{}}
	if s.ballast == nil {
		s.ballast = make([]byte, min(len(s.Memory)/64, maxBallast))
	}
	a.Workspace = shuffle.Workspace{Disk: disk.From(ctx), Dir: TempDir(s.Scratch, spec.ID), Memory: s.Memory, MaxOpen: s.MaxOpen, Tick: a.Tick}

	// User code gets a goroutine of its own, as it may call runtime.Goexit.
	ended := make(chan error, 1)
	go func() {
		err := errGoexit
		defer func() { ended <- err }()
		defer func() {
			if errors.Is(err, errGoexit) {
				err = errors.Join(cmp.Or(a.err, err), a.RunDeferred())
			}
		}()
		err = a.run()
	}()
	ticker := time.NewTicker(checkInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			a.due.Store(true)
		case err := <-ended:
			return a.end(err)
		}
	}
}

func (a *Attempt) run() error {
	a.Progress.Total.Store(a.Split.Size())
	phase := map[Phase]func() error{Surveying: a.survey, Sampling: a.sample, Mapping: a.mapSplit, Reducing: a.reduce}[a.Phase]
	err := a.protect(phase)
	if err = cmp.Or(a.err, err); err != nil {
		return errors.Join(err, a.RunDeferred())
	}
	return a.finishFiles()
}

// call runs one of the job's functions and what it deferred.
func (a *Attempt) call(f func() error) error {
	if err := f(); err != nil {
		return err
	}
	a.Where = nil
	err := a.RunDeferred()
	return cmp.Or(a.err, err)
}

func (a *Attempt) end(err error) Result {
	// A directory that cannot be removed now goes with the worker's.
	_ = a.Workspace.Disk.RemoveAll(a.Workspace.Dir)
	if err != nil {
		for _, f := range a.files {
			f.abort()
		}
		return Result{Report: failure(a.ID, err), Log: a.Result.Log}
	}
	a.Result.Attempt, a.Result.Outcome = a.ID, schedule.Succeeded
	a.Result.Counters = Counters{}
	for name, n := range a.counters {
		a.Result.Counters[name] = *n
	}
	return a.Result
}

func (a *Attempt) stage() *Stage { return &a.slot.Job.Stages[a.Stage] }
