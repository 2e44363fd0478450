package slurm

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/quern/quern/launch"
)

// greeting begins the line by which a worker says that it has started.
const greeting = "quern worker in step "

// siblingGrace is ample for the other tasks on a node to start from its copy of the program.
const siblingGrace = 5 * time.Second

func (platform) Work(_ context.Context, join string, serve func(launch.Placement) error) error {
	// Slurm never removes what it broadcast, and a killed worker could not.
	if program, _ := os.Executable(); strings.HasPrefix(filepath.Base(program), "slurm_bcast_") {
		remove := func() { _ = os.Remove(program) } // a sibling may have
		time.AfterFunc(siblingGrace, remove)
		defer remove()
	}
	fmt.Printf("%s%s.%s\n", greeting, os.Getenv("SLURM_JOB_ID"), os.Getenv("SLURM_STEP_ID"))
	placement, err := place(join, os.Getenv)
	if err != nil {
		return err
	}
	placement.Memory = cmp.Or(placement.Memory, stepMemory()/int64(placement.Workers))
	return serve(placement)
}

// place reads a task's environment.
func place(join string, env func(string) string) (launch.Placement, error) {
	host, port, err := net.SplitHostPort(join)
	if err != nil {
		return launch.Placement{}, err
	}
	number := func(name string) int {
		n, _ := strconv.Atoi(env(name)) // 0 where Slurm does not say
		return n
	}
	// A login node's name may lead to its outer side. This is the address at
	// which the node reaches srun itself.
	p := launch.Placement{Coordinator: net.JoinHostPort(cmp.Or(host, env("SLURM_LAUNCH_NODE_IPADDR")), port)}
	p.Workers = strings.Count(env("SLURM_GTIDS"), ",") + 1 // the tasks on this node
	if onNode := number("SLURM_CPUS_ON_NODE"); onNode > 0 {
		p.CPUs = max(onNode/p.Workers, 1)
	}
	p.CPUs = cmp.Or(number("SLURM_CPUS_PER_TASK"), p.CPUs)
	p.Memory = int64(cmp.Or(number("SLURM_MEM_PER_CPU")*p.CPUs, number("SLURM_MEM_PER_NODE")/p.Workers)) << 20
	return p, nil
}
