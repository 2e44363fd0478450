package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// settle keeps what came before out of the next measurement: pending writes,
// and this process's peak memory, which a child would start with as its own.
func settle() {
	unix.Sync()
	debug.FreeOSMemory()
	const resetPeak = "5"
	_ = os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0)
}

// awaitOwnCPU waits for a child to end, and reads its CPU time before reaping
// adds that of its own children.
func awaitOwnCPU(pid int) (cpu time.Duration) {
	for errors.Is(unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
		continue
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0
	}
	afterName := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	for _, userOrSystem := range afterName[11:13] {
		ticks, _ := strconv.Atoi(string(userOrSystem))
		cpu += time.Duration(ticks) * 10 * time.Millisecond
	}
	return cpu
}

func peakBytes(state *os.ProcessState) int64 {
	return state.SysUsage().(*syscall.Rusage).Maxrss << 10
}
