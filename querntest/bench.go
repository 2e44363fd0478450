package querntest

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/codec"
	"github.com/quern/quern/internal/output"
	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/internal/task"
	"github.com/quern/quern/storage"
)

// A bench runs one job on one input, on the real engine, in several modes.
type bench struct {
	ctx     context.Context
	job     quern.Job
	options quern.Options
	names   map[string]string // of the inputs, by path
}

func newBench(t testing.TB, job quern.Job, inputs []Input) (*bench, error) {
	dir := t.TempDir()
	b := &bench{ctx: storage.WithoutSync(t.Context()), job: job, names: map[string]string{}, options: quern.Options{
		Output: filepath.Join(dir, "out"), Overwrite: true, Scratch: dir, SideFiles: map[string]string{},
		// One task at a time, and only once, so that what is recorded repeats.
		Slots: 1, Reducers: 1, SplitSize: math.MaxInt32, MaxAttempts: 1,
	}}
	for i, in := range inputs {
		// The extensions tell a file's format.
		path := filepath.Join(dir, strconv.Itoa(i)+"-"+filepath.Base(in.name))
		if err := os.WriteFile(path, []byte(in.text), 0o600); err != nil {
			return nil, err
		}
		switch b.names[path] = in.name; {
		case in.side:
			b.options.SideFiles[in.name] = path
		case in.source != "":
			b.options.Inputs = append(b.options.Inputs, in.source+"="+path)
		default:
			b.options.Inputs = append(b.options.Inputs, path)
		}
	}
	return b, nil
}

// A mode is a way to run a job. The zero mode is the most forgiving: nothing
// is combined, and every byte slice is user code's to keep.
type mode struct{ spoil, combine bool }

// A run is what came of one mode.
type run struct {
	steps    []*step // in the order of the stages, each one's reduce last
	text     string
	outputs  map[string]string
	counters map[string]int64
}

// A step is one of the job's map or reduce functions, and what it emitted.
type step struct {
	name        string
	stage       int
	decode      func(key, value []byte) (k, v any, err error)
	newCombiner func() shuffle.Combiner
	pairs       []pair
	isReduce    bool
}

// A pair is encoded, and knows the record or key that it came from.
type pair struct{ key, value, origin string }

// result returns the pairs of the last stage.
func (r *run) result() (pairs []pair) {
	last := r.steps[len(r.steps)-1]
	if last.isReduce {
		return last.pairs
	}
	for _, s := range r.steps {
		if s.stage == last.stage {
			pairs = append(pairs, s.pairs...)
		}
	}
	return pairs
}

func (b *bench) run(m mode) (*run, error) {
	plan, err := b.job.Plan()
	if err != nil {
		return nil, err
	}
	r := &run{outputs: map[string]string{}}
	for i := range plan.Stages {
		r.steps = append(r.steps, b.instrument(plan, i, m)...)
	}
	if m.spoil { // spoiled bytes are for comparing, and no format need accept them
		plan.Format = output.Lines("")
		plan.Format.Check = nil
	}
	result, err := quern.Run(b.ctx, plan, b.options)
	if err != nil {
		return nil, err
	}
	r.counters = result.Counters
	return r, r.readFiles(b.options.Output, result.Files)
}

func (r *run) readFiles(dir string, paths []string) error {
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if parent := filepath.Dir(path); parent == dir {
			r.text += string(text)
		} else {
			r.outputs[filepath.Base(parent)] += string(text)
		}
	}
	return nil
}

// instrument makes the functions of a stage follow m and record their pairs.
func (b *bench) instrument(plan *task.Job, index int, m mode) (steps []*step) {
	stage, suffix := &plan.Stages[index], ""
	if len(plan.Stages) > 1 {
		suffix = " in stage " + strconv.Itoa(index+1)
	}
	for i := range stage.Inputs {
		in, inner := &stage.Inputs[i], stage.Inputs[i].Map
		s := &step{name: strings.TrimSuffix("map of "+in.Name, " of ") + suffix, stage: index, decode: in.Decode, newCombiner: in.NewCombiner}
		if steps = append(steps, s); !m.combine {
			in.NewCombiner = nil
		}
		// Behind a recorder, pairs are combined only once they are sorted.
		in.Map = func(a *task.Attempt, out shuffle.Sink) error {
			b.rename(a)
			return inner(a, s.record(a, m, out))
		}
	}
	if stage.Reduce != nil {
		inner := stage.Reduce.Run
		s := &step{name: "reduce" + suffix, stage: index, decode: decodeBySchema(stage.Key, stage.Value), isReduce: true}
		stage.Reduce.Run = func(a *task.Attempt, in *shuffle.Merger, out shuffle.Sink) error {
			return inner(a, in, s.record(a, m, out))
		}
		steps = append(steps, s)
	}
	return steps
}

// rename gives the attempt's files the names that the test gave them.
func (b *bench) rename(a *task.Attempt) {
	a.Split.Pieces = slices.Clone(a.Split.Pieces)
	for i, p := range a.Split.Pieces {
		if name, ok := b.names[p.Name]; ok {
			a.Split.Pieces[i].Name = name
		}
	}
}

func decodeBySchema(keys, values *codec.Schema) func(key, value []byte) (k, v any, err error) {
	return func(key, value []byte) (k, v any, err error) {
		decodedKey, keyErr := keys.NewReader().Read(key)
		decodedValue, valueErr := values.NewReader().Read(value)
		return pointee(decodedKey.Receiver()), pointee(decodedValue.Receiver()), errors.Join(keyErr, valueErr)
	}
}

func pointee(pointer any) any { return reflect.ValueOf(pointer).Elem().Interface() }

// A recorder notes pairs on their way to a Sink.
type recorder struct {
	step    *step
	attempt *task.Attempt
	out     shuffle.Sink
}

func (s *step) record(a *task.Attempt, m mode, out shuffle.Sink) shuffle.Sink {
	a.Lend = func(pointer any) func() { return lend(pointer, m.spoil) }
	return recorder{s, a, out}
}

func (r recorder) Add(key, value []byte) error {
	origin := "the end of a task"
	if r.attempt.Where != nil {
		origin = r.attempt.Where()
	}
	r.step.pairs = append(r.step.pairs, pair{string(key), string(value), origin})
	return r.out.Add(key, value)
}
