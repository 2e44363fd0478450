package quern_test

import (
	"context"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/disk"
)

var errBadLine = errors.New("a bad line")

// onLine is a job that calls f for each line, and passes the line on.
func onLine(f func(line string, out *lineEmitter) error) quern.Pairs[[]byte, struct{}] {
	return quern.Map(quern.Lines(), func(line []byte, out *lineEmitter) error {
		out.Emit(line, struct{}{})
		return f(string(line), out)
	})
}

func explode(text string) byte { return text[10] }

func TestUserFailuresAreRetriedThenReported(t *testing.T) {
	for name, c := range map[string]struct {
		fail  func() error
		parts []string
	}{
		"error":  {func() error { return errBadLine }, []string{"input.txt, offset 5: a bad line", "quern_test.onLine", "failure_test.go:"}},
		"panic":  {func() error { return errors.New(string(explode("bad"))) }, []string{"input.txt, offset 5: panic", "index out of range", "quern_test.explode", "failure_test.go:"}},
		"Goexit": {func() error { runtime.Goexit(); return nil }, []string{"input.txt, offset 5", "ended its goroutine", "failure_test.go:"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			var calls, failures atomic.Int64
			job := onLine(func(line string, _ *lineEmitter) error {
				if line == "bad" && calls.Add(1) <= failures.Load() {
					return c.fail()
				}
				return nil
			})
			o := s.text("good\nbad\n")
			o.Output, o.MaxAttempts = s.out, 3
			failures.Store(3)
			if message := s.fails(job, o, c.parts...); strings.Contains(message, "/internal/") || calls.Load() != 3 {
				t.Errorf("after %d attempts, with frames that should be the user's alone:\n%s", calls.Load(), message)
			}
			failures.Store(5)
			s.want(job, o, "good\nbad\n")
		})
	}
}

func TestFailuresOutsideMapNameTheirPlace(t *testing.T) {
	s := newSite(t)
	o := s.text("a 1\nb 2\nb 3\n")
	reduce := func(f func(values iter.Seq[string]) error) quern.Job {
		return quern.Reduce(pairs, func(key string, values iter.Seq[string], _ *textEmitter) error {
			if key == "b" {
				return f(values)
			}
			return nil
		})
	}
	s.fails(reduce(func(iter.Seq[string]) error { return errBadLine }), o, `key "b": a bad line`, "failure_test.go:")
	s.fails(reduce(func(iter.Seq[string]) error { return errors.New(string(explode(""))) }), o, `key "b": panic`, "explode")
	s.fails(reduce(func(values iter.Seq[string]) error {
		values(func(string) bool { return true })
		values(func(string) bool { return true })
		return nil
	}), o, `key "b"`, "only once")
	s.fails(pairs.Combine(func(a, _ string) string { return string(explode(a)) }), o, "input.txt", "explode")
	s.fails(pairs.Partition(func(key string, _ int) int { return int(explode(key)) }), o, "input.txt, offset 0", "explode")
	s.fails(pairs.Partition(func(_ string, n int) int { return n }), o, `key "a" is 1, but must be from 0 to 0`, "failure_test.go:")
}

func TestMistakesAreRefusedBeforeAnyWork(t *testing.T) {
	type visit struct{ Tags map[string]int }
	badValue := quern.Map(quern.Lines(), func([]byte, *quern.Emitter[string, visit]) error { return nil })
	badKey := quern.Reduce(pairs, func(string, iter.Seq[string], *quern.Emitter[any, int]) error { return nil })
	first := func(string, int) int { return 0 }
	for part, job := range map[string]quern.Job{
		"values: cannot encode quern_test.visit: field Tags": badValue,
		"is a map":                    quern.Reduce(badValue, func(string, iter.Seq[visit], *textEmitter) error { return nil }),
		"keys: cannot encode":         badKey,
		"is an interface":             quern.Map(badKey.Source(), func(quern.Pair[any, int], *textEmitter) error { return nil }),
		"cannot be read from a cell":  quern.Map(quern.CSV[struct{ C chan int }](), func(struct{ C chan int }, *textEmitter) error { return nil }),
		"not made by Map":             quern.Union(pairs, quern.Pairs[string, string]{}),
		"a Map needs a source":        quern.Map(quern.Source[[]byte]{}, words),
		"a Reduce needs a function":   quern.Reduce[string, string, int, int](pairs, nil),
		"a Join needs a function":     quern.Join[string, string, string, int, int](pairs, pairs, nil),
		"both Sorted and Partition":   pairs.Sorted().Partition(first),
		"both Combine and SortValues": wordCount.SortValues(quern.Ascending),
		"Ascending or Descending":     pairs.SortValues(-1),
		"on one only":                 quern.Join(pairs.Sorted(), pairs.Partition(first), listSides),
		`unknown output format "xml"`: pairs.Format("xml"),
		"only strings and byte":       wordCount.Format("lines"),
	} {
		s := newSite(t)
		s.ctx = disk.With(s.ctx, disk.Disk{Fault: func(op, path string) error {
			t.Errorf("%s: work began: %s %s", part, op, path)
			return nil
		}})
		o := s.text("a\n")
		o.Output = s.out
		s.fails(job, o, part)
	}
}

