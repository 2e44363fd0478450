package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/quern/quern/internal/disk"
)

type noSyncKey struct{}

// WithoutSync returns a context under which local files are not made durable,
// for results that nobody will look for after a power failure.
func WithoutSync(ctx context.Context) context.Context {
	return context.WithValue(ctx, noSyncKey{}, true)
}

// Output implements Store. If dir is a symbolic link, its target is the output.
func (Local) Output(ctx context.Context, dir string) (Output, error) {
	if dir == "" {
		return nil, errors.New("the output directory has no name")
	}
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	resolved := resolve(abs, 0)
	if filepath.Dir(resolved) == resolved {
		return nil, fmt.Errorf("%s: the output cannot be the root directory", dir)
	}
	return NewOutput(resolved, func(call context.Context) FileSystem {
		durable := ctx.Value(noSyncKey{}) == nil && call.Value(noSyncKey{}) == nil
		return localFS{disk.From(call), durable, call.Value(lateSyncKey{}) != nil}
	}), nil
}

// resolve follows the symbolic links in an absolute path. Unlike
// filepath.EvalSymlinks, it does not need the path to exist.
func resolve(path string, links int) string {
	const maxLinks = 40 // past this it is a loop, which using the path will report
	if filepath.Dir(path) == path {
		return path
	}
	parent := resolve(filepath.Dir(path), links)
	path = filepath.Join(parent, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil || links == maxLinks {
		return path
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	return resolve(filepath.Clean(target), links+1)
}

type localFS struct {
	disk.Disk
	durable  bool
	lateSync bool // of parts
}

func (l localFS) Stat(path string) (File, error) {
	info, err := l.Disk.Stat(path)
	if err != nil {
		return File{}, err
	}
	return pin(path, info), nil
}

func (l localFS) List(dir string) ([]File, error) {
	entries, err := l.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	files := make([]File, 0, len(entries))
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil {
			files = append(files, pin(entry.Name(), info))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

// Holds compares files rather than names, which bind mounts and file systems
// that ignore letter case would defeat.
func (localFS) Holds(dir, path string) bool {
	want, err := os.Stat(dir)
	abs, absErr := filepath.Abs(path)
	if _, isURL := Scheme(path); isURL || err != nil || absErr != nil {
		return false
	}
	for path = resolve(abs, 0); filepath.Dir(path) != path; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, want) {
			return true
		}
	}
	return false
}

func (l localFS) ReadFile(path string) ([]byte, error) {
	f, err := l.Open(path)
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	_, err = data.ReadFrom(f)
	return data.Bytes(), cmp.Or(err, f.Close())
}

func (l localFS) Create(path string) (NewFile, error) {
	f, err := l.Disk.Create(path, 0o666)
	if err != nil {
		return nil, err
	}
	return &localFile{File: f, durable: l.durable, lateSync: l.lateSync && isParts(filepath.Dir(path))}, nil
}

func (l localFS) Append(path string, data []byte) error {
	f, err := l.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil && l.durable {
		err = f.Sync()
	}
	return cmp.Or(err, f.Close())
}

func (l localFS) SyncDir(path string) error {
	if !l.durable || l.lateSync && isParts(path) {
		return nil
	}
	return l.Disk.SyncDir(path)
}

func isParts(dir string) bool { return filepath.Base(dir) == partsDir }

func (l localFS) Remove(path string) error {
	return l.Do("remove", path, func() error { return os.Remove(path) })
}

func (l localFS) Hold(path string) (release func(), err error) {
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR))
	if err := l.Do("lock", path, lock.Lock); err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return func() { _ = lock.Close() }, nil
}

func (l localFS) Held(path string) (held bool, err error) {
	err = l.Do("lock", path, func() error {
		lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
		defer lock.Close()
		free, err := lock.TryRLock()
		held = err == nil && !free
		return err
	})
	return held, ignore(err, fs.ErrNotExist)
}

const writebackBytes = 4 << 20

// A localFile is stored as it grows, so that Sync has little left to wait for.
type localFile struct {
	*disk.File
	durable, lateSync bool
	written, started  int64
}

func (f *localFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	f.written += int64(n)
	// Whole steps only: a page under writeback can stall the next write to it.
	if end := f.written &^ (writebackBytes - 1); f.durable && end > f.started {
		f.StartWriteback(f.started, end-f.started)
		f.uncache()
		f.started = end
	}
	return n, err
}

func (f *localFile) Sync() error {
	if !f.durable {
		return nil
	}
	defer f.uncache()
	if f.lateSync {
		f.StartWriteback(f.started, f.written-f.started)
		return nil
	}
	return f.File.Sync()
}

// uncache keeps a large output from crowding input and map output out of
// memory, and lets it reuse its own pages, which is cheaper than new ones.
func (f *localFile) uncache() {
	if f.started > 0 && isParts(filepath.Dir(f.Name())) {
		f.Uncache(f.started)
	}
}
