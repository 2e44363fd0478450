package task

import (
	"cmp"
	"errors"

	"github.com/quern/quern/internal/shuffle"
)

// reduce fetches one partition from every map, merges it, and reduces it into
// the stage's output.
func (a *Attempt) reduce() (err error) {
	segments, err := a.slot.Fetch(a)
	if err != nil {
		return err
	}
	for _, s := range segments {
		a.Result.Bytes += s.Size
	}
	a.Progress.Total.Store(a.Result.Bytes)
	a.Progress.Fetched.Store(true)
	a.Count(ReduceTasks, 1)
	a.Count(ShuffleBytes, a.Result.Bytes)

	in, err := shuffle.Merge(a.Workspace, segments)
	if err != nil {
		return err
	}
	defer func() {
		// A stream that broke explains whatever user code made of its early end.
		a.Fail(in.Err())
		err = errors.Join(err, in.Close())
	}()
	a.measure = func() int64 { return int64(in.Done() * float64(a.Result.Bytes)) }
	out, err := a.openOutput(a.Partitions)
	if err != nil {
		return err
	}
	err = a.call(func() error { return a.stage().Reduce.Run(a, in, out) })
	a.Count(ReduceInputRecords, in.Pairs)
	return cmp.Or(in.Err(), err)
}

// Pass sends every pair of in to out.
func (a *Attempt) Pass(in *shuffle.Merger, out shuffle.Sink) error {
	const repeatsPerCheck = 4096
	var watch keyWatch
	for in.Next() {
		if err := in.Send(out, repeatsPerCheck); err != nil {
			return err
		}
		if a.Due() {
			if values := watch.see(in.Key, in.Pairs); a.DescribeKey != nil && values > max(a.Result.Heaviest.Values, 1) {
				a.Result.Heaviest = Group{a.DescribeKey(watch.key), values, true}
			}
			if err := a.Check(); err != nil {
				return err
			}
		}
	}
	return in.Err()
}
