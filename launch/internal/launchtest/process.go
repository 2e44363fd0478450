//go:build services

package launchtest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A Process is a running command, which ends with its test at the latest.
type Process struct {
	*exec.Cmd
	t      *testing.T
	log    string // a file, so that it can be read while it grows
	stdout strings.Builder
	done   chan struct{}
}

// Start starts a command in a directory of its own.
func Start(t *testing.T, name string, args ...string) *Process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	p := &Process{Cmd: exec.CommandContext(ctx, name, args...), t: t, log: filepath.Join(t.TempDir(), "log"), done: make(chan struct{})}
	log, err := os.Create(p.log)
	Must(t, err)
	defer log.Close()
	p.Dir, p.Stdout, p.Stderr, p.WaitDelay = t.TempDir(), &p.stdout, log, patience/3
	p.Cancel = func() error { return p.Process.Signal(os.Interrupt) }
	Must(t, p.Start())
	go func() {
		defer close(p.done)
		defer cancel()
		_ = p.Wait() // how it ended is in ProcessState
	}()
	t.Cleanup(func() {
		<-p.done
		t.Logf("it ended with %v and said:\n%s", p.ProcessState, p.Said())
	})
	return p
}

// Said returns the standard error so far.
func (p *Process) Said() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// Until waits for something that must happen while the command runs.
func (p *Process) Until(what string, done func() bool) {
	p.t.Helper()
	Eventually(p.t, what, func() bool {
		select {
		case <-p.done:
			p.t.Fatalf("the command ended (%v) before %s", p.ProcessState, what)
		default:
		}
		return done()
	})
}

// Signal sends the command a signal.
func (p *Process) Signal(signal os.Signal) { Must(p.t, p.Process.Signal(signal)) }

// Want waits for the command to end with status, having said each of phrases.
// It returns the standard output.
func (p *Process) Want(status int, phrases ...string) string {
	p.t.Helper()
	if <-p.done; p.ProcessState.ExitCode() != status {
		p.t.Fatalf("got %v, want status %d", p.ProcessState, status)
	}
	for _, phrase := range phrases {
		if !strings.Contains(p.Said(), phrase) {
			p.t.Errorf("the command did not say %q", phrase)
		}
	}
	return p.stdout.String()
}

// Must fails the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
