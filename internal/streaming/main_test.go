package streaming_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/streaming"
)

// With programVariable set, the test binary is a job's binary.
const programVariable = "STREAMING_TEST_PROGRAM"

var self string

func TestMain(m *testing.M) {
	if os.Getenv(programVariable) != "" {
		properties, flags := streaming.Properties{}, flag.NewFlagSet("", flag.ContinueOnError)
		flags.Var(properties, streaming.PropertyFlag, "")
		quern.Command{Commands: append(goCommands(), quern.Command{
			Name: "streaming", Flags: flags, Translate: streaming.Translate, ExitStatus: streaming.ExitStatus,
			Job: func([]string) (quern.Job, error) { return properties, nil },
		})}.Main()
	}
	self, _ = os.Executable()
	os.Exit(m.Run())
}

func programEnvironment() []string {
	return append(os.Environ(), programVariable+"=1", "GORACE=atexit_sleep_ms=0")
}

// command prepares to run the program in dir, with the words of line.
func command(t *testing.T, dir, line string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), self, words(line)...)
	cmd.Dir, cmd.Env = dir, programEnvironment()
	return cmd
}

func run(t *testing.T, dir, line string) (status int, log string) {
	t.Helper()
	cmd := command(t, dir, line)
	text, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), string(text)
}

// stream runs a Streaming job that must succeed, and returns its first part.
func stream(t *testing.T, dir, line string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	if status, log := run(t, dir, "streaming "+line+" -output «"+out+"»"); status != 0 {
		t.Fatalf("exit status %d\n%s", status, log)
	}
	return readPart(t, filepath.Join(out, "part-00000"))
}

// describeRun runs a Streaming job, and describes it as Hadoop's runs are recorded.
func describeRun(t *testing.T, dir, line string) (result, log string) {
	t.Helper()
	own := t.TempDir()
	out, report := filepath.Join(own, "out"), filepath.Join(own, "report.json")
	status, log := run(t, dir, fmt.Sprintf("streaming %s -output «%s» --report «%s»", line, out, report))
	if result = fmt.Sprintf("status %d\n", status); status != 0 {
		if _, err := os.Stat(out); err == nil {
			t.Error("a failed job left its output")
		}
		return result, log
	}
	var parsed struct{ Counters map[string]int64 }
	if err := json.Unmarshal([]byte(readPart(t, report)), &parsed); err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(parsed.Counters)) {
		if strings.HasPrefix(name, "test.") {
			result += fmt.Sprintf("counter %s %d\n", name, parsed.Counters[name])
		}
	}
	return result + describeOutput(t, out), log
}

func TestSameAsHadoop(t *testing.T) {
	archive, err := txtar.ParseFile(recorded)
	if err != nil || len(archive.Files) != len(jobs) {
		t.Fatalf("%s is out of date: %v", recorded, err)
	}
	dir := newLaunchDir(t)
	for i, j := range jobs {
		check := func(t *testing.T, flags string) {
			t.Parallel()
			got, log := describeRun(t, dir, j.line+flags)
			if want := string(archive.Files[i].Data); got != want {
				t.Errorf("Quern:\n%s\nHadoop:\n%s\n%s", got, want, log)
			}
		}
		t.Run(j.name, func(t *testing.T) { check(t, "") })
		if slices.Contains([]string{"combiner", "archives", "configuration file", "counters", "secondary sort", "failing reducer"}, j.name) {
			t.Run(j.name+" on workers", func(t *testing.T) { check(t, " --workers 2") })
		}
	}
}
