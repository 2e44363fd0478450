package schedule_test

import (
	"time"

	"github.com/quern/quern/internal/schedule"
)

// faultsEnd is when new faults stop.
const faultsEnd = 8 * time.Second

var simHosts = []string{"a", "b", "c", "d"}

// randomWorld makes a small job and a bad day for it. Each kind of fault is left
// out of many seeds, so that none hides what another would show.
func randomWorld(seed uint64) *world {
	w := newWorld(seed)
	w.tick = 4 * schedule.TickInterval
	w.muteReduces = w.chance(0.3)
	w.config.Backups = w.chance(0.8)
	w.config.ResumeGrace = time.Duration(w.rng.IntN(2)) * time.Second
	sometimes := func(most float64) float64 { return float64(w.rng.IntN(2)) * most * w.rng.Float64() }
	w.odds = odds{
		drop: sometimes(0.3), double: sometimes(0.3), delay: sometimes(0.3),
		fail: sometimes(0.2), hang: sometimes(0.05), retry: sometimes(0.1),
		strike: sometimes(0.5),
	}
	if w.odds.hang > 0 { // otherwise the timeout would cover up attempts that get stuck
		w.config.TaskTimeout = 4 * time.Second
	}
	w.after(faultsEnd, nil, func() { w.odds = odds{} })

	hosts := simHosts[:1+w.rng.IntN(len(simHosts))]
	random := w.rng.Float64()
	for range 1 + w.rng.IntN(2) {
		w.job = append(w.job, simRound{w.randomTasks(1+w.rng.IntN(6), random), w.randomTasks(w.rng.IntN(5), 0)})
	}
	for range 1 + w.rng.IntN(4) {
		w.addWorker(oneOf(w, hosts), 1+w.rng.IntN(2))
	}
	faults := []func(){
		w.killWorker, w.pauseWorker, w.slowWorker, w.fillDisk, w.corruptOutput, w.cutHosts,
		w.crashCoordinator, w.pauseCoordinator, w.deposeCoordinator,
	}
	for _, fault := range faults {
		for w.chance(0.4) {
			w.after(w.between(0, 1+w.between(0, faultsEnd)), nil, fault)
		}
	}
	return w
}

// maybeStrike aims faults at the moments when most is at stake, which faults at
// random times seldom hit.
func (w *world) maybeStrike(done schedule.Accept) {
	switch {
	case !w.chance(w.odds.strike):
	case done.Replaces != 0:
		w.after(w.between(0, 100*time.Millisecond), nil, w.crashCoordinator)
	case done.Task.Kind == schedule.Reduce:
		w.after(0, nil, oneOf(w, []func(){w.killWorker, w.pauseWorker, w.corruptOutput, w.crashCoordinator}))
	}
}

func (w *world) randomTasks(n int, random float64) []simTask {
	tasks := make([]simTask, n)
	for i := range tasks {
		tasks[i] = simTask{
			Split:    schedule.Split{Bytes: w.rng.Int64N(1000), Hosts: []string{oneOf(w, simHosts)}},
			takes:    w.between(20*time.Millisecond, 600*time.Millisecond),
			random:   w.chance(random),
			poisoned: w.chance(0.002),
		}
	}
	return tasks
}

func oneOf[T any](w *world, choices []T) T { return choices[w.rng.IntN(len(choices))] }

// killWorker takes a worker and its disk away, and later starts a new process.
func (w *world) killWorker() {
	k := oneOf(w, w.workers)
	if k.dead {
		return
	}
	k.kill(w.chance(0.5))
	w.after(w.between(0, 3*time.Second), nil, func() { w.addWorker(k.host, len(k.slots)) })
}

func (w *world) pauseWorker() {
	k := oneOf(w, w.workers)
	k.pausedUntil = w.now + w.between(0, 5*time.Second)
	w.log("FAULT pause", k.id)
}

func (w *world) slowWorker() {
	k := oneOf(w, w.workers)
	k.slowdown = 10
	w.log("FAULT slow down", k.id)
}

func (w *world) fillDisk() {
	if k := oneOf(w, w.workers); w.chance(0.3) {
		k.diskFull = true
		w.log("FAULT full disk", k.id)
	}
}

// corruptOutput spoils a map output, which its worker may or may not notice.
func (w *world) corruptOutput() {
	k := oneOf(w, w.workers)
	if len(k.held) == 0 {
		return
	}
	i := w.rng.IntN(len(k.held))
	w.log("FAULT corrupt", k.held[i])
	delete(k.disk, k.held[i])
	if w.chance(0.3) {
		k.held = append(k.held[:i:i], k.held[i+1:]...)
	}
}

// cutHosts parts two hosts that both still reach the coordinator, perhaps in one
// direction only and perhaps for good.
func (w *world) cutHosts() {
	a, b := oneOf(w, w.workers).host, oneOf(w, w.workers).host
	if a == b {
		return
	}
	w.cuts[[2]string{a, b}] = true
	w.cuts[[2]string{b, a}] = w.chance(0.7)
	w.log("FAULT cut", w.cuts)
	if w.chance(0.7) {
		w.after(w.between(0, 5*time.Second), nil, func() { clear(w.cuts) })
	}
}

// crashCoordinator kills the coordinator, now or amid one of its next commands.
func (w *world) crashCoordinator() {
	if w.chance(0.5) {
		w.coordinator.crashIn = 1 + w.rng.IntN(20)
	} else if !w.coordinator.dead {
		w.coordinator.crash()
	}
}

func (w *world) pauseCoordinator() {
	w.coordinator.pausedUntil = w.now + w.between(0, 5*time.Second)
	w.log("FAULT pause", "coordinator")
}

// deposeCoordinator resumes the job while the old coordinator is only paused.
func (w *world) deposeCoordinator() {
	if old := w.coordinator; !old.dead {
		w.pauseCoordinator()
		w.deposed, old.crashIn = old, 0
		w.after(faultsEnd, nil, func() { old.dead = true })
		w.startCoordinator()
	}
}
