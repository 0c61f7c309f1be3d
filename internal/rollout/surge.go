package rollout

import (
	"fmt"
	"slices"
	"time"
)

// Span is the range of capacities that a surge moves in. It is all that a resumed surge cannot observe,
// so the driver stores it before the first step.
type Span struct {
	Start, Peak int
}

// Holds reports whether a surge may have left the set at that capacity.
func (s Span) Holds(capacity int) bool {
	return s != Span{} && s.Start <= capacity && capacity <= s.Peak
}

// Span is the range for a surge that begins at that capacity.
func (p Policy) Span(capacity int) Span {
	return Span{Start: capacity, Peak: capacity + min(capacity, p.MaxSurge.RoundedUp(capacity))}
}

// Surge is the state of one run that delivers a change by replacing instances: it raises the capacity,
// proves the new instances healthy, and deletes as many old ones.
//
// With a change that needs nothing, it only returns the set to its starting capacity.
type Surge struct {
	gate
	capacityTracker
	// zones holds every zone that has had an instance.
	zones map[string]bool
	// evictions counts the new instances that were evicted since an old one was last replaced.
	evictions int
	// abandoned ends the run with no attempt to return to the starting capacity.
	abandoned bool
}

// NewSurge prepares a run. The policy must have been through [Policy.For].
func NewSurge(change Change, policy Policy) *Surge {
	s := &Surge{gate: newGate(change, policy, true), zones: map[string]bool{}}
	s.span, s.least, s.most = change.Span, change.Span.Start, change.Span.Start
	if change.Resumed && !change.SpanIsNew {
		s.most = change.Span.Peak
	}
	return s
}

// Observe implements [Engine].
func (s *Surge) Observe(fleet Fleet, now time.Time) {
	if s.abandoned && !s.some(s.awaitsHook) {
		return
	}
	s.update(fleet, now, func(instance Instance) bool {
		// What a growth brings is new whatever its stamps say: one from a standby pool is older than the write.
		return s.hasBaseline && (s.growing() || (!instance.Stale && !s.change.IsOlder(instance)))
	})
	if s.followHooks(); s.abandoned {
		// Only hooks are left to run, and they need not wait for a steady look.
		for _, m := range s.filter(func(m *member) bool { return m.operation == running && !s.running }) {
			m.operation = ended
		}
		return
	}
	for _, instance := range fleet.Instances {
		s.zones[instance.Zone] = true
	}
	s.checkCapacity(fleet)
	if s.hasBaseline || s.abandoned {
		s.assignTasks()
	}
	if !s.hasBaseline || s.abandoned {
		return
	}
	for _, m := range s.filter(func(m *member) bool { return isProving(m) && m.operation == running }) {
		// Its time begins when the operation that creates it has ended.
		if m.deadline = now.Add(s.policy.HealthyDeadline); !s.growing() {
			m.operation = ended
		}
	}
	s.judge()
	staying := s.count(func(m *member) bool { return !m.ours && !isInStage(m) && !isWaiting(m) })
	s.followStages(s.span.Start, max(s.span.Start-staying, min(s.span.Start, s.count(isInStage))), s.idle() && s.surplus() == 0)
	s.checkRestored()
	s.checkProgress()
}

// checkProgress fails a surge that has proved nothing, or that cannot go on or return to its starting capacity.
func (s *Surge) checkProgress() {
	if s.failure == nil && s.atRest() && !s.some(isDone) {
		s.fail(NothingProved, s.filter(isStillDown)...)
	}
	if s.failure == nil && s.evictions >= maxAttempts {
		s.failSet(CouldNotGrow, fmt.Sprintf("%d rounds of new instances in a row were evicted", s.evictions))
	}
	if s.idle() && s.surplus() > 0 && s.unfilled == 0 && s.windingDown() && len(s.surplusToDelete()) == 0 {
		s.abandon(s.capacity, "the starting capacity cannot be restored without deleting a protected or stopped instance, or a serving one in its stead")
	}
	if !s.abandoned && s.idle() && s.windingDown() && s.surplusToDelete().some(func(m *member) bool { return m.undrainable && m.serving }) {
		s.abandon(s.capacity, "the starting capacity cannot be restored without deleting an instance that could not be drained")
	}
}

// assignTasks sorts the instances into the old, the new and those that are left. One that is new stays so.
func (s *Surge) assignTasks() {
	for _, m := range s.filter(func(m *member) bool { return isWaiting(m) || (m.phase == Aside && m.task.Left != IsEvicted) }) {
		m.task = s.change.TaskFor(m.Instance, Evidence{}, s.policy)
		switch {
		case s.change.Needs == 0:
			m.phase, m.ours = Aside, s.change.bornSince(m.Instance)
		case s.change.Knows(m.ID, Exempt) && !m.isNew: // a deleted instance's ID may be given out again
			m.phase = Aside
		case m.isNew || m.task == Task{}:
			s.try(m)
		case m.task.Replace:
			m.phase, m.exposed = Waiting, !m.Stale && s.change.Resumed && m.Created.IsZero()
		default:
			m.phase = Aside
		}
	}
}

