package worker

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestStalledDownloadEnds(t *testing.T) {
	const limit, fedFor = 10 * time.Second, time.Minute
	for name, test := range map[string]struct{ movedAt, want time.Duration }{
		"at the limit":                 {time.Hour, fedFor + limit},
		"once its owner is given up":   {fedFor + 2*time.Second, fedFor + 2*time.Second},
		"only when the data has dried": {0, fedFor},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				ctx, feed, stop := watchStall(t.Context(), limit, func(context.Context) bool { return time.Since(start) >= test.movedAt })
				defer stop()
				for time.Since(start) < fedFor {
					feed()
					time.Sleep(stallCheck / 5)
				}
				<-ctx.Done()
				if late := time.Since(start) - test.want; late < 0 || late > 2*stallCheck {
					t.Errorf("ended %v after the time expected", late)
				}
				if lost := errors.Is(context.Cause(ctx), errLost); lost != (test.movedAt < time.Hour) {
					t.Errorf("ended of %v", context.Cause(ctx))
				}
			})
		})
	}
}
