package worker

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestPatienceBoundsACallThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		_, err := persist(t.Context(), time.Minute, func(ctx context.Context) (int, error) {
			<-ctx.Done()
			return 0, ctx.Err()
		})
		if took := time.Since(start); err == nil || took < time.Minute || took > time.Minute+2*minCallTime {
			t.Errorf("got %v after %v", err, took)
		}
	})
}

func TestOwnPauseDoesNotUseUpPatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		paused := false
		_, err := persist(t.Context(), time.Minute, func(ctx context.Context) (int, error) {
			if paused {
				return 0, ctx.Err()
			}
			paused = true
			time.Sleep(time.Hour)
			return 0, errors.New("timed out")
		})
		if err != nil {
			t.Error(err)
		}
	})
}
