package streaming

import (
	"fmt"

	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

func (j *job) mapSplit(a *task.Attempt, out shuffle.Sink) error {
	if len(a.Split.Pieces) == 0 { // Hadoop would start no task
		return nil
	}
	emitted := &counted{Sink: j.order.encoding(out)}
	defer func() { a.Count(task.MapOutputRecords, emitted.pairs) }()
	read := func(to shuffle.Sink) error { return j.source.read(a, to) }
	if j.mapper == nil {
		return read(emitted)
	}
	return j.mapper.run(a, read, emitted, a.Count)
}

func (j *job) combine(a *task.Attempt, in *shuffle.Merger, out shuffle.Sink) error {
	if !in.Next() {
		return nil
	}
	if j.aggregate {
		return aggregate(j.sender(a, in), j.order.encoding(out), false)
	}
	return j.combiner.run(a, j.sender(a, in), j.order.encoding(out), a.Count)
}

func (j *job) reduce(a *task.Attempt, in *shuffle.Merger, out shuffle.Sink) error {
	a.DescribeKey = func(key []byte) string { return fmt.Sprintf("%.100q", j.order.decode(key)) }
	switch empty := !in.Next(); {
	case empty && j.reducer == nil:
		return nil
	case empty: // Hadoop runs the program, but does not listen to it
		return j.reducer.run(a, func(shuffle.Sink) error { return nil }, task.Discard, func(string, int64) {})
	case j.aggregate:
		return aggregate(j.sender(a, in), out, true)
	case j.reducer == nil:
		return j.sender(a, in)(out)
	}
	return j.reducer.run(a, j.sender(a, in), out, a.Count)
}

// sender returns a function that sends the pair that in is at, and the rest.
func (j *job) sender(a *task.Attempt, in *shuffle.Merger) func(shuffle.Sink) error {
	return func(to shuffle.Sink) error {
		to = j.order.decoding(to)
		if err := to.Add(in.Key, in.Value); err != nil {
			return err
		}
		return a.Pass(in, to)
	}
}

type counted struct {
	shuffle.Sink
	pairs int64
}

func (c *counted) Add(key, value []byte) error {
	c.pairs++
	return c.Sink.Add(key, value)
}
