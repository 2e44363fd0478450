package cli

import (
	"context"
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A Command is a program, or one of its subcommands.
type Command struct {
	// Translate and ExitStatus, if set, make this speak another program's dialect.
	Translate  func(args []string) ([]string, error)
	ExitStatus func(err error, usual int) int

	name  string
	cobra *cobra.Command
	flags *flag.FlagSet // those that the program defined, if any
}

// NewCommand returns a command that only has help, until it is given a job or a function.
func NewCommand(name, summary, help, example string, flags *flag.FlagSet) *Command {
	return &Command{name: name, flags: flags, cobra: &cobra.Command{
		Use: name, Short: summary, Long: paragraphs(summary, help), Example: example, Args: cobra.ArbitraryArgs,
	}}
}

func paragraphs(texts ...string) string { return strings.TrimSpace(strings.Join(texts, "\n\n")) }

// SetFunc has c call run, with no arguments and none of a job's flags.
func (c *Command) SetFunc(run func(context.Context) error) {
	_ = c.addFlags(pflag.NewFlagSet("", pflag.ContinueOnError)) // no name is taken
	c.cobra.RunE = func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			return usageError{fmt.Errorf("%s takes no arguments, but was given %q", c.name, args[0])}
		}
		return run(command.Context())
	}
}

// addFlags adds the program's own flags, unless one has a name that is taken.
func (c *Command) addFlags(taken *pflag.FlagSet) (clash error) {
	if c.flags == nil {
		return nil
	}
	c.flags.VisitAll(func(f *flag.Flag) {
		if taken.Lookup(f.Name) != nil || len(f.Name) == 1 && taken.ShorthandLookup(f.Name) != nil {
			clash = fmt.Errorf("the job defines a flag %q, which every job has already; give it another name", f.Name)
		} else {
			c.cobra.Flags().AddGoFlag(f)
		}
	})
	if clash == nil {
		_ = c.flags.Parse(nil) // so that its Parsed is true
	}
	return clash
}

// becomeProgram gives c what a binary has once: a version, and subcommands.
func (c *Command) becomeProgram(subcommands []*Command) {
	root := c.cobra
	if root.RunE == nil {
		root.RunE = askForSubcommand
	}
	if root.Flags().Lookup("version") == nil {
		root.Version = version()
	}
	root.SilenceErrors, root.SilenceUsage, root.SuggestionsMinimumDistance = true, true, 2
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	for _, sub := range subcommands {
		root.AddCommand(sub.cobra)
	}
	root.AddCommand(workerCommand(c.name))
}

func askForSubcommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return root.Help()
	}
	hint := ""
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		hint = fmt.Sprintf("; did you mean %s?", near[0])
	}
	return usageError{fmt.Errorf("unknown command %q%s", args[0], hint)}
}

// addHelpFlags adds --help and --version, and leaves -h to a program that has defined it.
func addHelpFlags(command *cobra.Command) {
	if flags := command.Flags(); flags.ShorthandLookup("h") != nil && flags.Lookup("help") == nil {
		flags.Bool("help", false, "help for "+command.Name())
	}
	command.InitDefaultHelpFlag()
	command.InitDefaultVersionFlag()
}

// doubleDashes lets a long flag have one dash, as in any Go program. Otherwise
// -overwrite would be -o verwrite.
func doubleDashes(flags *pflag.FlagSet, args []string) []string {
	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		word, isFlag := strings.CutPrefix(args[i], "-")
		name, _, hasValue := strings.Cut(strings.TrimPrefix(word, "-"), "=")
		f := flags.Lookup(name)
		if len(name) == 1 {
			f = flags.ShorthandLookup(name)
		}
		if !isFlag || f == nil {
			continue
		}
		if len(name) > 1 && word[0] != '-' {
			args[i] = "--" + word
		}
		if !hasValue && f.NoOptDefVal == "" {
			i++ // the next word is its value
		}
	}
	return args
}

// Version is what --version prints, if the linker sets it.
var Version string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && Version == "" {
		return info.Main.Version
	}
	return Version
}
