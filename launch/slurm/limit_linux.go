package slurm

import "golang.org/x/sys/unix"

// stepMemory is the step's memory on this node, or 0 if it has no limit. Slurm
// notes it as RLIMIT_RSS, also where it is a default that no variable tells.
func stepMemory() int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_RSS, &limit) != nil || limit.Cur == unix.RLIM_INFINITY {
		return 0
	}
	return int64(limit.Cur)
}
