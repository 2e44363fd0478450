package storage

import (
	"context"
	"errors"
	"io"
)

// Copy writes the whole of f to w.
func Copy(ctx context.Context, w io.Writer, f File) error {
	store, err := For(f.Path)
	if err != nil {
		return err
	}
	r, err := store.Open(ctx, f)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, r.Section(0, f.Size))
	return errors.Join(err, r.Close())
}
