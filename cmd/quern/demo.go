package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/pkg/browser"
	"golang.org/x/term"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/cli"
	"github.com/quern/quern/internal/engine"
	"github.com/quern/quern/internal/scratch"
	"github.com/quern/quern/internal/status"
	"github.com/quern/quern/internal/worker"
)

// A demo counts words on a cluster to which things go wrong.
type demo struct {
	ui, report string
	noBrowser  bool
	taskTime   time.Duration
}

func demoCommand() quern.Command {
	var d demo
	flags := flag.NewFlagSet("demo", flag.ContinueOnError)
	flags.StringVar(&d.ui, "ui", "localhost:0", "serve the page at `ADDR`")
	flags.BoolVar(&d.noBrowser, "no-browser", false, "do not open the page")
	flags.StringVar(&d.report, "report", "", "write a report to `FILE`, .html or .json")
	flags.DurationVar(&d.taskTime, "task-time", 1500*time.Millisecond, "make a healthy task last about `DURATION`")
	return quern.Command{
		Name:    "demo",
		Summary: "Watch a small cluster survive a killed worker and a slow one",
		Help: `Counts the words of a made-up text on four worker processes, and shows the job in
your browser. One worker is slowed and another is killed. At the end, the result
is compared with that of a sequential run. Tasks are paced so that you can follow them.`,
		Flags: flags,
		Run:   d.run,
	}
}

func (d *demo) run(ctx context.Context) (err error) {
	if worker.IsChild() {
		plan, err := pacedJob(d.taskTime).Plan()
		if err != nil {
			return err
		}
		return worker.RunChild(ctx, plan)
	}
	if d.taskTime < 100*time.Millisecond {
		return errors.New("--task-time must be at least 100ms, for a worker to be caught at a task")
	}
	dir, err := scratch.New(ctx, "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Remove()) }()
	input := filepath.Join(dir.Path, "text")
	if err := writeDemoText(input); err != nil {
		return err
	}
	result, err := d.runOnCluster(ctx, dir.Path, input)
	if err != nil {
		return err
	}

	var want bytes.Buffer
	sequential := quern.Options{Inputs: []string{input}, Stdout: &want, Slots: 1}
	if _, err := quern.Run(ctx, quern.Map(quern.Lines(), words).Combine(quern.Sum), sequential); err != nil {
		return err
	}
	if !bytes.Equal(result, want.Bytes()) {
		return errors.New("the cluster's result differs from the sequential one")
	}
	_, err = fmt.Printf("The cluster's counts of %s equal those of a sequential run, byte for byte.\n", status.Count(bytes.Count(result, []byte("\n")), "word"))
	return err
}

func (d *demo) runOnCluster(ctx context.Context, dir, input string) ([]byte, error) {
	plan, err := pacedJob(d.taskTime).Plan()
	if err != nil {
		return nil, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	crew := &demoCrew{dir: dir, taskTime: d.taskTime, fail: fail}
	defer crew.running.Wait()
	defer fail(nil)

	watch := cli.Watch{UI: d.ui, Started: func(o *engine.Options, pageURL string) {
		o.Listening = func(address string) {
			crew.running.Go(func() {
				if err := crew.direct(ctx, address, o); err != nil {
					fail(fmt.Errorf("start a worker: %w", err))
				}
			})
		}
		if !d.noBrowser && term.IsTerminal(int(os.Stdout.Fd())) {
			browser.Stdout, browser.Stderr = nil, nil
			go browser.OpenURL(pageURL) //nolint:errcheck // with no browser, the address is on the screen
		}
	}}
	if d.report != "" {
		watch.Reports = []string{d.report}
	}
	output := filepath.Join(dir, "counts")
	err = watch.Run(ctx, "quern demo", plan, engine.Options{
		Args: os.Args[1:], Inputs: []string{input}, Output: output, SplitSize: demoFileSize, Reducers: demoReducers,
		Listen: "127.0.0.1:0", TokenFile: filepath.Join(dir, "secret"), WorkerTimeout: engine.DefaultWorkerTimeout,
	})
	if err != nil {
		return nil, err
	}
	return readSorted(ctx, output)
}

// readSorted puts the lines of a job's output files in the order of their keys.
func readSorted(ctx context.Context, output string) ([]byte, error) {
	var sorted bytes.Buffer
	_, err := quern.Run(ctx, quern.Map(quern.Lines(), wholeLine).Sorted().Format("lines"), quern.Options{Inputs: []string{output}, Stdout: &sorted})
	return sorted.Bytes(), err
}
