package status_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/status"
	"github.com/quern/quern/internal/status/statustest"
	"github.com/quern/quern/internal/task"
)

var counted = task.Result{Counters: task.Counters{"n": 1}}

func reduced(bytes int64, heaviest task.Group) task.Result {
	return task.Result{Report: schedule.Report{Bytes: bytes}, Heaviest: heaviest}
}

func failure(text string) task.Result {
	return task.Result{Report: schedule.Report{Outcome: schedule.Failed, Error: text}, Log: "its log"}
}

func TestProgressRateAndTimeLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := statustest.New(4, 2)
		if got := j.Summary().Waiting; got != "a worker to join" {
			t.Errorf("waiting for %q", got)
		}
		j.Pass(time.Minute) // which is not the phase's time
		j.Join("a")
		j.Pass(2 * time.Second)
		j.End("a", counted)
		j.Progress("a", statustest.SplitSize/2)
		j.Pass(time.Second)
		got := j.Summary().Phases[0]
		want := status.Phase{
			Name: "map", Tasks: 4, Idle: 2, Running: 1, Completed: 1,
			Progress: 0.375, Bytes: 3 << 19, Rate: 1 << 19, Elapsed: 3, Left: 5,
		}
		if got != want {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	})
}

func TestALostWorkerTakesProgressBackButIsCountedOnce(t *testing.T) {
	j := statustest.New(3, 1)
	j.Join("a")
	j.End("a", counted)
	j.Lose("a", "it was killed")
	if p := j.Summary().Phases[0]; p.Progress != 0 || p.Idle != 3 {
		t.Errorf("after the loss: %+v", p)
	}
	j.Join("b")
	for range 3 {
		j.End("b", counted)
	}
	r := j.Report()
	if r.Counters["n"] != 3 || r.Outcomes["succeeded"] != 4 || r.Outcomes["lost"] != 1 {
		t.Errorf("counters %v, outcomes %v", r.Counters, r.Outcomes)
	}
	wantFinding(t, r, "lost-workers", "1 worker (a)", "1 attempt short", "1 finished map again")
}

func TestAFailedJobKeepsItsAttemptsAndSkippedRecords(t *testing.T) {
	j := statustest.New(3, 0)
	j.Join("a", "b")
	j.End("a", task.Result{Skipped: []task.Skipped{{File: "f", Offset: 7, Reason: "why"}}})
	j.End("b", failure("boom\nstack"))
	j.Fail(status.Failed, errors.New("the end"))
	j.End("a", counted) // too late
	r := j.Report()
	var got []string
	for _, a := range r.Attempts {
		got = append(got, fmt.Sprintf("%s %s %q %q", a.Host, a.Outcome, a.Error, a.Log))
	}
	want := []string{`host-a succeeded "" ""`, `host-b failed "boom\nstack" "its log"`, `host-a cancelled "" ""`}
	if !slices.Equal(got, want) || r.Error != "the end" || len(r.Counters) > 0 {
		t.Errorf("got %q, error %q, counters %v", got, r.Error, r.Counters)
	}
	if p := r.Phases[0]; p.Running > 0 || p.Left > 0 {
		t.Errorf("it seems to go on: %+v", p)
	}
	if !slices.Equal(r.Skipped, []status.Skipped{{File: "f", Offset: 7, Reason: "why"}}) {
		t.Errorf("skipped %v", r.Skipped)
	}
}

// Whatever happens, a page that applies each update holds the report's attempts.
func TestUpdatesAddUpToTheReport(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		j := statustest.New(rapid.IntRange(1, 6).Draw(t, "maps"), rapid.IntRange(0, 3).Draw(t, "reduces"))
		worker, shown, seen := rapid.SampledFrom([]string{"a", "b", "c"}), map[string]status.Attempt{}, 0
		update := func(*rapid.T) {
			var r status.Report
			r, seen = j.Update(seen)
			for _, a := range r.Attempts {
				shown[a.ID] = a
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"join":    func(t *rapid.T) { j.Join(worker.Draw(t, "w")) },
			"lose":    func(t *rapid.T) { j.Lose(worker.Draw(t, "w"), "gone") },
			"advance": func(t *rapid.T) { j.Progress(worker.Draw(t, "w"), rapid.Int64Range(0, 2<<20).Draw(t, "done")) },
			"succeed": func(t *rapid.T) { j.End(worker.Draw(t, "w"), counted) },
			"differ":  func(t *rapid.T) { j.End(worker.Draw(t, "w"), task.Result{Report: schedule.Report{Digest: 1}}) },
			"fail":    func(t *rapid.T) { j.End(worker.Draw(t, "w"), failure("no")) },
			"update":  update,
			"": func(t *rapid.T) {
				for _, p := range j.Summary().Phases {
					if p.Idle+p.Running+p.Completed != p.Tasks || min(p.Idle, p.Running) < 0 || !(p.Progress >= 0 && p.Progress <= 1) || !(p.Left >= 0) {
						t.Fatalf("%+v", p)
					}
				}
			},
		})
		j.Fail(status.Interrupted, errors.New("enough"))
		update(t)
		want := map[string]status.Attempt{}
		for _, a := range j.Report().Attempts {
			want[a.ID] = a
		}
		if !maps.Equal(shown, want) {
			t.Fatalf("shown %v\nwant  %v", shown, want)
		}
	})
}

