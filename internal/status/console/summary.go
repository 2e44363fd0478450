package console

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/quern/quern/internal/status"
	"github.com/quern/quern/internal/task"
)

// maxSkippedLines is how many skipped records a person is shown.
const maxSkippedLines = 20

func (c *Console) sumUp(r status.Report) {
	if r.State == status.Succeeded {
		c.listSkipped(r.Skipped)
	}
	switch {
	case c.Quiet || len(r.Phases) == 0 && len(r.Counters) == 0: // nothing ran here
	case c.JSON:
		slog.New(c.records).Info("job ended", "state", r.State, "elapsed", float64(r.Elapsed), "counters", r.Counters, "findings", r.Findings)
	case r.State == status.Succeeded:
		if c.isLong(r.Elapsed) {
			c.print(slog.LevelInfo, headline(r))
			for _, f := range r.Findings {
				c.print(slog.LevelInfo, "note: "+f.Message)
			}
		}
		c.print(slog.LevelInfo, ownCounters(r.Counters)...)
	}
}

func (c *Console) listSkipped(records []status.Skipped) {
	for i, s := range records {
		if i == maxSkippedLines && !c.JSON {
			c.print(slog.LevelWarn, fmt.Sprintf("skipped %s in all; --report FILE lists them", status.Count(len(records), "bad record")))
			return
		}
		const message = "skipped a bad record"
		c.say(slog.LevelWarn, fmt.Sprintf("%s: %s, offset %d: %s", message, s.File, s.Offset, s.Reason),
			message, "file", s.File, "offset", s.Offset, "reason", s.Reason)
	}
}

func headline(r status.Report) string {
	tasks := status.Count(r.Counters[task.MapTasks], "map")
	if reduces := r.Counters[task.ReduceTasks]; reduces > 0 {
		tasks += " and " + status.Count(reduces, "reduce")
	}
	return fmt.Sprintf("done in %v: %s read %s and wrote %s to %s", r.Elapsed, tasks, status.Bytes(r.Counters[task.MapInputBytes]),
		status.Count(r.Counters[task.OutputRecords], "record"), cmp.Or(r.Job.Output, "standard output"))
}

// ownCounters lists those that the job's code kept.
func ownCounters(counters map[string]int64) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(counters)) {
		if !strings.HasPrefix(name, "quern.") {
			lines = append(lines, fmt.Sprintf("counter %s: %s", name, humanize.Comma(counters[name])))
		}
	}
	return lines
}
