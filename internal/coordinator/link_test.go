package coordinator

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quern/quern/internal/protocol"
	"github.com/quern/quern/internal/schedule"
)

// joined returns a coordinator with a round under way, and the worker "a".
func joined(call context.Context, t *testing.T) *Coordinator {
	c := &Coordinator{
		started: time.Now(), lastPause: -time.Hour, links: map[schedule.WorkerID]*link{},
		scheduler: schedule.New(schedule.Config{Epoch: 1}), round: &round{},
	}
	if _, err := c.Join(call, protocol.Join{Join: schedule.Join{Worker: "a", Slots: 1}}); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestRepeatedCancelDoesNotHurryHeartbeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := joined(t.Context(), t)
		for i, want := range []time.Duration{0, protocol.HeartbeatInterval, protocol.HeartbeatInterval} {
			start := time.Now()
			orders, err := c.Heartbeat(t.Context(), schedule.Heartbeat{Worker: "a", Seq: uint64(i + 1), Running: []schedule.Progress{{Attempt: 7}}})
			if took := time.Since(start); err != nil || len(orders.Cancel) != 1 || took != want {
				t.Errorf("heartbeat %d: got %+v, %v after %v, want a cancel after %v", i, orders, err, took, want)
			}
		}
	})
}

func TestOnlyItsLatestConnectionLosesAWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, closeFirst := context.WithCancel(t.Context())
		second, closeSecond := context.WithCancel(t.Context())
		c := joined(protocol.WithConnection(t.Context(), first), t)
		_, _ = c.Heartbeat(protocol.WithConnection(t.Context(), second), schedule.Heartbeat{Worker: "a", Seq: 1})
		for _, step := range []struct {
			hangUp func()
			want   schedule.WorkerState
		}{{closeFirst, schedule.Usable}, {closeSecond, schedule.Gone}} {
			step.hangUp() // while no call is open
			synctest.Wait()
			if got := c.scheduler.Workers()[0].State; got != step.want {
				t.Errorf("the worker is %v, want %v", got, step.want)
			}
		}
	})
}
