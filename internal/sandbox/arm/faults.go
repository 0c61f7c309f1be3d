package arm

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/azscale/azscale/internal/sandbox/fault"
)

// injectedRetryAfter is the wait that an injected 429 asks for.
const injectedRetryAfter = 20 * time.Second

// Fault is a fault that has been added to a Cloud.
type Fault struct {
	fault.Fault
	started bool
	// seen counts the requests that have matched.
	seen int
	done map[string]bool
}

// Once reports true the first time it is asked about a resource, for faults that
// strike each resource a single time.
func (f *Fault) Once(resourceID string) bool {
	key := strings.ToLower(resourceID)
	first := !f.done[key]
	f.done[key] = true
	return first
}

// AddFault puts a fault in force, at once or after its delay.
func (c *Cloud) AddFault(f fault.Fault) {
	added := &Fault{Fault: f, done: map[string]bool{}}
	c.faults = append(c.faults, added)
	c.Clock.After(f.In, func() {
		added.started = true
		c.faultsChanged()
		if f.For > 0 {
			c.Clock.After(f.For, func() { c.removeFaults(func(other *Fault) bool { return other == added }) })
		}
	})
}

// ClearFaults ends the faults of the given kinds, or all if none is given. What
// they deleted or added stays so.
func (c *Cloud) ClearFaults(kinds ...fault.Kind) {
	c.removeFaults(func(f *Fault) bool { return len(kinds) == 0 || slices.Contains(kinds, f.Kind) })
}

func (c *Cloud) removeFaults(ended func(*Fault) bool) {
	c.faults = slices.DeleteFunc(c.faults, ended)
	c.faultsChanged()
}

// AllFaults returns the faults that are in force or waiting to start.
func (c *Cloud) AllFaults() []fault.Fault {
	all := make([]fault.Fault, len(c.faults))
	for i, f := range c.faults {
		all[i] = f.Fault
	}
	return all
}

// Faults returns the faults of a kind that are in force for a resource known by
// any of the names.
func (c *Cloud) Faults(kind fault.Kind, names ...string) []*Fault {
	var found []*Fault
	for _, f := range c.faults {
		if f.Kind == kind && f.started && (f.On == "" || ContainsFold(names, f.On)) {
			found = append(found, f)
		}
	}
	return found
}

// OnFaults registers a function to call whenever a fault starts or ends.
func (c *Cloud) OnFaults(changed func()) { c.onFaults = append(c.onFaults, changed) }

func (c *Cloud) faultsChanged() {
	for _, changed := range c.onFaults {
		changed()
	}
}

// hits reports whether a request fault of a kind strikes this request.
func (c *Cloud) hits(kind fault.Kind, r *Request) bool {
	if len(c.faults) == 0 {
		return false
	}
	line := strings.ToLower(r.Method + " " + r.Path)
	for _, f := range c.Faults(kind, split(r.subject())...) {
		if !strings.Contains(line, strings.ToLower(f.Match)) {
			continue
		}
		if f.seen++; f.seen <= f.Skip {
			continue
		}
		if f.seen-f.Skip >= f.Number() {
			c.removeFaults(func(other *Fault) bool { return other == f })
		}
		return true
	}
	return false
}

func (c *Cloud) injectFault(r *Request) error {
	switch {
	case c.hits(fault.Throttle, r):
		return throttled("OperationNotAllowed", "InjectedFault", injectedRetryAfter)
	case r.IsWrite() && c.hits(fault.Conflict, r):
		return ConcurrentRequest()
	case c.hits(fault.ServerError, r):
		return Errorf(http.StatusInternalServerError, "InternalServerError", "An internal error occurred. Please retry the request.")
	default:
		return nil
	}
}

func (c *Cloud) dropsConnection(r *Request) bool { return c.hits(fault.DroppedConnection, r) }

// ConcurrentRequest is the refusal of a call that overlaps another. A retry may succeed.
func ConcurrentRequest() *Error {
	return Errorf(http.StatusConflict, "Conflict", "The request failed due to conflict with a concurrent request.")
}

// ContainsFold reports whether a name is among others, as ARM compares names.
func ContainsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
