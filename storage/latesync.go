package storage

import (
	"cmp"
	"context"
	"os"

	"golang.org/x/sync/errgroup"
)

type lateSyncKey struct{}

// WithLateSync returns a context under which finishing a local part does not
// wait for the disk. The part is durable only once a process on the same
// machine has passed it to SyncParts.
func WithLateSync(ctx context.Context) context.Context {
	return context.WithValue(ctx, lateSyncKey{}, true)
}

// SyncParts makes parts of out durable that were finished under WithLateSync.
func SyncParts(ctx context.Context, out Output, parts []Part) error {
	o, ok := out.(*output)
	if !ok || len(parts) == 0 {
		return nil
	}
	local, ok := o.open(ctx).(localFS)
	if !ok || !local.durable {
		return nil
	}
	var group errgroup.Group
	group.SetLimit(4) // syncs that overlap share the disk's flushes
	for _, part := range parts {
		group.Go(func() error {
			path, err := o.partPath(part)
			if err != nil {
				return err
			}
			f, err := local.OpenFile(path, os.O_WRONLY, 0)
			if err != nil {
				return err
			}
			stored := localFile{File: f, durable: true, started: part.Size &^ (writebackBytes - 1)}
			return cmp.Or(stored.Sync(), f.Close())
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return local.Disk.SyncDir(Join(o.job, partsDir))
}
