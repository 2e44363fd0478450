package schedule_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/quern/quern/internal/schedule"
)

const (
	heartbeatInterval = 250 * time.Millisecond
	workerTimeout     = 2 * time.Second
	resendInterval    = time.Second
	fetchTimeout      = time.Second
	locationsPerPage  = 3
)

// worker follows the protocol in the package comment.
type worker struct {
	process
	world    *world
	id, host string
	slowdown time.Duration
	diskFull bool

	slots []slot
	beats uint64
	held  []schedule.AttemptID          // only appended to, as heartbeats share it
	disk  map[schedule.AttemptID]uint64 // the digest of each readable output
}

type slot struct {
	last schedule.AttemptID
	run  *run
}

// run is an attempt as its worker sees it.
type run struct {
	schedule.Assign
	simTask
	round     simRound
	from      *coordinator
	read      []uint64      // the digests that a reduce has fetched
	computing time.Duration // since when, or 0
	hung      bool
	succeeded bool
}

func (w *world) addWorker(host string, slots int) *worker {
	k := &worker{
		world: w, id: fmt.Sprint(host, len(w.workers)), host: host, slowdown: 1,
		slots: make([]slot, slots), disk: map[schedule.AttemptID]uint64{},
	}
	w.workers = append(w.workers, k)
	k.after(w.latency(), k.join)
	k.after(w.between(0, heartbeatInterval), k.heartbeat)
	for i := range slots {
		k.after(5*time.Millisecond, func() { k.ask(i, 0) })
	}
	return k
}

func (w *world) worker(id string) *worker {
	return w.workers[slices.IndexFunc(w.workers, func(k *worker) bool { return k.id == id })]
}

// kill ends the process. The coordinator may see its connection die.
func (k *worker) kill(noticed bool) {
	k.world.log("FAULT kill", k.id)
	k.dead = true
	if noticed {
		k.call(func(c *coordinator) bool {
			c.scheduler.Lose(k.world.now, k.id, "connection reset")
			return true
		})
	}
}

func (k *worker) after(d time.Duration, do func()) { k.world.after(d, &k.process, do) }

// call sends an event to a coordinator, and joins if the answer is false.
func (k *worker) call(event func(*coordinator) bool) {
	w, c := k.world, k.world.coordinator
	if w.deposed != nil && !w.deposed.dead && w.chance(0.2) {
		c = w.deposed
	}
	w.send(&c.process, func() {
		if !event(c) {
			w.send(&k.process, k.join)
		}
		c.obey()
	})
}

func (k *worker) join() {
	join := schedule.Join{Worker: k.id, Host: k.host, Slots: len(k.slots), Held: k.held}
	k.call(func(c *coordinator) bool {
		k.world.log("join", &join)
		c.scheduler.Join(k.world.now, join)
		return true
	})
}

func (k *worker) heartbeat() {
	k.beats++
	beat := schedule.Heartbeat{Worker: k.id, Seq: k.beats, Held: k.held}
	for _, s := range k.slots {
		if s.run != nil {
			beat.Running = append(beat.Running, k.progress(s.run))
		}
	}
	k.call(func(c *coordinator) bool { return c.scheduler.Heartbeat(k.world.now, beat) })
	k.after(heartbeatInterval, k.heartbeat)
}

func (k *worker) progress(r *run) schedule.Progress {
	w, isReduce := k.world, r.Task.Kind == schedule.Reduce
	p := schedule.Progress{Attempt: r.Attempt}
	if r.hung {
		return p
	}
	p.Activity = k.beats
	p.Fetched = isReduce && r.computing > 0
	if r.computing > 0 && (!isReduce || !w.muteReduces) {
		p.Total = r.Bytes
		p.Done = int64(float64(r.Bytes) * min(1, float64(w.now-r.computing)/float64(r.takes*k.slowdown)))
	}
	return p
}

// ask repeats until the slot is given something after last.
func (k *worker) ask(i int, last schedule.AttemptID) {
	if k.slots[i].last != last {
		return
	}
	ask := schedule.Ask{Worker: k.id, Slot: i, Last: last}
	k.call(func(c *coordinator) bool {
		k.world.log("ask", &ask)
		return c.scheduler.Ask(k.world.now, ask)
	})
	k.after(resendInterval, func() { k.ask(i, last) })
}

