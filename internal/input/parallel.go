package input

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
)

// maxInFlight is how many requests overlap to hide a remote store's latency.
const maxInFlight = 32

// inParallel calls f for 0 to n-1, and starts no call after one has failed.
// It returns the error that calling them in order would have met.
func inParallel(ctx context.Context, n int, f func(i int) error) error {
	var (
		next    atomic.Int64
		failed  atomic.Bool
		workers sync.WaitGroup
		errs    = make([]error, n)
	)
	for range min(n, maxInFlight) {
		workers.Go(func() {
			for !failed.Load() && ctx.Err() == nil {
				i := int(next.Add(1) - 1)
				if i >= n {
					return
				}
				if errs[i] = f(i); errs[i] != nil {
					failed.Store(true)
				}
			}
		})
	}
	workers.Wait()
	return cmp.Or(cmp.Or(errs...), ctx.Err())
}
