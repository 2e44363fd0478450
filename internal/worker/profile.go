package worker

import (
	"context"

	"github.com/quern/quern/internal/status/profile"
	"github.com/quern/quern/internal/task"
)

// A profiled adds profiles to the results of a Runner that is alone in its process.
type profiled struct {
	Runner
	kinds profile.Kinds
}

func (p profiled) Run(ctx context.Context, spec task.Spec, progress *task.Progress) task.Result {
	stop := p.kinds.Start()
	result := p.Runner.Run(ctx, spec, progress)
	result.Profile = stop()
	return result
}
