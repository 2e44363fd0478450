// Bench times Quern beside the peers that are installed, and checks that they
// all give the same output. Run it from the repository:
//
//	go run ./bench [flags] [GROUP | WORKLOAD]...
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A bench is one invocation's settings.
type bench struct {
	dir        string // of inputs, programs and output
	mb, runs   int
	seed       uint64
	only, once regexp.Regexp // of contenders' names
	keep       bool
	python     string
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.dir, "dir", filepath.Join(os.TempDir(), "quern-bench"), "work in `DIR`, which should be on disk")
	flag.IntVar(&b.mb, "mb", 1000, "size of an input in MB")
	flag.IntVar(&b.runs, "runs", 3, "runs of each contender, of which the fastest counts")
	flag.Uint64Var(&b.seed, "seed", 1, "seed of the inputs")
	flag.TextVar(&b.only, "only", regexp.MustCompile(""), "run only the contenders that match `REGEXP`")
	flag.TextVar(&b.once, "once", regexp.MustCompile("Spark|Hadoop"), "give one run to the contenders that match `REGEXP`")
	flag.BoolVar(&b.keep, "keep", false, "keep the inputs that this run makes, for the next")
	chart := flag.String("chart", "", "draw the core results in `FILE.svg`")
	flag.Usage = usage
	flag.Parse()
	if err := b.main(flag.Args(), *chart); err != nil {
		log.Fatal(err)
	}
}

func usage() {
	log.Print("Usage: go run ./bench [flags] [GROUP | WORKLOAD]...\n\n")
	for _, g := range groups {
		var names []string
		for _, w := range g.workloads {
			names = append(names, w.name)
		}
		log.Printf("%s: %s\n\n", g.name, strings.Join(names, " "))
	}
	flag.PrintDefaults()
}

func (b *bench) main(names []string, chart string) error {
	if b.mb < 1 || b.runs < 1 {
		return errors.New("-mb and -runs must be at least 1")
	}
	workloads, err := choose(names)
	if err != nil {
		return err
	}
	if chart != "" && !slices.ContainsFunc(workloads, isCore) {
		return errors.New("-chart draws the core workloads, and none of them is asked for")
	}
	if err := b.setUp(); err != nil {
		return err
	}
	comparisons, err := b.run(workloads, os.Stdout)
	if chart != "" {
		err = errors.Join(err, os.WriteFile(chart, drawChart(b.mb, comparisons), 0o644))
	}
	return err
}

// setUp builds the programs, and finds Python.
func (b *bench) setUp() (err error) {
	if b.dir, err = filepath.Abs(b.dir); err != nil {
		return err
	}
	// python3 may be a version manager's script, whose time is not a peer's.
	python, _ := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output()
	b.python = strings.TrimSpace(string(python))
	return runQuietly(exec.Command("go", "build", "-o", filepath.Join(b.dir, "bin")+"/", "./cmd/quern", "./examples/...", "./bench/typed"))
}

// run prints each workload's results as they come. A failure does not stop it.
func (b *bench) run(workloads []workload, out io.Writer) (comparisons []comparison, err error) {
	printHeading(out)
	var failed []string
	made := map[string]bool{}
	for i, w := range workloads {
		in := b.dirOf(w.input)
		if _, err := os.Stat(in); err != nil {
			if err := b.generate(w.input); err != nil {
				log.Printf("%s: left out: %v", w.name, err)
				if !errors.Is(err, errNotInstalled) {
					failed = append(failed, w.name)
				}
				continue
			}
			made[in] = true
		}
		c := b.compare(w, in)
		c.print(out)
		comparisons = append(comparisons, c)
		if c.failed() {
			failed = append(failed, w.name)
		}
		needed := slices.ContainsFunc(workloads[i+1:], func(later workload) bool { return b.dirOf(later.input) == in })
		if made[in] && !needed && !b.keep {
			err = errors.Join(err, os.RemoveAll(in))
		}
	}
	if len(failed) > 0 {
		err = errors.Join(err, fmt.Errorf("failed: %s", strings.Join(failed, ", ")))
	}
	return comparisons, err
}
