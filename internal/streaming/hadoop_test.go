//go:build hadoop

package streaming_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "record what Hadoop does")

// runHadoop runs command lines in dir, and describes what came of each.
func runHadoop(t *testing.T, dir string, lines []string) (results []string) {
	t.Helper()
	fetch := exec.Command("../../scripts/hadoop.sh")
	fetch.Stderr = os.Stderr
	classPath, err := fetch.Output()
	if err != nil {
		t.Fatal(err)
	}
	runner, _ := filepath.Abs("testdata/Jobs.java")
	java := exec.Command("java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", strings.TrimSpace(string(classPath)), runner)
	java.Dir, java.Env = dir, programEnvironment()
	file := func(i int) string { return filepath.Join(dir, fmt.Sprint("hadoop-job-", i)) }
	for i, line := range lines {
		writeFile(t, file(i), strings.Join(append(words(line), "-output", file(i)+".out"), "\x00"))
		java.Args = append(java.Args, file(i))
	}
	if log, err := java.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	for i := range lines {
		result := readPart(t, file(i)+".result")
		if strings.HasPrefix(result, "status 0\n") {
			result += describeOutput(t, file(i)+".out")
		}
		results = append(results, result)
	}
	return results
}

func TestRecordsAreHadoops(t *testing.T) {
	var lines []string
	for _, j := range jobs {
		lines = append(lines, j.line)
	}
	archive := &txtar.Archive{Comment: []byte("What Hadoop 3.4.2 does in local mode. To record it: go test -tags hadoop -run Records -update\n")}
	for i, result := range runHadoop(t, newLaunchDir(t), lines) {
		archive.Files = append(archive.Files, txtar.File{Name: jobs[i].name, Data: []byte(result)})
	}
	if got := string(txtar.Format(archive)); *update {
		writeFile(t, recorded, got)
	} else if got != readPart(t, recorded) {
		t.Errorf("Hadoop's results are not those in %s; run with -update and compare", recorded)
	}
}

func TestGoJobUnderHadoop(t *testing.T) {
	checkGoJobs(t, func(dir string, lines []string) []string { return runHadoop(t, dir, lines) })
}

func TestCodecsCrossOver(t *testing.T) {
	dir := t.TempDir()
	text := numberedLines(100_000)
	writeFile(t, filepath.Join(dir, "in"), text)
	const count = " -mapper cksum" + mapOnly
	names := []string{"Default", "Gzip", "BZip2", "Snappy", "Lz4"}
	var lines []string
	for _, name := range names {
		write := codec + name + "Codec -input in -mapper cat" + mapOnly
		if status, log := run(t, dir, "streaming "+write+" -output "+name); status != 0 {
			t.Fatal(log)
		}
		lines = append(lines, write, "-input "+name+count)
	}
	results := runHadoop(t, dir, lines)
	for i, name := range names {
		ours, _ := describeRun(t, dir, fmt.Sprintf("-input hadoop-job-%d.out%s", 2*i, count))
		if ours != results[2*i+1] || !strings.Contains(ours, fmt.Sprint(len(text)+100_000)) { // each line gains a tab
			t.Errorf("%s: Quern reads Hadoop's file as\n%s\nand Hadoop reads Quern's as\n%s", name, ours, results[2*i+1])
		}
	}
}
