//go:build unix

package worker

import (
	"os"
	"os/exec"
	"syscall"
)

// Supervises says whether workers can run as processes of their own.
const Supervises = true

func openFileLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return 256
	}
	return int(min(limit.Cur, 1<<20))
}

// Detach gives cmd a process group of its own, so that Ctrl-C reaches only the
// process that knows what to do about it.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// Kill ends a detached process and the rest of its group.
func Kill(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }

func closeOnExec(f *os.File) { syscall.CloseOnExec(int(f.Fd())) }
