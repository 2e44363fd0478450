package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quern/quern/internal/engine"
	"github.com/quern/quern/internal/status"
	"github.com/quern/quern/internal/status/console"
	"github.com/quern/quern/internal/status/page"
	"github.com/quern/quern/internal/status/profile"
	"github.com/quern/quern/internal/task"
)

// pageTokenVariable fixes the page's token, for a scraper's sake.
const pageTokenVariable = "QUERN_UI_TOKEN"

const jsonLogsFlag = "log-json"

// A Watch says how a job is shown. None of it affects the job's result.
type Watch struct {
	Quiet, JSON               bool
	UI                        string
	Reports                   []string
	CPUProfile, MemoryProfile string
	// Started, if set, is called just before the job runs, with the options that it runs with.
	Started func(o *engine.Options, pageURL string)
}

func (w *Watch) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&w.Quiet, "quiet", false, "show no progress and no summary")
	flags.BoolVar(&w.JSON, jsonLogsFlag, false, "write progress and messages as JSON lines")
	flags.StringVar(&w.UI, "ui", "", "serve a live page and metrics at `ADDR`, such as localhost:8080")
	flags.StringArrayVar(&w.Reports, "report", nil, "write a report to `FILE`, .html or .json, even if the job fails (repeatable)")
	flags.StringVar(&w.CPUProfile, "cpuprofile", "", "write a CPU profile of all the job's tasks to `FILE`, for go tool pprof")
	flags.StringVar(&w.MemoryProfile, "memprofile", "", "write a profile of their allocations to `FILE`")
}

// Run runs job and shows it. name is the command's, with the program's before it.
func (w *Watch) Run(ctx context.Context, name string, job *task.Job, o engine.Options) error {
	o.Status = status.NewRecorder(status.Job{Name: name, Args: o.Args, Output: o.Output, Stages: len(job.Stages)})
	o.Profile, o.Profiles = profile.Kinds{CPU: w.CPUProfile != "", Memory: w.MemoryProfile != ""}, profile.NewSum()
	var report status.Report
	files, err := w.files(&report, o.Profiles)
	if err != nil {
		return err
	}
	var pageURL string
	if w.UI != "" {
		server, err := page.Serve(w.UI, cmp.Or(os.Getenv(pageTokenVariable), rand.Text()), o.Status)
		if err != nil {
			return fmt.Errorf("--ui: %w", err)
		}
		defer server.Close()
		pageURL = server.URL
	}
	screen := w.startConsole(o)
	if o.Log, o.Stderr, o.Stdout = screen.Log(), screen, screen.Before(o.Stdout); pageURL != "" {
		screen.Announce("watch the job", pageURL)
	}
	if w.Started != nil {
		w.Started(&o, pageURL)
	}

	err = runAndRecord(ctx, job, o)
	report = o.Status.Report()
	screen.Close(report)
	for _, f := range files {
		err = errors.Join(err, f.save())
	}
	return err
}

func (w *Watch) startConsole(o engine.Options) *console.Console {
	options := console.Options{Quiet: w.Quiet, JSON: w.JSON, JoinCommand: func(address string) string {
		command := shellWord(os.Args[0]) + " worker --join " + shellWord(address)
		if o.TokenFile != "" && o.TokenFile != "-" {
			command += " --token-file " + shellWord(o.TokenFile)
		}
		return command
	}}
	options.Detect(os.Stderr)
	return console.Start(os.Stderr, o.Status, options)
}

func shellWord(word string) string {
	if !strings.ContainsAny(word, " \t\n!\"#$&'()*;<>?[\\]^`{|}~") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func runAndRecord(ctx context.Context, job *task.Job, o engine.Options) error {
	if slices.ContainsFunc(o.Inputs, func(input string) bool { return input == "-" || strings.HasSuffix(input, "=-") }) {
		o.Status.WaitFor("the end of standard input")
	} else {
		o.Status.WaitFor("its input to be found and split")
	}
	stopProfiling := o.Profile.Start()
	outcome, err := engine.Run(ctx, job, o)
	o.Profiles.Add(0, stopProfiling())
	switch {
	case err == nil:
		o.Status.Succeed(outcome.Counters, outcome.Skipped)
	case ctx.Err() != nil:
		o.Status.Fail(status.Interrupted, err)
	default:
		o.Status.Fail(status.Failed, err)
	}
	return err
}

// printError shows why command failed. The error may quote any input.
func printError(program string, command *cobra.Command, err error) {
	if asJSON, _ := command.Flags().GetBool(jsonLogsFlag); asJSON {
		slog.New(slog.NewJSONHandler(os.Stderr, nil)).Error(err.Error())
		return
	}
	fmt.Fprintf(os.Stderr, "%s: %s\n", program, status.Harmless(err.Error()))
}
