package hdfs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/internal/remote"
)

// Blocks asks WebHDFS, because the RPC client keeps block hosts to itself.
// Locality only saves time, so where WebHDFS is off the job runs without it.
func (s *store) Blocks(ctx context.Context, f storage.File) ([]storage.Block, error) {
	c, err := s.cluster(f.Path)
	if err != nil || f.Size == 0 {
		return nil, err
	}
	first := int(c.active.Load())
	if first == noWeb {
		return nil, nil
	}
	for i := range c.web {
		next := (first + i) % len(c.web)
		var blocks []storage.Block
		if blocks, err = c.locate(ctx, c.web[next], f); err == nil {
			c.active.Store(int32(next))
			return blocks, nil
		}
	}
	if ctx.Err() == nil && c.active.Swap(noWeb) != noWeb {
		slog.Warn("maps will not be placed near their input, as WebHDFS does not tell where it lies", "error", err)
	}
	return nil, ctx.Err()
}

// noWeb, as cluster.active, means that no name node answered.
const noWeb = -1

func (c *cluster) locate(ctx context.Context, root string, f storage.File) ([]storage.Block, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*remote.DialTimeout)
	defer cancel()
	query := url.Values{"op": {"GETFILEBLOCKLOCATIONS"}, "user.name": {c.client.User()}}
	target := url.URL{Path: "/webhdfs/v1" + name(f.Path), RawQuery: query.Encode()}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, root+target.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", request.URL, response.Status)
	}
	var reply struct {
		BlockLocations struct{ BlockLocation []storage.Block }
	}
	err = json.NewDecoder(response.Body).Decode(&reply)
	return reply.BlockLocations.BlockLocation, err
}

// webRoots returns where the name nodes of service serve HTTP.
func webRoots(conf hadoopconf.HadoopConf, service, rpcAddress string) (roots []string) {
	scheme, defaultPort := "http", "9870"
	if conf["dfs.http.policy"] == "HTTPS_ONLY" {
		scheme, defaultPort = "https", "9871"
	}
	for id := range strings.SplitSeq(conf["dfs.ha.namenodes."+service], ",") {
		key, suffix := "dfs.namenode."+scheme+"-address", strings.TrimSuffix("."+service+"."+strings.TrimSpace(id), ".")
		host, port, _ := net.SplitHostPort(cmp.Or(conf[key+suffix], conf[key]))
		if host == "" || host == "0.0.0.0" {
			host, _, _ = net.SplitHostPort(cmp.Or(conf["dfs.namenode.rpc-address"+suffix], rpcAddress))
		}
		roots = append(roots, scheme+"://"+net.JoinHostPort(host, cmp.Or(port, defaultPort)))
	}
	return roots
}
