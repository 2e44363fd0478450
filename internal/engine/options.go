// Package engine puts a coordinator and workers together to run a job.
package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/quern/quern/internal/coordinator"
	"github.com/quern/quern/internal/status"
	"github.com/quern/quern/internal/status/profile"
	"github.com/quern/quern/internal/task"
	"github.com/quern/quern/internal/worker"
	"github.com/quern/quern/launch"
)

// The defaults of the timeouts.
const (
	DefaultWorkerTimeout = 10 * time.Second
	DefaultTaskTimeout   = 10 * time.Minute
)

// Options are the settings of a run. Each has a flag, whose help explains it.
type Options struct {
	Inputs    []string
	SideFiles map[string]string
	Output    string
	Stdout    io.Writer // takes the results if there is no Output

	Overwrite, Resume bool
	Reducers          int
	SplitSize         int64
	Format, Compress  string
	Delimiter         string
	SkipBadRecords    int

	worker.Resources
	Sequential    bool
	Workers       int
	Listen        string
	TokenFile     string
	WorkerTimeout time.Duration
	TaskTimeout   time.Duration // 0 is none
	MaxAttempts   int
	NoBackup      bool

	Launch launch.Options
	plan   *launch.Plan // set by runOn

	// Args is the command line that builds the job in a worker's process.
	Args []string
	// Parameters are those of its arguments that the job's own code sees.
	Parameters []string
	Log        *slog.Logger
	Status     *status.Recorder // may be nil
	// Listening, if set, is told where workers can join, and the user is not.
	Listening func(address string)
	// Stderr, if set, takes what the workers that the run starts write to theirs.
	Stderr io.Writer
	// Profile is asked of tasks in other processes, and added to Profiles.
	Profile  profile.Kinds
	Profiles *profile.Sum
}

// ErrSuspended as the cause of its context stops a run, but leaves its state
// for a resumption. Any other cause discards the job.
var ErrSuspended = launch.ErrSuspended

func (o *Options) inProcess() bool { return o.Workers == 0 && o.Listen == "" }

func (o *Options) check(job *task.Job) error {
	switch {
	case o.Reducers < 0 || o.Reducers > coordinator.MaxReducers:
		return fmt.Errorf("--reducers must be from 1 to %d", coordinator.MaxReducers)
	case o.SplitSize < 0 || o.Workers < 0 || o.SkipBadRecords < 0 || o.TaskTimeout < 0 || o.MaxAttempts < 0:
		return errors.New("--split-size, --workers, --skip-bad-records, --task-timeout and --max-attempts cannot be negative")
	case o.Workers > 0 && !worker.Supervises:
		return worker.ErrUnsupported
	case !o.inProcess() && o.WorkerTimeout < 500*time.Millisecond:
		return errors.New("--worker-timeout must be at least 500ms")
	case o.Output == "" && (o.Resume || o.Overwrite):
		return errors.New("--resume and --overwrite need --output")
	case o.Sequential && (!o.inProcess() || o.Slots > 1):
		return errors.New("--sequential runs one task at a time in one process, so it cannot go with --slots, --workers or --listen")
	}
	format, compression, err := o.settings().Encoding(job)
	if err != nil {
		return err
	}
	if format.Compressed && compression.Name != "" {
		return fmt.Errorf("%s files are compressed within, and cannot go with --compress", format.Name)
	}
	if last := job.Stages[len(job.Stages)-1]; format.Check != nil {
		return format.Check(last.Key, last.Value)
	}
	return nil
}

func (o *Options) settings() task.Settings {
	return task.Settings{
		Output: o.Output, Print: o.Output == "", Format: o.Format, Compress: o.Compress,
		Delimiter: o.Delimiter, SkipLimit: o.SkipBadRecords, Profile: o.Profile,
	}
}

// identity lists all that a job's result depends on, besides its program and
// its files. The rest may change when a job is resumed.
func (o *Options) identity() []string {
	identity := slices.Concat(o.Parameters, o.Inputs)
	for _, name := range slices.Sorted(maps.Keys(o.SideFiles)) {
		identity = append(identity, "--file="+name+"="+o.SideFiles[name])
	}
	identity = appendFlag(identity, "reducers", o.Reducers)
	identity = appendFlag(identity, "split-size", o.SplitSize)
	identity = appendFlag(identity, "format", o.Format)
	identity = appendFlag(identity, "compress", o.Compress)
	identity = appendFlag(identity, "delimiter", o.Delimiter)
	return appendFlag(identity, "skip-bad-records", o.SkipBadRecords)
}

func appendFlag[T comparable](args []string, name string, value T) []string {
	var unset T
	if value == unset {
		return args
	}
	return append(args, fmt.Sprintf("--%s=%v", name, value))
}

// fill checks o and sets what was left to defaults.
func (o *Options) fill(job *task.Job) (err error) {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.Stderr = cmp.Or[io.Writer](o.Stderr, os.Stderr)
	if err := o.check(job); err != nil {
		return err
	}
	if o.Sequential {
		o.Slots, o.TaskTimeout = 1, 0 // a breakpoint is not a hang
	}
	o.Resources, err = o.Fill(max(o.Workers, 1))
	return err
}
