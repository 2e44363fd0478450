package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/launch"
	"github.com/quern/quern/storage"
)

// A coordinator writes these lines for the watcher, however quiet it is told to be.
const (
	claimedLine    = "quern: this pod has claimed the job\n"
	tasksEndedLine = "quern: this pod has no more tasks to give out\n"
)

// statusAlreadyPublished says that a coordinator found a complete output and no job.
const statusAlreadyPublished = 3

// lingerTime is how long a dismissed worker stays, unless it is deleted, in case
// its coordinator is lost before the commit and the next has work for it.
const lingerTime = 2 * time.Minute

// coordinateInPod resumes the job if an earlier pod of this run began it.
// Otherwise it does just what the user typed, so it takes nobody else's job.
func (r run) coordinateInPod(ctx context.Context, coordinate func(launch.Plan) error) error {
	notes, claimed := notes{r.Output, r.name}, false
	_, earlier, err := notes.latest(ctx)
	if err != nil && len(r.Pods.Env) == 0 {
		err = fmt.Errorf("%w (pods get none of your environment, unless --pod-env names it)", err)
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	err = coordinate(launch.Plan{
		Secret: string(remote.SecretFromEnvironment()),
		Resume: r.Resume || earlier > 0,
		Rejoin: earlier > 0,
		Start: func(ctx context.Context, address *net.TCPAddr, _ func(error)) (launch.Crew, error) {
			claimed = true
			// To fail of a SIGTERM here would discard the job.
			if err := notes.write(context.WithoutCancel(ctx), earlier, net.JoinHostPort(os.Getenv(ipVariable), strconv.Itoa(address.Port))); err != nil {
				return nil, err
			}
			fmt.Fprint(os.Stderr, claimedLine)
			return crew{ctx}, nil
		},
	})
	if errors.Is(err, launch.ErrSuspended) {
		return fmt.Errorf("the coordinator's pod was %w; its replacement continues the job", launch.ErrSuspended)
	}
	if !claimed && errors.Is(err, fs.ErrExist) && r.published(ctx) {
		return launch.ExitError{Status: statusAlreadyPublished, Err: err}
	}
	return err
}

func (r run) published(ctx context.Context) bool {
	store, err := storage.For(r.Output)
	if err == nil {
		_, err = store.Stat(ctx, storage.Join(r.Output, storage.Success))
	}
	return err == nil
}

// A crew of pods belongs to the cluster, not to any one coordinator.
type crew struct{ ctx context.Context }

func (crew) Wait() {}

func (c crew) Release() {
	if c.ctx.Err() == nil {
		fmt.Fprint(os.Stderr, tasksEndedLine)
	}
}

// Work takes the job's output for join.
func (platform) Work(ctx context.Context, output string, serve func(launch.Placement) error) error {
	relay, err := startRelay(ctx, notes{output, os.Getenv(launch.RunVariable)}.address)
	if err != nil {
		return err
	}
	defer relay.listener.Close()
	// Where a patch has removed one of these, it is 0 or the node's.
	cpus, _ := strconv.Atoi(os.Getenv(cpusVariable))
	memory, _ := strconv.ParseInt(os.Getenv(memoryVariable), 10, 64)
	placement := launch.Placement{
		Coordinator: relay.listener.Addr().String(), Listen: net.JoinHostPort(os.Getenv(ipVariable), "0"),
		Host: os.Getenv(nodeVariable), CPUs: cpus, Memory: memory, Workers: 1,
	}
	for {
		if err := serve(placement); err != nil {
			if _, trouble := relay.last(); trouble != nil {
				err = fmt.Errorf("%w (%w)", err, trouble)
			}
			return cmp.Or(context.Cause(ctx), err)
		}
		if !relay.awaitSuccessor(ctx, lingerTime) {
			return context.Cause(ctx)
		}
	}
}
