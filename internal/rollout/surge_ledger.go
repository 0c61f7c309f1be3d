package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// settleLimit is how long a set may show another number of instances than its capacity, as it does while
// a killed run's deletion goes on.
const settleLimit = 30 * time.Minute

// ledger accounts for the set's capacity, so that a change by someone else stands out from a surge's own.
type ledger struct {
	span Span
	// capacity is as of the latest steady look with no step pending. least and most bound what it may be now.
	capacity, least, most int

	// steady is true when the latest look showed exactly as many instances as the capacity. A listing
	// that skips one is not, nor is a set that is overprovisioned, or half way through a deletion.
	steady      bool
	steadySince time.Time
	// oriented is true from the first steady look on.
	oriented bool

	// pending is the step from its start until a steady look shows its result.
	pending *Step
	running bool
	result  Result
}

func (l *ledger) surplus() int { return l.capacity - l.span.Start }

func (l *ledger) idle() bool { return l.oriented && l.steady && l.pending == nil }

func (l *ledger) growing() bool { return l.pending != nil && l.pending.Action == Grow }

// Started records that the step from [Surge.Next] is being sent to Azure.
func (s *Surge) Started(step Step) {
	s.pending, s.running = &step, true
	s.least, s.most = min(step.From, step.To), max(step.From, step.To)
	s.orphanedDeadline = time.Time{}
	named := setOf(step.IDs)
	for _, m := range s.members {
		if named[m.ID] {
			m.retiring = true
			m.attempts++
		}
	}
}

// Ended records how the started step came out.
func (s *Surge) Ended(_ Step, result Result) { s.running, s.result = false, result }

// audit checks a look against the ledger, and books the pending step once the look shows its result.
func (s *Surge) audit(fleet Fleet) {
	listed := s.count(func(m *member) bool { return !m.missing })
	s.steady = listed == fleet.Capacity && fleet.Leaving == 0
	if s.steady || s.running || s.steadySince.IsZero() {
		s.steadySince = s.now
	}
	switch {
	case s.running:
		// The capacity may count the spare instances of an overprovisioned set until the operation ends.
	case fleet.Capacity < s.least || fleet.Capacity > s.most:
		s.yield(fleet.Capacity)
	case s.now.Sub(s.steadySince) >= settleLimit:
		s.giveUp(fleet.Capacity, fmt.Sprintf("after %s, Azure lists %d instances and %d being deleted for a capacity of %d",
			settleLimit, listed, fleet.Leaving, fleet.Capacity))
	case s.steady:
		s.book(fleet.Capacity)
	}
}

func (s *Surge) book(capacity int) {
	switch {
	case s.growing():
		s.bookGrowth(capacity)
	case s.pending != nil:
		s.bookDeletion(capacity)
	}
	s.members = s.filter(func(m *member) bool { return !m.missing })
	s.capacity, s.least, s.most = capacity, capacity, capacity
	s.pending, s.oriented = nil, true
}

// bookGrowth goes by the capacity and not the result: the write can fail for an old instance's fault.
func (s *Surge) bookGrowth(capacity int) {
	switch {
	case capacity == s.pending.To && !s.result.Refused:
	case capacity == s.pending.From && s.result.Failure != "":
		s.note(CouldNotGrow, fmt.Sprintf("raising the capacity from %d to %d: %s", s.pending.From, s.pending.To, s.result.Failure))
	default:
		s.yield(capacity)
	}
}

func (s *Surge) bookDeletion(capacity int) {
	gone := s.count(func(m *member) bool { return m.retiring && m.missing })
	if untouched := s.result.Refused && capacity == s.pending.From; !untouched && capacity != s.pending.From-gone {
		s.yield(capacity)
		return
	}
	survivors := s.filter(func(m *member) bool { return m.retiring && !m.missing })
	for _, m := range survivors {
		m.retiring = false
	}
	if i := slices.IndexFunc(survivors, func(m *member) bool { return m.attempts >= maxAttempts }); i >= 0 {
		cause := cmp.Or(s.result.Failure, "Azure reported it done, but the instance is still there")
		s.giveUp(capacity, fmt.Sprintf("deleting instance %s: %s", survivors[i].ID, cause))
	}
}

// yield leaves the capacity to whoever changed it. Deleting or adding instances now would fight an autoscaler.
func (s *Surge) yield(capacity int) {
	s.note(CapacityChanged, fmt.Sprintf("someone else changed the capacity to %d during a surge that began at %d; it is left at %[1]d",
		capacity, s.span.Start))
	s.halted = true
}

func (s *Surge) giveUp(capacity int, why string) {
	s.note(CouldNotFinish, why)
	s.failure.Surplus, s.halted = capacity > s.span.Start, true
}

func (s *Surge) note(kind FailureKind, text string) {
	if s.failure == nil {
		s.failure = &Failure{Kind: kind}
	}
	s.failure.Notes = append(s.failure.Notes, text)
}
