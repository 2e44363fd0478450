package storage_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/quern/quern/internal/disk"
	"github.com/quern/quern/storage"
	"github.com/quern/quern/storage/storagetest"
)

var local = storagetest.Fixture{
	Store: storage.Local{},
	Root: func(t *testing.T) string {
		root, err := filepath.EvalSymlinks(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		return root
	},
	Put: func(t *testing.T, path, data string) {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(data), 0o666); err != nil {
			t.Fatal(err)
		}
	},
	Traces: func(t *testing.T, root string) (traces []string) {
		tree := os.DirFS(root)
		err := fs.WalkDir(tree, ".", func(path string, _ fs.DirEntry, err error) error {
			if children, _ := fs.ReadDir(tree, path); len(children) == 0 && path != "." {
				traces = append(traces, path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return traces
	},
}

func TestLocal(t *testing.T) { storagetest.Run(t, local) }

func TestLocalInterrupted(t *testing.T) {
	storagetest.Sweep{Fixture: local, Atomic: true, Intercept: func(ctx context.Context, before func() error) context.Context {
		return disk.With(ctx, disk.Disk{Fault: func(_, _ string) error { return before() }})
	}}.Run(t)
}
