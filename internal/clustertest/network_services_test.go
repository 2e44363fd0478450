//go:build services && linux

package clustertest

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// A network is a few hosts, each a network namespace, on a bridge in that of
// the coordinator. None has a route to anywhere else. It needs root.
type network struct {
	*cluster
	id string
	ip map[string]string
}

const head = "head"

func newNetwork(t *testing.T, hosts ...string) *network {
	n := &network{cluster: newCluster(t), id: "quern-" + rand.Text()[:8] + "-", ip: map[string]string{}}
	for i, host := range append([]string{head}, hosts...) {
		n.ip[host] = fmt.Sprint("10.0.0.", i+1)
		n.do("ip netns add %s", n.id+host)
		t.Cleanup(func() { n.do("ip netns delete %s", n.id+host) })
		if host == head {
			n.in(head, "ip link add eth type bridge")
		} else {
			n.in(head, "ip link add to-%s type veth peer name eth netns %s", host, n.id+host)
			n.in(head, "ip link set to-%s master eth up", host)
		}
		n.in(host, "ip address add %s/24 dev eth", n.ip[host])
		n.in(host, "ip link set eth up")
		n.in(host, "ip link set lo up")
		n.in(host, "nft add table ip cut ; add chain ip cut in { type filter hook input priority 0 ; }")
	}
	n.address = n.ip[head] + ":7000"
	return n
}

func (n *network) do(format string, args ...any) {
	n.Helper()
	words := strings.Fields(fmt.Sprintf(format, args...))
	if said, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
		n.Fatalf("%s: %v: %s", words, err, said)
	}
}

func (n *network) in(host, format string, args ...any) {
	n.Helper()
	n.do("ip netns exec "+n.id+host+" "+format, args...)
}

// on makes host the place where processes start.
func (n *network) on(host string) *cluster {
	n.prefix = []string{"ip", "netns", "exec", n.id + host}
	return n.cluster
}

func (n *network) coordinate(workerTimeout string) *process {
	return n.on(head).run("--listen", ":7000", "--worker-timeout", workerTimeout, "--max-attempts", "1")
}

// cut drops all packets between two hosts, without a word to either.
func (n *network) cut(a, b string) {
	n.in(a, "nft add rule ip cut in ip saddr %s drop", n.ip[b])
	n.in(b, "nft add rule ip cut in ip saddr %s drop", n.ip[a])
}

func (n *network) heal(hosts ...string) {
	for _, host := range hosts {
		n.in(host, "nft flush chain ip cut in")
	}
}

// spread starts a worker on each host, and holds each in a map of its own.
func (n *network) spread(hosts ...string) (release func()) {
	var traps []trap
	for _, host := range hosts {
		traps = append(traps, n.trap("map-*", host, hold))
		if host == head {
			n.on(host).worker(host, "--join", "localhost:7000")
		} else {
			n.on(host).worker(host)
		}
	}
	for _, trap := range traps {
		trap.sprung()
	}
	return func() {
		for _, trap := range traps {
			trap.release()
		}
	}
}

func TestShuffleBetweenHosts(t *testing.T) {
	n := newNetwork(t, "a", "b")
	job := n.coordinate("1m")
	reducers := []trap{n.trap("reduce-*", head, hold), n.trap("reduce-*", "a", hold), n.trap("reduce-*", "b", hold)}
	n.spread(head, "a", "b")()
	for _, trap := range reducers {
		trap.sprung()
	}
	for _, trap := range reducers {
		trap.release()
	}
	n.succeeds(job)
	n.expectVisits("map-*", maps)
}

func TestHostIsCutOffFromTheCoordinatorAndReturns(t *testing.T) {
	n := newNetwork(t, "a", "b")
	job := n.coordinate("2s")
	alone, back := n.trap("reduce-1", "b", hold), n.trap("reduce-*", "a", hold)
	release := n.spread("a", "b")
	n.cut("a", head)
	release()
	alone.sprung()
	n.heal("a", head)
	back.sprung()
	back.release()
	alone.release()
	n.succeeds(job)
}

func TestHostsAreCutOffFromEachOther(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		hosts []string
		cuts  [][2]string
	}{
		"the only two":     {[]string{"a", "b"}, [][2]string{{"a", "b"}}},
		"two of three":     {[]string{"a", "b", "c"}, [][2]string{{"a", "b"}}},
		"one from both":    {[]string{"a", "b", "c"}, [][2]string{{"a", "b"}, {"a", "c"}}},
		"each from others": {[]string{"a", "b", "c"}, [][2]string{{"a", "b"}, {"a", "c"}, {"b", "c"}}},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNetwork(t, test.hosts...)
			for _, cut := range test.cuts {
				n.cut(cut[0], cut[1])
			}
			job := n.coordinate("2s")
			n.spread(test.hosts...)()
			n.succeeds(job)
		})
	}
}
