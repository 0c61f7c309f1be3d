//go:build unix

package child

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"
)

const roleVariable = "CHILD_TEST_ROLE"

// TestMain also plays the two processes that the signal test needs.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "parent":
		cmd := inRole("child")
		cmd.Stdout = os.Stdout
		status, _ := Run(cmd)
		os.Exit(status)
	case "child":
		signals := make(chan os.Signal, 8)
		signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
		fmt.Println("ready")
		for received := range signals {
			fmt.Println(received)
			if received == syscall.SIGTERM {
				os.Exit(7)
			}
		}
	}
	os.Exit(m.Run())
}

func inRole(role string) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	return cmd
}

func TestTheChildGetsEachSignalOnce(t *testing.T) {
	for name, sign := range map[string]int{"sent to the group, as by Ctrl-C": -1, "sent to the parent alone": 1} {
		t.Run(name, func(t *testing.T) {
			parent := inRole("parent")
			parent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			output, _ := parent.StdoutPipe()
			if err := parent.Start(); err != nil {
				t.Fatal(err)
			}
			lines := bufio.NewScanner(output)
			expect := func(want string) {
				if lines.Scan(); lines.Text() != want {
					_ = syscall.Kill(-parent.Process.Pid, syscall.SIGKILL)
					t.Fatalf("the child says %q, want %q", lines.Text(), want)
				}
			}
			expect("ready")
			_ = syscall.Kill(sign*parent.Process.Pid, syscall.SIGINT)
			expect("interrupt")
			// This goes through the parent after the interrupt, so a second one would show first.
			_ = parent.Process.Signal(syscall.SIGTERM)
			expect("terminated")
			if _ = parent.Wait(); parent.ProcessState.ExitCode() != 7 {
				t.Errorf("the parent ended with %v, want the child's status 7", parent.ProcessState)
			}
		})
	}
}

func TestStatus(t *testing.T) {
	for want, command := range map[int][]string{
		0:   {"sh", "-c", "exit 0"},
		3:   {"sh", "-c", "exit 3"},
		126: {"./child.go"},
		127: {"no-such-command"},
		137: {"sh", "-c", "kill -KILL $$"},
	} {
		got, err := Run(exec.Command(command[0], command[1:]...))
		if got != want || (err != nil) != (want == 126 || want == 127) {
			t.Errorf("%q: Run = %d, %v; want %d", command, got, err, want)
		}
	}
}
