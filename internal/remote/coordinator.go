package remote

import (
	"context"
	"encoding/gob"
	"io"
	"net/http"
	"time"

	"github.com/quern/quern/internal/protocol"
	"github.com/quern/quern/internal/schedule"
	"github.com/quern/quern/internal/task"
)

// Handler serves c to Clients.
func Handler(id Identity, c protocol.Coordinator) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /brief", handle(id, c.Brief))
	mux.Handle("POST /join", handle(id, c.Join))
	mux.Handle("POST /ask", handle(id, c.Ask))
	mux.Handle("POST /heartbeat", handle(id, c.Heartbeat))
	mux.Handle("POST /report", handle(id, c.Report))
	mux.Handle("POST /locate", handle(id, c.Locate))
	mux.Handle("POST /leave", handle(id, c.Leave))
	return mux
}

func handle[Request, Reply any](id Identity, method func(context.Context, Request) (Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if !id.Decode(w, r, &request) {
			return
		}
		reply, err := method(r.Context(), request)
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_ = gob.NewEncoder(w).Encode(&reply) // the caller notices a reply that is cut off
	}
}

// A Client is a coordinator in another process.
type Client struct {
	Identity
	Address string
	calls   *http.Client
	// beats has a connection of its own, which no large call can hold up.
	beats *http.Client
}

var _ protocol.Coordinator = (*Client)(nil)

// NewClient returns a client of the coordinator at address.
func NewClient(credentials Credentials, id Identity, address string) *Client {
	return &Client{Identity: id, Address: address, calls: credentials.NewHTTPClient(), beats: credentials.NewHTTPClient()}
}

// Close closes the connections that are not in use.
func (c *Client) Close() {
	c.calls.CloseIdleConnections()
	c.beats.CloseIdleConnections()
}

// callTimeout ends a call on a connection that has silently died. Reports,
// which may be large and wait for the journal, get longer.
const callTimeout = 10 * time.Second

func call[Reply, Request any](ctx context.Context, c *Client, client *http.Client, timeout time.Duration, method string, request Request) (reply Reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	body, err := c.Post(ctx, client, c.Address, method, &request)
	if err != nil {
		return reply, err
	}
	defer body.Close()
	err = gob.NewDecoder(io.LimitReader(body, maxMessageSize)).Decode(&reply)
	_, _ = io.CopyN(io.Discard, body, 1) // reaching the end keeps the connection
	return reply, err
}

// Brief implements protocol.Coordinator.
func (c *Client) Brief(ctx context.Context, none struct{}) (protocol.Briefing, error) {
	return call[protocol.Briefing](ctx, c, c.calls, callTimeout, "brief", none)
}

// Join implements protocol.Coordinator.
func (c *Client) Join(ctx context.Context, join protocol.Join) (struct{}, error) {
	return call[struct{}](ctx, c, c.beats, callTimeout, "join", join)
}

// Ask implements protocol.Coordinator.
func (c *Client) Ask(ctx context.Context, ask protocol.Ask) (protocol.Assignment, error) {
	return call[protocol.Assignment](ctx, c, c.calls, callTimeout, "ask", ask)
}

// Heartbeat implements protocol.Coordinator.
func (c *Client) Heartbeat(ctx context.Context, beat schedule.Heartbeat) (protocol.Orders, error) {
	return call[protocol.Orders](ctx, c, c.beats, callTimeout, "heartbeat", beat)
}

// Report implements protocol.Coordinator.
func (c *Client) Report(ctx context.Context, result task.Result) (struct{}, error) {
	return call[struct{}](ctx, c, c.calls, requestTimeout, "report", result)
}

// Locate implements protocol.Coordinator.
func (c *Client) Locate(ctx context.Context, locate protocol.Locate) (protocol.Locations, error) {
	return call[protocol.Locations](ctx, c, c.calls, callTimeout, "locate", locate)
}

// Leave implements protocol.Coordinator.
func (c *Client) Leave(ctx context.Context, leave protocol.Leave) (struct{}, error) {
	return call[struct{}](ctx, c, c.calls, callTimeout, "leave", leave)
}
