//go:build services

package hdfs

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quern/quern/storage/internal/commandtest"
)

func unusedAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// confWith returns the environment for the test cluster with one more setting.
func confWith(t *testing.T, key, value string) []string {
	site, err := os.ReadFile(filepath.Join(os.Getenv("HADOOP_CONF_DIR"), "hdfs-site.xml"))
	must(t, err)
	dir, property := t.TempDir(), "<property><name>"+key+"</name><value>"+value+"</value></property>"
	must(t, os.WriteFile(filepath.Join(dir, "hdfs-site.xml"), []byte(strings.Replace(string(site), "</configuration>", property+"</configuration>", 1)), 0o666))
	return []string{"HADOOP_CONF_DIR=" + dir}
}

func TestCommand(t *testing.T) {
	quern := commandtest.Build(t)
	quern.Run(t, fixture)

	t.Run("ErrorsNameTheCause", func(t *testing.T) {
		p, stopped := fixture.NewPlace(t), unusedAddress(t)
		p.Want(quern.Start(t, nil, "wordcount", "hdfs://"+stopped+"/in").Wait(), nil, "cannot reach the name node at "+stopped, "refused")
		put(t, p.Root+"/in", "a b", 1, 4096)
		p.Want(quern.Start(t, []string{"HADOOP_USER_NAME=stranger"}, "wordcount", "-o", p.Out, p.Root+"/in").Wait(), nil, p.Out, "permission denied")
	})

	t.Run("DataNodeStopsMidJob", func(t *testing.T) {
		p, input, text := fixture.NewPlace(t), fixture.Root(t)+"/in", commandtest.Text(1_000_000)
		put(t, input, text, 2, 256<<10)
		job := quern.Start(t, confWith(t, "dfs.replication", "2"), "wordcount", "-o", p.Out, "-r", "6", "--split-size", "64KiB", input)
		job.Await(p)
		stopNode(t, "dn1")
		p.WantVisible(nil) // or else it was not mid-job
		p.Must(job.Wait())
		commandtest.WantCounts(p, text)
	})

	t.Run("MapsAreLocal", func(t *testing.T) {
		const blockBytes = 64 << 10
		p, input, text := fixture.NewPlace(t), fixture.Root(t)+"/in", commandtest.Text(1_500_000)
		put(t, input, text, 1, blockBytes)
		address, report := unusedAddress(t), filepath.Join(t.TempDir(), "report.json")
		for _, host := range []string{"dn1", "dn2", "dn3"} {
			quern.Start(t, nil, "worker", "--join", address, "--host", host, "-j", "1")
		}
		p.Must(quern.Start(t, nil, "wordcount", "--listen", address, "--report", report, "--split-size", "64KiB", "-o", p.Out, input).Wait())
		commandtest.WantCounts(p, text)
		data, err := os.ReadFile(report)
		must(t, err)
		var got struct{ Counters map[string]int }
		must(t, json.Unmarshal(data, &got))
		local, maps := got.Counters["quern.map.tasks.local"], (len(text)+blockBytes-1)/blockBytes
		if t.Logf("%d of %d maps were local", local, maps); local*10 <= maps*9 || local > maps {
			t.Fail()
		}
	})
}
