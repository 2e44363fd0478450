// Package cli is the command line that every job's binary has.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/quern/quern/internal/engine"
	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/internal/task"
	"github.com/quern/quern/internal/worker"
	"github.com/quern/quern/launch"
)

// A Command runs one job.
type Command struct {
	Name string
	// Args name the arguments before the inputs, and Inputs show those.
	Args                   []string
	Inputs                 string
	Summary, Help, Example string
	Flags                  *flag.FlagSet
	Plan                   func(args []string) (*task.Job, error)
	// Translate and ExitStatus, if set, make this speak another program's dialect.
	Translate  func(args []string) ([]string, error)
	ExitStatus func(err error, usual int) int
	// Run, in place of Plan, does something other than run a job.
	Run func(context.Context) error
}

// A Program is a binary: one job of its own, or several as subcommands.
type Program struct {
	Command
	Commands []Command
}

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

// execute runs a command line of Quern's own kind, and reports any error.
func (p Program) execute(args []string) (status int, err error) {
	// Reading these takes them out of the environment, before any child starts.
	remote.SecretFromEnvironment()
	worker.IsChild()

	ctx, stop := watchSignals()
	defer stop()
	root := p.cobraCommand(args)
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	return p.report(command, err), err
}

// report prints err, if it is news, and returns the exit status for it.
func (p Program) report(command *cobra.Command, err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, syscall.EPIPE): // as after `| head`, which is no news
		return exitBrokenPipe
	}
	printError(p.Name, command, err)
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

func (p Program) cobraCommand(args []string) *cobra.Command {
	root := p.Command.cobraCommand(args)
	if p.Plan == nil && p.Run == nil {
		root.Use = p.Name
		root.RunE = func(c *cobra.Command, args []string) error {
			if len(args) == 0 {
				return c.Help()
			}
			hint := ""
			if near := c.SuggestionsFor(args[0]); len(near) > 0 {
				hint = fmt.Sprintf("; did you mean %s?", near[0])
			}
			return usageError{fmt.Errorf("unknown command %q%s", args[0], hint)}
		}
	}
	root.Version, root.SuggestionsMinimumDistance = version(), 2
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	for _, c := range p.Commands {
		root.AddCommand(c.cobraCommand(args))
	}
	root.AddCommand(workerCommand(p.Name))
	return root
}

func (c Command) cobraCommand(args []string) *cobra.Command {
	command := &cobra.Command{
		Use:     strings.Join(slices.Concat([]string{c.Name, "[flags]"}, c.Args, []string{c.Inputs}), " "),
		Short:   c.Summary,
		Long:    strings.TrimSpace(c.Summary + "\n\n" + c.Help),
		Example: c.Example,
		Args:    cobra.ArbitraryArgs,
	}
	if c.Plan != nil {
		c.makeRunnable(command, args)
	} else if c.Run != nil {
		c.makePlain(command)
	}
	return command
}

// Version is what --version prints, if the linker sets it.
var Version string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && Version == "" {
		return info.Main.Version
	}
	return Version
}
