package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/quern/quern/internal/protocol"
)

const (
	// Forever is a patience that does not run out.
	Forever = 100 * 365 * 24 * time.Hour
	// retryDelay is the wait before a failed call is made again.
	retryDelay = 100 * time.Millisecond
	// minCallTime is what a call is given however little patience is left.
	minCallTime = 2 * time.Second
)

// persist repeats call until it succeeds, is refused, or has failed for longer
// than patience. It makes at least two calls, since this process may have been
// paused during the first.
func persist[T any](ctx context.Context, patience time.Duration, call func(context.Context) (T, error)) (T, error) {
	deadline := time.Now().Add(patience)
	for calls := 1; ; calls++ {
		bounded, cancel := context.WithTimeout(ctx, max(time.Until(deadline), minCallTime))
		reply, err := call(bounded)
		cancel()
		if _, refused := errors.AsType[*protocol.RefusedError](err); err == nil || refused {
			return reply, err
		}
		if !sleep(ctx, retryDelay) {
			return reply, context.Cause(ctx)
		}
		if calls > 1 && time.Now().After(deadline) {
			return reply, fmt.Errorf("gave up after %v: %w", patience, err)
		}
	}
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
