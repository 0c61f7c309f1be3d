//go:build unix

package child

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// relay passes on the signals that reach this process but not its child.
//
// The child stays in our process group, so that it can read the terminal, job control works and
// killing the group kills it. Ctrl-C then reaches both of us, and passing it on would be a second
// interrupt, on which Terraform exits without saving state. A signal sent to our PID alone, as CI
// systems do, has to be passed on. The two look the same from here, so a witness process waits in
// the group: it dies of the first kind and survives the second.
type relay struct {
	signals chan os.Signal
	witness *exec.Cmd
	release io.Writer
}

func newRelay() *relay {
	r := &relay{signals: make(chan os.Signal, 4)}
	signal.Notify(r.signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // Under nohup the child is to ignore it too.
		signal.Notify(r.signals, syscall.SIGHUP)
	}
	r.callWitness()
	return r
}

func (r *relay) pass(received os.Signal, child *os.Process) {
	sentToGroup := r.dismissWitness()
	r.callWitness()
	if !sentToGroup || !inOurGroup(child) {
		_ = child.Signal(received) // It may have just ended.
	}
}

func (r *relay) close() {
	signal.Stop(r.signals)
	r.dismissWitness()
}

// callWitness starts a process that ends well once it reads a line. On a system without a shell
// there is none, and every signal is passed on.
func (r *relay) callWitness() {
	witness := exec.Command("/bin/sh", "-c", "read line")
	release, err := witness.StdinPipe()
	if err == nil && witness.Start() == nil {
		r.witness, r.release = witness, release
	}
}

// dismissWitness reports whether a signal got to the witness first. No waiting is involved: a
// process takes a pending signal before it can return from a read.
func (r *relay) dismissWitness() (signalled bool) {
	witness := r.witness
	if witness == nil {
		return false
	}
	r.witness = nil
	_, _ = io.WriteString(r.release, "\n") // This fails when it is dead already.
	return witness.Wait() != nil
}

func inOurGroup(process *os.Process) bool {
	group, err := syscall.Getpgid(process.Pid)
	return err == nil && group == syscall.Getpgrp()
}
