package schedule

import (
	"cmp"
	"slices"
	"time"
)

const (
	// slowFactor is how many times the usual time makes an attempt slow.
	slowFactor = 3
	// minSlowTime keeps the jitter of very short tasks from counting as slowness.
	minSlowTime = 500 * time.Millisecond
	// One slot in this many may run a backup.
	slotsPerBackup = 4
)

// speed is the verdict on a worker's latest work.
type speed uint8

const (
	normal speed = iota
	slow
)

// pace sums up the attempts of a phase that have succeeded.
type pace struct {
	attempts int
	bytes    int64
	time     time.Duration
}

// usual returns how long an attempt at so many bytes should take. A big task is
// allowed more than the mean, but a small one no less: some costs are fixed.
func (p pace) usual(bytes int64) time.Duration {
	if p.attempts == 0 {
		return 0
	}
	mean := p.time / time.Duration(p.attempts)
	if p.bytes == 0 {
		return mean
	}
	return max(mean, time.Duration(float64(p.time)*float64(bytes)/float64(p.bytes)))
}

// isSlow judges by bytes per second, once there is something to compare with:
// empty partitions say nothing about how long a full one should take.
func (p pace) isSlow(bytes int64, took time.Duration) bool {
	known := p.attempts > 0 && (p.bytes > 0 || bytes == 0)
	return known && took > max(minSlowTime, slowFactor*p.usual(bytes))
}

// learnPace takes in an attempt that has succeeded.
func (s *Scheduler) learnPace(a *attempt, reportedBytes int64) {
	p := &a.task.phase.pace
	bytes, took := cmp.Or(a.size(), reportedBytes), s.clock-a.started
	a.worker.speed = normal
	if p.isSlow(bytes, took) {
		a.worker.speed = slow
	}
	p.attempts++
	p.bytes += bytes
	p.time += took
}

func (a *attempt) size() int64 { return cmp.Or(a.task.input.Bytes, a.progress.Total) }

// timeLeft extends the attempt's rate so far. One that has stood still is
// expected to do so for as long again.
func (a *attempt) timeLeft(clock time.Duration) time.Duration {
	stood := clock - a.movedAt
	done, total := a.progress.Done, a.progress.Total
	if done <= 0 || total <= done {
		return stood
	}
	const forever = float64(1 << 60)
	rest := min(forever, float64(a.movedAt-a.started)*float64(total-done)/float64(done))
	return max(stood, time.Duration(rest)-stood)
}

// straggler is an attempt that a backup would probably beat.
type straggler struct {
	*attempt
	left time.Duration
}

// findStragglers marks slow workers, and lists the attempts on them that are worth
// backing up, most time left first.
func (s *Scheduler) findStragglers() {
	r := s.round
	r.stragglers = r.stragglers[:0]
	for _, w := range s.workers {
		for a := range w.attempts {
			pace, left := a.task.phase.pace, a.timeLeft(s.clock)
			if pace.isSlow(a.size(), s.clock-a.started+left) {
				w.speed = slow
			}
			// With no progress to go by, the worker's record decides.
			beatable := a.progress.Done == 0 || left > pace.usual(a.size())
			if s.config.Backups && w.speed == slow && beatable && a.isAlone() {
				r.stragglers = append(r.stragglers, straggler{a, left})
			}
		}
	}
	slices.SortStableFunc(r.stragglers, func(a, b straggler) int { return cmp.Compare(b.left, a.left) })
}

// isAlone reports whether the attempt is running, and its task has no other.
func (a *attempt) isAlone() bool { return len(a.task.running) == 1 && a.task.running[0] == a }

func (s *Scheduler) hasRoomForBackup() bool {
	return s.round.backups < max(1, s.usableSlots/slotsPerBackup)
}

// pickStraggler takes the task of p that most needs a backup on w.
func (s *Scheduler) pickStraggler(p *phase, w *worker) *task {
	if !s.hasRoomForBackup() {
		return nil
	}
	r := s.round
	for i, a := range r.stragglers {
		t := a.task
		if t.phase == p && a.isAlone() && !slices.Contains(t.failedOn, w) && s.isApart(w, a.worker) {
			r.stragglers = slices.Delete(r.stragglers, i, i+1)
			return t
		}
	}
	return nil
}

// isApart reports whether w is as far from another worker as the cluster allows.
func (s *Scheduler) isApart(w, other *worker) bool {
	elsewhere := func(w *worker) bool { return w.host != other.host }
	return elsewhere(w) || w != other && !s.anyUsable(elsewhere)
}