func wantFinding(t *testing.T, r status.Report, kind string, parts ...string) {
	t.Helper()
	if len(r.Findings) != 1 || r.Findings[0].Kind != kind {
		t.Fatalf("want only a finding of %s, got %v", kind, r.Findings)
	}
	for _, part := range parts {
		if !strings.Contains(r.Findings[0].Message, part) {
			t.Errorf("%q is not in %q", part, r.Findings[0].Message)
		}
	}
}

func TestFindings(t *testing.T) {
	// work has the worker spend time on each of so many tasks.
	work := func(j *statustest.Job, worker string, tasks int, each time.Duration, result task.Result) {
		for range tasks {
			j.Pass(each)
			j.End(worker, result)
		}
	}
	run := func(name string, maps, reduces int, test func(*testing.T, *statustest.Job)) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, statustest.New(maps, reduces)) })
		})
	}
	run("none for an even job, or for skew that costs nothing", 4, 3, func(t *testing.T, j *statustest.Job) {
		j.Join("a")
		work(j, "a", 4, time.Second, counted)
		work(j, "a", 2, time.Millisecond, reduced(10, task.Group{}))
		work(j, "a", 1, 20*time.Millisecond, reduced(1000, task.Group{}))
		if found := j.Report().Findings; len(found) > 0 {
			t.Error(found)
		}
	})
	run("skew", 1, 3, func(t *testing.T, j *statustest.Job) {
		j.Join("a")
		work(j, "a", 3, time.Second, reduced(1<<20, task.Group{Key: `"rare"`, Values: 2}))
		work(j, "a", 1, 9*time.Second, reduced(9<<20, task.Group{Key: `"the"`, Values: 50_000}))
		wantFinding(t, j.Report(), "skew", "reduce 2", "9.0 MiB in 9s", `"the", with 50,000 values`)
	})
	run("skew, while it holds the job up", 1, 2, func(t *testing.T, j *statustest.Job) {
		j.Join("a")
		work(j, "a", 2, time.Second, reduced(1<<10, task.Group{}))
		j.Progress("a", 1)
		j.Pass(time.Minute)
		r := j.Report()
		wantFinding(t, r, "skew", "reduce 1", "1.0 MiB in 1m0s")
		if got := r.Partitions[0].Bytes; !slices.Equal(got, []int64{1 << 10, statustest.SplitSize}) {
			t.Errorf("sizes %v", got)
		}
	})
	run("slow worker", 20, 0, func(t *testing.T, j *statustest.Job) {
		j.Join("a", "b")
		work(j, "a", 8, time.Second, counted)
		j.End("b", counted)
		wantFinding(t, j.Report(), "slow-worker", "host-b", "128 KiB/s", "1.0 MiB/s")
	})
	run("spills", 2, 1, func(t *testing.T, j *statustest.Job) {
		j.Join("a")
		work(j, "a", 2, time.Second, task.Result{Counters: task.Counters{task.MapSpills: 3}})
		wantFinding(t, j.Report(), "spills", "2 maps", "3 times the --memory")
	})
	run("failures", 1, 0, func(t *testing.T, j *statustest.Job) {
		j.Join("a")
		work(j, "a", 2, time.Second, failure("flaky\nstack"))
		wantFinding(t, j.Report(), "failures", "2 attempts failed", "map 0, on a: flaky")
	})
	run("tiny tasks", 1000, 0, func(t *testing.T, j *statustest.Job) {
		j.Join("a")
		work(j, "a", 1000, time.Millisecond, counted)
		wantFinding(t, j.Report(), "tiny-tasks", "1,000 maps", "--split-size")
	})
	run("late start", 1, 0, func(t *testing.T, j *statustest.Job) {
		j.Pass(time.Hour)
		j.Join("a")
		r := j.Report()
		wantFinding(t, r, "late-start", "after 1h0m0s")
		if n := len(r.Throughput); n < 200 || n > 400 {
			t.Errorf("%d samples of an hour", n)
		}
	})
}

func TestHarmless(t *testing.T) {
	if got, want := status.Harmless("é\t\"\\\n\x1b[2J\r\u009b\u202e\xff\ufffd"), "é\t\"\\\n\\x1b[2J\\r\\u009b\\u202e\\xff\ufffd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	rapid.Check(t, func(t *rapid.T) {
		got := status.Harmless(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "text"))
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\t' }) {
			t.Fatalf("%q", got)
		}
	})
}
