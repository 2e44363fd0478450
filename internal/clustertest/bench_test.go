//go:build unix

package clustertest

import (
	"fmt"
	"syscall"
	"testing"
	"time"
)

// Tasks sleep rather than compute, so that a few cores can stand in for many
// hosts. Each of the 64 maps and 32 reduces takes half a second.
const (
	benchMaps, benchReduces = 64, 32
	benchTask               = 500 * time.Millisecond
	benchTimeout            = 3 * time.Second
)

type scenario struct {
	workers  int
	slowdown int            // of the last worker
	signal   syscall.Signal // sent to the last worker in its first reduce
	flags    []string
}

func BenchmarkStraggler(b *testing.B) {
	b.Run("7 healthy", scenario{workers: 7}.bench)
	b.Run("7 and a slow one", scenario{workers: 8, slowdown: 20}.bench)
	b.Run("7 and a slow one, no backup", scenario{workers: 8, slowdown: 20, flags: []string{"--no-backup"}}.bench)
}

// The worker is lost at the worst moment, when it has the most maps and nearly
// every reduce needs them. All its work is lost, so compare with 7 healthy ones.
func BenchmarkLostWorker(b *testing.B) {
	b.Run("7 and a killed one", scenario{workers: 8, signal: syscall.SIGKILL}.bench)
	b.Run("7 and a silent one", scenario{workers: 8, signal: syscall.SIGSTOP}.bench)
}

func (s scenario) bench(b *testing.B) {
	for range b.N {
		b.StopTimer()
		c := newClusterOf(b, benchMaps, benchReduces,
			fmt.Sprint("--map-sleep=", benchTask/(numbersPerMap/10)), fmt.Sprint("--reduce-sleep=", benchTask/(keys/benchReduces)))
		var last *process
		for i := range s.workers {
			if i == s.workers-1 {
				c.env = append(c.env, fmt.Sprint(slowdownVariable, "=", s.slowdown))
			}
			last = c.worker(fmt.Sprint("w", i))
			last.says("waiting for the coordinator")
		}
		b.StartTimer()
		job := c.listen(append([]string{"--no-backup=false", "--worker-timeout", benchTimeout.String()}, s.flags...)...)
		if s.signal != 0 {
			c.await("its first reduce", func() bool { return c.visits("reduce-*", last.name) != nil })
			last.signal(s.signal)
		}
		job.exits(0)
		b.StopTimer()
		c.expectSequentialOutput()
	}
}
