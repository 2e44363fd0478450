package streaming

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"
)

const (
	// pipeSize is how much moves in one system call. It still fits a core's cache.
	pipeSize = 256 << 10
	// patience is how long a transfer waits before it gives up with errIdle.
	patience = 100 * time.Millisecond
	// lingering is how long a pipe may stay open and silent after the program
	// has exited. Until then, what the program left running may still print.
	lingering = 3 * time.Second
	maxNap    = 8 * time.Millisecond
)

var (
	// errUnread is no failure: the exit status alone says whether there was one.
	errUnread = errors.New("the program has stopped reading")
	errIdle   = errors.New("the pipe is idle")
)

// A pipe is Quern's side of one of a child's. One goroutine uses it.
type pipe struct {
	pipeEnd
	ctx       context.Context
	tick      func() error
	exited    *atomic.Bool // the program has
	nap       time.Duration
	abandoned bool // reading ended at a silence rather than at the end
}

func (p *pipe) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		n, err := p.move(rest)
		if rest = rest[n:]; p.exited.Load() || err != nil && !errors.Is(err, errIdle) {
			return len(data) - len(rest), errUnread
		}
	}
	return len(data), nil
}

func (p *pipe) Read(data []byte) (int, error) {
	for silence := time.Duration(0); silence < lingering; {
		if n, err := p.move(data); !errors.Is(err, errIdle) {
			return n, err
		}
		if p.exited.Load() {
			silence += patience
		}
	}
	p.abandoned = true
	return 0, io.EOF
}

// move transfers what it can. After a trickle it naps first: a script that
// prints line by line would otherwise wake Quern for each, at a cost to both.
func (p *pipe) move(data []byte) (int, error) {
	if err := p.ctx.Err(); err != nil {
		return 0, err
	}
	if !p.exited.Load() {
		time.Sleep(p.nap)
	}
	n, err := p.transfer(data)
	switch {
	case err != nil:
		return 0, err
	case n >= p.capacity/3:
		p.nap = 0
	case n < p.capacity/8 && n < len(data):
		p.nap = min(2*p.nap+maxNap/32, maxNap)
	}
	return n, p.tick()
}
