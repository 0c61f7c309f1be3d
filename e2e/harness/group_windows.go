package harness

import (
	"os/exec"
	"syscall"
	"testing"
)

func inOwnGroup(t testing.TB, _ *exec.Cmd) func(syscall.Signal) {
	t.Skip("this test signals a process group, which Windows does not have")
	return nil
}
