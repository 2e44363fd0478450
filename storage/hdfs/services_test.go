//go:build services

package hdfs

import (
	"crypto/rand"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/storagetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var tested = &store{}

func testCluster(t *testing.T) *cluster {
	if os.Getenv("QUERN_TEST_HDFS") == "" {
		t.Fatal("run scripts/services/hdfs.sh up DIR, and source DIR/env")
	}
	c, err := tested.cluster("hdfs://test/")
	must(t, err)
	return c
}

func put(t *testing.T, url, data string, replication int, blockSize int64) {
	c := testCluster(t)
	must(t, c.client.MkdirAll(path.Dir(name(url)), 0o755))
	must(t, c.client.RemoveAll(name(url)))
	file, err := c.client.CreateFile(name(url), replication, blockSize, 0o644)
	must(t, err)
	if data != "" {
		_, err = file.Write([]byte(data))
		must(t, err)
	}
	must(t, (&writer{file: file}).Close())
}

var fixture = storagetest.Fixture{
	Store: tested,
	Root: func(t *testing.T) string {
		c, root := testCluster(t), "/"+rand.Text()
		must(t, c.client.Mkdir(root, 0o755))
		t.Cleanup(func() { must(t, c.client.RemoveAll(root)) })
		return "hdfs://test" + root
	},
	Put: func(t *testing.T, url, data string) { put(t, url, data, 2, 1<<20) },
	Traces: func(t *testing.T, root string) (traces []string) {
		must(t, testCluster(t).client.Walk(name(root), func(file string, info fs.FileInfo, err error) error {
			rel, below := strings.CutPrefix(file, name(root)+"/")
			if err == nil && below && info.Sys().(interface{ GetChildrenNum() int32 }).GetChildrenNum() == 0 {
				traces = append(traces, rel)
			}
			return err
		}))
		return traces
	},
}

func TestConformance(t *testing.T) { storagetest.Run(t, fixture) }

func TestBlocksNameTheirHosts(t *testing.T) {
	p := fixture.NewPlace(t)
	url := p.Root + "/a b+c%.txt"
	put(t, url, storagetest.Noise(10_000), 3, 4096)
	f, err := tested.Stat(t.Context(), url)
	must(t, err)
	blocks, err := tested.Blocks(t.Context(), f)
	if err != nil || len(blocks) != 3 {
		t.Fatal(blocks, err)
	}
	for i, b := range blocks {
		slices.Sort(b.Hosts)
		if b.Offset != int64(i)*4096 || b.Length != min(4096, f.Size-b.Offset) || strings.Join(b.Hosts, " ") != "dn1 dn2 dn3" {
			t.Errorf("block %d is %+v", i, b)
		}
	}
}

func stopNode(t *testing.T, host string) {
	script := func(verb string) {
		if out, err := exec.Command("../../scripts/services/hdfs.sh", verb, os.Getenv("QUERN_TEST_HDFS"), host).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", verb, err, out)
		}
	}
	t.Cleanup(func() { script("start-node") })
	script("stop-node")
}

func TestReadsAndWritesAvoidAStoppedNode(t *testing.T) {
	p := fixture.NewPlace(t)
	c := testCluster(t)
	defer func(replication int, blockSize int64) { c.replication, c.blockSize = replication, blockSize }(c.replication, c.blockSize)
	c.replication, c.blockSize = 2, 64<<10
	files := storagetest.Files{"mr-out-0": storagetest.Noise(1 << 20), "mr-out-1": storagetest.Noise(100_001)}
	claim := p.Claim(storage.ClaimOptions{})
	parts := p.Parts("before", storagetest.Files{"mr-out-2": files["mr-out-0"]})
	stopNode(t, "dn2")
	parts = append(parts, p.Parts("after", files)...)
	must(t, claim.Append(t.Context(), []byte("record")))
	must(t, claim.Publish(t.Context(), parts))
	files["mr-out-2"] = files["mr-out-0"]
	p.WantOnly(storagetest.Complete(files))
}
