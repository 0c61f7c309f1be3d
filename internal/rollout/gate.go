package rollout

import (
	"fmt"
	"time"
)

// maxTrials bounds how often one instance may prove itself, or one that flaps would be waited for without end.
const maxTrials = 3

// IsEvicted is the reason for leaving an instance that lost its hardware on the way.
const IsEvicted Reason = "evicted before it had proved healthy"

// gate judges the instances that have the change, and admits the steps that take it to others (admit.go).
type gate struct {
	roster
	// healthStampsStuck is learnt when an instance stays healthy to its deadline under a report from before its action.
	healthStampsStuck bool
	failure           *Failure
	staging
	// answers are the latest of the policy's SetChecks. blindSince is when they began not to tell.
	answers    []Answer
	blindSince time.Time
}

func newGate(change Change, policy Policy, surges bool) gate {
	if change.Needs == 0 {
		policy = policy.Hurried()
	}
	return gate{
		roster:  roster{change: change, policy: policy, byID: map[string]*member{}, surges: surges},
		answers: make([]Answer, len(policy.SetChecks)),
	}
}

func (g *gate) startTrial(m *member) {
	m.phase, m.deadline, m.exposed = Proving, g.now.Add(g.policy.HealthyDeadline), true
	m.healthySince, m.timedAt, m.cause = time.Time{}, time.Time{}, ""
	m.trialBegan, m.passingSince, m.objected = g.now, time.Time{}, false
	m.trials++
}

// judge passes the instances that have stayed healthy, then rejects those that have run out of time or trials.
// That order matters, as one instance's pass can excuse another.
func (g *gate) judge() {
	for _, m := range g.filter(isListed) {
		switch {
		case isInHook(m), m.drained && g.surges:
			// It may be failing its probe on purpose.
		case isProving(m) && m.passed && m.Condition == Stopped:
			m.phase = Done // it was only busy being stopped
		case m.Evicted && m.onTrial() && m.operation != running:
			m.phase, m.task.Left = Aside, IsEvicted
		case runsChange(m) && g.watching && (m.Condition == Unhealthy || m.Condition == Failed || (m.Condition == Healthy && m.answer.Finding == Fails)):
			m.phase, m.cause = Broken, fmt.Sprintf("did not stay healthy during the bake (%s)", m.ailment())
			g.fail(GateFailed, m)
		case runsChange(m) && m.isUnwell():
			m.wasDown = false
			g.startTrial(m)
		case isStillDown(m) && m.Condition == Healthy && m.trials > 0 && m.trials < maxTrials && !m.failedOwnTests:
			m.answer = Answer{}
			g.startTrial(m)
		}
		if isProving(m) && !g.awaitsHook(m) {
			g.timeHealth(m)
		}
	}
	proved := g.some(isDone)
	for _, m := range g.filter(func(m *member) bool { return isProving(m) && isListed(m) && m.isUnwell() }) {
		switch {
		case isInHook(m), m.drained && g.surges, g.mayRestore(m) && m.Condition != Failed:
			// Its time begins when the hook has ended.
		case g.surges && m.Condition == Failed && m.operation != running:
			g.reject(m, m.describe(), proved)
		case m.trials > maxTrials:
			g.reject(m, fmt.Sprintf("became healthy %d times but did not stay so (%s)", maxTrials, m.ailment()), proved)
		case !g.now.Before(m.deadline):
			g.reject(m, fmt.Sprintf("not healthy within %s (%s)", g.policy.HealthyDeadline, m.ailment()), proved)
		}
	}
}

// timeHealth passes an instance that has been healthy for long enough.
func (g *gate) timeHealth(m *member) {
	m.seenUnhealthy = m.seenUnhealthy || m.Condition == Unhealthy
	if m.Condition == Healthy && g.reportMayLinger(m) {
		if g.now.Before(m.deadline) {
			return
		}
		g.healthStampsStuck = true
	}
	required := g.policy.MinHealthyTime
	if g.healthStampsStuck && !m.seenUnhealthy {
		// With stamps that cannot be trusted, only time tells an old report from a new one.
		required = max(required, reportLag)
	}
	m.healthySince, m.timedAt = since(m.healthySince, m.Condition == Healthy, g.reportedAt(m)), g.now
	if m.Condition == Healthy && g.now.Sub(m.healthySince) >= required && g.passedChecks(m) {
		m.phase, m.passed, g.inheritedDeadline = Done, true, time.Time{}
	}
}

