package kubernetes

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/quern/quern/launch"
	"github.com/quern/quern/storage"
	_ "github.com/quern/quern/storage/s3"
)

// writeELF writes the headers of a binary with one segment.
func writeELF(t *testing.T, segment elf.ProgType) string {
	var file bytes.Buffer
	header := elf.Header64{Machine: uint16(elf.EM_AARCH64), Version: 1, Phoff: 64, Phentsize: 56, Phnum: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	_ = binary.Write(&file, binary.LittleEndian, header)
	_ = binary.Write(&file, binary.LittleEndian, elf.Prog64{Type: uint32(segment)})
	path := filepath.Join(t.TempDir(), "program")
	if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func printManifests(t *testing.T, change func(*launch.Job)) (string, error) {
	var out strings.Builder
	job := launch.Job{Output: "s3://bucket/out", Paths: []string{"s3://bucket/in"}, Workers: 2, Stdout: &out}
	job.Pods = launch.PodOptions{Print: true, Program: writeELF(t, elf.PT_LOAD)}
	change(&job)
	err := platform{}.Run(t.Context(), job, nil)
	return out.String(), err
}

func TestRefusesWhatPodsCannotDo(t *testing.T) {
	for want, change := range map[string]func(*launch.Job){
		"needs --output":         func(j *launch.Job) { j.Output = "" },
		"cannot reach /tmp/out":  func(j *launch.Job) { j.Output = "/tmp/out" },
		"cannot reach books":     func(j *launch.Job) { j.Paths = append(j.Paths, "books") },
		"standard input":         func(j *launch.Job) { j.Paths = []string{"-"} },
		"not UTF-8":              func(j *launch.Job) { j.Args = []string{"\xff"} },
		"check QUERN_TEST_UNSET": func(j *launch.Job) { j.Pods.Env = []string{"QUERN_TEST_UNSET"} },
		"is linked to libraries": func(j *launch.Job) { j.Pods.Program = writeELF(t, elf.PT_INTERP) },
		"GOOS=linux":             func(j *launch.Job) { j.Pods.Program = "kubernetes.go" },
	} {
		if out, err := printManifests(t, change); err == nil || !strings.Contains(err.Error(), want) || out != "" {
			t.Errorf("got %v and %d bytes, want an error with %q", err, len(out), want)
		}
	}
}

func TestPathsMustLieWithinAMount(t *testing.T) {
	for output, want := range map[string]bool{"/data/out": true, "/data2/out": false, "/data/../out": false, "data/out": false} {
		if err := (run{Job: launch.Job{Output: output}}).checkPaths([]string{"/data/"}); (err == nil) != want {
			t.Errorf("%s: %v", output, err)
		}
	}
}

func TestManifestsHoldOnlyTheVariablesNamed(t *testing.T) {
	t.Setenv("QUERN_TEST_WANTED", "key")
	t.Setenv("QUERN_TEST_PRIVATE", "private")
	out, err := printManifests(t, func(j *launch.Job) { j.Pods.Env = []string{"QUERN_TEST_W*"} })
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{`"QUERN_TEST_WANTED": "a2V5"`: true, "QUERN_TEST_PRIVATE": false, `"kubernetes.io/arch": "arm64"`: true} {
		if strings.Contains(out, text) != want {
			t.Errorf("holding %s is not %v:\n%s", text, want, out)
		}
	}
}

func TestRelayFollowsTheCoordinator(t *testing.T) {
	n := notes{filepath.Join(t.TempDir(), "out"), "run"}
	claimOutput(t, n.output)
	relay, err := startRelay(t.Context(), n.address)
	if err != nil {
		t.Fatal(err)
	}
	defer relay.listener.Close()
	for count, name := range []string{"first", "second"} {
		coordinator := answerOnce(t, name)
		if err := n.write(t.Context(), count, coordinator); err != nil {
			t.Fatal(err)
		}
		if got := awaitAnswer(t, relay.listener.Addr().String()); got != name {
			t.Fatalf("reached %q, want %q", got, name)
		}
	}
	if _, count, err := (notes{n.output, "another"}).latest(t.Context()); count != 0 || err != nil {
		t.Errorf("another run takes %d notes for its own: %v", count, err)
	}
}

func claimOutput(t *testing.T, dir string) {
	output, err := storage.Local{}.Output(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	claim, err := output.Claim(t.Context(), storage.ClaimOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(claim.Release)
}

// answerOnce returns an address that gives one caller text, and then refuses.
func answerOnce(t *testing.T, text string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		conn, err := listener.Accept()
		if _ = listener.Close(); err == nil {
			_, _ = io.WriteString(conn, text)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func awaitAnswer(t *testing.T, address string) string {
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(50 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		answer, _ := io.ReadAll(conn)
		if _ = conn.Close(); len(answer) > 0 {
			return string(answer)
		}
	}
	return ""
}
