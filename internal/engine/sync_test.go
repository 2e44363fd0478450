package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/disk"
)

// runWatched writes 20 parts, and shows fault each file operation, one at a time.
func runWatched(t *testing.T, fault func(op, path string) error) (out string, err error) {
	dir := t.TempDir()
	in, out := filepath.Join(dir, "in"), filepath.Join(dir, "out")
	if err := os.WriteFile(in, []byte("a\nb\nc\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	job := quern.Map(quern.Lines(), func(line []byte, out *quern.Emitter[[]byte, int]) error {
		out.Emit(line, 1)
		return nil
	}).Combine(quern.Sum)
	var mu sync.Mutex
	ctx := disk.With(t.Context(), disk.Disk{Fault: func(op, path string) error {
		mu.Lock()
		defer mu.Unlock()
		return fault(op, path)
	}})
	_, err = quern.Run(ctx, job, quern.Options{Inputs: []string{in}, Output: out, Reducers: 20, Scratch: dir})
	return out, err
}

func isPart(path string) bool { return filepath.Base(filepath.Dir(path)) == "parts" }

func TestEveryPartIsSyncedOnceBeforeTheJournalEnds(t *testing.T) {
	syncs, published := map[string]int{}, 0
	var since string // what the latest sync of a part, their directory or the journal was of
	_, err := runWatched(t, func(op, path string) error {
		switch name := filepath.Base(path); {
		case op == "sync" && isPart(path):
			syncs[path]++
			since = "a part"
		case op == "sync" && name == "parts":
			since = "the directory"
		case op == "write" && strings.HasPrefix(name, "journal-"):
			if since == "a part" {
				t.Error("the journal names a part whose directory entry is not durable")
			}
			since = "the journal"
		case op == "rename" && isPart(path):
			if published++; syncs[path] != 1 || since != "the journal" {
				t.Errorf("%s is staged after %d syncs, and the last was of %s", path, syncs[path], since)
			}
		}
		return nil
	})
	if err != nil || published != 20 {
		t.Errorf("%d parts were published: %v", published, err)
	}
}

func TestAPartThatCannotBeSyncedIsNotPublished(t *testing.T) {
	failed := false
	out, err := runWatched(t, func(op, path string) error {
		if op == "sync" && isPart(path) && !failed {
			failed = true // a second sync would succeed, as on Linux, with the data lost
			return syscall.EIO
		}
		return nil
	})
	if _, statErr := os.Stat(out); err == nil || statErr == nil {
		t.Errorf("the job gave %v, and its output %v", err, statErr)
	}
}
