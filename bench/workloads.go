package main

import (
	"fmt"
	"slices"
)

// A workload is one question, and the programs that answer it.
type workload struct {
	name       string
	input      input
	contenders []contender
	ordered    bool   // the order of the output's lines is part of the answer
	once       bool   // it takes too long to repeat
	readBack   string // a script that prints $OUT, if equal rows need not be equal bytes there
}

var groups = []struct {
	name      string
	workloads []workload
}{{"core", core}, {"cliffs", cliffs}, {"interfaces", interfaces}, {"stores", stores}}

// choose returns the workloads and groups of those names, or else all.
func choose(names []string) (chosen []workload, err error) {
	known := map[string]bool{}
	for _, g := range groups {
		for _, w := range g.workloads {
			known[g.name], known[w.name] = true, true
			if len(names) == 0 || slices.Contains(names, g.name) || slices.Contains(names, w.name) {
				chosen = append(chosen, w)
			}
		}
	}
	for _, name := range names {
		if !known[name] {
			return nil, fmt.Errorf("no group or workload %q; -help lists them", name)
		}
	}
	return chosen, nil
}

func isCore(w workload) bool {
	return slices.ContainsFunc(core, func(c workload) bool { return c.name == w.name })
}

// counting is a word count beside DuckDB's query and any other peers.
func counting(name string, in input, query string, others ...contender) workload {
	return workload{name: name, input: in, contenders: append([]contender{quern("quern wordcount"), duckdb(query)}, others...)}
}

// sorting is a sort beside DuckDB's and any other peers.
func sorting(name string, in input, others ...contender) workload {
	return workload{name: name, input: in, ordered: true, contenders: append([]contender{quern("quern sort"), duckdb(sortLines)}, others...)}
}
