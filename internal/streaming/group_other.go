//go:build !unix

package streaming

import "os/exec"

// Without process groups, only the program itself is ended, by its context.
type group struct{}

func newGroup() *group         { return new(group) }
func (*group) admit(*exec.Cmd) {}
func (*group) kill()           {}
func (*group) end()            {}
