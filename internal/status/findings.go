package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
)

// A finding is made only where the thing was both out of line and worth time.
const (
	outOfLine     = 3 // times the usual
	leastLoss     = Seconds(0.1)
	leastShare    = 0.1 // of the job's time
	leastWait     = Seconds(2)
	tinyTask      = Seconds(0.02)
	manyTasks     = 1000
	namedAtMost   = 3
	leastAttempts = 3 // to tell what is usual
)

var succeeded = schedule.Succeeded.String()

// An inquiry looks through a job's record.
type inquiry struct {
	*Report
	attempts []Attempt
	found    []Finding
}

func find(report *Report, attempts []Attempt) []Finding {
	q := &inquiry{Report: report, attempts: attempts, found: []Finding{}}
	q.failures()
	q.lostWorkers()
	for _, p := range report.Partitions {
		q.skew(p)
	}
	q.slowWorkers()
	q.spills()
	q.unevenMaps()
	q.lateStart()
	return q.found
}

func (q *inquiry) say(kind, format string, args ...any) {
	q.found = append(q.found, Finding{kind, fmt.Sprintf(format, args...)})
}

func (q *inquiry) matters(loss Seconds) bool { return loss >= max(leastLoss, leastShare*q.Elapsed) }

// where returns the attempts that match.
func (q *inquiry) where(match func(*Attempt) bool) (matches []*Attempt) {
	for i := range q.attempts {
		if a := &q.attempts[i]; match(a) {
			matches = append(matches, a)
		}
	}
	return matches
}

// sized returns the attempts of a phase that succeeded, or are running and know their size.
func (q *inquiry) sized(stage int, phase task.Phase) []*Attempt {
	return q.where(func(a *Attempt) bool {
		return a.Stage == stage && a.Phase == string(phase) && (a.Outcome == succeeded || a.Outcome == stillRunning && a.Bytes > 0)
	})
}

func (a *Attempt) took() Seconds { return a.End - a.Start }

func (q *inquiry) name(a *Attempt) string {
	return fmt.Sprintf("%s %d", q.Job.Label(a.Stage, a.Phase), a.Task)
}

func (q *inquiry) failures() {
	failed, hung := schedule.Failed.String(), schedule.Hung.String()
	attempts := q.where(func(a *Attempt) bool { return a.Outcome == failed || a.Outcome == hung })
	if len(attempts) == 0 || q.State == Failed { // the job's error says it better
		return
	}
	q.say("failures", "%s failed. The first was at %s, on %s: %s",
		Count(len(attempts), "attempt"), q.name(attempts[0]), attempts[0].Worker, firstLine(attempts[0].Error))
}

func (q *inquiry) lostWorkers() {
	var lost []string
	for _, e := range q.Events {
		if e.Kind == WorkerLost && !slices.Contains(lost, e.Worker) {
			lost = append(lost, e.Worker)
		}
	}
	if len(lost) == 0 {
		return
	}
	names := strings.Join(lost[:min(len(lost), namedAtMost)], ", ")
	if len(lost) > namedAtMost {
		names += " and others"
	}
	redone := q.where(func(a *Attempt) bool { return a.Redo })
	q.say("lost-workers", "The job lost %s (%s). That cut %s short, and made it run %s again.",
		Count(len(lost), "worker"), names, Count(q.Outcomes[schedule.Lost.String()], "attempt"), Count(len(redone), "finished map"))
}

func (q *inquiry) skew(p Partitions) {
	reduces := q.sized(p.Stage, task.Reducing)
	largest, usual, ok := outlier(reduces)
	if !ok || !q.matters(largest.took()-usual.took()) {
		return
	}
	advice := "More --reducers, or another partitioner, would spread it."
	if i := slices.IndexFunc(p.Heaviest, func(k Key) bool { return k.Partition == largest.Task }); i >= 0 {
		key, values := p.Heaviest[i], Count(p.Heaviest[i].Values, "value")
		if key.AtLeast {
			values = "at least " + values
		}
		advice = fmt.Sprintf("Its heaviest key is %s, with %s. One task gets all of a key's values: combine them in the maps, or split the key.", key.Key, values)
	}
	q.say("skew", "The partition of %s is skewed: %s in %v, against a typical %s in %v. %s",
		q.name(largest), Bytes(largest.Bytes), largest.took(), Bytes(usual.Bytes), usual.took(), advice)
}

