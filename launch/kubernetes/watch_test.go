package kubernetes

import (
	"errors"
	"testing"

	"github.com/quern/quern/launch"
)

func TestOnlyLostPodsLeaveTheJobForResuming(t *testing.T) {
	workerPod := func(state containerState) []item {
		pod := item{Kind: "Pod"}
		pod.Metadata.Labels = map[string]string{roleLabel: workerRole}
		pod.Status.ContainerStatuses = []containerStatus{{containerName, state}}
		return []item{pod}
	}
	w := newWatcher(run{Job: launch.Job{Options: launch.Options{StartTimeout: defaultStartTimeout}}})
	check := func(state containerState) error {
		w.items = workerPod(state)
		return w.checkStart(t.Context(), workerRole)
	}
	stuck := containerState{Waiting: &cause{"InvalidImageName", "no such name"}}
	if err := check(stuck); err == nil || errors.Is(err, errNotReplaced) {
		t.Errorf("before any pod ran: %v", err)
	}
	if err := check(containerState{Running: &struct{}{}}); err != nil {
		t.Errorf("while a pod runs: %v", err)
	}
	if err := check(stuck); !errors.Is(err, errNotReplaced) {
		t.Errorf("after a pod ran: %v", err)
	}
}
