package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/quern/quern/internal/protocol"
)

func newTestCredentials(t *testing.T) Credentials {
	credentials, err := NewCredentials(NewSecret())
	if err != nil {
		t.Fatal(err)
	}
	return credentials
}

func serve(t *testing.T, credentials Credentials, handler http.HandlerFunc) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(credentials.Serve(listener, handler))
	return listener.Addr().String()
}

func post(ctx context.Context, client *http.Client, address string) error {
	body, err := Identity{}.Post(ctx, client, address, "", 0)
	if err == nil {
		err = body.Close()
	}
	return err
}

func TestBothEndsMustKnowTheSecret(t *testing.T) {
	right, wrong := newTestCredentials(t), newTestCredentials(t)
	var served atomic.Int32
	address := serve(t, right, func(http.ResponseWriter, *http.Request) { served.Add(1) })

	if _, refused := errors.AsType[*protocol.RefusedError](post(t.Context(), wrong.NewHTTPClient(), address)); !refused {
		t.Error("a client trusted a server with another secret")
	}
	for name, certificates := range map[string][]tls.Certificate{"no key": nil, "another key": wrong.tls.Certificates} {
		trusting := Credentials{&tls.Config{InsecureSkipVerify: true, Certificates: certificates}}
		if post(t.Context(), trusting.NewHTTPClient(), address) == nil {
			t.Errorf("the server trusted a client with %s", name)
		}
	}
	if err := post(t.Context(), right.NewHTTPClient(), address); err != nil || served.Load() != 1 {
		t.Errorf("served %d calls, want only the last: %v", served.Load(), err)
	}
}

func TestConnectionOutlastsItsCalls(t *testing.T) {
	credentials := newTestCredentials(t)
	connections := make(chan context.Context, 2)
	address := serve(t, credentials, func(_ http.ResponseWriter, r *http.Request) { connections <- protocol.Connection(r.Context()) })
	client := credentials.NewHTTPClient()
	if err := errors.Join(post(t.Context(), client, address), post(t.Context(), client, address)); err != nil {
		t.Fatal(err)
	}
	connection := <-connections
	if connection != <-connections || connection.Err() != nil {
		t.Error("the connection did not last for two calls")
	}
	client.CloseIdleConnections()
	<-connection.Done()
}
