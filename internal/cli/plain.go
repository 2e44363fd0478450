package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// makePlain has command call c.Run, with none of a job's flags.
func (c Command) makePlain(command *cobra.Command) {
	command.Use = c.Name + " [flags]"
	_ = c.addFlags(command.Flags(), pflag.NewFlagSet("", pflag.ContinueOnError)) // no name is taken
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			return usageError{fmt.Errorf("%s takes no arguments, but was given %q", c.Name, args[0])}
		}
		return c.Run(command.Context())
	}
}
