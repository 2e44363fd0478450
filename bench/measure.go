package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

type measurement struct {
	wall, cpu time.Duration
	peakBytes int64 // of the largest process
	output    uint64
}

// measure times a contender from the start of its process until its output is
// on disk.
func (b *bench) measure(c contender, in string, ordered bool) (m measurement, err error) {
	out := filepath.Join(b.dir, "out")
	if err := os.RemoveAll(out); err != nil {
		return m, err
	}
	defer os.RemoveAll(out)
	if _, err := digest(filesIn(in), false); err != nil { // which warms the page cache
		return m, err
	}
	cmd := b.shell(c.script, in)
	cmd.Env = append(append(cmd.Env, c.env...), "OUT="+out)
	start := time.Now()
	if text, err := cmd.CombinedOutput(); err != nil {
		return m, fmt.Errorf("%w\n%s", err, text)
	}
	var files []string
	if !c.downloads {
		files = filesIn(out)
	}
	for _, path := range files {
		f, err := os.Open(path)
		if err != nil {
			return m, err
		}
		if err := errors.Join(f.Sync(), f.Close()); err != nil {
			return m, err
		}
	}
	m.wall, m.cpu, m.peakBytes = time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), peakBytes(cmd.ProcessState)
	m.output, err = digest(files, ordered)
	return m, err
}

// shell prepares script, with the programs that were built first on its path.
func (b *bench) shell(script, in string) *exec.Cmd {
	bin := filepath.Join(b.dir, "bin")
	cmd := exec.Command("sh", "-c", script)
	cmd.Env = append(os.Environ(), "LC_ALL=C", fmt.Sprint("CORES=", runtime.GOMAXPROCS(0)),
		"IN="+in, "BIN="+bin, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	return cmd
}

// filesIn lists the visible files of a directory, or else path itself.
func filesIn(path string) (files []string) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return []string{path}
	}
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), ".") {
			files = append(files, filepath.Join(path, e.Name()))
		}
	}
	return files
}

// digest sums up the lines of files, in their order or regardless of it. A tab
// at a line's end, which Streaming adds, does not count.
func digest(files []string, ordered bool) (sum uint64, err error) {
	for _, path := range files {
		f, err := os.Open(path)
		if err != nil {
			return 0, err
		}
		lines := bufio.NewScanner(f)
		lines.Buffer(make([]byte, 1<<20), 1<<30)
		for lines.Scan() {
			line := lines.Bytes()
			if n := len(line); n > 0 && line[n-1] == '\t' {
				line = line[:n-1]
			}
			if ordered {
				sum *= 0x100000001b3
			}
			sum += xxh3.Hash(line)
		}
		if err := errors.Join(lines.Err(), f.Close()); err != nil {
			return 0, err
		}
	}
	return sum, nil
}
