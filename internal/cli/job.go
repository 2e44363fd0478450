package cli

import (
	"flag"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quern/quern/internal/engine"
	"github.com/quern/quern/internal/worker"
)

const inputHelp = `An INPUT is a file, a directory, a glob (** matches any depth; quote it),
a URL, or - for standard input. gzip, zstd and bzip2 are read as they are.`

// makeRunnable gives command the flags of a job, and has it run c's.
func (c Command) makeRunnable(command *cobra.Command, commandLine []string) {
	options := engine.Options{Args: commandLine, Stdout: os.Stdout}
	command.Long += "\n\n" + inputHelp
	flags := command.Flags()
	flags.SortFlags = false
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	addJobFlags(own, &options)
	var watch Watch
	watch.addFlags(own)
	as := own.String("as", "", "be the `PART` of a Hadoop or Spark job: its mapper, combiner or reducer")
	clash := c.addFlags(flags, own)
	flags.AddFlagSet(own)
	addCompletions(command)

	command.RunE = func(command *cobra.Command, args []string) error {
		if clash != nil {
			return clash
		}
		if len(args) < len(c.Args) {
			return usageError{fmt.Errorf("%s is missing", c.Args[len(args)])}
		}
		job, err := c.Plan(args[:len(c.Args)])
		if err != nil {
			return err
		}
		if worker.IsChild() {
			return worker.RunChild(command.Context(), job)
		}
		if err := checkPositive(flags, "reducers", "split-size", "slots", "memory", "max-attempts"); err != nil {
			return err
		}
		if err := checkLaunchFlags(flags, options.Launch); err != nil {
			return err
		}
		options.Inputs, options.Parameters = args[len(c.Args):], c.parameters(command, args[:len(c.Args)])
		if *as != "" {
			return runAs(command.Context(), *as, job, options)
		}
		if options.SkipBadRecords > 0 && options.Workers == 0 && options.Listen == "" && !options.Sequential && worker.Supervises {
			options.Workers = 1 // only a supervised process can be seen to crash
		}
		return watch.Run(command.Context(), command.CommandPath(), job, options)
	}
}

// addFlags adds the job's own flags, unless one has a name that is taken.
func (c Command) addFlags(flags, taken *pflag.FlagSet) (clash error) {
	if c.Flags == nil {
		return nil
	}
	c.Flags.VisitAll(func(f *flag.Flag) {
		if taken.Lookup(f.Name) != nil || len(f.Name) == 1 && taken.ShorthandLookup(f.Name) != nil {
			clash = fmt.Errorf("the job defines a flag %q, which every job has already; give it another name", f.Name)
		} else {
			flags.AddGoFlag(f)
		}
	})
	if clash == nil {
		_ = c.Flags.Parse(nil) // so that its Parsed is true
	}
	return clash
}

// parameters lists what the job's own code was given.
func (c Command) parameters(command *cobra.Command, args []string) (parameters []string) {
	if command.HasParent() {
		parameters = append(parameters, c.Name)
	}
	command.Flags().Visit(func(f *pflag.Flag) {
		if c.Flags != nil && c.Flags.Lookup(f.Name) != nil {
			parameters = append(parameters, "--"+f.Name+"="+f.Value.String())
		}
	})
	return append(parameters, args...)
}

// checkPositive refuses a 0 that the user typed, since 0 stands for a default.
func checkPositive(flags *pflag.FlagSet, names ...string) error {
	for _, name := range names {
		if f := flags.Lookup(name); f != nil && f.Changed && f.Value.String() == "0" {
			return usageError{fmt.Errorf("--%s must be at least 1", name)}
		}
	}
	return nil
}
