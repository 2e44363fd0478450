package quern

import (
	"cmp"
	"context"
	"io"
	"os"
	"time"

	"github.com/quern/quern/internal/engine"
	"github.com/quern/quern/internal/task"
	"github.com/quern/quern/internal/worker"
	"github.com/quern/quern/storage"
)

// Options are the settings of a [Run]. Each is the flag of the same name, and
// has the same default when it is left zero.
type Options struct {
	// Inputs are files, directories, globs and URLs, each after "NAME=" if it
	// is for a [Source.Named] source.
	Inputs []string
	// Output is the directory to publish. If it is empty, the results go to
	// Stdout, or else to standard output.
	Output string
	Stdout io.Writer
	// SideFiles are paths, by the names that [Task.SideFile] takes.
	SideFiles map[string]string

	Overwrite, Resume bool
	Format, Compress  string
	Delimiter         string
	SkipBadRecords    int
	Reducers          int
	SplitSize         int64 // in bytes

	Slots       int
	Memory      int64 // in bytes
	Scratch     string
	TaskTimeout time.Duration
	MaxAttempts int
}

// A Result describes a job that has succeeded.
type Result struct {
	// Files are those in the output, in the order of their tasks.
	Files []string
	// Counters are the job's own, and Quern's, whose names start with "quern.".
	Counters map[string]int64
	Skipped  []Skipped
}

// A Skipped is a bad record that was left out: its File, Offset and Reason.
type Skipped = task.Skipped

// Run runs job in this process. If it fails or ctx ends, nothing is left behind.
// To use other processes and hosts, a program calls [Main] instead.
func Run(ctx context.Context, job Job, o Options) (Result, error) {
	plan, err := job.Plan()
	if err != nil {
		return Result{}, err
	}
	outcome, err := engine.Run(ctx, plan, engine.Options{
		Inputs: o.Inputs, Output: o.Output, Stdout: cmp.Or[io.Writer](o.Stdout, os.Stdout), SideFiles: o.SideFiles,
		Overwrite: o.Overwrite, Resume: o.Resume, Format: o.Format, Compress: o.Compress, Delimiter: o.Delimiter,
		SkipBadRecords: o.SkipBadRecords, Reducers: o.Reducers, SplitSize: o.SplitSize,
		Resources:   worker.Resources{Slots: o.Slots, Memory: o.Memory, Scratch: o.Scratch},
		TaskTimeout: cmp.Or(o.TaskTimeout, engine.DefaultTaskTimeout), MaxAttempts: o.MaxAttempts,
	})
	result := Result{Counters: outcome.Counters, Skipped: outcome.Skipped}
	for _, part := range outcome.Parts {
		result.Files = append(result.Files, storage.Join(o.Output, part.Name))
	}
	return result, err
}
