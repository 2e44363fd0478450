//go:build unix

package clustertest

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"time"
)

// An action is what an attempt does when it springs a trap.
type action string

const (
	hold     action = "hold" // until released, heedless of cancellation
	exit     action = "exit"
	overflow action = "overflow"
)

// A trap is a file that the first attempt to match it takes for itself.
type trap struct {
	c    *cluster
	path string
}

// A visit is an attempt's passing of a point.
type visit struct {
	point, process string
	pid, parent    int
	trap           string // its file's name, or "-"
}

// trap sets one for a point in a process. Both are patterns.
func (c *cluster) trap(point, process string, do action) trap {
	c.traps++
	t := trap{c, c.path("control", fmt.Sprintf("%03d.trap", c.traps))}
	c.write(t.path+".new", fmt.Sprintln(point, process, do))
	c.check(os.Rename(t.path+".new", t.path))
	return t
}

// sprung waits for the visit that springs the trap.
func (t trap) sprung() (by visit) {
	t.c.Helper()
	t.c.await("the trap "+filepath.Base(t.path), func() bool {
		for _, by = range t.c.visits("*", "*") {
			if by.trap == filepath.Base(t.path) {
				return true
			}
		}
		return false
	})
	return by
}

func (t trap) release() { t.c.check(os.Remove(t.path + ".sprung")) }

// visits lists those so far that match two patterns.
func (c *cluster) visits(point, process string) (visits []visit) {
	log, _ := os.ReadFile(c.path("control", "visits"))
	for line := range strings.Lines(string(log)) {
		var v visit
		_, err := fmt.Sscan(line, &v.point, &v.process, &v.pid, &v.parent, &v.trap)
		if err == nil && strings.HasSuffix(line, "\n") && matches(point, v.point) && matches(process, v.process) {
			visits = append(visits, v)
		}
	}
	return visits
}

func (c *cluster) expectVisits(point string, want int) {
	c.Helper()
	if got := c.visits(point, "*"); len(got) != want {
		c.Errorf("%s ran %d times, want %d: %v", point, len(got), want, got)
	}
}

func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name)
	return ok
}

// The rest of this file runs in the job's processes.

// showLife holds a shared lock until the process ends.
func showLife() {
	fd, err := syscall.Open(filepath.Join(os.Getenv(controlVariable), "alive"), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	must(err)
	must(syscall.Flock(fd, syscall.LOCK_SH))
}

// pass notes a visit to point, and does what any trap there says.
func pass(point string) {
	dir, process := os.Getenv(controlVariable), os.Getenv(nameVariable)
	name, do := spring(dir, point, process)
	log, err := os.OpenFile(filepath.Join(dir, "visits"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(err)
	_, err = fmt.Fprintln(log, point, process, os.Getpid(), os.Getppid(), name)
	must(err)
	must(log.Close())
	switch do {
	case hold:
		for exists(filepath.Join(dir, name+".sprung")) {
			time.Sleep(pollInterval)
		}
	case exit:
		fmt.Fprintln(os.Stderr, "the job's last words")
		os.Exit(3)
	case overflow:
		debug.SetMaxStack(1 << 20)
		fmt.Println(recurse(0))
	}
}

func spring(dir, point, process string) (name string, do action) {
	traps, _ := filepath.Glob(filepath.Join(dir, "*.trap"))
	for _, trap := range traps {
		text, _ := os.ReadFile(trap)
		if f := strings.Fields(string(text)); len(f) == 3 && matches(f[0], point) && matches(f[1], process) && os.Rename(trap, trap+".sprung") == nil {
			return filepath.Base(trap), action(f[2])
		}
	}
	return "-", ""
}

func recurse(depth int) int {
	if depth < 0 {
		return 0
	}
	return recurse(depth+1) + 1
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
