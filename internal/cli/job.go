package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quern/quern/internal/engine"
	"github.com/quern/quern/internal/task"
	"github.com/quern/quern/internal/worker"
)

const inputHelp = `An INPUT is a file, a directory, a glob (** matches any depth; quote it),
a URL, or - for standard input. gzip, zstd and bzip2 are read as they are.`

// SetJob has c run the job that plan builds from the arguments called argNames.
// The inputs follow those, and its usage line shows them as inputs.
func (c *Command) SetJob(argNames []string, inputs string, plan func(args []string) (*task.Job, error)) {
	options := engine.Options{Stdout: os.Stdout}
	c.cobra.Use = strings.Join(slices.Concat([]string{c.name, "[flags]"}, argNames, []string{inputs}), " ")
	c.cobra.Long = paragraphs(c.cobra.Long, inputHelp)
	flags := c.cobra.Flags()
	flags.SortFlags = false
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	addJobFlags(own, &options)
	var watch Watch
	watch.addFlags(own)
	as := own.String("as", "", "be the `PART` of a Hadoop or Spark job: its mapper, combiner or reducer")
	clash := c.addFlags(own)
	flags.AddFlagSet(own)
	addCompletions(c.cobra)

	c.cobra.RunE = func(command *cobra.Command, args []string) error {
		if clash != nil {
			return clash
		}
		if len(args) < len(argNames) {
			return usageError{fmt.Errorf("%s is missing", argNames[len(args)])}
		}
		job, err := plan(args[:len(argNames)])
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
		options.Args, _ = command.Context().Value(commandLineKey{}).([]string)
		options.Inputs, options.Parameters = args[len(argNames):], c.parameters(args[:len(argNames)])
		if *as != "" {
			return runAs(command.Context(), *as, job, options)
		}
		if options.SkipBadRecords > 0 && options.Workers == 0 && options.Listen == "" && !options.Sequential && worker.Supervises {
			options.Workers = 1 // only a supervised process can be seen to crash
		}
		return watch.Run(command.Context(), command.CommandPath(), job, options)
	}
}

// parameters lists what the job's own code was given.
func (c *Command) parameters(args []string) (parameters []string) {
	if c.cobra.HasParent() {
		parameters = append(parameters, c.name)
	}
	c.cobra.Flags().Visit(func(f *pflag.Flag) {
		if c.flags != nil && c.flags.Lookup(f.Name) != nil {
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
