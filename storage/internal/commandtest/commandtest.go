//go:build services

// Package commandtest runs the real quern command on a store.
package commandtest

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/storagetest"
)

// A Binary is the path of a built quern command.
type Binary string

// Build builds the command.
func Build(t *testing.T) Binary {
	path := filepath.Join(t.TempDir(), "quern")
	if out, err := exec.Command("go", "build", "-o", path, "github.com/quern/quern/cmd/quern").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return Binary(path)
}

// A Process is a running command, which ends with its test at the latest.
type Process struct {
	*exec.Cmd
	done chan struct{}
	err  error
}

// Start starts the command, with env added to the test's environment.
func (b Binary) Start(t *testing.T, env []string, args ...string) *Process {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	p := &Process{Cmd: exec.CommandContext(ctx, string(b), args...), done: make(chan struct{})}
	var said bytes.Buffer
	p.Env = slices.Concat(os.Environ(), []string{"QUERN_TOKEN=a secret for tests only"}, env)
	p.Args = append(p.Args, "--scratch", t.TempDir())
	p.Stderr, p.WaitDelay = &said, time.Second
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.done)
		defer cancel()
		if err := p.Cmd.Wait(); err != nil {
			p.err = fmt.Errorf("%w: %s", err, &said)
		}
	}()
	t.Cleanup(func() { <-p.done })
	return p
}

// Wait returns an error that holds what a failed command printed.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Await returns once the job has journaled some progress in its work area.
func (p *Process) Await(place *storagetest.Place) {
	place.Helper()
	store, err := storage.For(place.Out)
	place.Must(err)
	for {
		// Errors are expected: the work area is missing at first, and then changing.
		files, _ := store.Walk(place.Context(), storage.WorkArea(place.Out), func(rel string, isDir bool) bool {
			return isDir || strings.Contains(rel, "journal")
		})
		if len(files) >= 3 {
			return
		}
		select {
		case <-p.done:
			place.Fatalf("the job ended too soon: %v", p.err)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// Text returns lines of words.
func Text(lines int) string {
	var text []byte
	for i := range lines {
		text = fmt.Appendf(text, "w%d and x%d\n", i%1009, i*i%313)
	}
	return string(text)
}

// WantCounts checks that the output is the word count of text, and that the job
// left nothing else beside it.
func WantCounts(p *storagetest.Place, text string) {
	p.Helper()
	counts := map[string]int{}
	for word := range strings.FieldsSeq(text) {
		counts[word]++
	}
	var got, want []string
	for word, count := range counts {
		want = append(want, fmt.Sprintf("%s\t%d\n", word, count))
	}
	files := p.Visible()
	for data := range maps.Values(files) {
		got = slices.AppendSeq(got, strings.Lines(data))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		p.Fatalf("got %d counts, want %d; or they differ", len(got), len(want))
	}
	p.WantOnly(storagetest.Complete(files))
}

// Run checks what users do with every store.
func (b Binary) Run(t *testing.T, f storagetest.Fixture) {
	in, text := f.NewPlace(t), Text(300_000)
	in.Put(storagetest.Files{"big.txt": text, "sub/small.txt": "one more", "empty": "", "_skipped": "no"})
	text += "one more"
	count := func(p *storagetest.Place, flags ...string) *Process {
		return b.Start(p.T, nil, append([]string{"wordcount", "-o", p.Out, in.Root}, flags...)...)
	}
	slow := []string{"--split-size", "64KiB", "-r", "8", "-j", "2"}

	t.Run("Overwrite", func(t *testing.T) {
		p := f.NewPlace(t)
		p.Must(count(p, "-r", "3", "--split-size", "1MB").Wait())
		WantCounts(p, text)
		p.Want(count(p).Wait(), nil, p.Out, "--overwrite")
		p.Must(count(p, "-r", "2", "--overwrite", "--workers", "2").Wait())
		WantCounts(p, text)
		p.Want(b.Start(t, nil, "wordcount", "--overwrite", "-o", p.Out, p.Out).Wait(), nil, "holds the input")
	})
	for name, flags := range map[string][]string{"KillThenResume": {"--resume"}, "KillThenRerun": nil} {
		t.Run(name, func(t *testing.T) {
			p := f.NewPlace(t)
			job := count(p, slow...)
			job.Await(p)
			p.Must(job.Process.Kill())
			p.Want(job.Wait(), nil, "killed")
			p.Must(count(p, append(flags, slow...)...).Wait())
			WantCounts(p, text)
		})
	}
	t.Run("Interrupt", func(t *testing.T) {
		p := f.NewPlace(t)
		job := count(p, slow...)
		job.Await(p)
		p.Must(job.Process.Signal(os.Interrupt))
		p.Want(job.Wait(), nil)
		p.WantOnly(nil)
	})
	t.Run("MissingInput", func(t *testing.T) {
		p := f.NewPlace(t)
		p.Want(b.Start(t, nil, "wordcount", "-o", p.Out, p.Root+"/absent").Wait(), nil, p.Root+"/absent")
		p.WantOnly(nil)
	})
}
