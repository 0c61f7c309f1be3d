package harness

import (
	"errors"
	"net/http"
	"sync"
	"syscall"

	"github.com/azscale/azscale/internal/sandbox"
)

// ApplyUntil runs an apply, and signals it and its providers as a terminal or a CI runner would, at the
// first request for which when is true. The sandbox has then carried that request out but not answered it.
// stopped is false if the apply ended first. when is never called concurrently.
func (p *Project) ApplyUntil(signal syscall.Signal, when func(sandbox.Exchange) bool, args ...string) (outcome Outcome, stopped bool) {
	p.t.Helper()
	if !p.initialised {
		p.Init()
	}
	command, finish := p.command(p.tool, applying(args)...)
	send := inOwnGroup(p.t, command)

	var mu sync.Mutex
	hook := func(exchange sandbox.Exchange) error {
		mu.Lock()
		defer mu.Unlock()
		if !stopped && when(exchange) {
			stopped = true
			send(signal)
		}
		if stopped && signal == syscall.SIGKILL {
			return errors.New("the client is dead")
		}
		return nil
	}
	mu.Lock()
	p.afterHook.Store(&hook)
	defer p.afterHook.Store(nil)
	err := command.Start()
	mu.Unlock()
	p.check(err)

	outcome = finish(command.Wait())
	mu.Lock()
	defer mu.Unlock()
	return outcome, stopped
}

// Watch has see called with each request that the sandbox has carried out, never concurrently, until the
// next Watch or ApplyUntil.
func (p *Project) Watch(see func(sandbox.Exchange)) {
	var mu sync.Mutex
	p.afterHook.Store(new(func(exchange sandbox.Exchange) error {
		mu.Lock()
		defer mu.Unlock()
		see(exchange)
		return nil
	}))
}

// AtWrite picks the nth request that is not a read, counting from 1.
func AtWrite(n int) func(sandbox.Exchange) bool {
	return func(exchange sandbox.Exchange) bool {
		if exchange.Method == http.MethodGet {
			return false
		}
		n--
		return n == 0
	}
}
