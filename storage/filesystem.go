package storage

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"iter"
)

// A FileSystem is what NewOutput needs of a store that has real directories
// and renames them atomically. No method creates missing parents.
type FileSystem interface {
	Stat(path string) (File, error)
	// List gives the entries of dir, with their names as Path. Whatever is
	// neither file nor directory, such as a symbolic link, is a Stream.
	List(dir string) ([]File, error)
	// Holds reports whether path, however it is spelled, lies in dir.
	Holds(dir, path string) bool
	ReadFile(path string) ([]byte, error)
	// Create refuses an existing file.
	Create(path string) (NewFile, error)
	// Append durably extends a file, or fails with errors.ErrUnsupported.
	Append(path string, data []byte) error
	Mkdir(path string, perm fs.FileMode) error
	SyncDir(path string) error
	// Rename replaces a file, but not a directory that holds anything.
	Rename(from, to string) error
	// Remove removes a file or an empty directory.
	Remove(path string) error
	RemoveAll(path string) error
	// Hold creates path as a sign of life, which lasts until release is called
	// or the process dies.
	Hold(path string) (release func(), err error)
	// Held reports whether path is such a sign, and it lasts.
	Held(path string) (bool, error)
}

// A NewFile is durable once Sync and then Close have succeeded.
type NewFile interface {
	io.WriteCloser
	Sync() error
}

// A tree adds compound operations to a FileSystem.
type tree struct{ FileSystem }

func ignore(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

func (t tree) exists(path string) (bool, error) {
	_, err := t.Stat(path)
	return err == nil, ignore(err, fs.ErrNotExist)
}

// move renames, and also succeeds if that has already happened: in an earlier
// epoch, or on NFS, where a rename can take effect yet report failure.
func (t tree) move(from, to string) error {
	err := t.Rename(from, to)
	if err != nil {
		_, source := t.Stat(from)
		if _, target := t.Stat(to); errors.Is(source, fs.ErrNotExist) && target == nil {
			return nil
		}
	}
	return err
}

// write makes a new file, durably if asked.
func (t tree) write(path string, data []byte, durable bool) error {
	f, err := t.Create(path)
	if err != nil {
		return err
	}
	if len(data) > 0 {
		_, err = f.Write(data)
	}
	if err == nil && durable {
		err = f.Sync()
	}
	return cmp.Or(err, f.Close())
}

// removeIfEmpty leaves a directory alone if it holds anything.
func (t tree) removeIfEmpty(dir string) error {
	return ignore(ignore(t.Remove(dir), fs.ErrNotExist), fs.ErrExist)
}

// mkdirAll returns the directories that it made, deepest first, even if it fails.
func (t tree) mkdirAll(dir string, perm fs.FileMode) (made []string, err error) {
	err = t.Mkdir(dir, perm)
	if parent, _ := split(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		if made, err = t.mkdirAll(parent, 0o777); err == nil {
			err = t.Mkdir(dir, perm)
		}
	}
	if err != nil {
		return made, ignore(err, fs.ErrExist)
	}
	return append([]string{dir}, made...), nil
}

// leaves yields all below dir but the directories that hold something.
func (t tree) leaves(dir string) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		for pending := []string{""}; len(pending) > 0; pending = pending[1:] {
			entries, err := t.List(Join(dir, pending[0]))
			if (err != nil || len(entries) == 0 && pending[0] != "") && !yield(File{Path: pending[0], Dir: true}, err) {
				return
			}
			for _, entry := range entries {
				entry.Path = pending[0] + entry.Path
				if entry.Dir {
					pending = append(pending, entry.Path+"/")
				} else if !yield(entry, nil) {
					return
				}
			}
		}
	}
}
