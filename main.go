package quern

import (
	"cmp"
	"context"
	"flag"
	"os"
	"path/filepath"
	"strings"

	"github.com/quern/quern/internal/cli"
	"github.com/quern/quern/internal/coordinator"
	"github.com/quern/quern/internal/task"
)

// Main makes the program the command for job, and exits when that is done.
//
// The command has Quern's flags and those that the program has defined with
// package flag. Main parses them, here and on every worker, so the program
// must not call flag.Parse, and reads their values within its functions. For a
// job whose shape depends on them, see [Command].
func Main(job Job) {
	command := Command{Flags: flag.CommandLine, Job: func([]string) (Job, error) { return job, nil }}
	if plan, err := job.Plan(); err == nil { // an error is reported when the command runs
		for _, name := range coordinator.InputNames(plan) {
			command.Inputs = strings.TrimSpace(command.Inputs + " " + strings.TrimPrefix(name+"=INPUT...", "="))
		}
	}
	command.Main()
}

// A Command is a job with its own help, flags and arguments.
type Command struct {
	// Name is the subcommand's, or by default the program's.
	Name string
	// Args name the arguments that come before the inputs, such as "PATTERN".
	Args []string
	// Inputs is how the usage line shows the inputs, by default "INPUT...".
	Inputs                 string
	Summary, Help, Example string
	Flags                  *flag.FlagSet
	// Job is called once the flags are parsed, with the values of Args, in the
	// coordinator and in every worker. It must build the same job in each.
	Job func(args []string) (Job, error)
	// Run, in place of a Job, makes this a command that has only its own Flags
	// and no arguments. Ctrl-C ends ctx.
	Run func(ctx context.Context) error
	// Translate, if set, lets the command take another program's arguments, by
	// turning them into flags and inputs. Workers are given its result, which
	// it must return unchanged.
	Translate func(args []string) ([]string, error)
	// ExitStatus, if set, replaces the usual exit status after an error.
	ExitStatus func(err error, usual int) int
	// Commands, in place of a Job, make this a program with subcommands.
	Commands []Command
}

// Main runs the command line and exits.
func (c Command) Main() {
	c.Name = cmp.Or(c.Name, filepath.Base(os.Args[0]))
	var subcommands []*cli.Command
	for _, sub := range c.Commands {
		subcommands = append(subcommands, sub.lower())
	}
	os.Exit(c.lower().Main(os.Args[1:], subcommands...))
}

func (c Command) lower() *cli.Command {
	lowered := cli.NewCommand(c.Name, c.Summary, c.Help, c.Example, c.Flags)
	lowered.Translate, lowered.ExitStatus = c.Translate, c.ExitStatus
	if c.Job != nil {
		lowered.SetJob(c.Args, cmp.Or(c.Inputs, "INPUT..."), c.plan)
	} else if c.Run != nil {
		lowered.SetFunc(c.Run)
	}
	return lowered
}

func (c Command) plan(args []string) (*task.Job, error) {
	job, err := c.Job(args)
	if err != nil {
		return nil, err
	}
	return job.Plan()
}
