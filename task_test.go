package quern_test

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/quern/quern"
)

func TestFileAndOffset(t *testing.T) {
	s := newSite(t)
	o := quern.Options{Inputs: []string{s.file("a", "x\r\nyy\nz"), s.file("b", "\nw")}}
	job := quern.Map(quern.Lines(), func(_ []byte, out *quern.Emitter[string, int64]) error {
		out.Emit(filepath.Base(out.File()), out.Offset())
		return nil
	})
	for _, o.SplitSize = range []int64{0, 2} {
		s.want(job, o, "a\t0\na\t3\na\t6\nb\t0\nb\t1\n")
	}
}

func TestPerTaskStateIsSetUpAndTornDown(t *testing.T) {
	var open, failures atomic.Int64
	lines := quern.PerTask(func(out *countEmitter) (*int, error) {
		open.Add(1)
		n := new(int)
		out.Defer(func() error { open.Add(-1); return nil })
		out.Defer(func() error { out.Emit([]byte("lines"), *n); out.Emit([]byte("tasks"), 1); return nil })
		return n, nil
	})
	job := quern.Map(quern.Lines(), func(_ []byte, out *countEmitter) error {
		if *lines(out)++; failures.Add(1) <= 2 {
			panic("not yet")
		}
		return nil
	})
	s := newSite(t)
	o := s.text("a\nb\nc\nd\ne\nf\n")
	o.SplitSize = 4
	s.want(job.Combine(quern.Sum), o, "lines\t6\ntasks\t3\n")
	if open.Load() != 0 {
		t.Errorf("%d states were not torn down", open.Load())
	}
}

func TestSetUpAndTearDownMayFail(t *testing.T) {
	s := newSite(t)
	o := s.text("a\n")
	o.SkipBadRecords = 5 // neither is the fault of a record
	broken := quern.PerTask(func(*lineEmitter) (int, error) { return 0, errors.New("no database") })
	s.fails(onLine(func(_ string, out *lineEmitter) error {
		defer func() { _ = recover() }()
		broken(out)
		return nil
	}), o, "no database", "task_test.go:")
	s.fails(onLine(func(_ string, out *lineEmitter) error {
		out.Defer(func() error { return errors.New("cannot flush") })
		return nil
	}), o, "cannot flush", "task_test.go:")
}

func TestSideFiles(t *testing.T) {
	s := newSite(t)
	job := quern.Map(quern.Lines(), func(line []byte, out *textEmitter) error {
		path, err := out.SideFile("table")
		if err != nil {
			return err
		}
		text, err := os.ReadFile(path)
		out.Emit(string(line), string(text))
		return err
	})
	o := s.text("a\nb\nc\n")
	o.SplitSize, o.Slots, o.SkipBadRecords = 2, 3, 10
	s.fails(job, o, "add --file table=PATH")
	o.SideFiles = map[string]string{"table": filepath.Join(s.root, "absent")}
	s.fails(job, o, "side file table", "absent")
	o.SideFiles["table"] = s.file("table", "t")
	s.want(job, o, "a\tt\nb\tt\nc\tt\n")
}

var rejects = quern.NewOutput[string, int64]("rejects", "csv")

func TestExtraOutputCommitsWithTheJob(t *testing.T) {
	var failures atomic.Int64
	job := onLine(func(line string, out *lineEmitter) error {
		if line == "odd" {
			if rejects.Emit(out.Task, line, out.Offset()); failures.Add(-1) >= 0 {
				return errBadLine
			}
		}
		return nil
	}).Sorted()
	s := newSite(t)
	o := s.text("even\nodd\n")
	s.fails(job, o, "rejects", "needs --output")
	o.Output, o.Overwrite = s.out, true
	failures.Store(100)
	s.fails(job, o, "a bad line")
	failures.Store(2)
	s.run(job, o)
	o.Reducers = 2 // which maps a sample first
	s.run(job, o)
	s.wantFiles("_SUCCESS", "mr-out-0", "mr-out-1", "rejects")
	s.want(copyLines, quern.Options{Inputs: []string{filepath.Join(s.out, "rejects")}}, "key,value\nodd,5\n")
}

