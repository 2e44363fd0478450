package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"time"

	"github.com/quern/quern/internal/protocol"
	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/internal/scratch"
	"github.com/quern/quern/storage"
)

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
}

// Serve is the life of a worker process: it joins, works until the job has
// ended, cleans up and leaves.
func (m Membership) Serve(ctx context.Context) (err error) {
	if _, _, err := net.SplitHostPort(m.Coordinator); err != nil {
		return fmt.Errorf("--join needs the coordinator's HOST:PORT: %w", err)
	}
	if m.Resources, err = m.Resources.Fill(1); err != nil {
		return err
	}
	secret, err := persist(ctx, m.Patience, m.Secret)
	if err != nil {
		return err
	}
	credentials, err := remote.NewCredentials(secret)
	if err != nil {
		return err
	}
	program, err := remote.Program()
	if err != nil {
		return err
	}
	client := remote.NewClient(credentials, remote.Identity{Program: program}, m.Coordinator)
	defer client.Close()
	briefing, err := persist(ctx, m.Patience, func() (protocol.Briefing, error) { return client.Brief(ctx, struct{}{}) })
	if err != nil {
		return fmt.Errorf("join %s: %w", m.Coordinator, err)
	}
	client.Job = briefing.Job

	w := newWorker(client, m.Host, m.Resources)
	err = m.work(ctx, w, briefing, credentials, childSetup{Identity: client.Identity, Secret: secret})
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelGrace)
	defer cancel()
	reason := cmp.Or(err, errors.New("the job has ended")).Error()
	_, _ = client.Leave(ctx, protocol.Leave{Worker: w.ID, Reason: reason}) // a courtesy: silence says the same
	return err
}

func (m Membership) work(ctx context.Context, w *Worker, briefing protocol.Briefing, credentials remote.Credentials, setup childSetup) (err error) {
	if err := checkStorage(ctx, briefing); err != nil {
		return err
	}
	dir, err := scratch.New(ctx, m.Resources.Scratch)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Remove()) }()
	listener, address, err := m.listen(briefing)
	if err != nil {
		return fmt.Errorf("serve map output: %w", err)
	}
	defer credentials.Serve(listener, newServer(setup.Identity, dir.Path))()

	setup.Settings, setup.Resources, setup.Resources.Scratch = briefing.Settings, m.Resources, dir.Path
	setup.Worker, setup.Address, setup.Coordinator, setup.StallLimit = w.ID, address, m.Coordinator, briefing.WorkerTimeout
	if info, err := os.Stat(briefing.Dir); err != nil || !info.IsDir() {
		briefing.Dir = "" // paths that Quern uses are absolute; only user code could mind
	}
	w.Address, w.Scratch, w.Patience = address, dir.Path, m.Patience
	w.NewRunner = func() Runner { return &supervisor{args: briefing.Args, dir: briefing.Dir, setup: setup} }
	if _, err := persist(ctx, m.Patience, func() (struct{}, error) { return struct{}{}, w.Join(ctx) }); err != nil {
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

// checkStorage catches a worker whose paths lead elsewhere than the coordinator's.
func checkStorage(ctx context.Context, briefing protocol.Briefing) error {
	for _, f := range briefing.Inputs {
		store, err := storage.For(f.Path)
		if err != nil {
			return err
		}
		seen, err := store.Stat(ctx, f.Path)
		if err == nil && seen != f {
			err = fmt.Errorf("%s has another size or time here than at the coordinator", f.Path)
		}
		if err != nil {
			return fmt.Errorf("this worker cannot see the job's input, which must be on storage that all hosts share: %w", err)
		}
	}
	if briefing.Marker.Path == "" {
		return nil
	}
	err := storage.Copy(ctx, io.Discard, briefing.Marker)
	if errors.Is(err, storage.ErrChanged) {
		err = fmt.Errorf("%s: %w", briefing.Marker.Path, fs.ErrNotExist)
	}
	if err != nil {
		return fmt.Errorf("this worker does not share the storage of the job's output, %s: %w", briefing.Settings.Output, err)
	}
	return nil
}
