//go:build unix

package streaming

import (
	"errors"
	"io"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A pipeEnd is kept from the runtime's poller, which would wake at each of the
// child's reads and writes even while nobody waits for them.
type pipeEnd struct {
	fd       int
	writes   bool
	capacity int
}

// A goroutine that waits in a system call keeps its processor for a while. So
// that the others can go on, there is one for each of a slot's three pipes.
var addProcessors = sync.OnceFunc(func() { runtime.GOMAXPROCS(3 * runtime.GOMAXPROCS(0)) })

func newPipe(toChild bool) (near pipeEnd, far *os.File, err error) {
	addProcessors()
	var fds [2]int
	syscall.ForkLock.RLock() // or another child could inherit them
	if err = unix.Pipe(fds[:]); err == nil {
		unix.CloseOnExec(fds[0])
		unix.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return near, nil, os.NewSyscallError("pipe", err)
	}
	if toChild {
		fds[0], fds[1] = fds[1], fds[0]
	}
	_ = unix.SetNonblock(fds[0], true) // it fails only for a bad descriptor
	return pipeEnd{fds[0], toChild, enlarge(fds[0], pipeSize)}, os.NewFile(uintptr(fds[1]), "pipe"), nil
}

func (e *pipeEnd) transfer(data []byte) (int, error) {
	call, event := unix.Read, int16(unix.POLLIN)
	if e.writes {
		call, event = unix.Write, unix.POLLOUT
	}
	for {
		n, err := call(e.fd, data)
		switch {
		case err == nil && n == 0:
			return 0, io.EOF
		case !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR):
			return max(n, 0), err
		}
		if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(e.fd), Events: event}}, briefWait); ready == 0 {
			return e.transferLater(data)
		}
	}
}

// briefWait, in milliseconds, is under the time in a system call after which
// the runtime's monitor steps in, and then wakes dozens of times.
const briefWait = 5

// transferLater lends a copy of the descriptor to the runtime's poller.
func (e *pipeEnd) transferLater(data []byte) (int, error) {
	fd, err := unix.FcntlInt(uintptr(e.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		time.Sleep(patience) // a lack of descriptors is no reason to give up
		return 0, errIdle
	}
	f := os.NewFile(uintptr(fd), "pipe")
	defer f.Close()
	_ = f.SetDeadline(time.Now().Add(patience)) // a pipe always takes one
	call := f.Read
	if e.writes {
		call = f.Write
	}
	n, err := call(data)
	switch {
	case n > 0:
		return n, nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return 0, errIdle
	}
	return 0, err
}

// widen makes room for longer naps. Linux gives a user 64 MiB for all pipes,
// which more slots than these could use up.
func (e *pipeEnd) widen() {
	if runtime.NumCPU() <= 16 {
		e.capacity = enlarge(e.fd, 4*pipeSize)
	}
}

// close may be called more than once.
func (e *pipeEnd) close() {
	_ = unix.Close(e.fd)
	e.fd = -1
}
