package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/quern/quern/internal/engine"
	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/internal/status"
	"github.com/quern/quern/internal/worker"
)

// The demo's workers go by these host names, as if on four machines.
const doomedHost, slowHost = "ash", "elm"

var survivingHosts = []string{"birch", "cedar", slowHost}

// A demoCrew is the demo's worker processes.
type demoCrew struct {
	dir      string
	taskTime time.Duration
	fail     context.CancelCauseFunc
	running  sync.WaitGroup
}

// direct starts workers that last until ctx ends, and kills one on the way.
func (c *demoCrew) direct(ctx context.Context, address string, o *engine.Options) error {
	o.Log.Info(fmt.Sprintf("starting 4 workers: %s is %d times slower than the rest, and %s will be killed", slowHost, slowdown, doomedHost))
	doomed, err := c.startWorker(ctx, doomedHost, address, o)
	// It joins first, so that it is sure to get work.
	if err != nil || !await(ctx, o.Status, func(r status.Report) bool { return len(r.Workers) > 0 }) {
		return err
	}
	for _, host := range survivingHosts {
		if _, err := c.startWorker(ctx, host, address, o); err != nil {
			return err
		}
	}
	midway := func(a status.Attempt) bool {
		return a.Host == doomedHost && a.Outcome == "running" && float64(a.End-a.Start) > c.taskTime.Seconds()/2
	}
	// It dies with finished maps to lose, and one under way.
	if await(ctx, o.Status, func(r status.Report) bool {
		return r.Workers[0].Succeeded >= 4 && slices.ContainsFunc(r.Attempts, midway)
	}) {
		o.Log.Info("killing the worker on " + doomedHost)
		worker.Kill(doomed)
	}
	return nil
}

// await returns false if ctx ends before the job's report meets the condition.
func await(ctx context.Context, job *status.Recorder, condition func(status.Report) bool) bool {
	for tick := time.Tick(20 * time.Millisecond); !condition(job.Report()); {
		select {
		case <-ctx.Done():
			return false
		case <-tick:
		}
	}
	return true
}

func (c *demoCrew) startWorker(ctx context.Context, host, address string, o *engine.Options) (*os.Process, error) {
	program, err := remote.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program, "worker", "--leashed", "--join", address, "--token-file", o.TokenFile,
		"--host", host, "--slots", "2", "--memory", "128MiB", "--scratch", c.dir)
	if cmd.Stderr = o.Stderr; host == slowHost {
		cmd.Env = append(os.Environ(), slowVariable+"=1")
	}
	worker.Detach(cmd)
	leash, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	cmd.Cancel, cmd.WaitDelay = leash.Close, time.Second
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c.running.Go(func() {
		if err := cmd.Wait(); err != nil && host != doomedHost {
			c.fail(fmt.Errorf("the worker on %s ended: %w", host, err))
		}
	})
	return cmd.Process, nil
}
