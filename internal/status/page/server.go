package page

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/quern/quern/internal/status"
)

const (
	updateInterval = 500 * time.Millisecond
	// restFactor times as long as an update took passes before the next, so that
	// watching a job of any size costs it little.
	restFactor = 100
	maxRest    = 5 * time.Second
	// lastUpdateTimeout is how long open pages have to take in the job's end.
	lastUpdateTimeout = time.Second
)

// A Server serves the live page of a job, and its metrics. It changes nothing.
type Server struct {
	// URL opens the page.
	URL string

	job    *status.Recorder
	token  string
	server *http.Server
	ended  chan struct{}
}

// Serve starts a Server that answers only requests with token.
func Serve(address, token string, job *status.Recorder) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	bound := listener.Addr().(*net.TCPAddr)
	host := bound.IP.String()
	if bound.IP.IsUnspecified() {
		host, _ = os.Hostname()
	}
	s := &Server{job: job, token: token, ended: make(chan struct{})}
	s.URL = fmt.Sprintf("http://%s/?token=%s", net.JoinHostPort(host, fmt.Sprint(bound.Port)), url.QueryEscape(token))
	s.server = &http.Server{Handler: s.guard(s.routes()), ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = s.server.Serve(listener) }() // it ends with Close
	return s, nil
}

// Close sends open pages the job's final state, and stops the server.
func (s *Server) Close() {
	close(s.ended)
	ctx, cancel := context.WithTimeout(context.Background(), lastUpdateTimeout)
	defer cancel()
	_ = s.server.Shutdown(ctx)
	_ = s.server.Close()
}

// routes ignores errors in writing, which mean that the client has gone.
func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = WriteHTML(w, nil)
	})
	mux.HandleFunc("GET /report.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		report := s.job.Report()
		_ = WriteJSON(w, &report)
	})
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		writeMetrics(w, s.job.Summary())
	})
	mux.HandleFunc("GET /updates", s.sendUpdates)
	return mux
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		given := cmp.Or(r.URL.Query().Get("token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if subtle.ConstantTimeCompare([]byte(given), []byte(s.token)) != 1 {
			http.Error(w, "This page needs its token. Open the whole address that the job printed.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// sendUpdates streams reports as server-sent events. An attempt that has ended
// is sent once.
func (s *Server) sendUpdates(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	var report status.Report
	for seen, last := 0, false; ; {
		began := time.Now()
		report, seen = s.job.Update(seen)
		data, _ := json.Marshal(report)
		rest := min(max(restFactor*time.Since(began), updateInterval), maxRest)
		fmt.Fprintf(w, "data: %s\n\n", data)
		if http.NewResponseController(w).Flush() != nil || last || report.State.Final() {
			return
		}
		select {
		case <-time.After(rest):
		case <-s.ended:
			last = true
		case <-r.Context().Done():
			return
		}
	}
}
