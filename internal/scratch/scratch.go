// Package scratch gives a process a private directory on local disk, and
// clears those that dead processes left.
package scratch

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/quern/quern/internal/disk"
)

const (
	prefix   = "quern-scratch-"
	lockName = "lock"
)

// A Dir is a scratch directory. Its lock shows that its process is alive.
type Dir struct {
	Path string
	disk disk.Disk
	lock *flock.Flock
}

// New makes a directory under root, or under a default place on real disk.
func New(ctx context.Context, root string) (*Dir, error) {
	root, err := filepath.Abs(cmp.Or(root, defaultRoot()))
	if err != nil {
		return nil, err
	}
	d := &Dir{Path: filepath.Join(root, prefix+strings.ToLower(rand.Text()[:12])), disk: disk.From(ctx)}
	sweep(root)
	if err := d.create(); err != nil {
		_ = d.Remove() // it is empty, if it exists
		return nil, fmt.Errorf("cannot keep scratch files under %s (choose a place with --scratch): %w", root, err)
	}
	return d, nil
}

func (d *Dir) create() error {
	if err := d.disk.MkdirAll(d.Path, 0o700); err != nil {
		return err
	}
	// The lock is taken under another name, so that no sweep finds it free.
	d.lock = flock.New(filepath.Join(d.Path, "new-"+lockName))
	if err := d.lock.Lock(); err != nil {
		return err
	}
	return d.disk.Rename(d.lock.Path(), filepath.Join(d.Path, lockName))
}

// Remove deletes the directory and all that is in it.
func (d *Dir) Remove() error {
	if d.lock != nil {
		defer d.lock.Close()
	}
	// A task that could not be stopped may add a file during the first pass.
	if remove(d.disk, d.Path) == nil {
		return nil
	}
	return remove(d.disk, d.Path)
}

// remove takes the lock file last, so that a sweep can finish what it leaves.
func remove(d disk.Disk, dir string) error {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if e.Name() == lockName {
			continue
		}
		if err := d.RemoveAll(filepath.Join(dir, e.Name())); err != nil {
			return err
		}
	}
	return d.RemoveAll(dir)
}

// sweep removes the directories under root whose locks nobody holds. Those of
// other users cannot be opened, and stay.
func sweep(root string) {
	entries, _ := os.ReadDir(root)
	for _, e := range entries {
		if !e.IsDir() || !strings.HasPrefix(e.Name(), prefix) {
			continue
		}
		lock := flock.New(filepath.Join(root, e.Name(), lockName), flock.SetFlag(os.O_RDWR))
		if free, _ := lock.TryLock(); free {
			_ = remove(disk.Disk{}, filepath.Dir(lock.Path()))
		}
		_ = lock.Close()
	}
}

// defaultRoot avoids file systems in RAM, where map output would be memory
// outside the budget.
func defaultRoot() string {
	cache, _ := os.UserCacheDir()
	for _, dir := range []string{os.TempDir(), "/var/tmp", cache} {
		if isWritableDisk(dir) {
			return dir
		}
	}
	return os.TempDir()
}
