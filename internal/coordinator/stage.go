package coordinator

import (
	"cmp"
	"context"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

// The defaults follow from the size of the input alone, never from the
// machines, so that a command writes the same files everywhere.
const (
	minSplitSize = 16 << 20
	maxSplitSize = 64 << 20
	// MaxReducers is far above any R that pays.
	MaxReducers = 100_000

	sampleWindowsPerPartition = 8
	sampledKeysPerPartition   = 256
	sampleWindowSize          = 16 << 10
)

// defaultSplitSize is a little over a sixteenth, so that of several files of
// about one size the larger are not cut once more than the rest.
func defaultSplitSize(bytes int64) int64 { return min(max(bytes/31*2, minSplitSize), maxSplitSize) }

// defaultReducers gives a reduce task 16 MiB of input until there are 32 of
// them, and 128 MiB once they have grown to that.
func defaultReducers(bytes int64) int {
	return int(max(min(bytes/(16<<20)+1, 32), min(bytes/(128<<20), 4096)))
}

// A mapTask is a split of one of a stage's inputs.
type mapTask struct {
	input int
	split input.Split
}

// runStage runs the rounds of one stage, and returns what it hands over.
func (c *Coordinator) runStage(ctx context.Context, index int, handovers [][]input.Piece) ([]input.Piece, error) {
	stage := &c.config.Job.Stages[index]
	maps, bytes, err := c.planMaps(ctx, stage, handovers)
	if err != nil {
		return nil, err
	}
	if err := c.survey(ctx, index, maps); err != nil {
		return nil, err
	}
	spec := task.Spec{Phase: task.Mapping, Stage: index}
	if stage.Reduce != nil {
		spec.Partitions = cmp.Or(c.config.Reducers, defaultReducers(bytes))
		if stage.Reduce.TotalOrder && spec.Partitions > 1 {
			if spec.Bounds, err = c.sample(ctx, index, maps, bytes, spec.Partitions); err != nil {
				return nil, err
			}
		}
	}
	results, err := c.runRound(ctx, spec, maps)
	var handover []input.Piece
	for _, r := range results {
		c.outcome.Parts = append(c.outcome.Parts, r.Parts...)
		c.outcome.Skipped = append(c.outcome.Skipped, r.Skipped...)
		c.outcome.Counters.Add(r.Counters)
		handover = append(handover, r.Handover...)
	}
	return handover, err
}

func (c *Coordinator) planMaps(ctx context.Context, stage *task.Stage, handovers [][]input.Piece) (maps []mapTask, bytes int64, err error) {
	wholes := make([][]input.Piece, len(stage.Inputs))
	for i, in := range stage.Inputs {
		if wholes[i] = c.inputs[in.Name]; in.Earlier != nil {
			wholes[i] = handovers[*in.Earlier]
		}
		bytes += input.Split{Pieces: wholes[i]}.Size()
	}
	for i, in := range stage.Inputs {
		var splits []input.Split
		if in.Split != nil {
			splits, err = in.Split(ctx, wholes[i], c.config.SplitSize)
		} else {
			splits, err = input.Plan(ctx, wholes[i], in.Layout, cmp.Or(c.config.SplitSize, defaultSplitSize(bytes)))
		}
		if err != nil {
			return nil, 0, err
		}
		for _, split := range splits {
			maps = append(maps, mapTask{i, split})
		}
	}
	return maps, bytes, nil
}

// survey has workers look at the pieces that cannot be read until what comes
// before them is known, and settles those pieces in place.
func (c *Coordinator) survey(ctx context.Context, stage int, maps []mapTask) error {
	var surveys []mapTask
	var pieces []*input.Piece
	for _, m := range maps {
		for i, p := range m.split.Pieces {
			if p.Unsettled {
				surveys = append(surveys, mapTask{m.input, input.Split{Pieces: []input.Piece{p}, Hosts: m.split.Hosts}})
				pieces = append(pieces, &m.split.Pieces[i])
			}
		}
	}
	if len(surveys) == 0 {
		return nil
	}
	results, err := c.runRound(ctx, task.Spec{Phase: task.Surveying, Stage: stage}, surveys)
	for start, end := 0, 0; err == nil && start < len(pieces); start = end {
		var findings [][]byte
		for end < len(pieces) && (end == start || pieces[end].File == pieces[start].File && pieces[end].Offset > pieces[end-1].Offset) {
			findings = append(findings, results[end].Findings...)
			end++
		}
		err = c.config.Job.Stages[stage].Inputs[surveys[start].input].Layout.Settle(pieces[start:end], findings)
	}
	return err
}

// sample has workers map small ranges from all over the input, and returns the
// keys that cut what they emitted into equal partitions.
func (c *Coordinator) sample(ctx context.Context, stage int, maps []mapTask, bytes int64, partitions int) ([][]byte, error) {
	var samples []mapTask
	count := min(max(sampleWindowsPerPartition*partitions, 256), 8192)
	for i, in := range c.config.Job.Stages[stage].Inputs {
		var splits []input.Split
		var share int64
		for _, m := range maps {
			if m.input == i {
				splits, share = append(splits, m.split), share+m.split.Size()
			}
		}
		windows, err := input.Windows(ctx, splits, in.Layout, int(float64(count)*float64(share)/float64(bytes+1))+1, sampleWindowSize)
		if err != nil {
			return nil, err
		}
		for _, split := range windows {
			samples = append(samples, mapTask{i, split})
		}
	}
	results, err := c.runRound(ctx, task.Spec{Phase: task.Sampling, Stage: stage, SampleSize: min(sampledKeysPerPartition*partitions/len(samples)+1, 8192)}, samples)
	var keys []shuffle.SampledKey
	for _, r := range results {
		keys = append(keys, r.Sample...)
	}
	return shuffle.Bounds(keys, partitions), err
}
