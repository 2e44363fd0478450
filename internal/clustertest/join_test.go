//go:build unix

package clustertest

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestLocalWorkers(t *testing.T) {
	c := newCluster(t, "--pipeline")
	// Three attempts that are held at once are on three workers.
	traps := []trap{c.trap("map-*", "*", hold), c.trap("map-*", "*", hold), c.trap("map-*", "*", hold)}
	job := c.run("--workers", "3")
	for _, trap := range traps {
		trap.sprung()
	}
	c.expectNoOutput()
	for _, trap := range traps {
		trap.release()
	}
	c.succeeds(job)
	c.expectVisits("map-*", maps)
}

func TestPrintedResults(t *testing.T) {
	for name, flags := range map[string][]string{"local workers": {"--workers", "2"}, "workers that join": nil} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			if flags == nil {
				flags = []string{"--listen", c.address}
				c.worker("a")
			}
			job := c.start("job", append(append(flags, "--scratch", "scratch"), c.job...)...)
			job.exits(0)
			if want := c.sequential().printed(); want == "" || job.printed() != want {
				t.Errorf("printed %.200q, want %.200q", job.printed(), want)
			}
			c.expectNothingLeft()
			if left := c.find(".", "*results*"); left != nil {
				t.Errorf("left behind: %q", left)
			}
		})
	}
}

func TestWorkerStartsBeforeThereIsASecret(t *testing.T) {
	c := newCluster(t)
	c.env = nil
	a := c.worker("a")
	a.says("waiting for the job's secret")
	c.succeeds(c.listen())
	a.exits(0)
	if info, err := os.Stat(c.find("home", "token")[0]); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the secret's file: %v, %v", info.Mode(), err)
	}
}

func TestWorkersJoinAndLeave(t *testing.T) {
	c := newCluster(t)
	busy, last := c.trap("map-3", "a", hold), c.trap("map-7", "b", hold)
	a := c.worker("a")
	a.says("waiting for the coordinator")
	job := c.listen()
	busy.sprung()
	b := c.worker("b")
	last.sprung()
	a.signal(syscall.SIGTERM)
	a.exits(143)
	last.release()
	c.succeeds(job)
	b.exits(0)
}

// Each case spoils something, and returns what mends it.
func TestUnfitWorkerIsTurnedAway(t *testing.T) {
	hide := func(c *cluster, path string) func() {
		c.check(os.Rename(path, c.path("hidden")))
		return func() { c.check(os.Rename(c.path("hidden"), path)) }
	}
	for reason, spoil := range map[string]func(*cluster) func(){
		"different secret": func(c *cluster) func() {
			env := c.env
			c.env = []string{"QUERN_TOKEN=not-" + secret}
			return func() { c.env = env }
		},
		"copy the same file to every host": func(c *cluster) func() {
			binary := c.binary
			c.binary = c.alteredBinary()
			return func() { c.binary = binary }
		},
		"cannot see the job's input": func(c *cluster) func() { return hide(c, c.path("in")) },
		"does not share the storage": func(c *cluster) func() { return hide(c, c.find("shared", "marker-*")[0]) },
		"choose a place with --scratch": func(c *cluster) func() {
			c.write(c.path("scratch", "unfit"), "a file")
			return func() {}
		},
	} {
		t.Run(reason, func(t *testing.T) {
			c := newCluster(t)
			job := c.listen()
			job.says(c.address)
			mend := spoil(c)
			c.worker("unfit").exits(1, reason)
			mend()
			c.worker("fit")
			c.succeeds(job)
			if visits := c.visits("*", "unfit"); visits != nil {
				t.Errorf("it ran tasks: %v", visits)
			}
		})
	}
}

// alteredBinary is written by another process: a file that this one has open
// while it forks cannot be executed.
func (c *cluster) alteredBinary() string {
	path := c.path("altered")
	c.check(exec.Command("sh", "-c", `cp "$0" "$1" && echo >> "$1"`, c.binary, path).Run())
	return path
}

func TestSecretAndScratchArePrivate(t *testing.T) {
	c := newCluster(t)
	last := c.trap("map-7", "*", hold)
	job := c.listen("--workers", "1")
	slot := last.sprung()
	if runtime.GOOS == "linux" {
		for _, pid := range []int{slot.pid, slot.parent} {
			for _, part := range []string{"cmdline", "environ"} {
				if strings.Contains(c.read(fmt.Sprintf("/proc/%v/%s", pid, part)), secret) {
					t.Errorf("the secret is in the %s of process %v", part, pid)
				}
			}
		}
	}
	if len(c.find("scratch", "*.map")) != maps-1 {
		t.Errorf("scratch holds %q", c.find("scratch", "*"))
	}
	for _, path := range c.find("scratch", "*") {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
	}
	journal := c.read(c.find("shared", "journal-*")[0])
	last.release()
	c.succeeds(job)
	if strings.Contains(journal+job.said()+c.read(c.path("control", "report.json")), secret) {
		t.Error("the secret is in the journal, the log or the report")
	}
}

func TestWorkerGivesUpOnItsCoordinator(t *testing.T) {
	t.Parallel()
	for _, s := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		t.Run(s.String(), func(t *testing.T) {
			c := newCluster(t)
			busy := c.trap("map-3", "*", hold)
			job := c.listen()
			job.says(c.address)
			a := c.worker("a", "--wait", "1s")
			busy.sprung()
			job.signal(s)
			a.exits(1, "lost the coordinator", "gave up after 1s")
			if left := c.find("scratch/a", "*"); left != nil {
				t.Errorf("left behind: %q", left)
			}
		})
	}
}
