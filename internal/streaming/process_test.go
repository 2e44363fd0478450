//go:build linux

package streaming_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting for", what)
		}
	}
}

// awaitLine returns the line that a script will write to path.
func awaitLine(t *testing.T, path string) string {
	t.Helper()
	var text []byte
	await(t, path, func() bool {
		text, _ = os.ReadFile(path)
		return strings.HasSuffix(string(text), "\n")
	})
	return strings.TrimSpace(string(text))
}

func TestNoProcessOutlivesItsAttempt(t *testing.T) {
	for _, c := range []struct {
		name, redirect, then string
		signal               syscall.Signal
		status               int
	}{
		{"success", ">/dev/null", "true", 0, 0},
		{"success with the output held open", "", "true", 0, 0},
		{"failure", "", "false", 0, 1},
		{"interruption", "", "wait", syscall.SIGINT, 6},
		{"death", "", "wait", syscall.SIGKILL, -1},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			dir := newLaunchDir(t)
			cmd := command(t, dir, "streaming --max-attempts 1 --scratch . -input ragged.txt -output out -cmdenv DIR="+dir+
				" -mapper «sh -c 'sleep 100 "+c.redirect+" & echo $! >$DIR/pid; "+c.then+"'»")
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			pid := awaitLine(t, filepath.Join(dir, "pid"))
			if c.signal != 0 {
				_ = cmd.Process.Signal(c.signal)
			}
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != c.status {
				t.Errorf("the job ended with %v, not status %d", err, c.status)
			}
			await(t, "the end of sleep", func() bool {
				stat, err := os.ReadFile("/proc/" + pid + "/stat")
				return err != nil || strings.Contains(string(stat), ") Z ")
			})
		})
	}
}

func TestSecretsStayHidden(t *testing.T) {
	t.Parallel()
	dir := newLaunchDir(t)
	const secret = "a-secret-that-is-long-enough-for-a-job"
	writeFile(t, filepath.Join(dir, "db.xml"), "<configuration><property><name>mapreduce.db.password</name><value>hunter2</value></property></configuration>")
	cmd := command(t, dir, "streaming -conf db.xml --workers 1 -input empty.txt -output out -mapper «sh -c 'env; cat /proc/$PPID/cmdline'»")
	cmd.Env = append(cmd.Environ(), "QUERN_TOKEN="+secret)
	if log, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	seen := readPart(t, filepath.Join(dir, "out", "part-00000"))
	if strings.Contains(seen, secret) || strings.Count(seen, "hunter2") != 1 || !strings.Contains(seen, "db_password=hunter2") || !strings.Contains(seen, "--property=") {
		t.Error("a program should see the password in its environment alone, and the job's secret nowhere")
	}
}

func TestResume(t *testing.T) {
	t.Parallel()
	dir := newLaunchDir(t)
	line := " -input text -output out -cmdenv DIR=" + dir + " -mapper «sh -c 'wc -l'»" +
		" -reducer «sh -c 'echo >$DIR/reducing; test -e $DIR/go || sleep 100; cat'» --resume"
	cmd := command(t, dir, "streaming"+line)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	awaitLine(t, filepath.Join(dir, "reducing"))
	_ = cmd.Process.Signal(syscall.SIGTERM)
	_ = cmd.Wait()
	writeFile(t, filepath.Join(dir, "go"), "")
	if status, log := run(t, dir, "streaming -D a=b"+line); status == 0 || !strings.Contains(log, "arguments have changed") {
		t.Fatalf("another job took over, with status %d\n%s", status, log)
	}
	if status, log := run(t, dir, "streaming"+line); status != 0 {
		t.Fatal(log)
	}
	if got := readPart(t, filepath.Join(dir, "out", "part-00000")); got != "2\t\n4\t\n" {
		t.Errorf("got %q", got)
	}
}
