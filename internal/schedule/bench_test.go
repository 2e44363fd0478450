package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/quern/quern/internal/schedule"
)

// bigJob drives the scheduler through a round on many one-slot hosts, each of
// whose attempts lasts one to four heartbeats. Each split has three replicas.
type bigJob struct {
	scheduler *schedule.Scheduler
	rng       *rand.Rand
	now       time.Duration
	hosts     map[schedule.WorkerID]*bigHost

	events, localMaps int
	done              bool
}

type bigHost struct {
	running   schedule.Assign
	beatsLeft int
	held      []schedule.AttemptID
}

func runBigJob(maps, reduces, workers int) *bigJob {
	j := &bigJob{
		scheduler: schedule.New(schedule.Config{WorkerTimeout: 10 * time.Second, TaskTimeout: time.Minute, Backups: true}),
		rng:       rand.New(rand.NewPCG(1, 2)),
		hosts:     map[schedule.WorkerID]*bigHost{},
	}
	names := make([]string, workers)
	for i := range names {
		names[i] = fmt.Sprint("host", i)
		j.hosts[names[i]] = new(bigHost)
		j.scheduler.Join(0, schedule.Join{Worker: names[i], Host: names[i], Slots: 1})
		j.scheduler.Ask(0, schedule.Ask{Worker: names[i]})
	}
	anyHost := func() string { return names[j.rng.IntN(workers)] }
	round := schedule.Round{Reduces: reduces}
	for range maps {
		round.Maps = append(round.Maps, schedule.Split{Bytes: 64 << 20, Hosts: []string{anyHost(), anyHost(), anyHost()}})
	}
	j.scheduler.StartRound(0, round)
	j.obey()

	const ticksPerBeat = int(heartbeatInterval / schedule.TickInterval)
	for tick := 0; !j.done; tick++ {
		j.now += schedule.TickInterval
		j.scheduler.Tick(j.now)
		j.obey()
		for i := tick % ticksPerBeat; i < workers; i += ticksPerBeat {
			j.beat(names[i], uint64(tick+1))
		}
	}
	return j
}

func (j *bigJob) beat(id schedule.WorkerID, seq uint64) {
	h := j.hosts[id]
	beat := schedule.Heartbeat{Worker: id, Seq: seq, Held: h.held}
	if h.beatsLeft > 0 {
		beat.Running = []schedule.Progress{{Attempt: h.running.Attempt, Activity: seq}}
	}
	j.scheduler.Heartbeat(j.now, beat)
	finished := h.running
	h.beatsLeft--
	if h.beatsLeft == 0 {
		if finished.Task.Kind == schedule.Map {
			h.held = append(h.held, finished.Attempt)
		}
		j.obey()
		j.scheduler.Report(j.now, schedule.Report{Attempt: finished.Attempt})
		j.obey()
		j.scheduler.Ask(j.now, schedule.Ask{Worker: id, Last: finished.Attempt})
	}
	j.obey()
}

// obey follows each event.
func (j *bigJob) obey() {
	j.events++
	for _, command := range j.scheduler.Commands() {
		switch c := command.(type) {
		case schedule.Assign:
			h := j.hosts[c.Worker]
			h.running, h.beatsLeft = c, 1+j.rng.IntN(4)
		case schedule.Accept:
			if j.hosts[c.Worker].running.Local {
				j.localMaps++
			}
		case schedule.RoundDone:
			j.done = true
		case schedule.JobFailed:
			panic(c.Reason)
		}
	}
}

func TestMostMapsAreLocal(t *testing.T) {
	const maps = 10_000
	if local := runBigJob(maps, 10, 100).localMaps; local <= maps*95/100 {
		t.Errorf("%d of %d maps ran beside their input", local, maps)
	}
}

// BenchmarkBigJob counts the driver's time and memory as the scheduler's.
func BenchmarkBigJob(b *testing.B) {
	const maps, reduces, workers = 200_000, 5_000, 2_000
	var job *bigJob
	for b.Loop() {
		job = runBigJob(maps, reduces, workers)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(job.events*b.N)/b.Elapsed().Seconds(), "events/s")
	b.ReportMetric(100*float64(job.localMaps)/maps, "%local")
	b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
}
