package worker

import (
	"context"
	"encoding/gob"
	"net"
	"os"
	"sync"
	"time"

	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
	"github.com/quern/quern/storage"
)

// A slot's child process is the job's own command line run again, so that it
// builds the same job, with childVariable set. It reads a childSetup and then
// task.Specs from one pipe, and writes updates to another. Closing the first
// cancels its attempt and ends it.
const (
	childVariable = "QUERN_SLOT"
	childIn       = 3
	childOut      = 4
	// updateInterval is how often a child sends its progress.
	updateInterval = 50 * time.Millisecond
)

type childSetup struct {
	Settings    task.Settings
	Resources   Resources
	Worker      schedule.WorkerID
	Address     string // the worker's
	Coordinator string
	Identity    remote.Identity
	Secret      remote.Secret
	StallLimit  time.Duration
	LateSync    bool // the coordinator is on this machine, and syncs the parts
}

type update struct {
	Progress schedule.Progress
	Result   *task.Result // in the last for an attempt
}

// IsChild reports whether this process was started to run a slot's attempts.
// Processes that it starts in turn are not.
var IsChild = sync.OnceValue(func() bool {
	defer os.Unsetenv(childVariable)
	return os.Getenv(childVariable) != ""
})

// RunChild runs attempts of job until the worker that started it hangs up, or
// ctx ends.
func RunChild(ctx context.Context, job *task.Job) error {
	inFile, outFile := os.NewFile(childIn, "specs"), os.NewFile(childOut, "updates")
	closeOnExec(inFile)
	closeOnExec(outFile)
	in, out := gob.NewDecoder(inFile), gob.NewEncoder(outFile)
	var setup childSetup
	if err := in.Decode(&setup); err != nil {
		return err
	}
	f, err := setup.newFetcher()
	if err != nil {
		return err
	}
	runner := newLocalRunner(job, setup.Settings, setup.Resources, f)

	if setup.LateSync {
		ctx = storage.WithLateSync(ctx)
	}
	ctx, hungUp := context.WithCancel(ctx)
	defer hungUp()
	specs := make(chan task.Spec)
	go func() {
		defer hungUp()
		for {
			var spec task.Spec
			if in.Decode(&spec) != nil {
				return
			}
			specs <- spec // or else the process is ending
		}
	}()
	for {
		select {
		case spec := <-specs:
			runAndTell(ctx, profiled{runner, setup.Settings.Profile}, spec, out)
		case <-ctx.Done():
			return nil
		}
	}
}

// runAndTell ignores errors from out: a worker that is gone has hung up too.
func runAndTell(ctx context.Context, runner Runner, spec task.Spec, out *gob.Encoder) {
	var progress task.Progress
	ended := make(chan task.Result, 1)
	go func() { ended <- runner.Run(ctx, spec, &progress) }()
	ticker := time.NewTicker(updateInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			_ = out.Encode(update{Progress: progress.Load(spec.ID)})
		case result := <-ended:
			// A result would have the worker send this process another attempt.
			if ctx.Err() == nil {
				_ = out.Encode(update{progress.Load(spec.ID), &result})
			}
			return
		}
	}
}

func (s childSetup) newFetcher() (*fetcher, error) {
	credentials, err := remote.NewCredentials(s.Secret)
	if err != nil {
		return nil, err
	}
	p := &peers{client: credentials.NewHTTPClient(), identity: s.Identity, stallLimit: s.StallLimit}
	p.ownHost, _, _ = net.SplitHostPort(s.Address)
	p.coordinatorHost, _, _ = net.SplitHostPort(s.Coordinator)
	coordinator := remote.NewClient(credentials, s.Identity, s.Coordinator)
	return &fetcher{coordinator: coordinator, self: s.Worker, scratch: s.Resources.Scratch, peers: p}, nil
}