func TestNewOutputRefuses(t *testing.T) {
	for part, declare := range map[string]func(){
		"must be unique": func() { quern.NewOutput[int, int]("Rejects", "csv") },
		"match":          func() { quern.NewOutput[int, int]("../up", "csv") },
		"mr-out":         func() { quern.NewOutput[int, int]("mr-out-0", "csv") },
		"is a map":       func() { quern.NewOutput[int, map[int]int]("maps", "csv") },
		"only strings":   func() { quern.NewOutput[int, int]("numbers", "lines") },
	} {
		func() {
			defer func() {
				if message := fmt.Sprint(recover()); !strings.Contains(message, part) {
					t.Errorf("got %s, want a panic with %q", message, part)
				}
			}()
			declare()
		}()
	}
}

func TestCountersAreExactUnderRetries(t *testing.T) {
	var seen sync.Map
	failFirst := func(what string) error {
		if _, again := seen.LoadOrStore(what, true); !again && strings.HasSuffix(what, "7") {
			return errBadLine
		}
		return nil
	}
	mapped := quern.Map(quern.Lines(), func(line []byte, out *countEmitter) error {
		out.Count("lines", 1)
		out.Emit(line[:1], 1)
		return failFirst(string(line))
	})
	job := quern.Reduce(mapped.Sorted(), func(key []byte, _ iter.Seq[int], out *countEmitter) error {
		out.Count("keys", 1)
		out.Emit(key, 0)
		return failFirst("key " + string(key))
	})
	s := newSite(t)
	o := s.text(numbered(100, "%02d"))
	o.SplitSize, o.Reducers, o.MaxAttempts, o.Output = 30, 1, 20, s.out
	want := map[string]int64{
		"lines": 100, "keys": 10,
		"quern.map.tasks": 10, "quern.map.input.records": 100, "quern.map.input.bytes": 300, "quern.map.output.records": 100,
		"quern.reduce.tasks": 1, "quern.reduce.input.records": 100, "quern.output.records": 10, "quern.output.bytes": 40,
	}
	s.wantCounters(s.want(job, o, numbered(10, "%d\t0")), want)
	o.Reducers, o.Output = 3, "" // a sample must not count either
	want["quern.reduce.tasks"], want["quern.output.bytes"] = 3, 0
	s.wantCounters(s.run(job, o), want)
}

func TestSkippedRecordsLeaveNoTrace(t *testing.T) {
	job := quern.Map(quern.Lines(), func(line []byte, out *quern.Emitter[string, int]) error {
		out.Count("lines", 1)
		out.Emit("lines", 1)
		rejects.Emit(out.Task, string(line), 0)
		n, err := strconv.Atoi(string(line))
		out.Emit("quotients", 12/max(n, len(line)-1))
		return err
	}).Combine(quern.Sum).Sorted()
	s := newSite(t)
	o := s.text("1\nbad\n2\n0\n3\n")
	o.Output, o.Overwrite, o.Reducers = s.out, true, 2
	s.fails(job, o, "offset 2")
	for _, o.SplitSize = range []int64{0, 3} {
		o.SkipBadRecords = 1
		s.fails(job, o, "more bad records than the 1", "input.txt, offset")
		o.SkipBadRecords = 2
		got := s.run(job, o)
		s.want(copyLines, quern.Options{Inputs: []string{filepath.Join(s.out, "mr-out-*")}}, "lines\t3\nquotients\t22\n")
		s.want(quern.Map(quern.Columns("", "key"), func(cells [][]byte, out *lineEmitter) error { return wholeLine(cells[0], out) }),
			quern.Options{Inputs: []string{filepath.Join(s.out, "rejects")}}, "1\n2\n3\n")
		s.wantCounters(got, map[string]int64{"lines": 3, "quern.skipped.records": 2, "quern.map.output.records": 6})
		s.same(fmt.Sprint(got.Skipped), fmt.Sprint([]quern.Skipped{
			{File: o.Inputs[0], Offset: 2, Reason: `strconv.Atoi: parsing "bad": invalid syntax`},
			{File: o.Inputs[0], Offset: 8, Reason: "panic: runtime error: integer divide by zero"},
		}))
	}
}

func TestRowThatDoesNotParse(t *testing.T) {
	type row struct{ Amount int }
	job := quern.Map(quern.CSV[row](), func(r row, out *quern.Emitter[int, struct{}]) error {
		out.Emit(r.Amount, struct{}{})
		return nil
	})
	s := newSite(t)
	o := s.text("id,amount\n1,5\n2,five\n3,7\n")
	s.fails(job, o, "input.txt, line 3", `column "Amount"`, "five")
	o.SkipBadRecords = 1
	if got := s.want(job, o, "5\n7\n"); len(got.Skipped) != 1 || got.Skipped[0].Offset != 14 {
		t.Errorf("skipped %v", got.Skipped)
	}
}
