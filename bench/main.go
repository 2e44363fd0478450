// Bench times Quern beside the peers that are installed, on generated input,
// and checks that they all give the same output. Run it from the repository:
//
//	go run ./bench [-mb 1000] [-runs 3] [WORKLOAD...]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// A bench is one invocation's settings and its directory of inputs and programs.
type bench struct {
	dir        string
	mb, runs   int
	seed       uint64
	contenders *regexp.Regexp
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.dir, "dir", filepath.Join(os.TempDir(), "quern-bench"), "keep inputs and programs in `DIR`, which should be on disk")
	flag.IntVar(&b.mb, "mb", 1000, "size of each input in MB")
	flag.IntVar(&b.runs, "runs", 3, "runs of each contender, of which the fastest counts")
	flag.Uint64Var(&b.seed, "seed", 1, "seed of the inputs")
	only := flag.String("only", "", "run only the contenders that match `REGEXP`")
	flag.Parse()
	var err error
	if b.contenders, err = regexp.Compile(*only); err == nil {
		err = b.run(flag.Args())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(names []string) (err error) {
	if b.dir, err = filepath.Abs(b.dir); err != nil {
		return err
	}
	var known []string
	for _, w := range workloads {
		known = append(known, w.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("no workload %q; there are: %s", name, strings.Join(known, ", "))
		}
	}
	build := exec.Command("go", "build", "-o", filepath.Join(b.dir, "bin")+"/", "./cmd/quern", "./examples/...")
	if text, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w\n%s", err, text)
	}
	fmt.Printf("%d cores, best of %d\n\n", runtime.GOMAXPROCS(0), b.runs)
	fmt.Println("| Workload | Contender | Wall s | CPU s | Peak MiB | Times the first |\n|---|---|--:|--:|--:|--:|")
	for _, w := range workloads {
		if len(names) == 0 || slices.Contains(names, w.name) {
			if err := b.compare(w); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
		}
	}
	return nil
}

// compare runs the contenders in turn, so that a noisy minute hurts them alike.
func (b *bench) compare(w workload) error {
	in, err := b.generate(w.input)
	if err != nil {
		return err
	}
	contenders := slices.DeleteFunc(slices.Clone(w.contenders), func(c contender) bool {
		if !b.contenders.MatchString(c.name) {
			return true
		}
		missing := c.needs != "" && b.shell(c.needs, in).Run() != nil
		if missing {
			log.Printf("%s: left out %s, which is not set up here", w.name, c.name)
		}
		return missing
	})
	best := make([]measurement, len(contenders))
	for run := range b.runs {
		for i, c := range contenders {
			m, err := b.measure(c, in, w.ordered)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			if run == 0 || m.wall < best[i].wall {
				best[i] = m
			}
			if !c.downloads && m.output != best[0].output {
				return fmt.Errorf("the output of %s is not that of %s", c.name, contenders[0].name)
			}
		}
	}
	for i, m := range best {
		fmt.Printf("| %s | %s | %.3g | %.3g | %d | %.2f |\n", w.name, contenders[i].name,
			m.wall.Seconds(), m.cpu.Seconds(), m.peakBytes>>20, m.wall.Seconds()/best[0].wall.Seconds())
	}
	return nil
}
