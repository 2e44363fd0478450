// Package watchtest watches real jobs, with the test binary as their program.
package watchtest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/status"
)

const jobVariable = "WATCHTEST_JOB"

// nasty would clear a terminal, and run a script in a page.
const nasty = "\x1b[2J</script><img src=x onerror=alert(1)>"

func TestMain(m *testing.M) {
	if os.Getenv(jobVariable) == "" {
		os.Exit(m.Run())
	}
	quern.Command{Name: "job", Job: func([]string) (quern.Job, error) {
		return quern.Map(quern.Lines(), obey).Combine(quern.Sum), nil
	}}.Main()
}

var kept []byte

// obey does as each line says, and counts it.
func obey(line []byte, out *quern.Emitter[[]byte, int]) error {
	switch verb, object, _ := strings.Cut(string(line), " "); verb {
	case "count":
		out.Count(object, 1)
	case "log":
		fmt.Fprintln(os.Stderr, object)
	case "fail":
		return errors.New(object)
	case "await":
		for _, err := os.Stat(object); err != nil && out.Context().Err() == nil; _, err = os.Stat(object) {
			time.Sleep(10 * time.Millisecond)
		}
	case "toil":
		toil()
	}
	out.Emit(line, 1)
	return nil
}

func toil() {
	for i := range 200_000_000 {
		if i%10_000_000 == 0 {
			kept = make([]byte, 1<<20)
		}
	}
}

// A process is the job's program, running in a directory of the test's.
type process struct {
	*exec.Cmd
	t      *testing.T
	stderr *bufio.Reader
}

// inputs makes a directory with a file in/N for each text.
func inputs(t *testing.T, texts ...string) string {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "in"), 0o700))
	for i, text := range texts {
		must(t, os.WriteFile(filepath.Join(dir, "in", fmt.Sprint(i)), []byte(text), 0o600))
	}
	return dir
}

func start(t *testing.T, dir string, args ...string) *process {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	program, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(ctx, program, append(args, "--scratch", dir)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), jobVariable+"=1", "QUERN_TOKEN=the job's own secret", "GORACE=atexit_sleep_ms=0")
	stderr, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait()
	})
	return &process{cmd, t, bufio.NewReader(stderr)}
}

// await reads up to a line that matches pattern, and returns the pattern's group.
func (p *process) await(pattern string) string {
	p.t.Helper()
	for {
		line, err := p.stderr.ReadString('\n')
		if match := regexp.MustCompile(pattern).FindStringSubmatch(line); match != nil {
			return match[1]
		}
		if p.t.Log(line); err != nil {
			p.t.Fatalf("no line matches %s", pattern)
		}
	}
}

// finish returns the rest of standard error.
func (p *process) finish(wantStatus int) string {
	p.t.Helper()
	rest, _ := io.ReadAll(p.stderr)
	if _ = p.Wait(); p.ProcessState.ExitCode() != wantStatus {
		p.t.Fatalf("%v, want %d\n%s", p.ProcessState, wantStatus, rest)
	}
	if bytes.ContainsRune(rest, '\x1b') {
		p.t.Errorf("an escape got through: %q", rest)
	}
	return string(rest)
}

func readReport(t *testing.T, dir string) (report status.Report) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, "r.json"))
	must(t, err)
	must(t, json.Unmarshal(data, &report))
	return report
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in\n%s", part, text)
		}
	}
}
