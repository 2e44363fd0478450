// Package role lets a Go job be the mapper, combiner or reducer of another
// engine, such as Hadoop Streaming, by turning it into a job that reads
// standard input and prints.
package role

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"reflect"
	"strconv"
	"strings"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

// Play returns the part of job that is its "mapper", "combiner" or "reducer",
// and whether that prints the job's results rather than pairs for the next part.
func Play(job *task.Job, role string) (part *task.Job, final bool, err error) {
	if err := check(job); err != nil {
		return nil, false, err
	}
	stage := job.Stages[0]
	in := stage.Inputs[0]
	in.Name = ""
	switch {
	case role == "mapper":
		in.Split, final = wholeInput, stage.Reduce == nil
	case role != "combiner" && role != "reducer":
		return nil, false, fmt.Errorf("--as takes mapper, combiner or reducer, not %q", role)
	case stage.Reduce == nil:
		return nil, false, fmt.Errorf("the job is map-only, so it has no %s; use -numReduceTasks 0", role)
	default:
		in, final = task.Input{Layout: input.Lines().Layout, Map: readPairs, NewCombiner: in.NewCombiner}, role == "reducer"
	}
	stage.Inputs = []task.Input{in}
	if final {
		if stage.Reduce != nil {
			stage.Reduce = &task.Reduce{SortValues: stage.Reduce.SortValues, Run: stage.Reduce.Run}
		}
		return &task.Job{Stages: []task.Stage{stage}, Format: job.Format}, true, nil
	}
	if stage.Reduce = nil; in.NewCombiner != nil && in.NewCombiner() != nil {
		stage.Reduce = &task.Reduce{Run: func(a *task.Attempt, pairs *shuffle.Merger, out shuffle.Sink) error {
			return shuffle.Fold(in.NewCombiner(), out, func(out shuffle.Sink) error { return a.Pass(pairs, out) })
		}}
	}
	return &task.Job{Stages: []task.Stage{stage}, Format: pairFormat}, false, nil
}

// check refuses a job whose result would differ under another engine.
func check(job *task.Job) error {
	stage := job.Stages[0]
	if len(job.Stages) > 1 || len(stage.Inputs) > 1 {
		return errors.New("--as needs a job of one stage and one input")
	}
	if reflect.ValueOf(stage.Inputs[0].Layout.Cut).Pointer() != reflect.ValueOf(input.CutText).Pointer() {
		return errors.New("--as needs a job that reads plain lines, since that is all that a mapper is given")
	}
	reducers, _ := strconv.Atoi(os.Getenv("mapreduce_job_reduces"))
	if r := stage.Reduce; r != nil && reducers > 1 && (r.TotalOrder || r.NewPartitioner != nil) {
		return errors.New("the job chooses its own partitions, which Hadoop would not keep; use -numReduceTasks 1")
	}
	return nil
}

// wholeInput makes one split of standard input, named after the file that
// Hadoop takes it from.
func wholeInput(_ context.Context, wholes []input.Piece, _ int64) ([]input.Split, error) {
	name := strings.TrimPrefix(os.Getenv("mapreduce_map_input_file"), "file:")
	if input.NamedAsCompressed(name) { // which it no longer is
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	if name != "" {
		wholes[0].Name = name
	}
	return []input.Split{{Pieces: wholes}}, nil
}
