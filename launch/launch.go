// Package launch starts a job's processes under a cluster manager, for --on.
//
// A manager is added by importing its package:
//
//	import _ "github.com/quern/quern/launch/slurm"
//	import _ "github.com/quern/quern/launch/kubernetes"
package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"time"
)

// A Platform is a cluster manager.
type Platform interface {
	// Run sees job to its end and gives back what it took. It calls coordinate
	// if this process is to be the job's coordinator.
	Run(ctx context.Context, job Job, coordinate func(Plan) error) error
	// Work runs in a process that was started with Job.WorkerArgs, and is given
	// its join argument. It calls serve, which works until it is dismissed.
	Work(ctx context.Context, join string, serve func(Placement) error) error
}

// Options are the flags that go with --on, whose help explains them.
type Options struct {
	On           string
	SiteOptions  []string
	StartTimeout time.Duration // 0 is the platform's default
	Pods         PodOptions
}

// PodOptions are for Kubernetes alone.
type PodOptions struct {
	Image, Patch, Program string
	Env                   []string
	Print                 bool
}

// A Job is what the user asked for.
type Job struct {
	Options
	Args []string // the whole command line, but for the program
	// Paths are the files and patterns that the coordinator reads or writes,
	// besides Output.
	Paths  []string
	Output string
	Resume bool

	Workers int
	// Slots, Memory and Scratch are for each worker, and zero unless given.
	Slots   int
	Memory  int64
	Scratch string

	Stdout, Stderr io.Writer
	Log            *slog.Logger
}

// WorkerArgs are the arguments of a worker's process. What join means is up to
// the platform.
func (j Job) WorkerArgs(join string) []string {
	return []string{
		"worker", "--on=" + j.On, "--join=" + join,
		fmt.Sprint("--slots=", j.Slots), fmt.Sprint("--memory=", j.Memory), "--scratch=" + j.Scratch,
	}
}

// A Plan says how this process is to coordinate a job.
type Plan struct {
	Secret string
	Resume bool
	// Rejoin says that an earlier coordinator's workers may come back with their map output.
	Rejoin bool
	// Start is called once the output is claimed and workers can join at
	// address. fail ends the job, if it still needs workers.
	Start func(ctx context.Context, address *net.TCPAddr, fail func(error)) (Crew, error)
}

// A Crew is the workers of one coordinator.
type Crew interface {
	// Release says that no more tasks will run. It does not block.
	Release()
	// Wait returns once the workers' places have been given back.
	Wait()
}

// A Placement is where a worker finds itself.
type Placement struct {
	Coordinator string
	// Listen and Host are as for the worker command, and may be empty.
	Listen, Host string
	// CPUs and Memory are this worker's part of the allocation. Where one is 0,
	// the machine's is divided among the Workers on it.
	CPUs    int
	Memory  int64
	Workers int
}

// ErrSuspended stops a run, as the cause of its context, but leaves its state
// for a resumption. Any other cause discards the job.
var ErrSuspended = errors.New("terminated")

// ErrReclaimed means that the platform took the workers away, through no fault
// of the job, whose state is therefore kept for --resume.
var ErrReclaimed = errors.New("every worker was stopped")

// An ExitError is a failure that has an exit status of its own.
type ExitError struct {
	Status int
	Err    error
}

func (e ExitError) Error() string { return e.Err.Error() }
func (e ExitError) Unwrap() error { return e.Err }

// RunVariable is set in the pods of --on kubernetes, to the name of their run.
const RunVariable = "QUERN_POD_RUN"

// InPod reports whether this process's exit status is for Kubernetes to act on,
// and so must be Quern's own whichever command it runs.
func InPod() bool { return os.Getenv(RunVariable) != "" }

// The platforms that Quern supports, as --on and their packages name them.
const (
	Slurm      = "slurm"
	Kubernetes = "kubernetes"
)

// platforms is written only while packages initialize.
var platforms = map[string]Platform{}

// Register makes platform serve --on name. Call it from init.
func Register(name string, platform Platform) { platforms[name] = platform }

// For returns the platform that --on name stands for.
func For(name string) (Platform, error) {
	if platform, ok := platforms[name]; ok {
		return platform, nil
	}
	if name == Slurm || name == Kubernetes {
		return nil, fmt.Errorf(`this program was built without --on %s; add: import _ "github.com/quern/quern/launch/%[1]s"`, name)
	}
	return nil, fmt.Errorf("--on takes %s or %s, not %q", Slurm, Kubernetes, name)
}
