package cli

import (
	"slices"

	"github.com/quern/quern/launch"
)

// Main runs the command line and returns the exit status.
func (p Program) Main(args []string) int {
	c, start := p.Command, 0 // the command that args are for, and where its own begin
	for _, sub := range p.Commands {
		if len(args) > 0 && args[0] == sub.Name {
			c, start = sub, 1
		}
	}
	var err error
	var status int
	if c.Translate != nil {
		var translated []string
		translated, err = c.Translate(args[start:])
		args = slices.Concat(args[:start], translated)
	}
	if err != nil {
		command, _, _ := p.cobraCommand(args).Find(args[:start])
		status = p.report(command, usageError{err})
	} else {
		status, err = p.execute(args)
	}
	if err != nil && c.ExitStatus != nil && !launch.InPod() {
		return c.ExitStatus(err, status)
	}
	return status
}
