package worker

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// stallCheck is how often a download is looked at.
const stallCheck = 250 * time.Millisecond

// watchStall returns a context that ends when feed has not been called for
// limit. It ends sooner, of errLost, if moved says meanwhile that waiting is
// pointless: the slot is then needed to run the lost maps again.
func watchStall(ctx context.Context, limit time.Duration, moved func(context.Context) bool) (_ context.Context, feed, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var fed atomic.Bool
	go func() {
		// Counting checks leaves out any time for which this process was paused.
		for stalled := time.Duration(0); sleep(ctx, stallCheck); {
			if stalled += stallCheck; fed.Swap(false) {
				stalled = 0
				continue
			}
			asking, done := context.WithTimeout(ctx, stallCheck)
			if moved(asking) {
				cancel(errLost)
			} else if stalled >= limit {
				cancel(fmt.Errorf("nothing received for %v", limit))
			}
			done()
		}
	}()
	return ctx, func() { fed.Store(true) }, func() { cancel(nil) }
}
