package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/quern/quern/internal/engine"
	"github.com/quern/quern/internal/streaming/role"
	"github.com/quern/quern/internal/task"
)

// signOfLife is how often Hadoop hears from a task, which prints only at its end.
const signOfLife = 20 * time.Second

// runAs runs one part of job as a filter, for another engine.
func runAs(ctx context.Context, name string, job *task.Job, options engine.Options) error {
	if len(options.Inputs) > 0 || options.Output != "" || options.Workers > 0 || options.Listen != "" {
		return usageError{errors.New("--as reads standard input and prints, so it takes no inputs, --output or workers")}
	}
	part, final, err := role.Play(job, name)
	if err != nil {
		return usageError{err}
	}
	if !final {
		options.Format = ""
	}
	// The other engine fills the cores, and tries again.
	options.Inputs, options.Reducers, options.Slots, options.MaxAttempts = []string{"-"}, 1, 1, 1
	options.Compress, options.Delimiter = "", ""

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for ticks := time.Tick(signOfLife); ; {
			select {
			case <-ticks:
				fmt.Fprintln(os.Stderr, "reporter:status:running as the", name)
			case <-ctx.Done():
				return
			}
		}
	}()
	outcome, err := engine.Run(ctx, part, options)
	for _, counter := range slices.Sorted(maps.Keys(outcome.Counters)) {
		if !strings.HasPrefix(counter, "quern.") {
			fmt.Fprintf(os.Stderr, "reporter:counter:job,%s,%d\n", oneField.Replace(counter), outcome.Counters[counter])
		}
	}
	return err
}

var oneField = strings.NewReplacer(",", " ", "\n", " ", "\r", " ")
