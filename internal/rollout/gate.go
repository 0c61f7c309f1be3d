package rollout

import (
	"fmt"
	"slices"
	"time"
)

// maxAttempts bounds how often one action is tried on one instance.
const maxAttempts = 3

// followOperation moves an instance on once its operation has ended and a look shows the result.
func (r *Rollout) followOperation(m *member, azureTime time.Time) {
	if m.operation != due && m.actedAt.IsZero() {
		m.actedAt = azureTime
	}
	if m.operation != ended {
		return
	}
	failure := m.result.Failure
	if failure == "" && m.phase == Upgrading && m.Stale {
		failure = "Azure reported the upgrade done, but the instance is not on the latest model"
	}
	switch {
	case m.result.Failure != "" && m.Condition == Failed, failure != "" && m.attempts >= maxAttempts:
		r.reject(m, failure)
	case failure != "":
		// One instance's fault fails the operation for all that it names, so the others try again.
		m.operation = due
	case m.phase == Upgrading && m.task.Work.Has(Reimage):
		m.disk.upgraded = m.DiskTime
		m.begin(Reimaging)
	default:
		if m.phase == Reimaging {
			r.disks.learn(m.disk, m.DiskTime, r.change.Written, r.budget())
		}
		m.prove(r.now.Add(r.policy.HealthyDeadline))
	}
}

// applyGate passes the instances that have stayed healthy, then rejects those that are out of time.
// That order matters, as one instance's pass can excuse another.
func (r *Rollout) applyGate() {
	for _, m := range r.members {
		switch {
		case m.phase == Done && m.Condition != Healthy && m.Condition != Stopped:
			m.wasDown = false
			m.prove(r.now.Add(r.policy.HealthyDeadline))
		case m.phase == StillDown && m.Condition == Healthy && m.exposed && m.task.Work == 0:
			m.prove(r.now.Add(r.policy.HealthyDeadline))
		}
		if m.phase == Proving {
			r.timeHealth(m)
		}
	}
	for _, m := range r.members {
		if m.phase == Proving && m.Condition != Healthy && !r.now.Before(m.deadline) {
			r.reject(m, fmt.Sprintf("not healthy within %s (%s)", r.policy.HealthyDeadline, m.describe()))
		}
	}
}

func (r *Rollout) timeHealth(m *member) {
	m.seenUnhealthy = m.seenUnhealthy || m.Condition == Unhealthy
	if m.Condition != Healthy {
		m.healthySince = time.Time{}
		return
	}
	if r.reportMayLinger(m) {
		if r.now.Before(m.deadline) {
			return
		}
		r.healthStampsStuck = true
	}
	if m.healthySince.IsZero() {
		m.healthySince = r.now
	}
	if r.now.Sub(m.healthySince) >= r.policy.MinHealthyTime {
		m.phase = Done
	}
}

// reportMayLinger reports whether "healthy" may still be the word from before the instance went down.
func (r *Rollout) reportMayLinger(m *member) bool {
	return m.task.Work.Interrupts() && !m.seenUnhealthy && !r.healthStampsStuck &&
		!m.HealthTime.IsZero() && m.HealthTime.Before(m.actedAt)
}

// reject ends an instance's trial badly, and with it the rollout unless the instance is excused.
func (r *Rollout) reject(m *member, cause string) {
	m.cause = cause
	if r.excused(m) {
		if m.phase == Proving {
			m.task.Work = 0
		}
		m.phase = StillDown
		return
	}
	m.phase = Broken
	r.fail(GateFailed, m)
}

// excused reports whether an instance's bad health says nothing about the change.
func (r *Rollout) excused(m *member) bool {
	provedElsewhere := r.count(isDone) > 0
	if !m.wasDown {
		return !m.ours && provedElsewhere
	}
	// A resumed run may have found it down because the earlier run gave it the change.
	return !r.change.Resumed || provedElsewhere || slices.Contains(r.change.AlreadyDown, m.ID)
}

// watchForDeadEnd fails a rollout that has nothing under way and cannot go on, or that ends with nothing proved.
func (r *Rollout) watchForDeadEnd() {
	if r.failure != nil || r.count((*member).onTrial) > 0 || len(r.pick()) > 0 {
		r.blockedSince = time.Time{}
		return
	}
	if r.count(isWaiting) == 0 {
		if r.count(isDone) == 0 {
			r.failAll(NothingProved, isStillDown)
		}
		return
	}
	if r.blockedSince.IsZero() {
		r.blockedSince = r.now
	}
	settling := r.count(func(m *member) bool { return m.settling(r.now, r.policy) })
	if settling == 0 && r.now.Sub(r.blockedSince) >= r.policy.HealthyDeadline {
		r.failAll(OutOfBudget, isDown)
	}
}

func (r *Rollout) failAll(kind FailureKind, matches func(*member) bool) {
	for _, m := range r.members {
		if matches(m) {
			r.fail(kind, m)
		}
	}
}

func (r *Rollout) fail(kind FailureKind, m *member) {
	if r.failure == nil {
		r.failure = &Failure{Kind: kind}
	}
	cause := m.cause
	if cause == "" {
		cause = m.describe()
	}
	r.failure.Culprits = append(r.failure.Culprits, Culprit{ID: m.ID, Cause: cause})
}

func isWaiting(m *member) bool { return m.phase == Waiting }

func isStillDown(m *member) bool { return m.phase == StillDown }
