package slurm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/internal/worker"
	"github.com/quern/quern/launch"
)

const (
	// exitGrace is how long srun has to end, before each harsher measure.
	exitGrace = 3 * time.Second
	// commandTimeout bounds squeue and scancel.
	commandTimeout = 30 * time.Second
	// Questions about a waiting job get rarer, to spare the controller.
	firstPoll, slowestPoll = time.Second, time.Minute
)

// A step is one srun, whose tasks are the workers. They end when its standard
// input is closed, and so also if this process dies.
type step struct {
	launch.Job
	name   string // unique, to find it by
	nested bool   // within an allocation that is not ours to cancel

	srun     *exec.Cmd
	leash    io.Closer
	id       atomic.Pointer[string] // JOB.STEP, once a worker has started
	released atomic.Bool
	exited   chan struct{}
}

func (s *step) start(address *net.TCPAddr, secret string, fail func(error)) (err error) {
	s.srun, s.exited = exec.Command("srun", s.arguments(address)...), make(chan struct{})
	s.srun.Env = append(os.Environ(), remote.SecretVariable+"="+secret)
	s.srun.Stdout, s.srun.Stderr, s.srun.WaitDelay = writerFunc(s.noteGreeting), writerFunc(s.relay), time.Second
	worker.Detach(s.srun)
	if s.leash, err = s.srun.StdinPipe(); err != nil {
		return err
	}
	if err := s.srun.Start(); err != nil {
		return err
	}
	go func() {
		_ = s.srun.Wait() // how it ended is in ProcessState
		close(s.exited)
		fail(s.explainExit())
	}()
	go func() {
		if err := s.awaitStart(); err != nil {
			fail(err)
		}
	}()
	return nil
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

// noteGreeting reads the workers' standard output, which srun passes on in whole lines.
func (s *step) noteGreeting(lines []byte) {
	if _, rest, ok := strings.Cut(string(lines), greeting); ok {
		if id, _, ok := strings.Cut(rest, "\n"); ok && s.id.CompareAndSwap(nil, &id) {
			s.Log.Info("workers have started", "step", id)
		}
	}
}

// relay shows what srun and the workers say, but not their protests at being stopped.
func (s *step) relay(text []byte) {
	if !s.released.Load() {
		_, _ = s.Stderr.Write(text)
	}
}

func (s *step) started() bool { return s.id.Load() != nil }

func (s *step) explainExit() error {
	state := s.srun.ProcessState
	switch {
	case !s.started():
		return fmt.Errorf("no worker started: srun ended with %v", state)
	case state.ExitCode() > 128 || !state.Exited(): // the shell's custom for a signal
		return fmt.Errorf("%w: srun ended with %v", launch.ErrReclaimed, state)
	}
	return fmt.Errorf("no worker is left: srun ended with %v", state)
}

// hopeless matches the reasons for waiting that no other job's end can remove.
const hopeless = `^(Partition(Config|NodeLimit|TimeLimit)|BadConstraints|Invalid(Account|QOS)|DependencyNeverSatisfied|(QOS|Assoc)Max\w+Per(Job|Node)\w*)$`

// awaitStart tells the user why the workers wait, until they start or never will.
func (s *step) awaitStart() error {
	var timeout <-chan time.Time
	if s.StartTimeout > 0 {
		timeout = time.After(s.StartTimeout)
	}
	never, reason := regexp.MustCompile(hopeless), ""
	for delay, late := firstPoll, false; ; delay = min(2*delay, slowestPoll) {
		select {
		case <-s.exited:
			return nil
		case <-time.After(delay):
		case <-timeout:
			late = true
		}
		if s.started() {
			return nil
		}
		now, _ := run("squeue", "--noheader", "--me", "--name="+s.name, "--states=PENDING", "--format=%r")
		if now != "" && now != "None" && now != reason {
			reason = now
			s.Log.Info("waiting for Slurm", "job", s.name, "reason", reason)
		}
		switch {
		case never.MatchString(reason):
			return fmt.Errorf("the allocation can never start as it was asked for: %s", reason)
		case late && reason != "":
			return fmt.Errorf("no worker started within %v: %s", s.StartTimeout, reason)
		case late:
			return fmt.Errorf("no worker started within %v", s.StartTimeout)
		}
	}
}

func (s *step) Release() {
	s.released.Store(true)
	_ = s.leash.Close()
	if !s.started() {
		_ = s.srun.Process.Signal(syscall.SIGTERM) // which takes it out of the queue
	}
}

func (s *step) Wait() {
	if s.exitsInTime() && s.srun.ProcessState.Exited() {
		return // srun has given back what it took
	}
	// It would wait for a lost node until Slurm declares that down.
	var err error
	if !s.nested {
		_, err = run("scancel", "--me", "--name="+s.name)
	} else if s.started() {
		_, err = run("scancel", "--quiet", "--signal=KILL", *s.id.Load())
	}
	if err != nil {
		s.Log.Warn("the workers may still hold their allocation", "job", s.name, "error", err)
	}
	if !s.exitsInTime() {
		worker.Kill(s.srun.Process)
		<-s.exited
	}
}

func (s *step) exitsInTime() bool {
	select {
	case <-s.exited:
		return true
	case <-time.After(exitGrace):
		return false
	}
}

// run returns what one of Slurm's commands prints.
func run(name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	out, err := exec.CommandContext(ctx, name, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", name, err, exit.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}
