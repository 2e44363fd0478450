package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/quern/quern/internal/coordinator"
	"github.com/quern/quern/internal/task"
	"github.com/quern/quern/internal/worker"
	"github.com/quern/quern/launch"
)

// runOn hands the job to a cluster manager. If that makes this process the
// coordinator, the job runs as with --listen, since no worker is known to be near.
func runOn(ctx context.Context, job *task.Job, o Options) (outcome coordinator.Outcome, err error) {
	platform, err := launch.For(o.Launch.On)
	if err != nil {
		return outcome, err
	}
	if o.Workers == 0 {
		return outcome, errors.New("--on needs --workers N")
	}
	if o.TokenFile != "" {
		return outcome, errors.New("--on makes a new secret for each job, so it cannot go with --token-file")
	}
	if err := o.check(job); err != nil {
		return outcome, err
	}
	request := launch.Job{
		Options: o.Launch, Args: o.Args, Paths: o.paths(job), Output: o.Output, Resume: o.Resume,
		Workers: o.Workers, Slots: o.Slots, Memory: o.Memory, Scratch: o.Scratch,
		Stdout: o.Stdout, Stderr: cmp.Or[io.Writer](o.Stderr, os.Stderr), Log: o.Log,
	}
	o.Launch, o.Workers, o.Resources, o.Listen = launch.Options{}, 0, worker.Resources{}, cmp.Or(o.Listen, ":0")
	o.Status.WaitFor("") // the platform says what for
	err = platform.Run(ctx, request, func(plan launch.Plan) (err error) {
		o.plan, o.Resume = &plan, plan.Resume
		outcome, err = Run(ctx, job, o)
		return err
	})
	return outcome, err
}

// paths lists the inputs, without their names, and the side files.
func (o *Options) paths(job *task.Job) (paths []string) {
	names := coordinator.InputNames(job)
	for _, argument := range o.Inputs {
		if name, path, ok := strings.Cut(argument, "="); ok && name != "" && slices.Contains(names, name) {
			argument = path
		}
		paths = append(paths, argument)
	}
	return append(paths, slices.Sorted(maps.Values(o.SideFiles))...)
}

// startLaunched lets workers join, and has the cluster manager start them.
func (r *run) startLaunched(ctx context.Context, c *coordinator.Coordinator) (stopFunc, error) {
	stop, err := r.startCluster(ctx, c)
	if err != nil {
		return nil, err
	}
	crew, err := r.plan.Start(ctx, r.cluster.address(), c.Fail)
	if err != nil {
		stop(false)()
		return nil, err
	}
	return func(dismiss bool) func() {
		crew.Release()
		wait := stop(dismiss)
		return sync.OnceFunc(func() {
			wait()
			crew.Wait()
		})
	}, nil
}
