package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/quern/quern/internal/input"
	"github.com/quern/quern/internal/protocol"
	"github.com/quern/quern/storage"
)

// checkStorage catches a worker whose paths lead elsewhere than the
// coordinator's, or that may not use them.
func checkStorage(ctx context.Context, briefing protocol.Briefing) error {
	for _, f := range briefing.Inputs {
		if err := probe(ctx, f); err != nil {
			return fmt.Errorf("this worker cannot see the job's input, which must be on storage that all hosts share: %w", err)
		}
	}
	if briefing.Marker.Path == "" {
		return nil
	}
	dir := briefing.Settings.Output
	if err := probe(ctx, briefing.Marker); err != nil {
		return fmt.Errorf("this worker does not share the storage of the job's output, %s: %w", dir, err)
	}
	if err := probeWrite(ctx, dir); err != nil {
		return fmt.Errorf("this worker cannot write to the storage of the job's output, %s: %w", dir, err)
	}
	return nil
}

func probe(ctx context.Context, f storage.File) error {
	err := input.Probe(ctx, f)
	if errors.Is(err, storage.ErrChanged) {
		return fmt.Errorf("%s is missing here, or has another size or time than at the coordinator", f.Path)
	}
	return err
}

func probeWrite(ctx context.Context, dir string) error {
	output, err := storage.OutputAt(ctx, dir)
	if err != nil {
		return err
	}
	w, err := output.CreateWork(ctx, "probe")
	if err == nil {
		w.Abort()
	}
	return err
}
