package page

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/status"
)

// writeMetrics writes Prometheus's text format. Its client library would be
// linked into every job, and set itself up at every start.
func writeMetrics(w io.Writer, s status.Summary) {
	family(w, "quern_elapsed_seconds", "gauge", "Time since the job started.")(float64(s.Elapsed))

	add := family(w, "quern_tasks", "gauge", "Tasks by state.", "stage", "phase", "state")
	for _, p := range s.Phases {
		add(p.Idle, p.Stage, p.Name, "idle")
		add(p.Running, p.Stage, p.Name, "running")
		add(p.Completed, p.Stage, p.Name, "completed")
	}
	add = family(w, "quern_progress_ratio", "gauge", "How much of a phase is done.", "stage", "phase")
	for _, p := range s.Phases {
		add(p.Progress, p.Stage, p.Name)
	}
	add = family(w, "quern_done_bytes", "gauge", "Input that a phase is done with.", "stage", "phase")
	for _, p := range s.Phases {
		add(p.Bytes, p.Stage, p.Name)
	}

	states := map[string]int{}
	for _, worker := range s.Workers {
		states[worker.State]++
	}
	add = family(w, "quern_workers", "gauge", "Workers by state.", "state")
	for _, state := range []schedule.WorkerState{schedule.Usable, schedule.Faulty, schedule.Barred, schedule.Gone} {
		add(states[state.String()], state)
	}

	add = family(w, "quern_attempts_total", "counter", "Attempts that have ended, by outcome.", "outcome")
	for _, outcome := range slices.Sorted(maps.Keys(s.Outcomes)) {
		add(s.Outcomes[outcome], outcome)
	}
	family(w, "quern_backups_total", "counter", "Backup attempts that were started.")(s.Backups)

	// These are gauges, since a task's counts are taken back if it must be redone.
	add = family(w, "quern_job_counter", "gauge", "The job's counters, from its completed tasks.", "name")
	for _, name := range slices.Sorted(maps.Keys(s.Counters)) {
		add(s.Counters[name], name)
	}
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// family starts a metric, and returns what adds a value to it.
func family(w io.Writer, name, kind, help string, labels ...string) func(value any, labelValues ...any) {
	fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	return func(value any, labelValues ...any) {
		pairs := make([]string, len(labels))
		for i, label := range labels {
			pairs[i] = label + `="` + labelEscaper.Replace(status.Harmless(fmt.Sprint(labelValues[i]))) + `"`
		}
		fmt.Fprintf(w, "%s{%s} %v\n", name, strings.Join(pairs, ","), value)
	}
}
