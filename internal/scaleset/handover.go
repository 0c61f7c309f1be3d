package scaleset

import (
	"maps"
	"strings"
	"sync"
	"time"
)

// maxHandoverAge is how long readings wait for the run that follows their plan.
const maxHandoverAge = 15 * time.Second

// Handover passes what a plan has read from single instances to the run that follows it at once, as one does in each
// of Terraform's applies. Reading a thousand machines again would take over a minute. A nil Handover passes nothing.
type Handover struct {
	mu   sync.Mutex
	left map[string]leftReadings
}

type leftReadings struct {
	readings
	at time.Time
}

// Leave takes a set's readings from it.
func (h *Handover) Leave(s *Set) {
	if h == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.left == nil {
		h.left = map[string]leftReadings{}
	}
	now := s.client.Clock().Now()
	maps.DeleteFunc(h.left, func(_ string, left leftReadings) bool { return now.Sub(left.at) > maxHandoverAge })
	h.left[strings.ToLower(s.ID.String())], s.readings = leftReadings{s.readings, now}, readings{}
}

// Resume gives a set the readings that have just been left for it, if any.
func (h *Handover) Resume(s *Set) {
	if h == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	key := strings.ToLower(s.ID.String())
	// A set that can be read again at once is.
	if left := h.left[key]; len(left.views)+len(left.protections) > viewsInTurn && s.client.Clock().Now().Sub(left.at) <= maxHandoverAge {
		s.readings = left.readings
	}
	delete(h.left, key)
}
