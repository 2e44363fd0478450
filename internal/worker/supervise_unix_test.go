//go:build unix

package worker

import (
	"context"
	"os"
	"testing"

	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
)

func TestMain(m *testing.M) {
	if IsChild() {
		if RunChild(context.Background(), &task.Job{}) != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func TestChildThatDiesWhileIdleIsReplaced(t *testing.T) {
	s := &supervisor{setup: childSetup{Secret: remote.NewSecret(), Resources: Resources{Slots: 1, Memory: MinSlotMemory, Scratch: t.TempDir()}}}
	defer s.Close()
	for id := range schedule.AttemptID(2) {
		// A survey of nothing succeeds.
		if result := s.Run(t.Context(), task.Spec{ID: id + 1, Phase: task.Surveying}, new(task.Progress)); result.Outcome != schedule.Succeeded {
			t.Fatalf("attempt %d: %+v", id, result.Report)
		}
		Kill(s.child.cmd.Process)
		<-s.child.updates
	}
}
