package main

import (
	"context"
	"fmt"
	"io"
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
var demoHosts = []string{"ash", "birch", "cedar", "elm"}

const doomedHost, slowHost = "birch", "elm"

// A demoCrew is the demo's worker processes.
type demoCrew struct {
	dir     string
	fail    context.CancelCauseFunc
	running sync.WaitGroup
}

// start starts workers that last until ctx ends, but for the doomed one.
func (c *demoCrew) start(ctx context.Context, address string, o *engine.Options) {
	for _, host := range demoHosts {
		process, err := c.startWorker(ctx, host, address, o)
		if err != nil {
			c.fail(fmt.Errorf("start a worker: %w", err))
			return
		}
		if host == doomedHost {
			c.running.Go(func() { killMidway(ctx, process, o) })
		}
	}
	o.Log.Info(fmt.Sprintf("started %d workers; %s is %d times slower than the rest, and %s will be killed", len(demoHosts), slowHost, slowdown, doomedHost))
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
	var leash io.Closer
	if leash, err = cmd.StdinPipe(); err != nil {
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

func (c *demoCrew) wait() { c.running.Wait() }

// killMidway waits until the doomed worker has finished maps to lose, and one under way.
func killMidway(ctx context.Context, doomed *os.Process, o *engine.Options) {
	ripe := func(a status.Attempt) bool { return a.Host == doomedHost && a.Done > 0 && a.Done < a.Bytes }
	hasWorked := func(w status.Worker) bool { return w.Host == doomedHost && w.Succeeded >= 2*w.Slots }
	for tick := time.Tick(20 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if report := o.Status.Report(); slices.ContainsFunc(report.Workers, hasWorked) && slices.ContainsFunc(report.Attempts, ripe) {
			o.Log.Info("killing the worker on " + doomedHost)
			worker.Kill(doomed)
			return
		}
	}
}
