package remote

import (
	"context"
	"errors"
	"io/fs"
	"time"
)

// A lease is a stored value that a live coordinator keeps changing. It is
// judged by watching it, so no two clocks are ever compared.
const (
	renewEvery  = 2 * time.Second
	expireAfter = 10 * time.Second
)

// KeepLease calls renew regularly until stop is called. A renewal that fails
// needs no handling: if the lease lapses and the job is taken, fencing says so.
func KeepLease(renew func()) (stop func()) {
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case <-quit:
				return
			case <-time.After(renewEvery):
				renew()
			}
		}
	}()
	return func() {
		close(quit)
		<-done
	}
}

// LeaseAlive watches a lease until it changes, disappears or expires.
func LeaseAlive(ctx context.Context, read func() (version string, err error)) (bool, error) {
	first, err := read()
	for start := time.Now(); err == nil && time.Since(start) < expireAfter; {
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(renewEvery / 4):
		}
		var now string
		if now, err = read(); err == nil && now != first {
			return true, nil
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return false, err
}
