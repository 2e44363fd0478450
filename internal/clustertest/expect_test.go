//go:build unix

package clustertest

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

func (c *cluster) read(path string) string {
	c.Helper()
	text, err := os.ReadFile(path)
	c.check(err)
	return string(text)
}

// find lists the paths below dir whose last element matches pattern.
func (c *cluster) find(dir, pattern string) (paths []string) {
	_ = filepath.WalkDir(c.path(dir), func(path string, _ fs.DirEntry, err error) error {
		if err == nil && path != c.path(dir) && matches(pattern, filepath.Base(path)) {
			paths = append(paths, path)
		}
		return nil // files come and go
	})
	return paths
}

func (c *cluster) files(dir string) map[string]string {
	files := map[string]string{}
	for _, path := range c.find(dir, "*") {
		files[filepath.Base(path)] = c.read(path)
	}
	return files
}

// awaitJournaled waits until so many tasks with a counter have been recorded.
func (c *cluster) awaitJournaled(counter string, tasks int) {
	c.Helper()
	c.await("the journal", func() bool {
		journals := c.find("shared", "journal-*")
		return len(journals) > 0 && strings.Count(c.read(journals[0]), counter) >= tasks
	})
}

// succeeds expects job to end as a sequential run without faults does.
func (c *cluster) succeeds(job *process) {
	c.Helper()
	job.exits(0)
	c.expectCounters(map[string]int{numbersCounter: c.numbers, keysCounter: keys})
	c.expectSequentialOutput()
	c.expectNothingLeft()
}

func (c *cluster) expectCounters(want map[string]int) {
	c.Helper()
	var report struct{ Counters map[string]int }
	c.check(json.Unmarshal([]byte(c.read(c.path("control", "report.json"))), &report))
	for name, n := range want {
		if report.Counters[name] != n {
			c.Errorf("the counter %s is %d, want %d", name, report.Counters[name], n)
		}
	}
}

// sequential runs the job apart from this cluster's traps and visits.
func (c *cluster) sequential(flags ...string) *process {
	c.check(os.MkdirAll(c.path("calm"), 0o700))
	c.write(c.path("calm", "alive"), "")
	calm := *c
	calm.prefix, calm.env = nil, []string{controlVariable + "=" + c.path("calm")}
	p := calm.start("sequential", slices.Concat(c.job, flags, []string{"--sequential", "--scratch", "calm"})...)
	c.processes = append(c.processes, p)
	p.exits(0)
	return p
}

func (c *cluster) expectSequentialOutput() {
	c.Helper()
	if !exists(c.path("calm", "out")) {
		c.sequential("-o", "calm/out", "--map-sleep=0", "--reduce-sleep=0")
	}
	if got, want := c.files(outputDir), c.files("calm/out"); len(want) < 2 || !reflect.DeepEqual(got, want) {
		c.Errorf("the output differs from the sequential run's:\n%.300q\nwant\n%.300q", got, want)
	}
}

// expectEachNumberOnce is for a job whose output has no one right form.
func (c *cluster) expectEachNumberOnce(except ...int) {
	c.Helper()
	seen := map[string]int{}
	for _, text := range c.files(outputDir) {
		for line := range strings.Lines(text) {
			for _, n := range strings.Fields(line)[1:] {
				seen[n]++
			}
		}
	}
	for n := range c.numbers {
		want := 1
		if slices.Contains(except, n) {
			want = 0
		}
		if got := seen[strconv.Itoa(n)]; got != want {
			c.Fatalf("%d is in the output %d times, want %d", n, got, want)
		}
	}
	c.expectCounters(map[string]int{numbersCounter: c.numbers - len(except)})
}

func (c *cluster) awaitNoProcesses() {
	c.Helper()
	alive, err := os.Open(c.path("control", "alive"))
	c.check(err)
	defer alive.Close()
	c.await("every process to end", func() bool { return syscall.Flock(int(alive.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil })
	c.check(syscall.Flock(int(alive.Fd()), syscall.LOCK_UN))
}

// expectNothingLeft looks for processes, scratch files and the work area.
func (c *cluster) expectNothingLeft() {
	c.Helper()
	c.awaitNoProcesses()
	left := slices.Concat(c.find("scratch", "quern-*"), c.find("tmp", "*"), c.find("shared", "*"))
	left = slices.DeleteFunc(left, func(path string) bool { return path == c.path(outputDir) || filepath.Dir(path) == c.path(outputDir) })
	if len(left) > 0 {
		c.Errorf("left behind: %q", left)
	}
}

func (c *cluster) expectNoOutput() {
	c.Helper()
	if exists(c.path(outputDir)) {
		c.Error("the output exists")
	}
}

// fails expects job to say why, and to leave nothing.
func (c *cluster) fails(job *process, status int, texts ...string) {
	c.Helper()
	job.exits(status, texts...)
	c.expectNoOutput()
	c.expectNothingLeft()
}
