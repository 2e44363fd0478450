package engine

import (
	"context"

	"github.com/quern/quern/internal/coordinator"
	"github.com/quern/quern/internal/worker"
	"github.com/quern/quern/storage"
)

// A stopFunc makes a run's workers stop, and tells them whether the job is
// over. The function that it returns waits for them, and may be called again.
type stopFunc func(dismiss bool) (wait func())

// startInProcess starts the only worker of a cluster of one.
func (r *run) startInProcess(ctx context.Context, c *coordinator.Coordinator) (stopFunc, error) {
	briefing, err := c.Brief(ctx, struct{}{})
	if err != nil {
		return nil, err
	}
	resources := r.Resources
	resources.Scratch = r.scratch.Path
	w := worker.InProcess(c, r.job, briefing.Settings, resources)
	if err := w.Join(ctx); err != nil {
		return nil, err
	}
	// The worker outlives ctx, so that the job does not fail of losing it.
	ctx, cancel := context.WithCancel(storage.WithLateSync(context.WithoutCancel(ctx)))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		_ = w.Work(ctx) // calls within a process fail only when the job is ending
	}()
	return func(bool) func() {
		c.Dismiss()
		cancel()
		return func() { <-stopped }
	}, nil
}
