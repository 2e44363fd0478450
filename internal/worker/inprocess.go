package worker

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"time"

	"github.com/quern/quern/internal/arena"
	"github.com/quern/quern/internal/protocol"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
)

// cancelGrace is how long a cancelled attempt has to stop by itself.
const cancelGrace = 300 * time.Millisecond

// InProcess returns the worker of a cluster of one, which shares its process
// with the coordinator. resources.Scratch is its own directory.
func InProcess(c protocol.Coordinator, job *task.Job, settings task.Settings, resources Resources) *Worker {
	w := newWorker(c, "", resources)
	w.Patience = Forever
	w.NewRunner = func() Runner {
		return newLocalRunner(job, settings, resources, &fetcher{coordinator: c, self: w.ID, scratch: w.Scratch})
	}
	return w
}

func newWorker(c protocol.Coordinator, host string, resources Resources) *Worker {
	if host == "" {
		host, _ = os.Hostname()
	}
	name, _, _ := strings.Cut(host, ".")
	id := name + "-" + strings.ToLower(rand.Text()[:6])
	return &Worker{ID: id, Host: host, Slots: resources.Slots, Scratch: resources.Scratch, Coordinator: c}
}

// A localRunner runs attempts in this process.
type localRunner struct {
	slot      task.Slot
	arenaSize int
	free      func() // of slot.Memory, if there is any
}

func newLocalRunner(job *task.Job, settings task.Settings, resources Resources, f *fetcher) *localRunner {
	return &localRunner{
		slot:      task.Slot{Job: job, Settings: settings, Scratch: resources.Scratch, MaxOpen: resources.MaxOpen(), Fetch: f.fetch},
		arenaSize: resources.arenaSize(),
	}
}

func (r *localRunner) Run(ctx context.Context, spec task.Spec, progress *task.Progress) task.Result {
	if r.free == nil {
		var err error
		if r.slot.Memory, r.free, err = arena.New(r.arenaSize); err != nil {
			return failed(spec, schedule.HostFault, err.Error())
		}
	}
	slot, ended := r.slot, make(chan task.Result, 1)
	go func() { ended <- slot.Run(ctx, spec, progress) }()
	select {
	case result := <-ended:
		return result
	case <-ctx.Done():
	}
	select {
	case result := <-ended:
		return result
	case <-time.After(cancelGrace):
	}
	// A goroutine cannot be killed. It keeps its memory until it ends.
	go func(free func()) {
		<-ended
		free()
	}(r.free)
	r.free = nil
	return failed(spec, schedule.Failed, "it did not stop when it was cancelled")
}

func (r *localRunner) Close() {
	if r.free != nil {
		r.free()
	}
}

func failed(spec task.Spec, outcome schedule.Outcome, reason string) task.Result {
	return task.Result{Report: schedule.Report{Attempt: spec.ID, Outcome: outcome, Error: reason}}
}
