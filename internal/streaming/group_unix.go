//go:build unix

package streaming

import (
	"io"
	"os/exec"
	"syscall"
)

// A group is the process group of one child. Its leader is a shell that kills
// it if Quern dies, and that keeps its id from being reused until end.
type group struct {
	leader *exec.Cmd // nil where there is no shell
	leash  io.Closer
	member *exec.Cmd
}

func newGroup() *group {
	leader := exec.Command("/bin/sh", "-c", "read line; kill -KILL 0")
	leader.Env, leader.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	leash, err := leader.StdinPipe()
	if err != nil || leader.Start() != nil {
		return new(group)
	}
	return &group{leader: leader, leash: leash}
}

// admit has cmd start in the group.
func (g *group) admit(cmd *exec.Cmd) {
	g.member, cmd.SysProcAttr = cmd, &syscall.SysProcAttr{Setpgid: true}
	if g.leader != nil {
		cmd.SysProcAttr.Pgid = g.leader.Process.Pid
	}
	cmd.Cancel = func() error {
		g.kill()
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it may have made its own group, as timeout(1) does
		return cmd.Process.Kill()
	}
}

func (g *group) kill() {
	switch {
	case g.leader != nil:
		_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGKILL)
	case g.member != nil && g.member.Process != nil:
		_ = syscall.Kill(-g.member.Process.Pid, syscall.SIGKILL)
	}
}

// end kills the group for the last time.
func (g *group) end() {
	g.kill()
	if g.leader != nil {
		_ = g.leash.Close()
		_ = g.leader.Wait() // it was killed
	}
}
