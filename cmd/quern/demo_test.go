//go:build unix

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/status"
)

func TestTheDemoSurvivesItsKilledWorker(t *testing.T) {
	dir := t.TempDir()
	program, file := filepath.Join(dir, "quern"), filepath.Join(dir, "report.json")
	if out, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	out, err := exec.CommandContext(t.Context(), program, "demo", "--task-time=200ms", "--report", file).CombinedOutput()
	if err != nil || !strings.Contains(string(out), "3,000 words equal those of a sequential run") {
		t.Fatalf("%v\n%s", err, out)
	}
	var report status.Report
	data, _ := os.ReadFile(file)
	if err := json.Unmarshal(data, &report); err != nil {
		t.Fatal(err)
	}
	killed := func(w status.Worker) bool { return w.Host == doomedHost && w.State == "gone" }
	if !slices.ContainsFunc(report.Workers, killed) || !slices.ContainsFunc(report.Attempts, func(a status.Attempt) bool { return a.Redo }) {
		t.Errorf("no worker was lost with finished maps\n%s", out)
	}
}
