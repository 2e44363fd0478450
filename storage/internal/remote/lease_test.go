package remote

import (
	"fmt"
	"io/fs"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var version atomic.Int64
		expect := func(want bool, within time.Duration, readErr error) {
			t.Helper()
			start := time.Now()
			alive, err := LeaseAlive(t.Context(), func() (string, error) { return fmt.Sprint(version.Load()), readErr })
			if took := time.Since(start); alive != want || err != nil || took > within {
				t.Errorf("alive is %v after %v: %v", alive, took, err)
			}
		}
		stop := KeepLease(func() { version.Add(1) })
		expect(true, 2*renewEvery, nil)
		stop()
		expect(false, expireAfter, nil)
		expect(false, 0, fs.ErrNotExist)
	})
}
