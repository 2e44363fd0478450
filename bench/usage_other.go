//go:build !linux

package main

import (
	"os"
	"os/exec"
	"time"
)

// Only on Linux are peak memory and a process's own CPU time measured.

func settle()                          { _ = exec.Command("sync").Run() }
func awaitOwnCPU(int) time.Duration    { return 0 }
func peakBytes(*os.ProcessState) int64 { return 0 }
