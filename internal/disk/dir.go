package disk

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"syscall"
)

// Mkdir is os.Mkdir.
func (d Disk) Mkdir(path string, perm fs.FileMode) error {
	return d.Do("mkdir", path, func() error { return os.Mkdir(path, perm) })
}

// SyncDir makes the entries of a directory durable, where its file system can.
func (d Disk) SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	return d.Do("sync", path, func() error {
		dir, err := os.Open(path)
		if err != nil {
			return err
		}
		defer dir.Close()
		if err := dir.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		return nil
	})
}
