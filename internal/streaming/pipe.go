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
	// Naps up to minNap are left out, and one over slowNap widens the pipe.
	minNap  = 200 * time.Microsecond
	slowNap = 2 * time.Millisecond
	maxNap  = 16 * time.Millisecond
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
	moved     int // since the last nap
	widened   bool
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

// move transfers what it can. Once it has caught up with a slow program it naps:
// one that prints line by line would otherwise wake Quern for each, at a cost to both.
func (p *pipe) move(data []byte) (int, error) {
	if err := p.ctx.Err(); err != nil {
		return 0, err
	}
	if p.moved == 0 && p.nap > minNap && !p.exited.Load() {
		time.Sleep(p.nap)
	}
	n, err := p.transfer(data)
	if err != nil {
		return 0, err
	}
	if p.moved += n; n < len(data) {
		p.adjustNap()
	}
	return n, p.tick()
}

// adjustNap aims for the program to get through half of the pipe in one nap.
func (p *pipe) adjustNap() {
	switch {
	case p.moved >= p.capacity/4*3:
		p.nap /= 2
	case p.moved < p.capacity/2:
		p.nap = min(p.nap+p.nap/4+minNap/2, maxNap)
	}
	if p.moved = 0; p.nap > slowNap && !p.widened {
		p.widened = true
		p.widen()
	}
}
