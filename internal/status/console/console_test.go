package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/status"
	"github.com/quern/quern/internal/status/statustest"
	"github.com/quern/quern/internal/task"
)

// show returns what a console prints of a job of two maps that play runs.
func show(t *testing.T, o Options, play func(*statustest.Job, *Console)) string {
	var out bytes.Buffer
	o.JoinCommand = func(address string) string { return "job worker --join " + address }
	synctest.Test(t, func(*testing.T) {
		j := statustest.New(2, 1)
		c := Start(&out, j.Recorder, o)
		play(j, c)
		j.Succeed(task.Counters{task.MapTasks: 2, task.MapInputBytes: 2 << 20, task.OutputRecords: 5}, nil)
		c.Close(j.Report())
	})
	return out.String()
}

func eventful(j *statustest.Job, c *Console) {
	c.Log().Info(status.Listening, "join", "head:7000", "secret", "/key")
	j.Pass(4100 * time.Millisecond)
	j.Join("a", "b")
	j.Lose("b", "its \x1b[2J connection\nwas closed")
	j.Pass(1900 * time.Millisecond)
	j.End("a", task.Result{})
	j.Pass(1900 * time.Millisecond)
	time.Sleep(200 * time.Millisecond) // so that nothing else happens at 8s
	fmt.Fprint(c, "half a \a")
	fmt.Fprint(c, "line\r\nand the rest")
	c.Log().With("file", "a\nb").Warn("files are left")
	c.Log().Info("resuming")
}

func TestPlainLines(t *testing.T) {
	want := `listening for workers; start each with
  job worker --join head:7000
each needs the job's secret, which is in /key
[3s] waiting for a worker to join
[4.1s] worker b was lost: its \x1b[2J connection
[8s] map 50%, 1/2 tasks, 269 KiB/s, 4s left; 1 attempt running on 1 worker, 1 lost
half a \aline
files are left (file: a\nb)
resuming
and the rest
done in 8.1s: 2 maps read 2.0 MiB and wrote 5 records to out
`
	got, notes, _ := strings.Cut(show(t, Options{}, eventful), "note: ")
	if got != want || !strings.HasPrefix(notes, "The job lost 1 worker") {
		t.Errorf("got\n%s%s\nwant\n%s", got, notes, want)
	}
}

func TestQuietKeepsWarningsAndAddresses(t *testing.T) {
	got := show(t, Options{Quiet: true, Width: func() int { return 80 }}, eventful)
	for text, want := range map[string]bool{"--join head": true, "was lost": true, "are left": true, "%": false, "waiting": false, "resuming": false, "done in": false} {
		if strings.Contains(got, text) != want {
			t.Errorf("%q is there: %v\n%s", text, !want, got)
		}
	}
}

func TestAShortJobPrintsNothing(t *testing.T) {
	for lasts, o := range map[time.Duration]Options{2 * time.Second: {}, 450 * time.Millisecond: {Width: func() int { return 80 }}} {
		got := show(t, o, func(j *statustest.Job, _ *Console) {
			j.Join("a")
			j.End("a", task.Result{Report: schedule.Report{Outcome: schedule.Failed, Error: "the retry will mend it"}})
			j.Pass(lasts)
		})
		if got != "" {
			t.Errorf("after %v: %q", lasts, got)
		}
	}
}

func TestJSONLines(t *testing.T) {
	var messages []string
	for line := range strings.Lines(show(t, Options{JSON: true, Width: func() int { return 80 }}, eventful)) {
		var record struct{ Msg, Level, Time string }
		if err := json.Unmarshal([]byte(line), &record); err != nil || record.Level == "" || record.Time == "" {
			t.Fatalf("%q: %v", line, err)
		}
		messages = append(messages, record.Msg)
	}
	want := []string{
		status.Listening, "progress", "worker b was lost: its \x1b[2J connection", "progress",
		"worker output", "files are left", "resuming", "worker output", "job ended",
	}
	if !slices.Equal(messages, want) {
		t.Errorf("got %q", messages)
	}
}

func TestBarsFitAndAreRemovedBeforeResults(t *testing.T) {
	escapes, colors := regexp.MustCompile(`\x1b\[[?\d]*[a-zA-Z]|\r`), regexp.MustCompile(`\x1b\[\d*m`)
	for _, width := range []int{60, 80, 200} {
		color := width == 80
		got := show(t, Options{Width: func() int { return width }, Color: color}, func(j *statustest.Job, c *Console) {
			j.Join("a")
			j.Pass(time.Second)
			j.End("a", task.Result{})
			j.Pass(1100 * time.Millisecond)
			fmt.Fprint(c.Before(c.out), "RESULT\n")
			j.Pass(time.Second)
		})
		before, after, _ := strings.Cut(got, eraseBelow+"RESULT\n")
		if !strings.HasPrefix(after, "done in") || !strings.Contains(before, " 50%  1/2 tasks") || colors.MatchString(got) != color {
			t.Errorf("%q", got)
		}
		for line := range strings.Lines(escapes.ReplaceAllString(before, "")) {
			if utf8.RuneCountInString(line) > width {
				t.Errorf("wider than %d: %q", width, line)
			}
		}
	}
}
