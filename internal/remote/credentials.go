// Package remote carries the calls between workers and their coordinator over
// a network, and secures those and the shuffle.
//
// Both ends of a connection derive the same key pair from the job's secret,
// and each accepts only a peer that proves it holds that key, in TLS 1.3.
// Messages are in gob, which is sound because both ends run the same binary.
package remote

import (
	"context"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log"
	"log/slog"
	"math/big"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/quern/quern/internal/protocol"
)

// Credentials make connections that only holders of one secret can use.
type Credentials struct{ tls *tls.Config }

// NewCredentials derives credentials from secret.
func NewCredentials(secret Secret) (Credentials, error) {
	if len(secret) < minSecretSize {
		return Credentials{}, fmt.Errorf("the job's secret must have at least %d characters; `openssl rand -hex 16` makes one", minSecretSize)
	}
	seed, err := hkdf.Key(sha256.New, []byte(secret), nil, "quern job key", ed25519.SeedSize)
	if err != nil {
		return Credentials{}, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	public := key.Public().(ed25519.PublicKey)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	return Credentials{&tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		// Names and authorities mean nothing here. The key is checked instead.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if !public.Equal(state.PeerCertificates[0].PublicKey) {
				return &protocol.RefusedError{Reason: "the other end has a different secret: give both the same " + SecretVariable + " or --token-file"}
			}
			return nil
		},
	}}, err
}

const (
	connectTimeout = 10 * time.Second
	// requestTimeout bounds the reading of a request, and the writing of each
	// part of a reply.
	requestTimeout = time.Minute
)

// Serve serves handler on listener until stop is called.
func (c Credentials) Serve(listener net.Listener, handler http.Handler) (stop func()) {
	var hangUps sync.Map // a context.CancelFunc for each open net.Conn
	server := &http.Server{
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			connection, hangUp := context.WithCancel(ctx)
			hangUps.Store(conn, hangUp)
			return protocol.WithConnection(ctx, connection)
		},
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				hangUp, _ := hangUps.LoadAndDelete(conn)
				hangUp.(context.CancelFunc)()
			}
		},
		Handler:           handler,
		ReadHeaderTimeout: connectTimeout,
		ReadTimeout:       requestTimeout,
		WriteTimeout:      requestTimeout,
		IdleTimeout:       2 * requestTimeout,
		MaxHeaderBytes:    8 << 10,
		ErrorLog:          quiet(),
	}
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = server.Serve(tls.NewListener(listener, c.tls)) // it returns only once stopped
	}()
	return func() {
		_ = server.Close()
		<-served
	}
}

// quiet drops the server's notes on strangers' failed handshakes.
func quiet() *log.Logger { return slog.NewLogLogger(slog.DiscardHandler, slog.LevelError) }

// NewHTTPClient returns a client with connections of its own. It uses HTTP/1.1,
// so that no stream waits behind another, and never a proxy.
func (c Credentials) NewHTTPClient() *http.Client {
	return &http.Client{Transport: &http.Transport{
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig:     c.tls,
		TLSHandshakeTimeout: connectTimeout,
		MaxIdleConns:        256,
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     requestTimeout,
		DisableCompression:  true,
	}}
}
