package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

type measurement struct {
	wall, cpu time.Duration
	ownCPU    time.Duration // without that of child processes
	peakBytes int64         // of the largest process
	output    digest
}

// measure times a contender from the start of its process until its output is
// on disk.
func (b *bench) measure(w workload, c contender, in string) (m measurement, err error) {
	if err := os.RemoveAll(b.out()); err != nil {
		return m, err
	}
	defer os.RemoveAll(b.out())
	if err := eachFile(in, warm); err != nil {
		return m, err
	}
	settle()
	var messages bytes.Buffer
	cmd := b.shell(c.script, in, c.env...)
	cmd.Stdout, cmd.Stderr = &messages, &messages
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return m, err
	}
	m.ownCPU = awaitOwnCPU(cmd.Process.Pid)
	if err := cmd.Wait(); err != nil {
		return m, fmt.Errorf("%w\n%s", err, &messages)
	}
	if !c.downloads {
		err = eachFile(b.out(), (*os.File).Sync)
	}
	m.wall, m.cpu, m.peakBytes = time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), peakBytes(cmd.ProcessState)
	if err == nil && !c.downloads {
		m.output, err = b.digestOutput(w)
	}
	return m, err
}

// warm brings f into the page cache.
func warm(f *os.File) error {
	_, err := io.Copy(io.Discard, f)
	return err
}

func (b *bench) out() string { return filepath.Join(b.dir, "out") }

// prepare tells whether c can run here.
func (b *bench) prepare(c contender, in string) bool {
	return c.needs == "" || b.shell(c.needs, in).Run() == nil
}

// shell prepares script, with the programs that were built first on its path.
func (b *bench) shell(script, in string, env ...string) *exec.Cmd {
	bin := filepath.Join(b.dir, "bin")
	cmd := exec.Command("sh", "-c", script)
	cmd.Env = append(os.Environ(), "IN="+in, "OUT="+b.out(), fmt.Sprint("CORES=", runtime.GOMAXPROCS(0)),
		"BIN="+bin, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"), "PYTHON="+b.python,
		"LC_ALL=C", "PYTHONUNBUFFERED=") // to Python, empty is unset
	cmd.Env = append(cmd.Env, env...)
	return cmd
}

// runQuietly shows what cmd prints only if it fails.
func runQuietly(cmd *exec.Cmd) error {
	if text, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, text)
	}
	return nil
}

// eachFile opens the visible files of a directory in order, or else path itself.
func eachFile(path string, use func(*os.File) error) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(use(f), f.Close())
	}
	for _, e := range entries {
		if e.Name()[0] != '.' {
			if err := eachFile(filepath.Join(path, e.Name()), use); err != nil {
				return err
			}
		}
	}
	return nil
}
