package engine

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/quern/quern/internal/coordinator"
	"github.com/quern/quern/internal/remote"
	"github.com/quern/quern/internal/status"
)

// leaveTimeout is how long workers have to hear of a job's end. One that misses
// it goes on trying the coordinator until its patience runs out.
const leaveTimeout = 2 * time.Second

// A cluster is the coordinator's door for workers in other processes.
type cluster struct {
	listener    net.Listener
	secret      remote.Secret
	secretFrom  string
	credentials remote.Credentials
}

func newCluster(o *Options) (c *cluster, err error) {
	c = &cluster{secret: remote.NewSecret()}
	if o.plan != nil {
		c.secret = remote.Secret(o.plan.Secret)
	} else if o.Listen != "" {
		if c.secret, c.secretFrom, err = FindSecret(o.TokenFile, remote.ReadOrCreateSecret); err != nil {
			return nil, err
		}
	}
	if c.credentials, err = remote.NewCredentials(c.secret); err != nil {
		return nil, err
	}
	c.listener, err = net.Listen("tcp", cmp.Or(o.Listen, "127.0.0.1:0"))
	return c, err
}

// FindSecret takes the secret from the file that the user named, or else the
// environment, or else the default file. It says which.
func FindSecret(file string, read func(path string) (remote.Secret, error)) (secret remote.Secret, from string, err error) {
	if secret := remote.SecretFromEnvironment(); secret != "" && file == "" {
		return secret, remote.SecretVariable, nil
	}
	if file == "" {
		if file, err = remote.DefaultSecretFile(); err != nil {
			return "", "", err
		}
	}
	secret, err = read(file)
	return secret, file, err
}

func (c *cluster) address() *net.TCPAddr { return c.listener.Addr().(*net.TCPAddr) }

// public reports whether other hosts can join.
func (c *cluster) public() bool { return !c.address().IP.IsLoopback() }

// addressVia is the address to join at, with host for an unspecified one.
func (c *cluster) addressVia(host string) string {
	if !c.address().IP.IsUnspecified() {
		host = c.address().IP.String()
	}
	return net.JoinHostPort(host, fmt.Sprint(c.address().Port))
}

// startCluster lets workers join, and starts those that the user asked for.
func (r *run) startCluster(ctx context.Context, c *coordinator.Coordinator) (stopFunc, error) {
	program, err := r.program()
	if err != nil {
		return nil, err
	}
	identity := remote.Identity{Program: program, Job: c.Job()}
	stopServing := r.cluster.credentials.Serve(r.cluster.listener, remote.Handler(identity, c))
	if r.Listening != nil {
		r.Listening(r.cluster.addressVia("127.0.0.1"))
	} else if r.Listen != "" && r.plan == nil {
		host, _ := os.Hostname()
		r.Log.Info(status.Listening, "join", r.cluster.addressVia(host), "secret", r.cluster.secretFrom)
	}
	local, err := r.startLocalWorkers(c)
	if err != nil {
		stopServing()
		return nil, err
	}
	return func(dismiss bool) func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
		awaitLeaving := func(context.Context) {}
		if dismiss {
			awaitLeaving = c.Dismiss()
		}
		local.hangUp()
		return sync.OnceFunc(func() {
			defer cancel()
			local.wait()
			if r.config.Foreign {
				awaitLeaving(ctx)
			}
			stopServing()
		})
	}, nil
}
