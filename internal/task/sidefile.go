package task

import (
	"errors"

	"github.com/quern/quern/internal/shuffle"
	"github.com/quern/quern/storage"
)

// download copies file to path, which appears whole: other slots look for it.
func (a *Attempt) download(file storage.File, path string) error {
	out, temp, err := a.Workspace.CreateTemp()
	if err != nil {
		return err
	}
	if err := errors.Join(storage.Copy(a.Context, out, file), out.Close()); err != nil {
		return err
	}
	if err := a.Workspace.Disk.Rename(temp, path); err != nil {
		return &shuffle.ScratchError{Err: err}
	}
	return nil
}
