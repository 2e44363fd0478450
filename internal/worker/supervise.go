package worker

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
)

// A supervisor runs one slot's attempts in a child process, and starts another
// child after one has died or been cancelled.
type supervisor struct {
	args  []string
	dir   string
	setup childSetup
	child *child
}

type child struct {
	cmd     *exec.Cmd
	pipe    *os.File
	specs   *gob.Encoder
	updates chan update // closed when the child has hung up
	log     *task.Log
}

func (s *supervisor) Run(ctx context.Context, spec task.Spec, progress *task.Progress) task.Result {
	if s.child != nil && s.child.hasHungUp() { // between attempts, which is no fault of this one
		s.Close()
	}
	if s.child == nil {
		var err error
		if s.child, err = s.start(); err != nil {
			return failed(spec, schedule.HostFault, "start a process for the task: "+err.Error())
		}
	}
	c := s.child
	c.log.Reset()
	go func() { _ = c.specs.Encode(&spec) }() // a child that cannot read it has died, as is seen below
	for alive := true; alive; {
		select {
		case u, ok := <-c.updates:
			if alive = ok; !ok {
				break
			}
			if progress.Store(u.Progress); u.Result != nil {
				u.Result.Log += c.log.String()
				return *u.Result
			}
		case <-ctx.Done():
			alive = false
		}
	}
	s.Close()
	result := failed(spec, schedule.Failed, fmt.Sprintf("the task's process ended (%s)\n%s", c.cmd.ProcessState, c.log))
	temp := task.TempDir(s.setup.Resources.Scratch, spec.ID)
	result.Crashed, result.CrashedAt, result.Log = true, task.Traced(temp), c.log.String()
	for _, path := range []string{temp, task.MapOutputPath(s.setup.Resources.Scratch, spec.ID)} {
		_ = os.RemoveAll(path) // or else it goes with the worker's directory
	}
	return result
}

// hasHungUp is for an idle child, which sends no updates.
func (c *child) hasHungUp() bool {
	select {
	case <-c.updates:
		return true
	default:
		return false
	}
}

func (s *supervisor) start() (*child, error) {
	program, err := remote.Executable()
	if err != nil {
		return nil, err
	}
	specsIn, specsOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer specsIn.Close()
	updatesIn, updatesOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, specsOut.Close())
	}
	defer updatesOut.Close()

	c := &child{cmd: exec.Command(program, s.args...), pipe: specsOut, specs: gob.NewEncoder(specsOut), updates: make(chan update), log: new(task.Log)}
	c.cmd.Args[0], c.cmd.Dir = os.Args[0], s.dir
	c.cmd.Env = append(os.Environ(), childVariable+"=1")
	c.cmd.ExtraFiles = []*os.File{specsIn, updatesOut}
	c.cmd.Stderr = io.MultiWriter(c.log, os.Stderr)
	c.cmd.Stdout, c.cmd.WaitDelay = c.cmd.Stderr, cancelGrace
	Detach(c.cmd)
	if err := c.cmd.Start(); err != nil {
		return nil, errors.Join(err, specsOut.Close(), updatesIn.Close())
	}
	_ = c.specs.Encode(s.setup) // as in Run
	go func() {
		defer close(c.updates)
		defer updatesIn.Close()
		for in := gob.NewDecoder(updatesIn); ; {
			var u update
			if in.Decode(&u) != nil {
				return
			}
			c.updates <- u
		}
	}()
	return c, nil
}

// Close gives the child a moment to clean up, and then ends it and whatever it
// has started.
func (s *supervisor) Close() {
	c := s.child
	if c == nil {
		return
	}
	s.child = nil
	_ = c.pipe.Close()
	kill := time.AfterFunc(cancelGrace+100*time.Millisecond, func() { Kill(c.cmd.Process) })
	for range c.updates { // drained until the child hangs up
	}
	kill.Stop()
	Kill(c.cmd.Process)
	_ = c.cmd.Wait() // how it ended is in ProcessState
}
