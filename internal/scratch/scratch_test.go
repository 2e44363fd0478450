package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/quern/quern/internal/disk"
)

func TestSweepFinishesARemovalAndSparesTheLiving(t *testing.T) {
	root := t.TempDir()
	stuck := disk.Disk{Fault: func(op, path string) error {
		if op == "remove" && filepath.Ext(path) == ".map" {
			return errors.New("interrupted")
		}
		return nil
	}}
	live, err := New(t.Context(), root)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = live.Remove() }()
	dead, err := New(disk.With(t.Context(), stuck), root)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dead.Path, "z.map"), nil, 0o600); err != nil || dead.Remove() == nil {
		t.Fatal("the removal was not interrupted:", err)
	}
	sweep(root)
	if left, _ := filepath.Glob(filepath.Join(root, "*")); len(left) != 1 || left[0] != live.Path {
		t.Errorf("left %q, want only %q", left, live.Path)
	}
}
