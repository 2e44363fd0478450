package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/quern/quern/internal/protocol"
	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/internal/scratch"
)

// leaveTimeout bounds the goodbye to a coordinator that may be gone.
const leaveTimeout = time.Second

// Membership says how a process becomes a worker of a coordinator elsewhere.
type Membership struct {
	Coordinator string
	// Secret is called until it succeeds, as a worker may start before the
	// coordinator has made one.
	Secret    func() (remote.Secret, error)
	Resources Resources
	// Host is the name that storage knows this machine by, if not its own.
	Host string
	// Listen is where it serves map output: by default on any port of the
	// interface that reaches the coordinator.
	Listen   string
	Patience time.Duration
	Log      *slog.Logger
}

// ErrUnsupported is the refusal of a system where Supervises is false.
var ErrUnsupported = errors.New("worker processes need Linux, macOS or another Unix")

// Serve is the life of a worker process: it joins, works until the job has
// ended, cleans up and leaves.
func (m Membership) Serve(ctx context.Context) (err error) {
	if !Supervises {
		return ErrUnsupported
	}
	if _, _, err := net.SplitHostPort(m.Coordinator); err != nil {
		return fmt.Errorf("--join needs the coordinator's HOST:PORT: %w", err)
	}
	if m.Resources, err = m.Resources.Fill(1); err != nil {
		return err
	}
	dir, err := scratch.New(ctx, m.Resources.Scratch)
	if err != nil {
		return err
	}
	m.Resources.Scratch = dir.Path
	leave, err := m.serve(ctx)
	err = errors.Join(err, dir.Remove())
	leave(cmp.Or(err, errors.New("the job has ended")))
	return err
}

// serve returns the function that says goodbye, once all is cleaned up.
func (m Membership) serve(ctx context.Context) (leave func(reason error), err error) {
	leave = func(error) {}
	secret, err := await(ctx, m, "the job's secret", func(context.Context) (remote.Secret, error) { return m.Secret() })
	if err != nil {
		return leave, err
	}
	credentials, err := remote.NewCredentials(secret)
	if err != nil {
		return leave, err
	}
	program, err := remote.Program()
	if err != nil {
		return leave, err
	}
	client := remote.NewClient(credentials, remote.Identity{Program: program}, m.Coordinator)
	briefing, err := await(ctx, m, "the coordinator", func(ctx context.Context) (protocol.Briefing, error) {
		return client.Brief(ctx, struct{}{})
	})
	if err != nil {
		return leave, fmt.Errorf("join %s: %w", m.Coordinator, err)
	}
	client.Job = briefing.Job

	w := newWorker(client, m.Host, m.Resources)
	return func(reason error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
		defer cancel()
		_, _ = client.Leave(ctx, protocol.Leave{Worker: w.ID, Reason: reason.Error()}) // a courtesy: silence says the same
		client.Close()
	}, m.work(ctx, w, briefing, credentials, childSetup{Identity: client.Identity, Secret: secret})
}

// await is persist for what a worker needs to begin. It says once what it lacks.
func await[T any](ctx context.Context, m Membership, what string, call func(context.Context) (T, error)) (T, error) {
	calls := 0
	var last error
	return persist(ctx, m.Patience, func(ctx context.Context) (reply T, _ error) {
		if calls++; calls == 2 {
			m.Log.Info("waiting for "+what, "error", last)
		}
		reply, last = call(ctx)
		return reply, last
	})
}

func (m Membership) work(ctx context.Context, w *Worker, briefing protocol.Briefing, credentials remote.Credentials, setup childSetup) error {
	if err := checkStorage(ctx, briefing); err != nil {
		return err
	}
	listener, address, err := m.listen(briefing)
	if err != nil {
		return fmt.Errorf("serve map output: %w", err)
	}
	defer credentials.Serve(listener, newServer(setup.Identity, w.Scratch))()

	setup.Settings, setup.Resources = briefing.Settings, m.Resources
	setup.Worker, setup.Address, setup.Coordinator, setup.StallLimit = w.ID, address, m.Coordinator, briefing.WorkerTimeout
	setup.LateSync = briefing.Marker.Path == "" // only a coordinator that starts every worker itself leaves none
	if info, err := os.Stat(briefing.Dir); err != nil || !info.IsDir() {
		briefing.Dir = "" // paths that Quern uses are absolute; only user code could mind
	}
	w.Address, w.Patience = address, m.Patience
	w.NewRunner = func() Runner { return &supervisor{args: briefing.Args, dir: briefing.Dir, setup: setup} }
	if _, err := persist(ctx, m.Patience, func(ctx context.Context) (struct{}, error) { return struct{}{}, w.Join(ctx) }); err != nil {
		return err
	}
	return w.Work(ctx)
}

// listen opens the port for map output, and returns the address to announce.
func (m Membership) listen(briefing protocol.Briefing) (net.Listener, string, error) {
	// Connecting a UDP socket sends nothing, but picks the route.
	route, err := net.Dial("udp", m.Coordinator)
	if err != nil {
		return nil, "", err
	}
	defer route.Close()
	ip := route.LocalAddr().(*net.UDPAddr).IP
	host := ip.String()
	if ip.IsLoopback() && briefing.Public {
		host = "" // other hosts reach this worker as they reach the coordinator
	}
	listener, err := net.Listen("tcp", cmp.Or(m.Listen, net.JoinHostPort(host, "0")))
	if err != nil {
		return nil, "", err
	}
	bound := listener.Addr().(*net.TCPAddr)
	if !bound.IP.IsUnspecified() {
		host = bound.IP.String()
	}
	return listener, net.JoinHostPort(host, fmt.Sprint(bound.Port)), nil
}
