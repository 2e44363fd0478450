//go:build unix

package clustertest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const (
	secret    = "the-secret-of-these-tests"
	outputDir = "shared/out"

	pollInterval = 5 * time.Millisecond
	// patience is reached only by a test that has failed.
	patience = 90 * time.Second
)

// A cluster is a directory with a job's input, and the processes run in it.
type cluster struct {
	testing.TB
	dir     string
	address string
	// job is the part of the command line that decides the output.
	job []string
	// binary, env and prefix apply to the processes started from now on.
	binary string
	env    []string
	prefix []string

	numbers   int
	traps     int
	processes []*process
}

func newCluster(t *testing.T, jobFlags ...string) *cluster {
	t.Parallel()
	return newClusterOf(t, maps, reduces, jobFlags...)
}

func newClusterOf(t testing.TB, maps, reduces int, jobFlags ...string) *cluster {
	c := &cluster{TB: t, dir: t.TempDir(), address: freeAddress(), numbers: maps * numbersPerMap, env: []string{"QUERN_TOKEN=" + secret}}
	c.job = slices.Concat(jobFlags, []string{"-r", fmt.Sprint(reduces), "--split-size", fmt.Sprint(numbersPerMap * lineSize), "in"})
	var err error
	c.binary, err = os.Executable()
	c.check(err)
	for _, dir := range []string{"in", "shared", "scratch", "control", "home", "tmp"} {
		c.check(os.Mkdir(c.path(dir), 0o700))
	}
	c.write(c.path("control", "alive"), "")
	for m := range maps {
		var text strings.Builder
		for n := range numbersPerMap {
			fmt.Fprintf(&text, "%04d\n", m*numbersPerMap+n)
		}
		c.write(c.path("in", fmt.Sprintf("%02d.txt", m)), text.String())
	}
	t.Cleanup(c.shutDown)
	return c
}

var portsTried atomic.Int32

// freeAddress is below the ports that the system hands out, so that it stays
// free while no coordinator is listening.
func freeAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", 10000+(os.Getpid()*211+int(portsTried.Add(1)))%20000)
		if l, err := net.Listen("tcp", address); err == nil && l.Close() == nil {
			return address
		}
	}
}

func (c *cluster) shutDown() {
	for _, p := range c.processes {
		p.kill()
		if c.Failed() {
			c.Logf("%s (%v) said:\n%.6000s", p.name, p.cmd.ProcessState, p.said())
		}
	}
	if c.Failed() {
		c.Log("visits:", c.visits("*", "*"))
	}
	c.awaitNoProcesses()
}

func (c *cluster) path(names ...string) string {
	return filepath.Join(c.dir, filepath.Join(names...))
}

func (c *cluster) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) write(path, text string) { c.check(os.WriteFile(path, []byte(text), 0o600)) }

func (c *cluster) await(what string, happened func() bool) {
	c.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			c.Fatalf("still waiting for %s", what)
		}
	}
}

// run starts the job. Backups are off, so that a held attempt holds the job.
func (c *cluster) run(flags ...string) *process {
	name := fmt.Sprint("job", len(c.processes))
	common := []string{"-o", outputDir, "--scratch", "scratch", "--report", "control/report.json", "--no-backup", "--slots", "1", "--memory", "32MiB"}
	return c.start(name, slices.Concat(common, c.job, flags)...)
}

// listen starts the job as a coordinator that workers can join.
func (c *cluster) listen(flags ...string) *process {
	return c.run(append(flags, "--listen", c.address)...)
}

// worker starts one with a single slot, as if on a host of its own.
func (c *cluster) worker(name string, flags ...string) *process {
	common := []string{"worker", "--join", c.address, "--host", name, "--scratch", c.path("scratch", name), "--slots", "1", "--memory", "32MiB"}
	return c.start(name, append(common, flags...)...)
}

// A process is one that the test has started.
type process struct {
	c      *cluster
	name   string
	cmd    *exec.Cmd
	stdin  *os.File
	exited chan struct{}
}

func (c *cluster) start(name string, args ...string) *process {
	args = slices.Concat(c.prefix, []string{c.binary}, args)
	p := &process{c: c, name: name, cmd: exec.Command(args[0], args[1:]...), exited: make(chan struct{})}
	p.cmd.Dir = c.dir
	p.cmd.Env = append([]string{
		controlVariable + "=" + c.path("control"), nameVariable + "=" + name, "PATH=" + os.Getenv("PATH"),
		"HOME=" + c.path("home"), "TMPDIR=" + c.path("tmp"), "GORACE=atexit_sleep_ms=0 halt_on_error=1",
	}, c.env...)
	stdout, err := os.Create(c.path("control", name+".out"))
	c.check(err)
	defer stdout.Close()
	stderr, err := os.Create(c.path("control", name+".log"))
	c.check(err)
	defer stderr.Close()
	stdin, feed, err := os.Pipe()
	c.check(err)
	defer stdin.Close()
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr, p.stdin = stdin, stdout, stderr, feed
	c.check(p.cmd.Start())
	go func() {
		defer close(p.exited)
		defer feed.Close()
		_ = p.cmd.Wait()
	}()
	c.processes = append(c.processes, p)
	return p
}

func (p *process) said() string    { return p.c.read(p.c.path("control", p.name+".log")) }
func (p *process) printed() string { return p.c.read(p.c.path("control", p.name+".out")) }

func (p *process) says(text string) {
	p.c.Helper()
	p.c.await(fmt.Sprintf("%s to say %q", p.name, text), func() bool { return strings.Contains(p.said(), text) })
}

func (p *process) signal(s syscall.Signal) { p.c.check(p.cmd.Process.Signal(s)) }

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have exited
	<-p.exited
}

// wait returns the exit status, which is -1 after a kill.
func (p *process) wait() int {
	p.c.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.c.Fatalf("%s has not exited", p.name)
	}
	return p.cmd.ProcessState.ExitCode()
}

// exits expects the process to end with status, having said each of texts.
func (p *process) exits(status int, texts ...string) {
	p.c.Helper()
	if got := p.wait(); got != status {
		p.c.Fatalf("%s exited with %d, want %d", p.name, got, status)
	}
	for _, text := range texts {
		if !strings.Contains(p.said(), text) {
			p.c.Errorf("%s did not say %q", p.name, text)
		}
	}
}
