package kubernetes

import (
	"context"
	"io"
	"net"
	"sync"
	"time"
)

const (
	// dialTimeout is short, as a deleted pod's address often gives no answer at all.
	dialTimeout = 3 * time.Second
	// lookupInterval spares the storage while there is no coordinator.
	lookupInterval = time.Second
)

// A relay is a port on loopback that leads to the coordinator, in whichever pod
// that is now. So a worker and its tasks keep one address, and with it their
// map output, with no need of DNS or a Service. TLS passes through it untouched.
type relay struct {
	listener net.Listener
	lookup   func(context.Context) (string, error)

	mu      sync.Mutex
	address string
	looked  time.Time
	trouble error // why the last dial failed
}

func startRelay(ctx context.Context, lookup func(context.Context) (string, error)) (*relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &relay{listener: listener, lookup: lookup}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go r.carry(ctx, near)
		}
	}()
	return r, nil
}

// carry hangs up on each end when the other does, as both take that for news.
func (r *relay) carry(ctx context.Context, near net.Conn) {
	defer near.Close()
	far, err := r.dial(ctx)
	if err != nil {
		return
	}
	go func() {
		defer far.Close()
		_, _ = io.Copy(far, near)
	}()
	_, _ = io.Copy(near, far)
}

// dial looks for a newer coordinator when it fails. The worker then tries again.
func (r *relay) dial(ctx context.Context) (far net.Conn, err error) {
	address, _ := r.last()
	if address != "" {
		far, err = net.DialTimeout("tcp", address, dialTimeout)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if far != nil {
		r.trouble = nil
		return far, nil
	}
	if time.Since(r.looked) >= lookupInterval {
		if address, r.trouble = r.lookup(ctx); r.trouble == nil {
			r.address, r.trouble = address, err
		}
		r.looked = time.Now()
	}
	return nil, net.ErrClosed
}

func (r *relay) last() (address string, trouble error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.address, r.trouble
}

// awaitSuccessor reports whether another coordinator has come within limit.
func (r *relay) awaitSuccessor(ctx context.Context, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for old, _ := r.last(); ; {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(5 * lookupInterval):
		}
		if address, err := r.lookup(ctx); err == nil && address != old {
			return true
		}
	}
}
