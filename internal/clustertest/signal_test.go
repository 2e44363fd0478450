//go:build unix

package clustertest

import (
	"syscall"
	"testing"
)

// The held attempt is never released, so a job that waited for it would not end.
func TestInterruptLeavesNothing(t *testing.T) {
	for _, s := range []stop{inMaps, inReduces} {
		for name, flags := range map[string][]string{"in one process": nil, "with local workers": {"--workers", "1"}} {
			t.Run(s.point+" "+name, func(t *testing.T) {
				c := newCluster(t)
				job, _ := c.reach(s, c.run, flags...)
				job.signal(syscall.SIGINT)
				c.fails(job, 130, "interrupted")
			})
		}
		t.Run(s.point+" with a worker that joined", func(t *testing.T) {
			c := newCluster(t)
			a := c.worker("a")
			job, _ := c.reach(s, c.listen)
			job.signal(syscall.SIGINT)
			c.fails(job, 130, "interrupted")
			a.exits(0)
		})
	}
}

func TestInterruptWhileReadingStandardInput(t *testing.T) {
	c := newCluster(t)
	job := c.run("-")
	_, err := job.stdin.Write(make([]byte, 1<<20)) // more than a pipe holds, so the job is reading
	c.check(err)
	job.signal(syscall.SIGINT)
	c.fails(job, 130, "interrupted")
}

func TestTerminationLeavesTheJobForResuming(t *testing.T) {
	for name, flags := range map[string][]string{"in one process": nil, "with local workers": {"--workers", "1"}} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			job, _ := c.reach(inReduces, c.run, flags...)
			job.signal(syscall.SIGTERM)
			job.exits(143, "--resume continues the job")
			c.awaitNoProcesses()
			if left := c.find("scratch", "*"); left != nil {
				t.Errorf("left behind: %q", left)
			}
			c.succeeds(c.run("--resume"))
			c.expectVisits("reduce-*", reduces+1)
		})
	}
}
