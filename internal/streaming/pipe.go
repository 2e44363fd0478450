package streaming

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"
)

const (
	// pipeSize is how much moves in one system call. It still fits a core's cache.
	pipeSize = 256 << 10
	// lingering is how long a pipe may stay open and silent after the program
	// has exited. Until then, what the program left running may still print.
	lingering = 3 * time.Second
)

// errUnread is no failure: the exit status alone says whether there was one.
var errUnread = errors.New("the program has stopped reading")

// A pipe is Quern's end of one of a child's.
type pipe struct {
	file      *os.File
	tick      func() error
	orphaned  atomic.Bool // the program has exited
	abandoned bool        // reading ended at a silence rather than at the end
}

func newPipe(toChild bool, tick func() error) (near *pipe, far *os.File, err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	if toChild {
		return &pipe{file: w, tick: tick}, r, nil
	}
	return &pipe{file: r, tick: tick}, w, nil
}

func (p *pipe) Write(data []byte) (int, error) {
	n, err := p.file.Write(data)
	if err != nil {
		return n, errUnread
	}
	return n, p.tick()
}

func (p *pipe) Read(data []byte) (int, error) {
	if p.orphaned.Load() {
		p.linger()
	}
	n, err := p.file.Read(data)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// A stalled process can miss a deadline with data waiting, so look once more.
		_ = p.file.SetReadDeadline(time.Now().Add(lingering / 10))
		n, err = p.file.Read(data)
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		p.abandoned = true
		return n, io.EOF
	case err != nil:
		return n, err
	}
	return n, p.tick()
}

func (p *pipe) linger() {
	p.orphaned.Store(true)
	_ = p.file.SetReadDeadline(time.Now().Add(lingering)) // without deadlines, the task timeout ends the wait
}

// close may be called more than once, and interrupts a read or a write.
func (p *pipe) close() { _ = p.file.Close() }
