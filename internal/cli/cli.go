// Package cli is the command line that every job's binary has.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/quern/quern/internal/engine"
	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/internal/worker"
	"github.com/quern/quern/launch"
)

// The exit statuses, besides 0. Those of signals follow the shell's custom.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 128 + 2
	exitBrokenPipe  = 128 + 13
	exitTerminated  = 128 + 15
)

var errInterrupted = errors.New("interrupted")

// A usageError is a mistake in the command line.
type usageError struct{ error }

// Main runs the command line and returns the exit status.
func (c *Command) Main(args []string, subcommands ...*Command) int {
	c.becomeProgram(subcommands)
	chosen, start := c, 0 // the command that args are for, and where its own begin
	for _, sub := range subcommands {
		if len(args) > 0 && args[0] == sub.cobra.Name() {
			chosen, start = sub, 1
		}
	}
	var err error
	own, ran := args[start:], chosen.cobra
	if chosen.Translate != nil {
		own, err = chosen.Translate(own)
	}
	if err != nil {
		err = usageError{err}
	} else {
		ran, err = c.execute(slices.Concat(args[:start], own))
	}
	status := c.report(ran, err)
	if err != nil && chosen.ExitStatus != nil && !launch.InPod() {
		return chosen.ExitStatus(err, status)
	}
	return status
}

// commandLineKey is where a command's context has the program's arguments.
type commandLineKey struct{}

// execute runs a command line of Quern's own kind.
func (c *Command) execute(args []string) (ran *cobra.Command, err error) {
	// Reading these takes them out of the environment, before any child starts.
	remote.SecretFromEnvironment()
	worker.IsChild()

	ctx, stop := watchSignals()
	defer stop()
	if found, _, err := c.cobra.Find(args); err == nil {
		addHelpFlags(found)
		args = doubleDashes(found.Flags(), args)
	}
	c.cobra.SetArgs(args)
	return c.cobra.ExecuteContextC(context.WithValue(ctx, commandLineKey{}, args))
}

// report prints err, if it is news, and returns the exit status for it.
func (c *Command) report(command *cobra.Command, err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, syscall.EPIPE): // as after `| head`, which is no news
		return exitBrokenPipe
	}
	printError(c.name, command, err)
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", command.CommandPath())
		return exitUsage
	}
	if exit, ok := errors.AsType[launch.ExitError](err); ok {
		return exit.Status
	}
	switch {
	case errors.Is(err, errInterrupted):
		return exitInterrupted
	case errors.Is(err, engine.ErrSuspended):
		return exitTerminated
	}
	return exitFailure
}

// watchSignals returns a context that the first signal ends. A second one
// ends the process.
func watchSignals() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	// Asking for SIGPIPE turns it into an error from the write, after which
	// the job's files can be removed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		select {
		case s := <-signals:
			if s == os.Interrupt {
				cancel(errInterrupted)
			}
			cancel(engine.ErrSuspended)
		case <-ctx.Done():
		}
		signal.Stop(signals)
	}()
	return ctx, func() { cancel(nil) }
}
