package streaming

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
)

// An aggregator sums up the values of one key after another.
type aggregator interface {
	// add takes a value, which is the key's first if first is set.
	add(value []byte, first bool) error
	// report appends the result.
	report(dst []byte) []byte
}

// A tally is an aggregator whose result cannot be aggregated further.
type tally interface {
	// parts emits values that stand for all that were added.
	parts(key []byte, out shuffle.Sink) error
}

// An aggregation is `-reducer aggregate`: a sink for sorted pairs whose keys are Type:id.
type aggregation struct {
	out    shuffle.Sink
	final  bool // as against a combiner
	byType map[string]aggregator

	current   aggregator
	key, text []byte
}

func aggregate(send func(shuffle.Sink) error, out shuffle.Sink, final bool) error {
	g := &aggregation{out: out, final: final, byType: map[string]aggregator{}}
	if err := send(g); err != nil {
		return err
	}
	return g.flush()
}

func (g *aggregation) Add(key, value []byte) (err error) {
	first := g.current == nil || !bytes.Equal(key, g.key)
	if first {
		if err := g.flush(); err != nil {
			return err
		}
		g.key = append(g.key[:0], key...)
		g.current, err = g.aggregatorFor(key)
	}
	if err == nil {
		err = g.current.add(value, first)
	}
	if err != nil {
		return task.Fatal(fmt.Errorf("cannot aggregate the key %.100q with the value %.100q: %w", key, value, err))
	}
	return nil
}

func (g *aggregation) aggregatorFor(key []byte) (aggregator, error) {
	kind, _, found := bytes.Cut(key, []byte(":"))
	if known := g.byType[string(kind)]; found && known != nil {
		return known, nil
	}
	created := newAggregator(string(kind))
	if !found || created == nil {
		return nil, errors.New("a key must be TYPE:id, with a TYPE of LongValueSum, LongValueMax, LongValueMin, " +
			"DoubleValueSum, StringValueMax, StringValueMin, UniqValueCount or ValueHistogram")
	}
	g.byType[string(kind)] = created
	return created, nil
}

func (g *aggregation) flush() error {
	if g.current == nil {
		return nil
	}
	key := g.key
	if g.final {
		_, key, _ = bytes.Cut(key, []byte(":"))
	} else if t, ok := g.current.(tally); ok {
		return t.parts(key, g.out)
	}
	g.text = g.current.report(g.text[:0])
	return g.out.Add(key, g.text)
}
