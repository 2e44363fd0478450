//go:build unix

package clustertest

import (
	"os"
	"syscall"
	"testing"
)

// destroy ends a worker as the loss of its machine would.
func (c *cluster) destroy(worker *process) {
	worker.kill()
	c.await("its disk to go", func() bool { return os.RemoveAll(c.path("scratch", worker.name)) == nil })
}

func TestWorkerIsKilled(t *testing.T) {
	for point, want := range map[string]struct{ maps, reduces int }{
		"map-5":    {6 + maps, reduces},
		"reduce-2": {2 * maps, reduces + 1}, // the two finished reduces stand
	} {
		t.Run(point, func(t *testing.T) {
			c := newCluster(t)
			busy := c.trap(point, "a", hold)
			job, a := c.listen("--worker-timeout", "10m"), c.worker("a") // its connection tells
			busy.sprung()
			c.destroy(a)
			c.worker("b")
			c.succeeds(job)
			c.expectVisits("map-*", want.maps)
			c.expectVisits("reduce-*", want.reduces)
		})
	}
}

func TestAllLocalWorkersAreKilled(t *testing.T) {
	c := newCluster(t)
	busy := c.trap("map-5", "*", hold)
	job := c.run("--workers", "1")
	c.check(syscall.Kill(busy.sprung().parent, syscall.SIGKILL))
	c.fails(job, 1, "no usable worker is left")
}

func TestWorkerIsPausedAndReturns(t *testing.T) {
	c := newCluster(t)
	first, second := c.trap("map-5", "a", hold), c.trap("reduce-1", "b", hold)
	job, a := c.listen("--worker-timeout", "2s"), c.worker("a")
	first.sprung()
	a.signal(syscall.SIGSTOP)
	c.worker("b")
	second.sprung() // so b has run all that a had
	first.release()
	back := c.trap("reduce-*", "a", hold)
	a.signal(syscall.SIGCONT)
	back.sprung()
	back.release()
	second.release()
	c.succeeds(job)
	a.exits(0)
}

// Its reduces wait in vain for the paused worker, and must then make room for
// its maps in the only slot that is left.
func TestOwnerIsPausedDuringTheShuffle(t *testing.T) {
	c := newCluster(t)
	first, last := c.trap("map-6", "a", hold), c.trap("map-7", "b", hold)
	job, a := c.listen("--worker-timeout", "2s"), c.worker("a")
	first.sprung()
	c.worker("b")
	last.sprung()
	first.release()
	c.awaitJournaled(numbersCounter, maps-1)
	a.signal(syscall.SIGSTOP)
	last.release()
	job.exits(0)
	c.destroy(a)
	c.succeeds(job)
}

func TestCoordinatorIsPaused(t *testing.T) {
	c := newCluster(t)
	busy := c.trap("map-5", "a", hold)
	job := c.listen("--worker-timeout", "3s")
	c.worker("a")
	busy.sprung()
	job.signal(syscall.SIGSTOP)
	busy.release()
	c.worker("clock", "--wait", "1s").exits(1, "gave up") // two calls of 2s, so past the timeout
	job.signal(syscall.SIGCONT)
	c.succeeds(job)
	c.expectVisits("map-*", maps)
}

func TestMapOutputIsDamaged(t *testing.T) {
	flip := func(at func(size int) int) func(*cluster, string) {
		return func(c *cluster, path string) {
			data := []byte(c.read(path))
			data[at(len(data))] ^= 1
			c.write(path, string(data))
		}
	}
	for name, damage := range map[string]func(*cluster, string){
		"a bit of data":      flip(func(size int) int { return size / 2 }),
		"a bit of its index": flip(func(size int) int { return size - 30 }),
		"cut short":          func(c *cluster, path string) { c.check(os.Truncate(path, 100)) },
		"deleted":            func(c *cluster, path string) { c.check(os.Remove(path)) },
	} {
		t.Run(name+", one worker with one slot", func(t *testing.T) {
			c := newCluster(t)
			last := c.trap("map-7", "*", hold)
			job := c.run("--workers", "1", "--max-attempts", "1")
			last.sprung()
			damage(c, c.find("scratch", "*.map")[0])
			last.release()
			c.succeeds(job)
			c.expectVisits("map-*", maps+1)
		})
		t.Run(name+", on another worker", func(t *testing.T) {
			c := newCluster(t)
			owner := c.trap("reduce-0", "a", hold)
			job := c.listen("--max-attempts", "1")
			c.worker("a")
			owner.sprung()
			damage(c, c.find("scratch", "*.map")[0])
			c.worker("b")
			c.awaitJournaled(keysCounter, reduces-1)
			owner.release()
			c.succeeds(job)
			c.expectVisits("map-*", maps+1)
		})
	}
}

