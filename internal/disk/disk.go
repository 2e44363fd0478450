// Package disk is the one door to local files, so that a test can fail any
// operation on them.
package disk

import (
	"context"
	"io/fs"
	"os"
	"syscall"
)

// A Disk performs file operations. The zero Disk is the operating system's.
type Disk struct {
	// Fault, if set, runs before each operation, and its error replaces it.
	Fault func(op, path string) error
}

type contextKey struct{}

// With returns a context under which jobs use d.
func With(ctx context.Context, d Disk) context.Context {
	return context.WithValue(ctx, contextKey{}, d)
}

// From returns the Disk to use under ctx.
func From(ctx context.Context) Disk {
	d, _ := ctx.Value(contextKey{}).(Disk)
	return d
}

// Do performs the operation op on path by calling f.
func (d Disk) Do(op, path string, f func() error) error {
	if err := d.check(op, path); err != nil {
		return err
	}
	return f()
}

func (d Disk) check(op, path string) error {
	if d.Fault == nil {
		return nil
	}
	if err := d.Fault(op, path); err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return nil
}

// regular means nothing for a regular file, and saves os four fcntl calls.
const regular = syscall.O_NONBLOCK

// OpenFile is os.OpenFile.
func (d Disk) OpenFile(path string, flag int, perm fs.FileMode) (*File, error) {
	if err := d.check("open", path); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, flag, perm)
	if err != nil {
		return nil, err
	}
	return &File{disk: d, os: f}, nil
}

// Open is os.Open, for a regular file.
func (d Disk) Open(path string) (*File, error) { return d.OpenFile(path, os.O_RDONLY|regular, 0) }

// Create makes a new file for reading and writing. It refuses an existing one.
func (d Disk) Create(path string, perm fs.FileMode) (*File, error) {
	return d.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|regular, perm)
}

// Stat is os.Stat.
func (d Disk) Stat(path string) (fs.FileInfo, error) {
	if err := d.check("stat", path); err != nil {
		return nil, err
	}
	return os.Stat(path)
}

// ReadDir is os.ReadDir.
func (d Disk) ReadDir(path string) ([]fs.DirEntry, error) {
	if err := d.check("readdir", path); err != nil {
		return nil, err
	}
	return os.ReadDir(path)
}

// MkdirAll is os.MkdirAll.
func (d Disk) MkdirAll(path string, perm fs.FileMode) error {
	return d.Do("mkdir", path, func() error { return os.MkdirAll(path, perm) })
}

// Rename is os.Rename.
func (d Disk) Rename(from, to string) error {
	return d.Do("rename", from, func() error { return os.Rename(from, to) })
}

// RemoveAll is os.RemoveAll.
func (d Disk) RemoveAll(path string) error {
	return d.Do("remove", path, func() error { return os.RemoveAll(path) })
}
