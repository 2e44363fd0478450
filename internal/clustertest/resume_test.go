//go:build unix

package clustertest

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

// A stop is a point in the pipeline, with what one slot has finished by then.
type stop struct {
	point         string
	maps, reduces int
}

var (
	inMaps        = stop{"map-5", 5, 0}
	inReduces     = stop{"reduce-2", maps, 2}
	betweenStages = stop{"second-stage", maps, reduces}
)

// reach starts a job, and returns when it is held at s with all journaled.
func (c *cluster) reach(s stop, start func(...string) *process, flags ...string) (*process, trap) {
	c.Helper()
	held := c.trap(s.point, "*", hold)
	job := start(flags...)
	held.sprung()
	c.awaitJournaled(numbersCounter, s.maps)
	c.awaitJournaled(keysCounter, s.reduces)
	return job, held
}

func TestResume(t *testing.T) {
	t.Parallel()
	for s, want := range map[stop]struct{ maps, mapsIfKept, reduces int }{
		inMaps:        {6 + maps, maps + 1, reduces},
		inReduces:     {2 * maps, maps, reduces + 1},
		betweenStages: {maps, maps, reduces},
	} {
		for name, flags := range map[string][]string{"in one process": nil, "with local workers": {"--workers", "1"}} {
			t.Run(s.point+" "+name, func(t *testing.T) {
				c := newCluster(t, "--pipeline")
				job, _ := c.reach(s, c.run, flags...)
				job.kill()
				c.awaitNoProcesses()
				c.expectNoOutput()
				c.succeeds(c.run(append(flags, "--resume")...))
				c.expectVisits("map-*", want.maps)
				c.expectVisits("reduce-*", want.reduces)
			})
		}
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
			t.Run(fmt.Sprint(s.point, " with a surviving worker, ", signal), func(t *testing.T) {
				c := newCluster(t, "--pipeline")
				a := c.worker("a")
				job, _ := c.reach(s, c.listen)
				job.signal(signal)
				job.wait()
				c.succeeds(c.listen("--resume"))
				a.exits(0)
				c.expectVisits("map-*", want.mapsIfKept)
				c.expectVisits("reduce-*", want.reduces)
			})
		}
	}
}

func TestResumeWithRandomMaps(t *testing.T) {
	c := newCluster(t, "--random")
	job, _ := c.reach(inReduces, c.run)
	job.kill()
	c.run("--resume").exits(0)
	c.expectEachNumberOnce()
}

func TestResumeAtEveryStepOfTheCommit(t *testing.T) {
	c := newCluster(t)
	for step := 0; ; step++ {
		c.env = []string{fmt.Sprint(dieVariable, "=", step)}
		if c.start("dying").wait() == 0 {
			if step <= reduces {
				t.Fatalf("the commit had only %d steps", step)
			}
			return
		}
		if exists(c.path(outputDir)) {
			c.expectSequentialOutput()
		}
		c.env = nil
		c.succeeds(c.run("--resume"))
		c.expectVisits("*", (step+1)*(maps+reduces))
		c.check(os.RemoveAll(c.path(outputDir)))
	}
}

func TestResumeRefusesAnotherJob(t *testing.T) {
	c := newCluster(t)
	job, _ := c.reach(inReduces, c.run)
	job.kill()

	c.run("--resume", "--random").exits(1, "the arguments have changed")
	c.run("--resume", "-r", "5").exits(1, "the arguments have changed")

	binary := c.binary
	c.binary = c.alteredBinary()
	c.run("--resume").exits(1, "the program has changed")
	c.binary = binary

	file := c.path("in", "03.txt")
	c.check(os.Rename(file, c.path("original")))
	c.run("--resume").exits(1, "03.txt has been removed")
	c.write(file, "0001\n")
	c.run("--resume").exits(1, "03.txt has changed")
	c.check(os.Rename(c.path("original"), file))

	c.succeeds(c.run("--resume")) // the refusals have cost nothing
	c.expectVisits("reduce-*", reduces+1)
}

func TestPausedCoordinatorDoesNoHarm(t *testing.T) {
	for _, when := range []string{"during", "after"} {
		t.Run("it wakes "+when+" its successor's run", func(t *testing.T) {
			c := newCluster(t)
			old, oldHeld := c.reach(inReduces, c.run, "--workers", "1")
			old.signal(syscall.SIGSTOP)
			held := c.trap("reduce-3", "*", hold)
			job := c.run("--resume")
			held.sprung()
			if when == "after" {
				held.release()
				job.exits(0)
			}
			report := c.path("control", "report.json")
			_ = os.Rename(report, report+".kept") // if there is one yet
			oldHeld.release()
			old.signal(syscall.SIGCONT)
			old.exits(1, "another coordinator has resumed this job")
			_ = os.Rename(report+".kept", report)
			if strings.Contains(old.said(), "--resume continues") {
				t.Error("it advises to resume a job that is not its own")
			}
			if when == "during" {
				held.release()
			}
			c.succeeds(job)
		})
	}
}

func TestFreshRunClearsADeadJobButNotALiveOne(t *testing.T) {
	c := newCluster(t)
	job, _ := c.reach(inReduces, c.run)
	c.run().exits(1, "another job")
	c.run("-o", "elsewhere").exits(0)
	if kept := c.find("scratch", "*.map"); len(kept) != maps {
		t.Errorf("the live job has %d map outputs left", len(kept))
	}
	job.kill()
	c.succeeds(c.run())
	c.expectVisits("reduce-0", 3)
}

func TestFreshRunSendsAwayTheDeadJobsWorkers(t *testing.T) {
	c := newCluster(t)
	a := c.worker("a")
	job, _ := c.reach(inReduces, c.listen)
	job.kill()
	job = c.listen()
	a.exits(1, "another job has taken the place")
	c.worker("b")
	c.succeeds(job)
}
