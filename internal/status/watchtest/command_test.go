//go:build unix

package watchtest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/quern/quern/internal/status"
)

func TestCountersSkippedRecordsAndLogsAreShownAsText(t *testing.T) {
	t.Parallel()
	dir := inputs(t, "count "+nasty+"\nfail bad "+nasty+"\nlog hello "+nasty+"\n")
	stderr := start(t, dir, "--skip-bad-records=1", "--report=r.json", "in").finish(0)
	shown := status.Harmless(nasty)
	wantIn(t, stderr, "counter "+shown+": 1\n", "skipped a bad record: in/0, offset 48: bad "+shown, "hello "+shown)
	r := readReport(t, dir)
	if r.Version != 1 || r.State != status.Succeeded || r.Counters[nasty] != 1 || len(r.Skipped) != 1 || len(r.Attempts) != 2 {
		t.Errorf("%+v", r)
	}
}

func TestAQuietJobPrintsNothing(t *testing.T) {
	t.Parallel()
	if stderr := start(t, inputs(t, "count x\n"), "--quiet", "in").finish(0); stderr != "" {
		t.Errorf("%q", stderr)
	}
}

func TestAFailedJobHasAReport(t *testing.T) {
	t.Parallel()
	dir := inputs(t, "fail "+nasty+"\n")
	wantIn(t, start(t, dir, "--max-attempts=2", "--report=r.json", "in").finish(1), "job: map 0 failed 2 times", status.Harmless(nasty))
	r := readReport(t, dir)
	if r.State != status.Failed || r.Outcomes["failed"] != 2 {
		t.Errorf("%+v", r)
	}
	wantIn(t, r.Attempts[1].Error, nasty)

	// The next run replaces it.
	var last struct{ Level, Msg string }
	for line := range strings.Lines(start(t, dir, "--log-json", "--report=r.json", "absent").finish(1)) {
		must(t, json.Unmarshal([]byte(line), &last))
	}
	if r = readReport(t, dir); last.Level != "ERROR" || last.Msg != r.Error || len(r.Attempts) > 0 {
		t.Errorf("logged %+v, reported %+v", last, r)
	}
}

func TestABadFileNameStopsTheJobAtOnceAndHarmsNothing(t *testing.T) {
	t.Parallel()
	const data = `{"precious": true}`
	dir := inputs(t, "await never\n")
	must(t, os.WriteFile(filepath.Join(dir, "data.json"), []byte(data), 0o600))
	wantIn(t, start(t, dir, "--report=r.txt", "in").finish(2), "must end in .html or .json")
	wantIn(t, start(t, dir, "--report=absent/r.json", "in").finish(1), "--report", "absent/r.json")
	for _, flag := range []string{"--report", "--cpuprofile", "--memprofile"} {
		wantIn(t, start(t, dir, flag, "data.json", "in").finish(1), flag+": data.json exists and holds something else")
	}
	if got, _ := os.ReadFile(filepath.Join(dir, "data.json")); string(got) != data {
		t.Errorf("it now holds %q", got)
	}
}

func TestThePrintedCommandJoinsAndWatchingDoesNotChangeTheJob(t *testing.T) {
	t.Parallel()
	dir := inputs(t, "count a\n")
	job := start(t, dir, "--listen=127.0.0.1:0", "-o=out", "--report=r.json", "in")
	job.await(`(waiting for a worker to join)`)
	must(t, job.Process.Signal(syscall.SIGTERM))
	job.finish(128 + 15)
	if state := readReport(t, dir).State; state != status.Interrupted {
		t.Error(state)
	}

	job = start(t, dir, "--listen=127.0.0.1:0", "-o=out", "--resume", "--quiet", "--ui=127.0.0.1:0", "--cpuprofile=cpu", "in")
	command := job.await(`^  \S+ (worker --join .*)`)
	job.await(`secret, which is in (QUERN_TOKEN)`)
	start(t, dir, strings.Fields(command)...).finish(0)
	job.finish(0)
}

func TestProfilesShowTheJobsOwnCode(t *testing.T) {
	for _, mode := range []string{"--sequential", "--workers=2"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			dir := inputs(t, "toil\n", "toil\n")
			start(t, dir, mode, "--split-size=5", "--cpuprofile=cpu", "--memprofile=memory", "in").finish(0)
			if ns := inToil(t, filepath.Join(dir, "cpu")); ns == 0 {
				t.Error("no time in toil")
			}
			// It allocates 40 MiB in all. The profile is a sample, but counting twice would show.
			if bytes := inToil(t, filepath.Join(dir, "memory")); bytes < 25<<20 || bytes > 55<<20 {
				t.Errorf("%d bytes in toil", bytes)
			}
		})
	}
}

// inToil sums a profile's nanoseconds, or its allocated bytes.
func inToil(t *testing.T, path string) (sum int64) {
	data, err := os.ReadFile(path)
	must(t, err)
	p, err := profile.ParseData(data)
	must(t, err)
	isToil := func(l profile.Line) bool { return strings.HasSuffix(l.Function.Name, ".toil") }
	for _, s := range p.Sample {
		if slices.ContainsFunc(s.Location, func(l *profile.Location) bool { return slices.ContainsFunc(l.Line, isToil) }) {
			sum += s.Value[1]
		}
	}
	return sum
}

func TestManySkippedRecordsAreSummedUp(t *testing.T) {
	t.Parallel()
	const bad = 50
	dir := inputs(t, strings.Repeat("fail no\n", bad))
	stderr := start(t, dir, "--quiet", fmt.Sprint("--skip-bad-records=", bad), "--report=r.json", "in").finish(0)
	wantIn(t, stderr, "skipped 50 bad records in all")
	if lines, listed := strings.Count(stderr, "\n"), len(readReport(t, dir).Skipped); lines != 21 || listed != bad {
		t.Errorf("%d lines, and %d records in the report", lines, listed)
	}
}
