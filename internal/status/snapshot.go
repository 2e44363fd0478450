package status

import (
	"cmp"
	"maps"
	"slices"

	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
)

// heaviestKeys is how many a stage lists.
const heaviestKeys = 10

// Summary takes a snapshot whose cost does not grow with the tasks.
func (r *Recorder) Summary() Summary {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.summary()
}

func (r *Recorder) summary() Summary {
	s := Summary{
		Format: Format, Version: Version, Job: r.job, State: r.state, Error: r.failure,
		Started: r.started, Elapsed: r.ended, Waiting: r.waiting, Phases: r.phases(), Workers: list(r.workers),
		Counters: map[string]int64{}, Outcomes: maps.Clone(r.outcomes), Backups: r.backups,
	}
	maps.Copy(s.Counters, r.counters)
	if !r.state.Final() {
		s.Elapsed = r.clock()
	}
	return s
}

// Events returns those after the first seen.
func (r *Recorder) Events(seen int) []Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return list(r.events[seen:])
}

// Report takes a whole snapshot, with the attempts in the order of their starts.
func (r *Recorder) Report() Report {
	r.mu.Lock()
	defer r.mu.Unlock()
	report := r.report()
	report.Attempts = list(r.attempts)
	return report
}

// Update is like Report, but of the attempts that have ended it leaves out the
// first seen. It returns the value of seen for the next call.
func (r *Recorder) Update(seen int) (Report, int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	report := r.report()
	report.Attempts = make([]Attempt, 0, len(r.ends)-seen+len(r.running))
	for _, i := range r.ends[seen:] {
		report.Attempts = append(report.Attempts, r.attempts[i])
	}
	for _, live := range r.running {
		report.Attempts = append(report.Attempts, r.attempts[live.index])
	}
	return report, len(r.ends)
}

func (r *Recorder) report() Report {
	report := Report{
		Summary: r.summary(), Events: list(r.events), Throughput: list(r.samples),
		Skipped: r.skippedRecords(), Partitions: []Partitions{},
	}
	for _, round := range r.rounds {
		if reduces := round.phases[schedule.Reduce].winners; len(reduces) > 0 {
			report.Partitions = append(report.Partitions, partitions(round.stage, reduces))
		}
	}
	for _, live := range r.running {
		a := &r.attempts[live.index]
		if a.End = report.Elapsed; live.fetched && live.task.Kind == schedule.Reduce {
			report.Partitions[len(report.Partitions)-1].Bytes[a.Task] = a.Bytes
		}
	}
	report.Findings = find(&report, r.attempts)
	return report
}

func (r *Recorder) skippedRecords() []Skipped {
	records := []Skipped{}
	add := func(skipped []task.Skipped) {
		for _, s := range skipped {
			records = append(records, Skipped(s))
		}
	}
	add(r.skipped)
	for _, round := range r.rounds {
		for _, winner := range round.phases[schedule.Map].winners {
			if winner != nil && round.isMain() && r.state != Succeeded {
				add(winner.Skipped)
			}
		}
	}
	return records
}

func partitions(stage int, reduces []*task.Result) Partitions {
	p := Partitions{Stage: stage, Bytes: make([]int64, len(reduces)), Heaviest: []Key{}}
	for i, winner := range reduces {
		if p.Bytes[i] = -1; winner == nil {
			continue
		}
		p.Bytes[i] = winner.Bytes
		if key := winner.Heaviest; key.Values > 1 {
			p.Heaviest = append(p.Heaviest, Key{key.Key, key.Values, key.AtLeast, i})
		}
	}
	slices.SortFunc(p.Heaviest, func(a, b Key) int { return cmp.Or(cmp.Compare(b.Values, a.Values), a.Partition-b.Partition) })
	p.Heaviest = p.Heaviest[:min(len(p.Heaviest), heaviestKeys)]
	return p
}

// list copies s, to a slice that is never null in JSON.
func list[T any](s []T) []T { return append([]T{}, s...) }
