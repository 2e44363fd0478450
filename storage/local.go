package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/quern/quern/internal/disk"
)

// Local is the Store of this machine's file systems, network mounts included.
type Local struct{}

// perProcess lists paths that may look like regular files, yet hold something
// else for each process that opens them, or more than their size says.
var perProcess = []string{"/dev/stdin", "/dev/fd/", "/proc/", "/sys/"}

func pin(path string, info fs.FileInfo) File {
	if info.IsDir() {
		return File{Path: path, Dir: true}
	}
	if !info.Mode().IsRegular() {
		return File{Path: path, Stream: true}
	}
	return File{Path: path, Size: info.Size(), Version: strconv.FormatInt(info.ModTime().UnixNano(), 10)}
}

// Stat implements Store.
func (Local) Stat(ctx context.Context, path string) (File, error) {
	info, err := disk.From(ctx).Stat(path)
	if err != nil {
		return File{}, err
	}
	if !info.IsDir() && slices.ContainsFunc(perProcess, func(p string) bool { return strings.HasPrefix(path, p) }) {
		return File{Path: path, Stream: true}, nil
	}
	return pin(path, info), nil
}

// Walk implements Store. It follows symbolic links, except back into a
// directory that it is inside. Like grep -r, it passes over pipes and devices.
func (Local) Walk(ctx context.Context, dir string, keep func(rel string, isDir bool) bool) ([]File, error) {
	w := walker{disk: disk.From(ctx), keep: keep}
	if err := w.walk(ctx, filepath.Clean(dir), "", nil); err != nil {
		return nil, err
	}
	slices.Sort(w.paths)
	return pinAll(ctx, w.paths)
}

// pinAll pins the regular files among paths, several at a time, since no task
// can start until it is done.
func pinAll(ctx context.Context, paths []string) ([]File, error) {
	const batch, batchesAtOnce = 256, 16
	files, d := make([]File, len(paths)), disk.From(ctx)
	var group errgroup.Group
	group.SetLimit(batchesAtOnce)
	for start := 0; start < len(paths); start += batch {
		group.Go(func() error {
			for i := start; i < min(start+batch, len(paths)) && ctx.Err() == nil; i++ {
				info, err := d.Stat(paths[i])
				if err != nil {
					return err
				}
				files[i] = pin(paths[i], info)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(files, func(f File) bool { return f.Dir || f.Stream }), nil
}

type walker struct {
	disk  disk.Disk
	keep  func(rel string, isDir bool) bool
	paths []string
}

func (w *walker) walk(ctx context.Context, dir, prefix string, ancestors []fs.FileInfo) error {
	self, err := w.disk.Stat(dir)
	if err != nil || slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, self) }) {
		return err
	}
	entries, err := w.disk.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		path, rel, isDir := filepath.Join(dir, entry.Name()), prefix+entry.Name(), entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			target, err := w.disk.Stat(path)
			if err != nil && (w.keep(rel, false) || w.keep(rel, true) && !errors.Is(err, fs.ErrNotExist)) {
				return fmt.Errorf("following a symbolic link: %w", err)
			}
			isDir = err == nil && target.IsDir()
		}
		switch {
		case !w.keep(rel, isDir):
		case isDir:
			err = w.walk(ctx, path, rel+"/", append(ancestors, self))
		default:
			w.paths = append(w.paths, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Blocks implements Store.
func (Local) Blocks(context.Context, File) ([]Block, error) { return nil, nil }

// Open implements Store.
func (Local) Open(ctx context.Context, f File) (Reader, error) {
	if f.Stream {
		file, err := disk.From(ctx).OpenFile(f.Path, os.O_RDONLY, 0)
		if err != nil {
			return nil, err
		}
		return streamReader{file}, nil
	}
	file, err := disk.From(ctx).Open(f.Path)
	if err != nil {
		return nil, Vanished(f, err)
	}
	r := &localReader{file: file, pinned: f}
	if err := r.verify(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return r, nil
}

type streamReader struct{ *disk.File }

func (r streamReader) Section(_, _ int64) io.Reader { return r.File }

type localReader struct {
	file   *disk.File
	pinned File
}

func (r *localReader) ReadAt(p []byte, offset int64) (int, error) {
	want := int(max(0, min(int64(len(p)), r.pinned.Size-offset)))
	n, err := r.file.ReadAt(p[:want], offset)
	if errors.Is(err, io.EOF) {
		return n, Changed(r.pinned)
	}
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (r *localReader) Section(offset, _ int64) io.Reader {
	return io.NewSectionReader(r, offset, max(0, r.pinned.Size-offset))
}

func (r *localReader) verify() error {
	info, err := r.file.Stat()
	if err == nil && pin(r.pinned.Path, info) != r.pinned {
		return Changed(r.pinned)
	}
	return err
}

func (r *localReader) Close() error { return errors.Join(r.verify(), r.file.Close()) }