func TestTextNeverTurnsIntoOtherRowsOrColumns(t *testing.T) {
	s := newSite(t)
	for _, output := range []string{"", s.out} {
		o := s.text("a 1\nb\tc 2\n")
		o.Output = output
		s.fails(pairs, o, "holds a tab", "--format jsonl")
		s.fails(pairs.Sorted(), o, `b\tc`, "holds a tab")
		o.Inputs, o.Delimiter = s.text("a 1\n2;").Inputs, ";"
		s.fails(quern.Reduce(pairs, listValues), o, "holds a line end")
		o.Format = "jsonl"
		s.want(pairs, o, `{"key":"a","value":"1\n2"}`+"\n")
	}
}

func TestBadInputIsNamed(t *testing.T) {
	s := newSite(t)
	absent := filepath.Join(s.root, "absent")
	s.fails(wordCount, quern.Options{Inputs: []string{absent}, Output: s.out}, absent)
	s.fails(wordCount, quern.Options{}, "no input")

	o := s.text("a\n")
	s.ctx = disk.With(s.ctx, disk.Disk{Fault: func(op, path string) error {
		if op == "open" && path == o.Inputs[0] {
			return os.ErrPermission
		}
		return nil
	}})
	s.fails(wordCount, o, "input.txt", "permission denied")
}

func TestChangedInputFailsTheJob(t *testing.T) {
	for _, changed := range []string{"first", "second"} {
		s := newSite(t)
		o := quern.Options{Inputs: []string{s.file("first", "a\n"), s.file("second", "b\n")}, Output: s.out}
		var calls atomic.Int64
		s.fails(onLine(func(string, *lineEmitter) error {
			calls.Add(1)
			return os.WriteFile(filepath.Join(s.root, "in", changed), []byte("longer\n"), 0o600)
		}), o, changed, "changed")
		if calls.Load() != 1 {
			t.Errorf("map was called %d times", calls.Load())
		}
	}
}

func TestOverwriteRules(t *testing.T) {
	s := newSite(t)
	o := s.text("old\n")
	o.Output, o.Reducers = s.out, 11
	s.want(wordCount, o, "old\t1\n")
	s.same(s.read(filepath.Join(s.out, "mr-out-00"))+s.read(filepath.Join(s.out, "mr-out-10")), "")

	o.Inputs, o.Reducers = s.text("new\n").Inputs, 1
	s.fails(wordCount, o, s.out, "--overwrite")
	o.Overwrite = true
	s.fails(onLine(func(string, *lineEmitter) error { return errBadLine }), o, "a bad line")
	s.want(copyLines, quern.Options{Inputs: []string{s.out}}, "old\t1\n")
	s.want(wordCount, o, "new\t1\n")
	s.wantFiles("_SUCCESS", "mr-out-0")

	s.fails(wordCount, quern.Options{Inputs: []string{s.out}, Output: s.out, Overwrite: true}, "holds the input")
	s.must(os.Rename(filepath.Join(s.out, "_SUCCESS"), filepath.Join(s.out, "mr-out-1")))
	s.fails(wordCount, o, "no _SUCCESS")
	s.must(os.Rename(filepath.Join(s.out, "mr-out-1"), filepath.Join(s.out, "_SUCCESS")))
	s.must(os.WriteFile(filepath.Join(s.out, "notes.txt"), nil, 0o600))
	s.fails(wordCount, o, "notes.txt", "no job wrote")
	s.wantFiles("_SUCCESS", "mr-out-0", "notes.txt")
}

func TestCancelLeavesNothing(t *testing.T) {
	for _, phase := range []string{"before", "map", "reduce"} {
		s := newSite(t)
		ctx, cancel := context.WithCancel(s.ctx)
		s.ctx = ctx
		stopIn := func(current string, task *quern.Task) {
			if current == phase {
				cancel()
				<-task.Context().Done()
			}
		}
		if phase == "before" {
			cancel()
		}
		mapped := onLine(func(_ string, out *lineEmitter) error { stopIn("map", out.Task); return nil })
		job := quern.Reduce(mapped, func(key []byte, _ iter.Seq[struct{}], out *lineEmitter) error {
			out.Emit(key, struct{}{})
			stopIn("reduce", out.Task)
			return nil
		})
		o := s.text(numbered(100, "%d"))
		o.Output, o.SplitSize, o.Reducers = s.out, 100, 3
		s.fails(job, o, context.Canceled.Error())
		cancel()
	}
}

func TestCancelDoesNotWaitForStuckCode(t *testing.T) {
	s := newSite(t)
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	s.ctx = ctx
	released := make(chan struct{})
	defer close(released)
	o := s.text("a\n")
	o.Output = s.out
	s.fails(onLine(func(string, *lineEmitter) error { cancel(); <-released; return nil }), o, context.Canceled.Error())
}

func TestHungAttemptIsTriedAgain(t *testing.T) {
	s := newSite(t)
	var calls atomic.Int64
	o := s.text("a\n")
	o.TaskTimeout, o.MaxAttempts = 300*time.Millisecond, 100
	s.want(onLine(func(_ string, out *lineEmitter) error {
		if calls.Add(1) == 1 {
			<-out.Context().Done()
			return out.Context().Err()
		}
		return nil
	}), o, "a\n")
}

func TestAliveKeepsALongRecordFromCountingAsAHang(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	o := s.text("a\n")
	o.TaskTimeout, o.MaxAttempts = 2*time.Second, 1
	s.want(onLine(func(_ string, out *lineEmitter) error {
		for range 40 {
			time.Sleep(o.TaskTimeout / 20)
			out.Alive()
		}
		return nil
	}), o, "a\n")
}
