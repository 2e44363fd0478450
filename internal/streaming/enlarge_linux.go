package streaming

import "golang.org/x/sys/unix"

// enlarge lets a pipe hold more, if the user's quota allows, and returns how much it holds.
func enlarge(fd, size int) int {
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, size)
	capacity, _ := unix.FcntlInt(uintptr(fd), unix.F_GETPIPE_SZ, 0)
	return capacity
}
