// Package remote holds what the stores across a network have in common.
package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quern/quern/storage"
)

const (
	// DialTimeout bounds the wait for a connection.
	DialTimeout = 5 * time.Second
	// IdleTimeout bounds the wait for a peer that has gone silent.
	IdleTimeout = time.Minute
)

// Split cuts a URL into its authority and its path, without the slash between
// them. As in Hadoop, the path is literal: nothing in it is percent-decoded.
func Split(url string) (authority, path string) {
	_, rest, _ := strings.Cut(url, "://")
	authority, path, _ = strings.Cut(rest, "/")
	return authority, path
}

// Dial connects such that no read or write waits longer than IdleTimeout.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: DialTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return impatientConn{conn}, nil
}

// An impatientConn moves both deadlines on either kind of traffic, because a
// reply is awaited all through a long upload.
type impatientConn struct{ net.Conn }

func (c impatientConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(IdleTimeout)) // if it is closed, Read says so
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(IdleTimeout))
	return c.Conn.Write(p)
}

// Each calls f for every item, many at once to hide the network's latency.
func Each[T any](items []T, f func(T) error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for _, item := range items {
		group.Go(func() error { return f(item) })
	}
	return group.Wait()
}

// Walk implements storage.Store's Walk, one level at a time. list is given a
// directory's URL, ending in a slash, and returns entries with their names as Path.
func Walk(ctx context.Context, dir string, keep func(string, bool) bool, list func(dir string) ([]storage.File, error)) ([]storage.File, error) {
	root := strings.TrimSuffix(dir, "/") + "/"
	var mu sync.Mutex
	var files []storage.File
	for next := []string{""}; len(next) > 0; {
		level := next
		next = nil
		err := Each(level, func(prefix string) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			entries, err := list(root + prefix)
			mu.Lock()
			defer mu.Unlock()
			for _, entry := range entries {
				switch rel := prefix + entry.Path; {
				case !keep(rel, entry.Dir):
				case entry.Dir:
					next = append(next, rel+"/")
				default:
					entry.Path = root + rel
					files = append(files, entry)
				}
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	storage.SortByPath(files)
	return files, nil
}

// A Cache makes one client for each name, on first use. Failures are not kept.
type Cache[Client any] struct {
	mu      sync.Mutex
	clients map[string]*Client
}

// Get returns the client for name.
func (c *Cache[Client]) Get(name string, connect func() (*Client, error)) (*Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if client, ok := c.clients[name]; ok {
		return client, nil
	}
	client, err := connect()
	if err != nil {
		return nil, err
	}
	if c.clients == nil {
		c.clients = map[string]*Client{}
	}
	c.clients[name] = client
	return client, nil
}

// ReadFull fills p from r, and reports a short read as io.ReaderAt must.
func ReadFull(r io.Reader, p []byte) (int, error) {
	n, err := io.ReadFull(r, p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}
