package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"github.com/quern/quern/internal/coordinator"
	"github.com/quern/quern/internal/disk"
	"github.com/quern/quern/internal/protocol"
	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/scratch"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
	"github.com/quern/quern/launch"
	"github.com/quern/quern/storage"
)

// A run is one execution of a job.
type run struct {
	Options
	job     *task.Job
	scratch *scratch.Dir
	cluster *cluster // nil if the worker is in this process
	config  coordinator.Config
}

// Run runs job to its end. Unless it is suspended, it leaves either the whole
// output or nothing.
func Run(ctx context.Context, job *task.Job, options Options) (_ coordinator.Outcome, err error) {
	if options.Launch.On != "" {
		return runOn(ctx, job, options)
	}
	r := &run{Options: options, job: job}
	if err := r.fill(job); err != nil {
		return coordinator.Outcome{}, err
	}
	if r.Output == "" {
		ctx = storage.WithoutSync(ctx)
	}
	if r.scratch, err = scratch.New(ctx, r.Scratch); err != nil {
		return coordinator.Outcome{}, err
	}
	defer func() {
		if err := r.scratch.Remove(); err != nil { // the next run will clear it
			r.Log.Warn("scratch files are left", "error", err)
		}
	}()
	if !r.inProcess() {
		if r.cluster, err = newCluster(&r.Options); err != nil {
			return coordinator.Outcome{}, err
		}
		defer r.cluster.listener.Close()
	}
	if err := r.configure(); err != nil {
		return coordinator.Outcome{}, err
	}
	c, err := coordinator.Open(ctx, r.config)
	if err != nil {
		return coordinator.Outcome{}, cmp.Or(context.Cause(ctx), err)
	}
	return r.coordinate(ctx, c)
}

func (r *run) configure() (err error) {
	r.config = coordinator.Config{
		Job: r.job, Inputs: r.Inputs, SideFiles: r.SideFiles, Reducers: r.Reducers, SplitSize: r.SplitSize,
		Resume: r.Resume, Overwrite: r.Overwrite, Program: r.program, Arguments: r.identity(),
		Foreign: r.Listen != "", Log: r.Log, Status: r.Status, Profiles: r.Profiles,
		Briefing: protocol.Briefing{Args: r.Args, Settings: r.settings(), WorkerTimeout: r.WorkerTimeout},
		Schedule: schedule.Config{MaxAttempts: r.MaxAttempts, TaskTimeout: r.TaskTimeout},
	}
	briefing, rules := &r.config.Briefing, &r.config.Schedule
	if r.cluster != nil {
		rules.WorkerTimeout, rules.Backups, rules.MoreWorkers = r.WorkerTimeout, !r.NoBackup, true
		briefing.Public = r.cluster.public()
		briefing.Dir, _ = os.Getwd()
	}
	if r.Listen != "" && (r.plan == nil || r.plan.Rejoin) {
		rules.ResumeGrace = r.WorkerTimeout
	}
	// Results for printing wait in a work area too, which workers must share.
	output := cmp.Or(r.Output, filepath.Join(r.scratch.Path, "results"))
	if r.Output == "" && r.Listen != "" {
		host, _ := os.Hostname()
		output = fmt.Sprintf("results-%x", xxh3.HashString(host+r.cluster.listener.Addr().String()))
	}
	briefing.Settings.Output, err = storage.Abs(output)
	return err
}

// program identifies this program, if a resumption or a worker could ask.
func (r *run) program() (string, error) {
	if r.Output == "" && r.cluster == nil {
		return "", nil
	}
	program, err := remote.Program()
	if err != nil {
		return "", fmt.Errorf("identify the program: %w", err)
	}
	return program, nil
}

// coordinate runs the job's tasks and then decides what becomes of its files.
func (r *run) coordinate(ctx context.Context, c *coordinator.Coordinator) (coordinator.Outcome, error) {
	start := r.startInProcess
	if r.plan != nil {
		start = r.startLaunched
	} else if r.cluster != nil {
		start = r.startCluster
	}
	stop, err := start(ctx, c)
	if err != nil {
		return coordinator.Outcome{}, c.Abandon(ctx, err)
	}
	outcome, err := c.Run(ctx)
	// Workers that may yet serve another coordinator are not dismissed.
	resumable := func() bool {
		return r.Output != "" && (errors.Is(context.Cause(ctx), ErrSuspended) || errors.Is(err, storage.ErrSuperseded) || errors.Is(err, launch.ErrReclaimed))
	}
	wait := stop(err == nil || !resumable())
	defer wait()

	if err == nil && r.Output != "" {
		// From here on, an interruption would cost more than it saves.
		if err = c.Commit(context.WithoutCancel(ctx), outcome); err == nil {
			return outcome, nil
		}
	}
	wait() // so that no task is still writing, and its memory is free
	if err == nil {
		err = r.print(ctx, outcome)
	}
	if err != nil && resumable() && !errors.Is(err, storage.ErrSuperseded) {
		c.Suspend()
		return coordinator.Outcome{}, fmt.Errorf("%w; --resume continues the job", cmp.Or(context.Cause(ctx), err))
	}
	if err != nil {
		return coordinator.Outcome{}, c.Abandon(ctx, cmp.Or(context.Cause(ctx), err))
	}
	if err := c.Discard(ctx); err != nil {
		r.Log.Warn("temporary files are left", "error", err)
	}
	return outcome, nil
}

// printMemory is what merging the results for standard output may take.
const printMemory = 16 << 20

func (r *run) print(ctx context.Context, outcome coordinator.Outcome) error {
	memory := int64(0)
	for _, p := range outcome.Printed {
		memory += min(p.Length, 64<<10) + 1<<10
	}
	ws := shuffle.Workspace{
		Disk: disk.From(ctx), Dir: r.scratch.Path, Memory: make([]byte, min(memory, printMemory)),
		MaxOpen: r.MaxOpen(), Tick: ctx.Err,
	}
	// A write to a full pipe cannot be interrupted, so it is left to a
	// goroutine that can be abandoned.
	printed := make(chan error, 1)
	go func() { printed <- task.Print(r.Stdout, r.job, r.config.Briefing.Settings, ws, outcome.Printed) }()
	select {
	case err := <-printed:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
