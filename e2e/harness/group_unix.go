//go:build unix

package harness

import (
	"os/exec"
	"syscall"
	"testing"
)

// inOwnGroup makes a command lead a process group, and returns the way to signal all of that.
func inOwnGroup(_ testing.TB, command *exec.Cmd) func(syscall.Signal) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return func(signal syscall.Signal) { _ = syscall.Kill(-command.Process.Pid, signal) }
}
