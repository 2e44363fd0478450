package schedule_test

import (
	"fmt"
	"time"

	"github.com/quern/quern/internal/schedule"
)

// record is an entry in the journal.
type record struct {
	round int
	schedule.Completion
}

// coordinator is the least shell that the package comment allows.
type coordinator struct {
	process
	world     *world
	scheduler *schedule.Scheduler
	round     int
	crashIn   int // commands left before it crashes, if above 0
	view
}

func (w *world) startCoordinator() {
	w.config.Epoch++
	w.log("EPOCH", w.config.Epoch)
	c := &coordinator{world: w, scheduler: schedule.New(w.config), view: newView()}
	w.coordinator = c
	c.startRound()
	var tick func()
	tick = func() {
		c.scheduler.Tick(w.now)
		c.obey()
		w.after(w.tick, &c.process, tick)
	}
	w.after(w.tick, &c.process, tick)
}

// crash loses any part of the journal's tail that was not yet durable.
func (c *coordinator) crash() {
	w := c.world
	c.dead = true
	w.journal = w.journal[:w.durable+w.rng.IntN(len(w.journal)-w.durable+1)]
	w.log("FAULT coordinator crashes, leaving", w.journal)
	w.after(w.between(0, time.Second), nil, w.startCoordinator)
}

func (c *coordinator) startRound() {
	w := c.world
	tasks := w.job[c.round]
	round := schedule.Round{Reduces: len(tasks[schedule.Reduce])}
	for _, t := range tasks[schedule.Map] {
		round.Maps = append(round.Maps, t.Split)
	}
	for _, r := range w.journal {
		if r.round == c.round {
			round.Restored = append(round.Restored, r.Completion)
		}
	}
	c.resetView(round)
	c.scheduler.StartRound(w.now, round)
	c.obey()
}

// obey carries out the commands of the last event.
func (c *coordinator) obey() {
	w := c.world
	for _, command := range c.scheduler.Commands() {
		if c.crashIn--; c.crashIn == 0 {
			c.crash()
		}
		if c.dead {
			return
		}
		if w.trace != nil {
			w.log(fmt.Sprintf("  %T", command), command)
		}
		c.check(command)
		c.carryOut(command)
	}
}

func (c *coordinator) carryOut(command schedule.Command) {
	w := c.world
	switch command := command.(type) {
	case schedule.Assign:
		k, round := w.worker(command.Worker), c.round
		w.send(&k.process, func() { k.begin(command, round, c) })
	case schedule.Cancel:
		k := w.worker(command.Worker)
		w.send(&k.process, func() { k.cancel(command.Attempt) })
	case schedule.Accept:
		if c.holdsJournal() {
			w.journal = append(w.journal, record{c.round, command.Completion})
			w.maybeStrike(command)
		}
	case schedule.Ended:
		if command.Outcome != schedule.Succeeded {
			delete(w.files, command.Attempt)
		}
	case schedule.Revoke:
		w.durable = len(w.journal)
		delete(w.files, command.Attempt)
	case schedule.RoundDone:
		if c.holdsJournal() {
			c.finishRound()
		}
	case schedule.JobFailed:
		if c.holdsJournal() {
			w.tally.Failed++
			w.ended = true
		}
	}
}

// holdsJournal ends a deposed coordinator as soon as it would write anything.
func (c *coordinator) holdsJournal() bool {
	c.dead = c != c.world.coordinator
	return !c.dead
}

func (c *coordinator) finishRound() {
	w := c.world
	w.durable = len(w.journal)
	if c.round+1 == len(w.job) {
		w.tally.Finished++
		w.ended = true
		return
	}
	c.round++
	c.startRound()
}
