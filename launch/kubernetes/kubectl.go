package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// callTimeout bounds a call that moves little data.
const callTimeout = time.Minute

func (r run) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "kubectl", slices.Concat(r.SiteOptions, args)...)
	cmd.WaitDelay = time.Second // an authentication plugin may hold its output open
	return cmd
}

// kubectl gives it input, if any, as JSON, and returns what it prints.
func (r run) kubectl(ctx context.Context, input any, args ...string) ([]byte, error) {
	cmd := r.command(ctx, args...)
	if input != nil {
		data, err := json.Marshal(input)
		if err != nil {
			return nil, err
		}
		cmd.Stdin = bytes.NewReader(data)
	}
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	if err != nil {
		return nil, fmt.Errorf("kubectl %s: %w", args[0], cmp.Or(ctx.Err(), err))
	}
	return out, nil
}

// create leaves checking to the server, whose refusals are the clearer.
func (r run) create(ctx context.Context, objects any, output string) ([]byte, error) {
	return r.kubectl(ctx, objects, "create", "--filename=-", "--validate=false", output)
}

// get lists objects.
func (r run) get(ctx context.Context, args ...string) ([]item, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	out, err := r.kubectl(ctx, nil, append([]string{"get", "--output=json"}, args...)...)
	if err != nil {
		return nil, err
	}
	var list struct{ Items []item }
	err = json.Unmarshal(out, &list)
	return list.Items, err
}

// An item is what we read of a Job, a Pod or an Event.
type item struct {
	Kind     string
	Metadata struct {
		Name   string
		Labels map[string]string
	}
	Status struct {
		Conditions        []condition
		ContainerStatuses []containerStatus
	}
	InvolvedObject struct{ Name string }
	cause
}

type cause struct{ Reason, Message string }

func (c cause) String() string {
	return strings.TrimSuffix(c.Reason+": "+strings.TrimSpace(c.Message), ": ")
}

type condition struct {
	Type, Status string
	cause
}

type containerStatus struct {
	Name  string
	State containerState
}

type containerState struct {
	Waiting    *cause
	Running    *struct{}
	Terminated *struct {
		ExitCode int
		cause
	}
}

func (i item) role() string { return i.Metadata.Labels[roleLabel] }

func (i item) condition(kind, status string) (cause, bool) {
	for _, c := range i.Status.Conditions {
		if c.Type == kind && c.Status == status {
			return c.cause, true
		}
	}
	return cause{}, false
}

// state is that of our container in a pod, whatever others the site adds.
func (i item) state() containerState {
	for _, c := range i.Status.ContainerStatuses {
		if c.Name == containerName {
			return c.State
		}
	}
	return containerState{}
}
