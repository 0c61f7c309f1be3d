package child

import (
	"os"
	"os/signal"
)

// relay keeps Ctrl-C from ending this process. The console delivers it to the child by itself.
type relay struct {
	signals chan os.Signal
}

func newRelay() *relay {
	r := &relay{signals: make(chan os.Signal, 1)}
	signal.Notify(r.signals, os.Interrupt)
	return r
}

func (*relay) pass(os.Signal, *os.Process) {}

func (r *relay) close() { signal.Stop(r.signals) }
