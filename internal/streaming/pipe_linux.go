package streaming

import (
	"os"

	"golang.org/x/sys/unix"
)

// enlarge lets a pipe hold more than 64 KiB, if the user's quota allows.
func enlarge(pipe *os.File) {
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 2*pipeSize) })
	}
}
