package task

import (
	"errors"
	"path/filepath"

	"github.com/quern/quern/internal/shuffle"
)

func (a *Attempt) input() *Input { return &a.stage().Inputs[a.Input] }

// survey reads each piece for what its format needs to know of the next.
func (a *Attempt) survey() error {
	for _, piece := range a.Split.Pieces {
		finding, err := a.input().Layout.Survey(a.Context, piece)
		if err = errors.Join(err, a.Tick()); err != nil {
			return err
		}
		a.Result.Findings = append(a.Result.Findings, finding)
		a.Progress.Done.Add(piece.Length)
	}
	return nil
}

// mapSplit maps the split into one partitioned file on this worker's disk or,
// in a map-only stage, straight into the stage's output.
func (a *Attempt) mapSplit() error {
	a.Count(MapTasks, 1)
	a.Count(MapInputBytes, a.Split.Size())
	if a.stage().Reduce == nil {
		out, err := a.openOutput(a.Maps)
		if err != nil {
			return err
		}
		return a.mapTo(out)
	}
	collect := a.mapTo
	if a.input().Recombine != nil {
		collect = a.mapAndRecombine
	}
	out, err := a.collect(a.rules(), a.Workspace, collect, MapOutputPath(a.slot.Scratch, a.ID))
	a.Result.Digest = out.Digest
	return err
}

func (a *Attempt) mapTo(out shuffle.Sink) error {
	if a.Settings.SkipLimit > 0 {
		a.held = &held{main: out}
		out = a.held.wrap(out)
	}
	return a.call(func() error { return a.input().Map(a, out) })
}

// collect sorts what send emits into the partitioned file at path.
func (a *Attempt) collect(rules shuffle.Rules, ws shuffle.Workspace, send func(shuffle.Sink) error, path string) (shuffle.MapOutput, error) {
	collector := shuffle.NewCollector(rules, ws, uint64(a.ID))
	if err := send(collector); err != nil {
		return shuffle.MapOutput{}, err
	}
	out, err := collector.Finish(path)
	a.Count(MapSpills, int64(out.Spills))
	return out, err
}

func (a *Attempt) rules() shuffle.Rules {
	reduce := a.stage().Reduce
	rules := shuffle.Rules{Partitions: a.Partitions, SortValues: reduce.SortValues, Maps: a.Maps, InputSize: a.Split.Size()}
	if reduce.TotalOrder {
		rules.Ranges = shuffle.NewRanges(a.Bounds)
	} else if reduce.NewPartitioner != nil {
		rules.Partition = reduce.NewPartitioner(a)
	}
	if newCombiner := a.input().NewCombiner; newCombiner != nil {
		rules.Combiner = newCombiner()
	}
	return rules
}

// mapAndRecombine sorts the map's output once for the combiner alone. out is
// still empty while that happens, so both can use the same memory.
func (a *Attempt) mapAndRecombine(out shuffle.Sink) error {
	ws, path := a.Workspace, filepath.Join(a.Workspace.Dir, "uncombined")
	if _, err := a.collect(shuffle.Rules{Partitions: 1, InputSize: a.Split.Size()}, ws, a.mapTo, path); err != nil {
		return err
	}
	segment, err := shuffle.OpenSegment(ws.Disk, path, uint64(a.ID), 0, nil)
	if err != nil {
		return &shuffle.ScratchError{Err: err}
	}
	segment.Temporary = true
	ws.Memory = nil
	in, err := shuffle.Merge(ws, []shuffle.Segment{segment})
	if err != nil {
		return err
	}
	defer in.Close()
	return errors.Join(a.call(func() error { return a.input().Recombine(a, in, out) }), in.Err())
}
