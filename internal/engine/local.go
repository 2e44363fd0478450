package engine

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/quern/quern/internal/coordinator"
	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/internal/worker"
)

// exitTimeout is how long local workers have to exit at a job's end.
const exitTimeout = 600 * time.Millisecond

// localWorkers are the worker processes that a run started on this machine.
// Each ends when its standard input is closed, and so also if this process dies.
type localWorkers struct {
	processes []*os.Process
	leashes   []io.Closer
	exited    chan struct{} // closed when all have
}

func (r *run) startLocalWorkers(c *coordinator.Coordinator) (*localWorkers, error) {
	local := &localWorkers{exited: make(chan struct{})}
	var running sync.WaitGroup
	var err error
	for i := 0; i < r.Workers && err == nil; i++ {
		var cmd *exec.Cmd
		if cmd, err = r.startLocalWorker(local); err == nil {
			running.Go(func() { _ = cmd.Wait() }) // it has said why on standard error
		}
	}
	go func() {
		running.Wait()
		close(local.exited)
		if r.Listen == "" {
			c.NoMoreWorkers()
		}
	}()
	if err != nil {
		local.hangUp()
		<-local.exited
		return nil, fmt.Errorf("start a worker: %w", err)
	}
	return local, nil
}

func (r *run) startLocalWorker(local *localWorkers) (*exec.Cmd, error) {
	program, err := remote.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, "worker", "--leashed", "--token-file", "-", "--join", r.cluster.addressVia("127.0.0.1"),
		"--slots", fmt.Sprint(r.Slots), "--memory", fmt.Sprint(r.Memory), "--scratch", r.scratch.Path,
		"--wait", worker.Forever.String()) // this process may be suspended for long, as by Ctrl-Z
	cmd.Args[0], cmd.Stderr = os.Args[0], r.Stderr
	worker.Detach(cmd)
	leash, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	// Unlike the environment, a pipe leaves no trace. A worker that cannot read it has exited.
	_, _ = io.WriteString(leash, string(r.cluster.secret)+"\n")
	local.processes, local.leashes = append(local.processes, cmd.Process), append(local.leashes, leash)
	return cmd, nil
}

func (l *localWorkers) hangUp() {
	for _, leash := range l.leashes {
		_ = leash.Close()
	}
}

// wait kills the workers that do not exit soon. Their files are in this
// process's scratch directory, and go with that.
func (l *localWorkers) wait() {
	select {
	case <-l.exited:
	case <-time.After(exitTimeout):
		for _, p := range l.processes {
			_ = p.Kill()
		}
		<-l.exited
	}
}
