//go:build services && linux

package clustertest

import (
	"os"
	"syscall"
	"testing"
)

// bulky makes each map's output 1 MB.
const bulky = "--padding=10000"

// mountSmall puts a file system of the given size at dir. It needs root.
func (c *cluster) mountSmall(dir, size string) {
	c.check(os.MkdirAll(c.path(dir), 0o700))
	c.check(syscall.Mount("tmpfs", c.path(dir), "tmpfs", 0, "size="+size))
	c.Cleanup(func() { c.check(syscall.Unmount(c.path(dir), syscall.MNT_DETACH)) })
}

func TestOneScratchDiskFills(t *testing.T) {
	c := newCluster(t, bulky)
	c.mountSmall("scratch/a", "2500k")
	other := c.trap("map-0", "b", hold)
	job := c.listen("--max-attempts", "1")
	c.worker("b")
	other.sprung()
	c.worker("a")
	job.says("no space left")
	other.release()
	c.succeeds(job)
	c.expectVisits("map-*", maps+1) // a has served the two that fitted
	if visits := c.visits("*", "a"); len(visits) != 3 {
		t.Errorf("a ran %v", visits)
	}
}

func TestEveryScratchDiskFills(t *testing.T) {
	for name, flags := range map[string][]string{"in one process": nil, "with local workers": {"--workers", "2"}} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, bulky)
			c.mountSmall("scratch", "2500k")
			c.fails(c.run(flags...), 1, c.path("scratch"), "no space left")
		})
	}
}

func TestSystemTempDirectoryIsNotUsed(t *testing.T) {
	for name, flags := range map[string][]string{"in one process": nil, "with local workers": {"--workers", "2"}} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, "--padding=62500") // 50 MB in all
			c.mountSmall("tmp", "4k")
			c.succeeds(c.run(append(flags, "--memory", "4MiB")...))
		})
	}
}

func TestWorkerWithOtherMountsIsTurnedAway(t *testing.T) {
	for reason, mount := range map[string]string{
		"cannot see the job's input":  "mount -t tmpfs none in",
		"does not share the storage":  "mount -t tmpfs none shared",
		"cannot write to the storage": "mount --bind -o ro shared shared",
	} {
		t.Run(reason, func(t *testing.T) {
			c := newCluster(t)
			job := c.listen()
			c.prefix = []string{"unshare", "--mount", "sh", "-c", mount + ` && exec "$@"`, "sh"}
			c.worker("unfit").exits(1, reason)
			job.says(reason)
			c.prefix = nil
			c.worker("fit")
			c.succeeds(job)
		})
	}
}
