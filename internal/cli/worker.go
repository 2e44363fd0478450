package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/quern/quern/internal/engine"
	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/internal/worker"
)

var errUnleashed = errors.New("its coordinator hung up")

func workerCommand(program string) *cobra.Command {
	var m worker.Membership
	var tokenFile, on string
	var leashed bool
	command := &cobra.Command{
		Use:   "worker --join ADDR [flags]",
		Short: "Work for a job that was started with --listen",
		Long: `Work for a job that was started with --listen, until it ends.

The worker must be the same binary as the coordinator, have the same secret, and
see the job's input and output at the same paths. It may start first.`,
		Example: "  " + program + " worker --join head-node:7000",
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&m.Coordinator, "join", "", "join the coordinator at `ADDR`")
	addResourceFlags(flags, &m.Resources)
	addTokenFlag(flags, &tokenFile)
	flags.StringVar(&m.Host, "host", "", "the `NAME` that storage knows this machine by (default: its host name)")
	flags.StringVar(&m.Listen, "listen", "", "serve map output at `ADDR` (default: any port, on the route to the coordinator)")
	flags.DurationVar(&m.Patience, "wait", 2*time.Minute, "keep trying a coordinator that does not answer for `DURATION`")
	flags.BoolVar(&leashed, "leashed", false, "end when standard input is closed")
	_ = flags.MarkHidden("leashed")
	flags.StringVar(&on, "on", "", "the platform that started this worker")
	_ = flags.MarkHidden("on")

	command.RunE = func(command *cobra.Command, args []string) error {
		if m.Coordinator == "" || len(args) > 0 {
			return usageError{errors.New("a worker takes --join ADDR, and gets the job's arguments from there")}
		}
		m.Secret, m.Log = secretSource(tokenFile), slog.New(slog.NewTextHandler(os.Stderr, nil))
		ctx, cancel := context.WithCancelCause(command.Context())
		defer cancel(nil)
		if leashed {
			go func() {
				_, _ = io.Copy(io.Discard, os.Stdin)
				cancel(errUnleashed)
			}()
		}
		if err := serveOn(ctx, on, m); !errors.Is(context.Cause(ctx), errUnleashed) {
			return err
		}
		return nil
	}
	return command
}

// secretSource returns the way to get the secret. That from standard input is
// read at once, ahead of anything else that reads there.
func secretSource(tokenFile string) func() (remote.Secret, error) {
	if tokenFile == "-" {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // a secret that is cut off is refused
		return func() (remote.Secret, error) { return remote.Secret(strings.TrimSpace(line)), nil }
	}
	return func() (remote.Secret, error) {
		secret, _, err := engine.FindSecret(tokenFile, remote.ReadSecret)
		if err != nil {
			err = fmt.Errorf("no secret in %s, and none in a file: %w", remote.SecretVariable, err)
		}
		return secret, err
	}
}
