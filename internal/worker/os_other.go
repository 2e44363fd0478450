//go:build !unix

package worker

import (
	"os"
	"os/exec"
)

// Supervises is false where a child cannot be handed extra pipes.
const Supervises = false

func openFileLimit() int { return 1 << 16 }

// Detach does nothing where there are no process groups.
func Detach(*exec.Cmd) {}

// Kill ends a process.
func Kill(p *os.Process) { _ = p.Kill() }

func closeOnExec(*os.File) {}