func TestUserCodeCostsOneAttempt(t *testing.T) {
	t.Parallel()
	for _, do := range []action{exit, overflow, hold} {
		t.Run(string(do), func(t *testing.T) {
			c := newCluster(t)
			c.trap("map-5", "*", do)
			c.trap("reduce-2", "*", do)
			flags := []string{"--workers", "1"}
			if do == hold {
				flags = append(flags, "--task-timeout", "3s")
			}
			c.succeeds(c.run(flags...))
			c.expectVisits("map-*", maps+1)
			c.expectVisits("reduce-*", reduces+1)
		})
	}
}

func TestSignalToASlotCostsOneAttempt(t *testing.T) {
	c := newCluster(t)
	busy := c.trap("map-5", "*", hold)
	job := c.run("--workers", "1", "--max-attempts", "2")
	c.check(syscall.Kill(busy.sprung().pid, syscall.SIGTERM))
	c.succeeds(job)
	c.expectVisits("map-*", maps+1)
}

func TestCrashesAreChargedToTheirTask(t *testing.T) {
	c := newCluster(t)
	for range 3 {
		c.trap("map-5", "*", exit)
	}
	c.fails(c.run("--workers", "2", "--max-attempts", "3"), 1, "map 5 failed 3 times", "exit status 3", "the job's last words", "05.txt")
}

func TestRecordThatCrashesIsSkipped(t *testing.T) {
	c := newCluster(t)
	for range 10 {
		c.trap("map-2", "*", exit)
		c.trap("map-5", "*", overflow)
	}
	job := c.run("--skip-bad-records", "2", "--max-attempts", "1")
	job.exits(0, "02.txt", "05.txt", "crashed")
	c.expectEachNumberOnce(250, 550)
	c.expectNothingLeft()
}

func TestRandomMapIsLostAfterAReduceReadIt(t *testing.T) {
	c := newCluster(t, "--random")
	second := c.trap("reduce-1", "a", hold)
	job, a := c.listen(), c.worker("a")
	second.sprung()
	c.destroy(a)
	c.worker("b")
	job.exits(0)
	c.expectEachNumberOnce()
	c.expectVisits("reduce-0", 2)
	c.expectNothingLeft()
}

func TestBackupBeatsAStuckAttempt(t *testing.T) {
	c := newCluster(t)
	c.trap("map-5", "*", hold)
	c.trap("reduce-2", "*", hold)
	c.succeeds(c.run("--workers", "2", "--no-backup=false"))
}

// The zombie's worker is paused, so that it cannot cancel the attempt. That
// finishes while the job is still running, and is reported.
func TestZombieWakesAfterItsBackupHasWon(t *testing.T) {
	c := newCluster(t, "--pipeline")
	zombie, later := c.trap("map-0", "a", hold), c.trap("second-stage", "b", hold)
	job, a := c.listen("--no-backup=false", "--worker-timeout", "10m"), c.worker("a")
	zombie.sprung()
	a.signal(syscall.SIGSTOP)
	c.worker("b")
	later.sprung()
	zombie.release()
	c.await("the zombie's output", func() bool { return c.find("scratch/a", "*.map") != nil })
	a.signal(syscall.SIGCONT)
	c.await("the zombie's output to be dropped", func() bool { return c.find("scratch/a", "*.map") == nil || len(c.visits("second-stage", "a")) > 0 })
	later.release()
	c.succeeds(job)
}

// A reduce that has been given up for lost finishes its file in shared storage.
func TestZombieReduceLeavesNoTrace(t *testing.T) {
	c := newCluster(t)
	zombie, last := c.trap("reduce-0", "a", hold), c.trap("reduce-*", "b", hold)
	job, a := c.listen("--worker-timeout", "2s"), c.worker("a")
	zombie.sprung()
	a.signal(syscall.SIGSTOP)
	c.worker("b")
	last.sprung()
	zombie.release()
	c.await("the zombie to finish", func() bool { return len(c.find("scratch/a", "1-*")) == len(c.find("scratch/a", "*.map")) })
	a.signal(syscall.SIGCONT)
	c.awaitJournaled(keysCounter, reduces-1)
	last.release()
	c.succeeds(job)
}
