package schedule_test

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// These tests measure simulated time, so they do not depend on the machine.

// shape describes a job of tasks that take 0.2 to 2 seconds.
type shape struct {
	maps, reduces, slots int
	// blind gives all tasks one size, and keeps reduces from reporting progress.
	blind bool
}

var shapes = []shape{
	{maps: 64, reduces: 16, slots: 1},
	{maps: 64, reduces: 16, slots: 1, blind: true},
	{maps: 64, reduces: 4, slots: 1, blind: true},
	{maps: 200, reduces: 32, slots: 1},
	{maps: 400, reduces: 64, slots: 4, blind: true},
}

const (
	timingSeeds = 10
	longestTask = 2 * time.Second
)

// calmWorld has no faults. A seed gives the same job for any number of workers.
func calmWorld(seed uint64, s shape, workers int) *world {
	w := newWorld(seed)
	w.muteReduces = s.blind
	var round simRound
	for kind, n := range [2]int{s.maps, s.reduces} {
		for range n {
			t := simTask{takes: w.between(200*time.Millisecond, longestTask)}
			if t.Bytes = int64(t.takes); s.blind {
				t.Bytes = 1 << 20
			}
			round[kind] = append(round[kind], t)
		}
	}
	w.job = []simRound{round}
	for i := range workers {
		w.addWorker(fmt.Sprintf("h%d-", i), s.slots)
	}
	return w
}

func timeJob(t *testing.T, w *world) time.Duration {
	t.Helper()
	if err := w.run(); err != nil || w.tally.Finished != 1 {
		t.Fatalf("the job did not finish: %v", err)
	}
	return w.now
}

func TestSlowWorkerCostsLittle(t *testing.T) {
	for _, s := range shapes {
		var ratios, without []float64
		for seed := range uint64(timingSeeds) {
			healthy := timeJob(t, calmWorld(seed, s, 7))
			ratio := func(backups bool) float64 {
				w := calmWorld(seed, s, 8)
				w.config.Backups = backups
				w.workers[seed%8].slowdown = 20
				return float64(timeJob(t, w)) / float64(healthy)
			}
			ratios, without = append(ratios, ratio(true)), append(without, ratio(false))
		}
		slices.Sort(ratios)
		slices.Sort(without)
		worst := slices.Max(ratios)
		t.Logf("%+v: median %.3f, worst %.3f times 7 healthy workers; median %.2f without backups",
			s, ratios[timingSeeds/2], worst, without[timingSeeds/2])
		if worst > 1.1 {
			t.Errorf("%+v: a slow worker made the job take %.3f times as long as having none", s, worst)
		}
	}
}

// A killed worker should cost no more than doing its work again, plus a second.
// That is the time of a cluster that never had it, plus one task, because the
// reduces wait for the last of the maps that run again.
func TestKilledWorkerCostsOnlyItsWork(t *testing.T) {
	for _, s := range shapes {
		for _, noticed := range []bool{true, false} {
			var extra []time.Duration
			limit := longestTask + time.Second
			for seed := range uint64(timingSeeds) {
				without := timeJob(t, calmWorld(seed, s, 7))
				w := calmWorld(seed, s, 8)
				w.after(without*time.Duration(seed+1)/(timingSeeds+2), nil, func() { w.workers[0].kill(noticed) })
				extra = append(extra, timeJob(t, w)-without)
			}
			if !noticed {
				limit += workerTimeout
			}
			slices.Sort(extra)
			worst := slices.Max(extra)
			t.Logf("%+v, noticed %v: median %v, worst %v more than 7 workers", s, noticed, extra[timingSeeds/2], worst)
			if worst > limit {
				t.Errorf("%+v, noticed %v: a killed worker cost %v", s, noticed, worst)
			}
		}
	}
}