// reportedAt is the time of the health report by the driver's clock, if it came since the trial's
// previous look, and otherwise now. Counting from there makes up for looks that are far apart.
func (g *gate) reportedAt(m *member) time.Time {
	// Azure's clock is read to the second.
	reported := g.now.Add(time.Second - m.seenAt.Sub(m.HealthTime))
	if m.timedAt.IsZero() || m.seenAt.IsZero() || m.HealthTime.IsZero() || !reported.After(m.timedAt) || reported.After(g.now) {
		return g.now
	}
	return reported
}

// reportMayLinger reports whether "healthy" may still be the report from before the instance went down.
func (g *gate) reportMayLinger(m *member) bool {
	if g.surges || m.seenUnhealthy || g.healthStampsStuck || m.HealthTime.IsZero() {
		return false
	}
	if m.ours {
		return m.task.Work.Interrupts() && m.HealthTime.Before(m.latest.downBy)
	}
	// When an earlier run acted is not known, only that these stamps came no later than the action's end.
	return g.wasJustOperated(m) || ((g.change.Resumed || g.change.Overtakes) && g.change.Needs.Interrupts() &&
		(m.HealthTime.Before(m.lastBusy) || m.HealthTime.Before(m.DiskTime)))
}

// wasJustOperated reports whether anyone's operation has ended so lately that the health report, which is from before
// its end, may yet be renewed.
func (g *gate) wasJustOperated(m *member) bool {
	return !m.HealthTime.IsZero() && m.HealthTime.Before(m.ProvisionedAt) && m.seenAt.Sub(m.ProvisionedAt) < reportLag && g.isRecent(m, reportLag)
}

// reject ends an instance's trial badly, and with it the run unless that says nothing about the change.
func (g *gate) reject(m *member, cause string, provedElsewhere bool) {
	// A machine that was failed or stuck, and serves as it did, is no worse. Its extensions are another matter.
	faultyBefore := m.wasDown || (m.serving && m.Condition == m.before.Condition && !m.Condition.Serving() && len(m.FailedExtensions) == 0)
	excused := (faultyBefore && !m.suspect) || ((faultyBefore || !m.ours) && (provedElsewhere || g.surges))
	// Whichever run gave it the change, a bake vouches for it, and so does the hook that returns it to service.
	answersForIt := m.failedOwnTests || (g.policy.IsStaged() && (m.passed || (g.change.Resumed && !m.isNew)))
	if answersForIt && !faultyBefore && (m.passed || !g.change.Knows(m.ID, WasDown)) {
		excused = false
	}
	m.failedOwnTests = m.failedOwnTests || m.Condition == Healthy && m.isUnwell()
	if m.phase, m.cause = StillDown, cause; !excused {
		m.phase = Broken
		g.fail(GateFailed, m)
	}
}

// fail stops the run, if there is a culprit. The first failure decides the kind.
func (g *gate) fail(kind FailureKind, culprits ...*member) {
	for _, m := range culprits {
		failure := g.failing(kind)
		failure.Culprits = append(failure.Culprits, culpritOf(m.Instance, m.cause))
	}
}

// failSet stops the run for something that concerns the set as a whole.
func (g *gate) failSet(kind FailureKind, note string) {
	failure := g.failing(kind)
	failure.Notes = append(failure.Notes, note)
}

func (g *gate) failing(kind FailureKind) *Failure {
	if g.failure == nil {
		g.failure = &Failure{Kind: kind}
	}
	return g.failure
}

// Halt implements [Engine]. Its kind replaces an earlier failure's, which it may explain.
func (g *gate) Halt(kind FailureKind, note string) {
	g.failSet(kind, note)
	g.failure.Kind = kind
}
