package cli

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/spf13/pflag"

	"github.com/quern/quern/internal/coordinator"
	"github.com/quern/quern/internal/engine"
	"github.com/quern/quern/internal/status"
	"github.com/quern/quern/internal/task"
)

// A Watch says how a job is shown. None of it affects the job's result.
type Watch struct {
	Reports []string
}

func (w *Watch) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&w.Reports, "report", nil, "write a report to `FILE`, .html or .json, even if the job fails (repeatable)")
}

// Run runs job and shows it.
func (w *Watch) Run(ctx context.Context, name string, job *task.Job, o engine.Options) (coordinator.Outcome, error) {
	o.Status = status.NewRecorder(status.Job{Name: name, Args: o.Args, Output: o.Output, Stages: len(job.Stages)})
	outcome, err := engine.Run(ctx, job, o)
	switch {
	case err == nil:
		o.Status.Succeed(outcome.Counters, outcome.Skipped)
	case ctx.Err() != nil:
		o.Status.Fail(status.Interrupted, err)
	default:
		o.Status.Fail(status.Failed, err)
	}
	for _, path := range w.Reports {
		data, _ := json.Marshal(o.Status.Report())
		err = errors.Join(err, os.WriteFile(path, data, 0o666))
	}
	return outcome, err
}
