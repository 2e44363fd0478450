package storage

import (
	"context"
	"errors"
)

type noSyncKey struct{}

// WithoutSync returns a context under which local files are not made durable,
// for results that nobody will look for after a power failure.
func WithoutSync(ctx context.Context) context.Context {
	return context.WithValue(ctx, noSyncKey{}, true)
}

// Output implements Store.
func (Local) Output(context.Context, string) (Output, error) { return nil, errors.ErrUnsupported }
