//go:build unix

package clustertest

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/disk"
)

const (
	controlVariable  = "CLUSTERTEST_CONTROL"  // the directory of traps and visits
	nameVariable     = "CLUSTERTEST_NAME"     // of the process that the test started
	slowdownVariable = "CLUSTERTEST_SLOWDOWN" // multiplies the job's sleeps
	dieVariable      = "CLUSTERTEST_DIE_AT"   // see dieInCommit

	numbersPerMap = 100
	lineSize      = len("0000\n")
	keys          = 128
	maps          = 8
	reduces       = 4

	numbersCounter = "test.numbers"
	keysCounter    = "test.keys"
)

func TestMain(m *testing.M) {
	if os.Getenv(controlVariable) == "" {
		os.Exit(m.Run())
	}
	showLife()
	if step, ok := os.LookupEnv(dieVariable); ok {
		dieInCommit(step)
	}
	var j job
	flags := flag.NewFlagSet("", flag.ExitOnError)
	flags.BoolVar(&j.random, "random", false, "give each number a random key")
	flags.BoolVar(&j.pipeline, "pipeline", false, "add a second stage")
	flags.IntVar(&j.padding, "padding", 0, "bytes to shuffle with each number")
	flags.DurationVar(&j.mapSleep, "map-sleep", 0, "for each tenth number")
	flags.DurationVar(&j.reduceSleep, "reduce-sleep", 0, "for each key")
	quern.Command{Name: "job", Flags: flags, Job: func([]string) (quern.Job, error) { return j.build(), nil }}.Main()
}

// A job groups numbers by a key and lists each group in the order of arrival,
// so that a value that is lost, doubled or out of order shows in the output.
type job struct {
	random, pipeline      bool
	padding               int
	mapSleep, reduceSleep time.Duration
}

type number struct {
	N       int
	Padding []byte
}

func (j job) build() quern.Job {
	byKey := func(key, partitions int) int { return key % partitions }
	lists := quern.Reduce(quern.Map(quern.Lines(), j.mapNumber).Partition(byKey), j.listNumbers)
	if !j.pipeline {
		return lists
	}
	return quern.Map(lists.Source(), func(p quern.Pair[int, string], out *quern.Emitter[string, int]) error {
		if p.Key == 0 {
			pass("second-stage")
		}
		out.Emit(p.Value, p.Key)
		return nil
	}).Sorted()
}

// mapNumber passes the point "map-I" halfway through map I.
func (j job) mapNumber(line []byte, out *quern.Emitter[int, number]) error {
	n, err := strconv.Atoi(string(line))
	if err != nil {
		return err
	}
	key := n % keys
	if j.random {
		key = rand.N(keys)
	}
	padding := make([]byte, j.padding)
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8)}).Read(padding)
	out.Emit(key, number{n, padding})
	out.Count(numbersCounter, 1)
	if n%numbersPerMap == numbersPerMap/2 {
		pass(fmt.Sprint("map-", n/numbersPerMap))
	}
	if n%10 == 0 {
		sleep(j.mapSleep)
	}
	return nil
}

var reducePoint = quern.PerTask(func(*quern.Emitter[int, string]) (*bool, error) { return new(bool), nil })

// listNumbers passes the point "reduce-I" after the first key of reduce I.
func (j job) listNumbers(key int, numbers iter.Seq[number], out *quern.Emitter[int, string]) error {
	var list []string
	for number := range numbers {
		list = append(list, strconv.Itoa(number.N))
	}
	out.Emit(key, strings.Join(list, " "))
	out.Count(keysCounter, 1)
	if passed := reducePoint(out); !*passed {
		*passed = true
		pass(fmt.Sprint("reduce-", key%reduces))
	}
	sleep(j.reduceSleep)
	return nil
}

func sleep(d time.Duration) {
	slowdown, _ := strconv.Atoi(os.Getenv(slowdownVariable))
	time.Sleep(d * time.Duration(cmp.Or(slowdown, 1)))
}

// dieInCommit runs the job, and kills the process at the given step of the
// commit. The steps are the changes to files from the first that is staged.
func dieInCommit(step string) {
	var left atomic.Int64
	n, _ := strconv.ParseInt(step, 10, 64)
	left.Store(n)
	var committing atomic.Bool
	ctx := disk.With(context.Background(), disk.Disk{Fault: func(op, path string) error {
		if op == "rename" && filepath.Base(filepath.Dir(path)) == "parts" {
			committing.Store(true)
		}
		if committing.Load() && (op == "rename" || op == "remove") && strings.Contains(path, "/shared/") && left.Add(-1) < 0 {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
		return nil
	}})
	_, err := quern.Run(ctx, job{}.build(), quern.Options{
		Inputs: []string{"in"}, Output: outputDir, Scratch: "scratch", Reducers: reduces, SplitSize: int64(numbersPerMap * lineSize),
	})
	must(err)
	os.Exit(0)
}

func must(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
