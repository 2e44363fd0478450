package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/quern/quern/storage"
)

// notes are files in the job's work area, one for each of a run's coordinators,
// that hold their addresses. They go when the job is published or cleared, so
// one that is there also proves that the job there is this run's.
type notes struct{ output, run string }

func (n notes) prefix() string { return n.run + "-address-" }

// latest returns the newest note and how many there are.
func (n notes) latest(ctx context.Context) (note storage.File, count int, err error) {
	store, err := storage.For(n.output)
	if err != nil {
		return note, 0, err
	}
	files, err := store.Walk(ctx, storage.WorkArea(strings.TrimRight(n.output, "/")), func(rel string, isDir bool) bool {
		if isDir { // the way to JOB/work, which spares listing the journal
			return !strings.Contains(rel, "/") || path.Base(rel) == "work"
		}
		return strings.HasPrefix(path.Base(rel), n.prefix())
	})
	if errors.Is(err, fs.ErrNotExist) {
		return note, 0, nil
	}
	if err != nil || len(files) == 0 {
		return note, 0, err
	}
	return files[len(files)-1], len(files), nil
}

// address returns that of the newest coordinator.
func (n notes) address(ctx context.Context) (string, error) {
	note, count, err := n.latest(ctx)
	if err != nil {
		return "", err
	}
	if count == 0 {
		return "", fmt.Errorf("no coordinator has left its address beside %s", n.output)
	}
	var address strings.Builder
	err = storage.Copy(ctx, &address, note)
	return address.String(), err
}

// write adds a note to the count that were there.
func (n notes) write(ctx context.Context, count int, address string) error {
	output, err := storage.OutputAt(ctx, n.output)
	if err != nil {
		return err
	}
	w, err := output.CreateWork(ctx, fmt.Sprintf("%s%06d", n.prefix(), count))
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := io.WriteString(w, address); err != nil {
		return err
	}
	if _, err := w.Finish(); err != nil {
		return err
	}
	if _, err := n.address(ctx); err != nil {
		return fmt.Errorf("workers could not find this coordinator; name the output without links or dots: %w", err)
	}
	return nil
}