func (k *worker) begin(assign schedule.Assign, round int, from *coordinator) {
	w, s := k.world, &k.slots[assign.Slot]
	if s.run != nil || assign.Attempt <= s.last {
		return
	}
	tasks := w.job[round]
	r := &run{Assign: assign, simTask: tasks[assign.Task.Kind][assign.Task.Index], round: tasks, from: from}
	s.last, s.run = assign.Attempt, r
	switch {
	case w.chance(w.odds.hang):
		r.hung = true
	case r.Task.Kind == schedule.Reduce:
		k.fetchPage(r)
	default:
		k.compute(r)
	}
}

// step goes on with an attempt after a while, unless it is over by then.
func (k *worker) step(r *run, d time.Duration, do func()) {
	k.after(d, func() {
		if k.slots[r.Slot].run == r {
			do()
		}
	})
}

// fetchPage reads the next few maps. Their locations are old by the time that
// they are used.
func (k *worker) fetchPage(r *run) {
	w := k.world
	if len(r.read) == len(r.round[schedule.Map]) {
		k.compute(r)
		return
	}
	page, ok := r.from.scheduler.Locations(r.Attempt, len(r.read), locationsPerPage)
	if !ok || r.from.dead {
		k.report(r, schedule.Report{Outcome: schedule.NoInput})
		return
	}
	r.from.checkLocations(len(r.read), page)
	k.step(r, r.takes/time.Duration(len(r.round[schedule.Map])), func() {
		var unreached, missing []schedule.AttemptID
		for _, at := range page {
			owner := w.worker(at.Worker)
			digest, ok := owner.disk[at.Attempt]
			if owner.dead || owner.pausedUntil > w.now || w.cuts[[2]string{k.host, owner.host}] {
				unreached = append(unreached, at.Attempt)
			} else if !ok {
				missing = append(missing, at.Attempt)
			}
			r.read = append(r.read, digest)
		}
		switch {
		case missing != nil:
			k.report(r, schedule.Report{Outcome: schedule.FetchMissing, Sources: missing})
		case unreached != nil:
			k.step(r, k.patience(page), func() {
				k.report(r, schedule.Report{Outcome: schedule.FetchTimedOut, Sources: unreached})
			})
		default:
			k.fetchPage(r)
		}
	})
}

// patience is how long a fetch takes to fail: a dead process refuses at once.
func (k *worker) patience(page []schedule.Location) time.Duration {
	if slices.ContainsFunc(page, func(at schedule.Location) bool { return k.world.worker(at.Worker).dead }) {
		return 50 * time.Millisecond
	}
	return fetchTimeout
}

func (k *worker) compute(r *run) {
	w := k.world
	r.computing = w.now
	k.step(r, r.takes*k.slowdown, func() {
		switch {
		case k.diskFull:
			k.report(r, schedule.Report{Outcome: schedule.HostFault, Error: "disk full"})
		case r.poisoned || w.chance(w.odds.fail):
			k.report(r, schedule.Report{Outcome: schedule.Failed, Error: "user error"})
		case w.chance(w.odds.retry):
			k.report(r, schedule.Report{Outcome: schedule.Retry})
		default:
			k.succeed(r)
		}
	})
}

func (k *worker) succeed(r *run) {
	w := k.world
	var digest uint64
	if r.random {
		digest = w.rng.Uint64N(3)
	}
	if r.Task.Kind == schedule.Map && len(r.round[schedule.Reduce]) > 0 {
		k.disk[r.Attempt] = digest
		k.held = append(k.held, r.Attempt)
	} else {
		w.files[r.Attempt] = r.read
	}
	r.succeeded = true
	w.digests[r.Attempt] = digest
	k.report(r, schedule.Report{Outcome: schedule.Succeeded, Digest: digest, Bytes: r.Bytes})
}

// report repeats until it is acknowledged.
func (k *worker) report(r *run, report schedule.Report) {
	w := k.world
	report.Attempt = r.Attempt
	k.call(func(c *coordinator) bool {
		w.log("report", &report)
		c.scheduler.Report(w.now, report)
		w.send(&k.process, func() { k.release(r) })
		return true
	})
	k.step(r, resendInterval, func() { k.report(r, report) })
}

func (k *worker) cancel(id schedule.AttemptID) {
	for _, s := range k.slots {
		if s.run != nil && s.run.Attempt == id && !s.run.succeeded {
			k.release(s.run)
		}
	}
}

func (k *worker) release(r *run) {
	if s := &k.slots[r.Slot]; s.run == r {
		s.run = nil
		k.ask(r.Slot, s.last)
	}
}
