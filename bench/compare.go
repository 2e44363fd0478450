package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"runtime"
	"slices"
)

// A comparison is the results of a workload's contenders.
type comparison struct {
	workload workload
	results  []result
}

// A result is a contender's fastest run, or its failure.
type result struct {
	contender
	measurement
	runs int
	err  error
}

// compare runs the contenders in turn, so that a noisy minute hurts them alike.
// Every output must equal the first.
func (b *bench) compare(w workload, in string) comparison {
	c := comparison{workload: w}
	for _, contender := range w.contenders {
		switch {
		case !b.only.MatchString(contender.name):
		case b.prepare(contender, in):
			c.results = append(c.results, result{contender: contender})
		default:
			log.Printf("%s: left out %s, which is not set up here", w.name, contender.name)
		}
	}
	var first *result
	for run := range b.runs {
		for i := range c.results {
			r := &c.results[i]
			if r.err != nil || run > 0 && (w.once || b.once.MatchString(r.name)) {
				continue
			}
			m, err := b.measureWithRoom(w, &r.contender, in)
			switch {
			case err != nil || r.downloads:
			case first == nil:
				first = r
			case m.output != first.output:
				err = errors.New("its output is not that of " + first.name)
			}
			if r.err = err; err != nil {
				log.Printf("%s: %s: %v", w.name, r.name, err)
			} else if r.runs++; r.runs == 1 || m.wall < r.wall {
				r.measurement = m
			}
		}
	}
	return c
}

// measureWithRoom replaces c for as long as it runs out of memory.
func (b *bench) measureWithRoom(w workload, c *contender, in string) (measurement, error) {
	for {
		m, err := b.measure(w, *c, in)
		if err == nil || c.roomier == nil || !outOfMemory(err) {
			return m, err
		}
		log.Printf("%s: %s: out of memory", w.name, c.name)
		*c = *c.roomier
	}
}

func (c comparison) failed() bool {
	return slices.ContainsFunc(c.results, func(r result) bool { return r.err != nil })
}

func printHeading(out io.Writer) {
	fmt.Fprintf(out, "%d cores\n\n", runtime.GOMAXPROCS(0))
	fmt.Fprintln(out, "| Workload | Contender | Runs | Wall s | CPU s | Peak MiB | Times the first |\n|---|---|--:|--:|--:|--:|--:|")
}

func (c comparison) print(out io.Writer) {
	for _, r := range c.results {
		if r.err != nil {
			fmt.Fprintf(out, "| %s | %s | failed | | | | |\n", c.workload.name, r.name)
			continue
		}
		cpu, ratio := fmt.Sprintf("%.3g", r.cpu.Seconds()), ""
		if r.hostsScripts && r.ownCPU > 0 {
			cpu += fmt.Sprintf(" (%.0f%% its own)", 100*r.ownCPU.Seconds()/r.cpu.Seconds())
		}
		if first := c.results[0]; first.err == nil {
			ratio = fmt.Sprintf("%.2f", r.wall.Seconds()/first.wall.Seconds())
		}
		fmt.Fprintf(out, "| %s | %s | %d | %.3g | %s | %d | %s |\n", c.workload.name, r.name, r.runs, r.wall.Seconds(), cpu, r.peakBytes>>20, ratio)
	}
}