// outlier returns the attempts with the most and the median input, and whether
// the first is out of line.
func outlier(attempts []*Attempt) (largest, usual *Attempt, ok bool) {
	if len(attempts) < 2 {
		return nil, nil, false
	}
	slices.SortFunc(attempts, func(a, b *Attempt) int { return cmp.Compare(a.Bytes, b.Bytes) })
	largest, usual = attempts[len(attempts)-1], attempts[(len(attempts)-1)/2]
	return largest, usual, largest.Bytes > outOfLine*usual.Bytes
}

// A pace sums up some maps.
type pace struct {
	attempts int
	bytes    int64
	time     Seconds
}

func (p pace) rate() float64 { return float64(p.bytes) / float64(p.time) }

// slowWorkers compares each worker with the rest on the maps of each stage, which
// are alike. A map that its backup overtook counts for as far as it came.
func (q *inquiry) slowWorkers() {
	superseded, slow := schedule.Superseded.String(), map[string]bool{}
	for stage := range q.Job.Stages {
		all, each := pace{}, map[string]pace{}
		for _, a := range q.where(func(a *Attempt) bool {
			return a.Stage == stage && a.Phase == string(task.Mapping) && (a.Outcome == succeeded || a.Outcome == superseded && !a.Backup)
		}) {
			own := each[a.Worker]
			each[a.Worker] = pace{own.attempts + 1, own.bytes + a.Done, own.time + a.took()}
			all = pace{all.attempts + 1, all.bytes + a.Done, all.time + a.took()}
		}
		for _, w := range q.Workers {
			own := each[w.ID]
			rest := pace{all.attempts - own.attempts, all.bytes - own.bytes, all.time - own.time}
			if rest.attempts < leastAttempts || !q.matters(own.time) || own.rate()*outOfLine > rest.rate() || slow[w.ID] || len(slow) == namedAtMost {
				continue
			}
			slow[w.ID] = true
			q.say("slow-worker", "Worker %s, on host %s, is slow: its maps read %s, and the others' %s.%s",
				w.ID, w.Host, Rate(own.rate()), Rate(rest.rate()), q.backupsWon())
		}
	}
}

func (q *inquiry) backupsWon() string {
	won := q.where(func(a *Attempt) bool { return a.Backup && a.Outcome == succeeded })
	if len(won) == 0 {
		return ""
	}
	return fmt.Sprintf(" A backup finished first in %s.", Count(len(won), "task"))
}

func (q *inquiry) spills() {
	var most int64
	var time Seconds
	spilled := q.where(func(a *Attempt) bool { return a.Spills > 0 && a.Outcome == succeeded })
	for _, a := range spilled {
		most, time = max(most, a.Spills), time+a.took()
	}
	if q.matters(time) {
		q.say("spills", "%s outgrew the sort buffer, wrote up to %d spills and had to merge them. "+
			"About %[2]d times the --memory for the same --slots, or a --split-size that much smaller, would avoid that.", Count(len(spilled), "map"), most)
	}
}

func (q *inquiry) unevenMaps() {
	for stage := range q.Job.Stages {
		maps := q.sized(stage, task.Mapping)
		largest, usual, ok := outlier(maps)
		if ok && q.matters(largest.took()-usual.took()) && largest.took() > q.Elapsed/2 {
			q.say("large-split", "The input of %s is outsized: %s in %v, against a typical %s. It is %s. "+
				"A file that cannot be split, such as a gzip file, is better stored as several.",
				q.name(largest), Bytes(largest.Bytes), largest.took(), Bytes(usual.Bytes), largest.Input)
		}
		if len(maps) >= manyTasks && usual.took() < tinyTask {
			q.say("tiny-tasks", "A typical one of the %s read %s in %v, so starting and recording tasks is much of the work. "+
				"A larger --split-size would make fewer.", Count(len(maps), "map"), Bytes(usual.Bytes), usual.took())
		}
	}
}

func (q *inquiry) lateStart() {
	if len(q.attempts) == 0 {
		return
	}
	if wait := q.attempts[0].Start; wait >= leastWait && q.matters(wait) {
		q.say("late-start", "The first task started after %v, which went on finding the input and waiting for workers.", wait)
	}
}