// try puts an instance that has the change on trial. It is ours if a surge may have added it.
// The others are part of the starting capacity, so their health neither fails the gate nor allows a deletion.
func (s *Surge) try(m *member) {
	// Its stamps alone do not make it old, since an earlier run may have had it from a standby pool.
	old := s.change.IsOlder(m.Instance) && (m.Stale || s.change.Knows(m.ID, WasDown))
	m.task, m.ours, m.touched = Task{}, m.isNew || (s.surplus() > 0 && !old), s.growing()
	m.rebuilt = m.ours
	s.startTrial(m)
	switch {
	case s.growing():
		m.operation = running
	case m.Condition == Stopped && !m.ours:
		m.phase = Aside
	case m.isNew && !s.inheritedDeadline.IsZero():
		m.deadline = s.inheritedDeadline
	}
}

// atRest reports whether the set is at its starting capacity with nothing left to replace or prove.
func (s *Surge) atRest() bool {
	return s.idle() && s.surplus() == 0 && !s.some(isWaiting) && !s.some(isProving)
}

// Next implements [Engine]. Beside hooks, it returns at most one step: a write of the capacity would undo a deletion under way.
//
// Take ten instances, a max_surge of three and one canary. The capacity goes to 11. If the new instance
// proves healthy an old one is deleted, and the rest follow three at a time: 13, 10, 13, 10, 13, 10.
// If it does not, it is deleted itself, and the ten have served throughout.
func (s *Surge) Next() []Step {
	var doomed members
	mayWrite := s.idle() && !s.abandoned
	if mayWrite && s.unfilled == 0 {
		doomed = s.deletions()
	}
	restores := hookSteps(Restore, s.filter(func(m *member) bool {
		// Until the set is steady, it is not known which instances are to go.
		isDecided := mayWrite || (s.abandoned && !s.running) || (s.hasBaseline && s.failure == nil && !m.drained)
		return s.mayRestore(m) && isDecided && (m.inDoubt || !slices.Contains(doomed, m))
	}))
	if !mayWrite {
		return restores
	}
	return append(restores, s.nextWrite(doomed)...)
}

// nextWrite is the step that changes the capacity, or the drains that it waits for.
func (s *Surge) nextWrite(doomed members) []Step {
	if s.unfilled > 0 {
		return []Step{{Action: Shrink, From: s.capacity, To: s.capacity - s.unfilled}}
	}
	// An instance that is on its way back into service is not there to make up for another yet.
	isReturning := func(m *member) bool {
		return (m.drained && s.policy.Restores && !slices.Contains(doomed, m)) || (!m.ours && isWaiting(m) && s.isRecovering(m))
	}
	if s.isSweeping() || s.some(isReturning) {
		return nil
	}
	if doomed.some(func(m *member) bool { return isInHook(m) || s.needsDrain(m) }) {
		return hookSteps(Drain, doomed.filter(func(m *member) bool { return !isInHook(m) && s.needsDrain(m) }))
	}
	if ids := doomed.ids(); len(ids) > 0 {
		slices.SortFunc(ids, CompareIDs)
		return []Step{{Action: Delete, IDs: ids, From: s.capacity, To: s.capacity - len(ids)}}
	}
	if more := s.room(); more > 0 {
		return []Step{{Action: Grow, From: s.capacity, To: s.capacity + more}}
	}
	return nil
}

// room is how many instances to add now.
func (s *Surge) room() int {
	if s.failure != nil {
		return 0
	}
	// max_surge may have been lowered since the span was stored.
	peak := min(s.span.Peak, s.policy.Span(s.span.Start).Peak)
	return s.levelGrowth(min(peak-s.capacity, s.count(isWaiting)-s.surplus(), s.stageRoom()))
}

// Report implements [Engine]. Deleted instances are no longer in it.
func (s *Surge) Report() Report {
	report := s.report()
	for i, m := range s.members {
		if m.retiring {
			report.Instances[i].Phase = Retiring
		}
	}
	if report.Finished = s.atRest() && s.stagesAreOver(); s.failure != nil {
		report.Finished = (s.abandoned && !s.running) || (s.idle() && s.surplus() == 0)
	}
	report.Finished = report.Finished && !s.some(func(m *member) bool { return isInHook(m) || (s.owesRestore(m) && isListed(m)) })
	return report
}
