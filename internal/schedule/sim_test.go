package schedule_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"testing"
	"time"

	"github.com/quern/quern/internal/schedule"
)

var (
	seedFlag  = flag.Uint64("seed", 0, "replay this seed of the simulation, with a trace")
	seedsFlag = flag.Uint64("seeds", 5000, "how many seeds to simulate")
)

// TestSimulation runs whole jobs on a simulated cluster around the real scheduler.
// Each seed is a different job with different faults. The faults stop after a
// while, except for full disks and some partitions, and then the job must end.
// sim_check_test.go says what must hold on the way.
func TestSimulation(t *testing.T) {
	first, last := uint64(1), *seedsFlag
	if *seedFlag != 0 {
		first, last = *seedFlag, *seedFlag
	}
	var total tally
	for seed := first; seed <= last; seed++ {
		w := randomWorld(seed)
		if *seedFlag != 0 {
			w.trace = func(line string) { t.Log(line) }
		}
		if err := w.run(); err != nil {
			t.Fatalf("seed %d: %v\nreplay with: go test ./internal/schedule -run 'TestSimulation$' -seed %d", seed, err, seed)
		}
		total.add(w.tally)
	}
	t.Logf("%+v", total)
	if last-first >= 1000 {
		total.checkCoverage(t)
	}
}

func TestSimulationReplays(t *testing.T) {
	for seed := range uint64(50) {
		var traces [2][]byte
		for i := range traces {
			w := randomWorld(seed)
			w.trace = func(line string) { traces[i] = append(traces[i], line...) }
			if err := w.run(); err != nil {
				t.Fatal(err)
			}
		}
		if string(traces[0]) != string(traces[1]) {
			t.Fatalf("seed %d ran differently the second time", seed)
		}
	}
}

// simTask is the work that a task stands for.
type simTask struct {
	schedule.Split
	takes    time.Duration
	random   bool // a map that may give another output each time
	poisoned bool // it always fails
}

type simRound [2][]simTask // by kind

// odds are the chances of the faults that strike single messages and attempts.
type odds struct {
	drop, double, delay float64
	fail, hang, retry   float64
	strike              float64 // that a bigger fault follows a completion
}

// world is a cluster, its network and its shared storage.
type world struct {
	rng    *rand.Rand
	now    time.Duration
	agenda []timer // a binary heap
	trace  func(line string)

	job    []simRound
	config schedule.Config
	tick   time.Duration
	odds   odds
	// muteReduces keeps reduces from reporting their size or progress.
	muteReduces bool

	coordinator *coordinator
	deposed     *coordinator // of an earlier epoch, and perhaps still running
	workers     []*worker
	cuts        map[[2]string]bool // pairs of hosts that cannot reach each other

	journal []record
	durable int                             // so many records survive a crash
	files   map[schedule.AttemptID][]uint64 // final output: the map digests that went into it

	history
	ended bool
}

func newWorld(seed uint64) *world {
	return &world{
		rng:     rand.New(rand.NewPCG(seed, 0)),
		tick:    schedule.TickInterval,
		config:  schedule.Config{WorkerTimeout: workerTimeout, Backups: true, MoreWorkers: true},
		cuts:    map[[2]string]bool{},
		files:   map[schedule.AttemptID][]uint64{},
		history: newHistory(),
	}
}

// violation is what the simulation panics with when a rule is broken.
type violation string

func (w *world) failf(format string, args ...any) {
	panic(violation(fmt.Sprintf(format, args...)))
}

func (w *world) run() (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case violation:
			err = fmt.Errorf("at %v: %s", w.now, p)
		default:
			err = fmt.Errorf("at %v: panic: %v\n%s", w.now, p, debug.Stack())
		}
	}()
	w.startCoordinator()
	for !w.ended {
		if w.now > 20*time.Minute {
			w.failf("the job does not end: %+v", w.coordinator.scheduler.Workers())
		}
		next := w.popTimer()
		w.now = next.at
		next.do()
	}
	return nil
}

func (w *world) log(what string, detail any) {
	if w.trace != nil {
		w.trace(fmt.Sprintf("%9.3fs %s %+v", w.now.Seconds(), what, detail))
	}
}

func (w *world) chance(p float64) bool { return p > 0 && w.rng.Float64() < p }

func (w *world) between(low, high time.Duration) time.Duration {
	return low + time.Duration(w.rng.Int64N(int64(high-low)))
}

// process is something that can be paused and killed.
type process struct {
	dead        bool
	pausedUntil time.Duration
}

// after runs do in process p, later if p is paused then and never if it is dead.
// With a nil p it belongs to the world.
func (w *world) after(d time.Duration, p *process, do func()) {
	w.agenda = append(w.agenda, timer{at: w.now + d, in: p, do: do})
	for i := len(w.agenda) - 1; i > 0 && w.agenda[i].at < w.agenda[(i-1)/2].at; i = (i - 1) / 2 {
		w.agenda[i], w.agenda[(i-1)/2] = w.agenda[(i-1)/2], w.agenda[i]
	}
}

type timer struct {
	at time.Duration
	in *process
	do func()
}

// popTimer returns the next timer that is due to run. It does without
// container/heap, whose allocations would be much of the simulation's time.
func (w *world) popTimer() timer {
	for {
		next, heap := w.agenda[0], w.agenda[:len(w.agenda)-1]
		w.agenda[0] = w.agenda[len(heap)]
		w.agenda = heap
		for i, child := 0, 1; child < len(heap); i, child = child, 2*child+1 {
			if child+1 < len(heap) && heap[child+1].at < heap[child].at {
				child++
			}
			if heap[i].at <= heap[child].at {
				break
			}
			heap[i], heap[child] = heap[child], heap[i]
		}
		switch p := next.in; {
		case p == nil || !p.dead && p.pausedUntil <= next.at:
			return next
		case !p.dead:
			w.after(p.pausedUntil-w.now+w.latency(), p, next.do)
		}
	}
}

func (w *world) latency() time.Duration { return w.between(100*time.Microsecond, time.Millisecond) }

// send delivers a message to a process no times, once or twice.
func (w *world) send(to *process, deliver func()) {
	if w.chance(w.odds.drop) {
		return
	}
	if w.chance(w.odds.double) {
		w.after(w.between(0, 3*time.Second), to, deliver)
	}
	if w.chance(w.odds.delay) {
		w.after(w.between(0, 3*time.Second), to, deliver)
		return
	}
	w.after(w.latency(), to, deliver)
}
