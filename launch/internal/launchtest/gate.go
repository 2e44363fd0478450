//go:build services

package launchtest

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A Gate holds map tasks in mid-job, so that a test can act at a known moment.
type Gate struct {
	Open func()
	url  string

	mu      sync.Mutex
	waiting map[*http.Request]string
}

// Serve serves handler on host until the test ends, and returns its URL.
func Serve(t *testing.T, host string, handler http.Handler) string {
	listener, err := net.Listen("tcp", host+":0")
	Must(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

// NewGate returns a closed gate that workers reach at host.
func NewGate(t *testing.T, host string) *Gate {
	opened := make(chan struct{})
	g := &Gate{Open: sync.OnceFunc(func() { close(opened) }), waiting: map[*http.Request]string{}}
	g.url = Serve(t, host, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		g.waiting[r] = r.URL.Path[1:]
		g.mu.Unlock()
		select {
		case <-opened:
		case <-r.Context().Done():
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.waiting, r)
	}))
	t.Cleanup(g.Open)
	return g
}

// Waiting lists the node or pod of each task that is at the gate, in order.
func (g *Gate) Waiting() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Sorted(maps.Values(g.waiting))
}

// SplitSize cuts a Gate's Input into a dozen splits or so.
const SplitSize = "--split-size=2KiB"

const words = 1000

// Input returns text in which every split past the middle stops at the gate.
// By then workers hold the output of earlier ones.
func (g *Gate) Input() string {
	var text strings.Builder
	for i := range 3 * words {
		if fmt.Fprintf(&text, "word%03d\n", i%words); i > 3*words/2 && i%100 == 0 {
			text.WriteString(g.url + "/\n")
		}
	}
	return text.String()
}

// WantCounts checks the job's result for a Gate's Input, in any order of lines.
func WantCounts(t *testing.T, result string) {
	t.Helper()
	var want []string
	for i := range words {
		want = append(want, fmt.Sprintf("word%03d\t3\n", i))
	}
	if got := slices.Sorted(strings.Lines(result)); !slices.Equal(got, want) {
		t.Fatalf("got %d lines that are not the %d counts:\n%.200s", len(got), words, result)
	}
}
