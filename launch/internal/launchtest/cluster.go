//go:build services

// Package launchtest runs a real job on the clusters of scripts/services.
package launchtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// dirVariable names the directory of a cluster whose network this process is in.
const dirVariable = "QUERN_TEST_CLUSTER"

// Dir is the running cluster's directory.
var Dir = os.Getenv(dirVariable)

// Program is the built job in the directory below this package's.
var Program = filepath.Join(Dir, "job")

// Script returns the path of a service's script, from a package in launch.
func Script(service string) string { return "../../scripts/services/" + service + ".sh" }

// Main starts a cluster, runs the test binary again inside its network, and
// stops it. There, within is called to run the tests.
func Main(service string, within func() error) {
	run := within
	if Dir == "" {
		run = func() error { return host(service) }
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Tests runs m's tests.
func Tests(m *testing.M) error {
	if status := m.Run(); status != 0 {
		return fmt.Errorf("the tests ended with status %d", status)
	}
	return nil
}

func host(service string) error {
	dir, err := os.MkdirTemp("", "quern-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := Run("env", "CGO_ENABLED=0", "go", "build", "-tags=services", "-ldflags=-s", "-o", dir, "../internal/launchtest/job"); err != nil {
		return err
	}
	if err := Run(Script(service), "up", dir); err != nil {
		return err
	}
	defer func() { _ = Run(Script(service), "down", dir) }() // it says what went wrong
	path := "PATH=" + filepath.Join(dir, "bin") + ":" + os.Getenv("PATH")
	return Run(filepath.Join(dir, "bin", "enter"), append([]string{"env", dirVariable + "=" + dir, path}, os.Args...)...)
}

// Run runs a command whose output is for the reader of the tests.
func Run(name string, args ...string) error {
	cmd := exec.Command(name, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Output returns what a command prints.
func Output(t *testing.T, name string, args ...string) string {
	t.Helper()
	var said strings.Builder
	cmd := exec.Command(name, args...)
	cmd.Stderr = &said
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, &said)
	}
	return strings.TrimSpace(string(out))
}

// patience is how long a test waits for anything, on a loaded machine.
const patience = 2 * time.Minute

// Eventually fails the test unless done comes true.
func Eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}
