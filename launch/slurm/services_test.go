//go:build services

package slurm

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/quern/quern/launch/internal/launchtest"
)

func TestMain(m *testing.M) { launchtest.Main("slurm", func() error { return launchtest.Tests(m) }) }

type fixture struct {
	*testing.T
	gate *launchtest.Gate
	// nodes stands for the nodes' own disks, and shared for the file system.
	in, out, nodes, shared string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, gate: launchtest.NewGate(t, "127.0.0.1"), nodes: t.TempDir(), shared: t.TempDir()}
	f.in, f.out = filepath.Join(t.TempDir(), "it's $(in) %j"), filepath.Join(f.shared, "out")
	launchtest.Must(t, os.WriteFile(f.in, []byte(f.gate.Input()), 0o600))
	return f
}

func (f *fixture) args(flags ...string) []string {
	return append([]string{
		f.in, "--on=slurm", "--workers=3", "--site-option=--nodes=3", "--site-option=--bcast=" + f.nodes + "/",
		"--scratch", f.nodes, launchtest.SplitSize, "-r3",
	}, flags...)
}

func (f *fixture) start(flags ...string) *launchtest.Process {
	return launchtest.Start(f.T, launchtest.Program, f.args(append(flags, "-o", f.out)...)...)
}

// startToGate returns once every node is in mid-job.
func (f *fixture) startToGate() *launchtest.Process {
	job := f.start()
	job.Until("each node runs one task", func() bool { return slices.Equal(f.gate.Waiting(), []string{"n1", "n2", "n3"}) })
	return job
}

func (f *fixture) wantResult() {
	f.Helper()
	launchtest.WantCounts(f.T, launchtest.Output(f.T, "sh", "-c", `cat "$0"/_SUCCESS "$0"/mr-out-*`, f.out)+"\n")
}

func (f *fixture) wantOnly(dir, names string) {
	f.Helper()
	if got := launchtest.Output(f.T, "ls", "-A", dir); got != names {
		f.Errorf("%s holds %q, want %q", dir, got, names)
	}
}

// queue lists the jobs that have not ended, nor are ending.
func (f *fixture) queue() string {
	return launchtest.Output(f.T, "squeue", "--noheader", "--states=PENDING,RUNNING")
}

func (f *fixture) wantAllGivenBack(shared string) {
	f.Helper()
	if queue := f.queue(); queue != "" {
		f.Errorf("still in the queue: %s", queue)
	}
	f.wantOnly(f.nodes, "")
	f.wantOnly(f.shared, shared)
}

func TestPrintsResultsFromWithinAnAllocation(t *testing.T) {
	f := newFixture(t)
	f.gate.Open()
	job := launchtest.Start(t, "salloc", append([]string{"--nodes=3", launchtest.Program}, f.args()...)...)
	launchtest.WantCounts(t, job.Want(0))
	f.wantOnly(job.Dir, "")
	f.wantAllGivenBack("")
}

func TestSlotsFollowTheAllocation(t *testing.T) {
	f := newFixture(t)
	job := f.start("--workers=1", "--site-option=--nodes=1", "--site-option=--cpus-per-task=2")
	job.Until("one worker runs two tasks", func() bool { return len(f.gate.Waiting()) == 2 })
	f.gate.Open()
	job.Want(0)
	f.wantResult()
	f.wantAllGivenBack("out")
}

func TestInterruptGivesEverythingBack(t *testing.T) {
	f := newFixture(t)
	job := f.startToGate()
	job.Signal(os.Interrupt)
	job.Want(130)
	f.wantAllGivenBack("")
}

func TestKilledCoordinatorGivesTheNodesBack(t *testing.T) {
	f := newFixture(t)
	f.startToGate().Signal(os.Kill)
	launchtest.Eventually(t, "the allocation ends", func() bool { return f.queue() == "" })
	f.wantOnly(f.nodes, "")
}

func TestStoppedJobResumes(t *testing.T) {
	f := newFixture(t)
	job := f.startToGate()
	job.Signal(syscall.SIGTERM)
	job.Want(143, "--resume continues")
	f.wantAllGivenBack(".out.quern")

	job = f.start("--resume")
	job.Until("the tasks run again", func() bool { return len(f.gate.Waiting()) == 3 })
	launchtest.Output(t, "scancel", strings.Fields(f.queue())[0])
	job.Want(1, "every worker was stopped", "--resume continues")

	f.gate.Open()
	f.start("--resume").Want(0, "resuming the job")
	f.wantResult()
}

func TestWorkersThatNeverStart(t *testing.T) {
	for cause, flags := range map[string][]string{
		"Invalid partition":                  {"--site-option=--partition=absent"},
		"can never start":                    {"--workers=30"},
		"started within 2s: BeginTime":       {"--site-option=--begin=now+1hour", "--start-timeout=2s"},
		"a worker's allocation has 512 MiB;": {"--memory=1GiB"},
	} {
		f := newFixture(t)
		f.start(flags...).Want(1, cause)
		f.wantAllGivenBack("")
	}
}

func TestInterruptLeavesTheQueue(t *testing.T) {
	f := newFixture(t)
	job := f.start("--site-option=--begin=now+1hour")
	job.Until("it says why it waits", func() bool { return strings.Contains(job.Said(), "BeginTime") })
	job.Signal(os.Interrupt)
	job.Want(130)
	f.wantAllGivenBack("")
}

func TestSurvivesANodeSetDownWithinAnAllocation(t *testing.T) {
	f := newFixture(t)
	job := launchtest.Start(t, "salloc", append([]string{"--nodes=3", "--no-kill", launchtest.Program}, f.args("-o", f.out)...)...)
	job.Until("each node runs a task", func() bool { return len(f.gate.Waiting()) == 3 })
	launchtest.Output(t, "scontrol", "update", "nodename=n3", "state=down", "reason=test")
	defer launchtest.Output(t, "scontrol", "update", "nodename=n3", "state=idle")
	job.Until("its task has gone", func() bool { return !slices.Contains(f.gate.Waiting(), "n3") })
	f.gate.Open()
	job.Want(0)
	f.wantResult()
}

// This test comes last, as the node stays down.
func TestSurvivesALostNode(t *testing.T) {
	f := newFixture(t)
	job := f.startToGate()
	launchtest.Output(t, launchtest.Script("slurm"), "crash", launchtest.Dir, "n2")
	job.Until("its task has gone", func() bool { return !slices.Contains(f.gate.Waiting(), "n2") })
	f.gate.Open()
	job.Want(0)
	f.wantResult()
	f.wantOnly(f.shared, "out")
	if queue := f.queue(); queue != "" {
		t.Errorf("still in the queue: %s", queue)
	}
}
