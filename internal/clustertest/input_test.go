//go:build unix

package clustertest

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/disk"
	_ "github.com/quern/quern/parquet"
)

func ignore[T any](source quern.Source[T]) quern.Job {
	return quern.Map(source, func(T, *quern.Emitter[int, int]) error { return nil })
}

// runOn runs job on one file, calling fault before each operation on that.
func runOn(t *testing.T, job quern.Job, name, text string, o quern.Options, fault func(op string) error) error {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx := disk.With(context.WithoutCancel(t.Context()), disk.Disk{Fault: func(op, on string) error {
		if on != path {
			return nil
		}
		return fault(op)
	}})
	o.Inputs, o.Stdout, o.Scratch = []string{path}, io.Discard, t.TempDir()
	_, err := quern.Run(ctx, job, o)
	return err
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func parquetFile(t *testing.T) string {
	data, err := os.ReadFile("../../parquet/testdata/duckdb.parquet")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestBadInputIsNotRetried(t *testing.T) {
	lines, table, archive := ignore(quern.Lines()), ignore(quern.Columns("", "absent")), gzipped("a\nb\n")
	for _, test := range []struct {
		job              quern.Job
		name, text, want string
	}{
		{table, "a.csv", "x,y\n1,2\n", `no column "absent"`},
		{table, "a.jsonl", `{"x":1}`, `no object has the key "absent"`},
		{table, "a.parquet", parquetFile(t), `no column "absent"`},
		{table, "b.parquet", parquetFile(t)[:1000], "cannot be read as Parquet"},
		{table, "a.dat", "x\n", "its extension does not tell its format"},
		{lines, "a.gz", archive[:len(archive)-4], "cut off"},
		{lines, "a.zip", "PK\x03\x04", "unpack it first"},
		{lines, "forbidden", "a\n", "permission denied"},
	} {
		err := runOn(t, test.job, test.name, test.text, quern.Options{}, func(op string) error {
			if op == "open" && test.name == "forbidden" {
				return fs.ErrPermission
			}
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), test.name) || strings.Contains(err.Error(), "times") {
			t.Errorf("%s: got %v, want %q at the first attempt", test.name, err, test.want)
		}
	}
}

func TestFailedReadIsRetried(t *testing.T) {
	lines, table := ignore(quern.Lines()), ignore(quern.Columns("", "id"))
	for name, test := range map[string]struct {
		job  quern.Job
		text string
	}{
		"a.txt": {lines, "a\n"}, "a.gz": {lines, gzipped("a\n")},
		"a.csv": {table, "id\n1\n"}, "a.jsonl": {table, `{"id":1}`}, "a.parquet": {table, parquetFile(t)},
	} {
		for failing, reached := int32(1), true; reached; failing++ {
			var reads atomic.Int32
			err := runOn(t, test.job, name, test.text, quern.Options{}, func(op string) error {
				if op == "read" && reads.Add(1) == failing {
					return syscall.EIO
				}
				return nil
			})
			if reached = reads.Load() >= failing; err != nil || !reached && failing == 1 {
				t.Fatalf("%s, read %d of %d: %v", name, failing, reads.Load(), err)
			}
		}
	}
}

// The store is slow, so that the search outlasts the timeout.
func TestSearchWithoutAMatchIsNotAHang(t *testing.T) {
	t.Parallel()
	const timeout = 2 * time.Second
	text := strings.Repeat("hay\n", 1<<20) // which takes 32 reads
	err := runOn(t, ignore(quern.LinesContaining([]byte("needle"))), "a.txt", text, quern.Options{TaskTimeout: timeout, MaxAttempts: 1}, func(string) error {
		time.Sleep(timeout / 20)
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}
