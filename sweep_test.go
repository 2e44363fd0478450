package quern_test

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/disk"
)

// A fault decides whether the file operation with the given distance from the
// Nth fails.
type fault func(sinceNth int, op, path string) error

func failOnce(sinceNth int, _, _ string) error {
	if sinceNth == 0 {
		return syscall.EIO
	}
	return nil
}

func fillDisk(sinceNth int, op, path string) error {
	if sinceNth >= 0 && (op == "write" || op == "sync" || (op == "open" || op == "mkdir") && missing(path)) {
		return syscall.ENOSPC
	}
	return nil
}

var sweepNotes = quern.NewOutput[string, string]("notes", "jsonl")

// everything has a side file, a sample, two stages and an extra output.
func everything() quern.Job {
	suffix := quern.PerTask(func(out *textEmitter) ([]byte, error) {
		path, err := out.SideFile("suffix")
		if err != nil {
			return nil, err
		}
		return os.ReadFile(path)
	})
	return quern.Reduce(quern.Reduce(pairs.Sorted(), listValues).Sorted(), func(key string, values iter.Seq[string], out *textEmitter) error {
		sweepNotes.Emit(out.Task, key, "seen")
		out.Emit(key, slices.Collect(values)[0]+string(suffix(out)))
		return nil
	})
}

func TestEveryFileOperationMayFail(t *testing.T) {
	scenarios := map[string]func(*site) (quern.Job, quern.Options){
		"directory": func(s *site) (quern.Job, quern.Options) {
			return wordCount, quern.Options{Inputs: []string{s.file("a", "a b\nb c\n"), s.file("b.gz", compress("gzip", "c\n"))}, SplitSize: 4, Reducers: 2, Output: s.out}
		},
		"printed": func(s *site) (quern.Job, quern.Options) {
			return wordCount, quern.Options{Inputs: []string{s.file("a", "a b\nb c\n")}, SplitSize: 4, Reducers: 2}
		},
		"spills": func(s *site) (quern.Job, quern.Options) {
			o := s.text(numbered(6, "%d"+strings.Repeat("x", 200<<10)))
			o.Output = s.out
			return copyLines.Sorted(), o
		},
		"overwrite": func(s *site) (quern.Job, quern.Options) {
			o := s.text("new\n")
			o.Output, o.Overwrite = s.out, true
			return copyLines, o
		},
		"everything": func(s *site) (quern.Job, quern.Options) {
			o := s.text("a 1\nb 2\na 3\n")
			o.Reducers, o.Output, o.SideFiles = 2, s.out, map[string]string{"suffix": s.file("suffix", "!")}
			return everything(), o
		},
	}
	for name, prepare := range scenarios {
		for kind, f := range map[string]fault{"once": failOnce, "full": fillDisk} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				t.Parallel()
				s := newSite(t)
				job, o := prepare(s)
				o.Slots, o.Memory = 1, mebibyte
				s.sweep(job, o, f)
			})
		}
	}
}

// sweep runs job with a fault at its Nth file operation, for every N.
func (s *site) sweep(job quern.Job, o quern.Options, f fault) {
	want, plain, failures := s.run(job, o).text, s.ctx, 0
	if o.Output != "" {
		want = s.visible()
	}
	for n := 0; ; n++ {
		s.must(os.RemoveAll(s.out))
		if o.Overwrite {
			s.ctx = plain
			s.run(copyLines, quern.Options{Inputs: []string{s.file("old", "old\n")}, Output: s.out})
		}
		var mu sync.Mutex
		var ops []string
		s.ctx = disk.With(s.Context(), disk.Disk{Fault: func(op, path string) error {
			mu.Lock()
			defer mu.Unlock()
			ops = append(ops, op+" "+path)
			return f(len(ops)-1-n, op, path)
		}})
		got, err := s.try(job, o)
		if len(ops) <= n {
			s.must(err)
			break
		}
		if err != nil {
			failures++
		}
		if problem := s.checkFaultyRun(o, got.text, want, err); problem != nil {
			s.Fatalf("after operation %d, %s: %v\nthe job's error: %v", n, ops[n], problem, err)
		}
	}
	if failures == 0 {
		s.Fatalf("no fault had any effect")
	}
}

// visible returns the names and contents of the output's files.
func (s *site) visible() (text string) {
	_ = fs.WalkDir(os.DirFS(s.out), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text += name + ":" + s.read(filepath.Join(s.out, name))
		}
		return err
	})
	return text
}

func (s *site) checkFaultyRun(o quern.Options, printed, want string, err error) error {
	got, message := printed, fmt.Sprint(err)
	if o.Output != "" {
		got = s.visible()
	}
	switch paths := s.leftovers(); {
	case paths != nil:
		return fmt.Errorf("left behind: %q", paths)
	case err != nil && !strings.Contains(message, syscall.EIO.Error()) && !strings.Contains(message, syscall.ENOSPC.Error()):
		return errors.New("the error does not name the cause")
	case err == nil || strings.Contains(message, "in place and complete"):
	case o.Output == "": // printing cannot be taken back
		want = want[:min(len(got), len(want))]
	case o.Overwrite:
		want = "_SUCCESS:mr-out-0:old\n"
	case missing(s.out):
		want = ""
	default:
		return errors.New("there is output")
	}
	if got != want {
		return fmt.Errorf("got %.100q, want %.100q", got, want)
	}
	return nil
}
