package streaming

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// A child is a running program, with all that it starts.
type child struct {
	path           string
	cmd            *exec.Cmd
	group          *group
	stdin          *pipe
	stdout, stderr *pipe
	exited         atomic.Bool
}

// startChild runs words in dir until ctx ends. Any traffic on its pipes calls tick.
func startChild(ctx context.Context, words []string, dir string, env []string, tick func() error) (*child, error) {
	path, err := findProgram(words[0], dir)
	if err != nil {
		return nil, err
	}
	c := &child{path: path, group: newGroup()}
	var far [3]*os.File
	for i, p := range []**pipe{&c.stdin, &c.stdout, &c.stderr} {
		var near pipeEnd
		if near, far[i], err = newPipe(i == 0); err != nil {
			c.release()
			return nil, err
		}
		defer far[i].Close()
		*p = &pipe{pipeEnd: near, ctx: ctx, tick: tick, exited: &c.exited}
	}
	err = startPatiently(path, words[1:], func(path string, args []string) error {
		c.cmd = exec.CommandContext(ctx, path, args...)
		c.cmd.Dir, c.cmd.Env = dir, env
		c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = far[0], far[1], far[2]
		c.group.admit(c.cmd)
		return c.cmd.Start()
	})
	if err != nil {
		c.release()
		if fault := scriptFault(path); fault != "" {
			return nil, errors.New(fault)
		}
		return nil, err
	}
	return c, nil
}

func startPatiently(path string, args []string, start func(path string, args []string) error) error {
	err := start(path, args)
	// A process that another slot is starting may still hold a file that was
	// just written, until it gets as far as its own exec.
	for delay := time.Millisecond; errors.Is(err, syscall.ETXTBSY) && delay < 5*time.Second; delay *= 2 {
		time.Sleep(delay)
		err = start(path, args)
	}
	if errors.Is(err, syscall.ENOEXEC) && scriptFault(path) == "" { // as Java and the shells do
		err = start("/bin/sh", append([]string{path}, args...))
	}
	return err
}

// findProgram looks in the task's directory, and then on the PATH.
func findProgram(name, dir string) (string, error) {
	if filepath.IsLocal(name) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name), nil
		}
	}
	if !filepath.IsAbs(name) && filepath.Base(name) != name {
		return "", fmt.Errorf("%s is not in the task's directory; -files puts a file there under its base name", name)
	}
	path, err := exec.LookPath(name)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%s is neither on the PATH nor in the task's directory; install it, or ship it with -files", name)
	case errors.Is(err, fs.ErrPermission):
		return "", fmt.Errorf("%s is not executable; use chmod +x, or ship it with -file", name)
	}
	return path, err
}

// scriptFault returns what is wrong with the first line of a script, if anything.
func scriptFault(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 256))
	line, _, _ := bytes.Cut(head, []byte("\n"))
	name := filepath.Base(path)
	interpreter, isScript := strings.CutPrefix(string(line), "#!")
	switch words := strings.Fields(interpreter); {
	case bytes.HasPrefix(line, []byte("\xef\xbb\xbf#!")):
		return name + " has a byte order mark before its #! line; save it without one"
	case !isScript || len(words) == 0:
	case strings.HasSuffix(interpreter, "\r"):
		return name + " has CRLF line ends, which spoil its #! line; save it with LF"
	default:
		if _, err := os.Stat(words[0]); err != nil && filepath.IsAbs(words[0]) {
			return fmt.Sprintf("the interpreter of %s, %s, is not installed", name, words[0])
		}
	}
	return ""
}

// wait returns how the program itself exited.
func (c *child) wait() error {
	defer c.exited.Store(true)
	return c.cmd.Wait()
}

// release ends what is left of the child.
func (c *child) release() {
	c.group.end()
	for _, p := range []*pipe{c.stdin, c.stdout, c.stderr} {
		if p != nil {
			p.close()
		}
	}
}
