package rollout

import (
	"cmp"
	"slices"
	"time"
)

const (
	// maxFaultyRounds bounds how many rounds of canaries are drawn from instances that were faulty already.
	maxFaultyRounds = 3
	// idleDeadlines is how many times healthy_deadline a run waits for instances that it did not touch: enough for one
	// to settle, become healthy and stay so, and for the budget to come free.
	idleDeadlines = 4
)

// Rollout is the state of one run that changes instances in place.
type Rollout struct {
	gate
	// looked is true from the first look that counts. lookedShort is true if one was passed over for lacking instances.
	looked, lookedShort bool
	profileTime         time.Time
	disks               diskEvidence
	// reimagesSingly is learnt when the set's reimage leaves no trace on a machine.
	reimagesSingly bool
	// idleSince is when this run last had an instance on trial or to start, blockedSince when anyone had.
	idleSince, blockedSince time.Time
}

// New prepares a run that changes instances in place. The policy must have been through [Policy.For].
func New(change Change, policy Policy) *Rollout {
	policy.MaxSurge = Amount{}
	return &Rollout{gate: newGate(change, policy, false)}
}

// Observe implements [Engine].
func (r *Rollout) Observe(fleet Fleet, now time.Time) {
	gap := now.Sub(r.now)
	r.profileTime = fleet.ProfileTime
	r.update(fleet, now, func(instance Instance) bool { return r.looked && !r.change.IsOlder(instance) })
	r.members = r.filter(func(m *member) bool { return m.missed < 2 || isInHook(m) })
	if !r.looked && !r.lookedShort && len(fleet.Instances) < fleet.Capacity {
		// An instance that the first look skipped would later pass for a new one.
		r.lookedShort = true
		return
	}
	r.followHooks()
	proved := r.some(isDone)
	for _, m := range r.filter(func(m *member) bool { return m.acting() && m.operation == ended && isListed(m) && !m.Evicted }) {
		if !r.mayStillReimage(m) && (!m.latest.Unanswered || r.resolveUnanswered(m, gap)) {
			r.followOperation(m, proved)
		}
	}
	r.redoUnconfirmed()
	r.assignTasks()
	r.presumeReimages()
	r.judge()
	r.followStages(r.count(isListed), r.count(isInStage)+r.count(isWaiting), true)
	r.checkRestored()
	r.checkProgress()
	r.checkDelivery()
	r.looked = true
}

// assignTasks works out afresh what each instance that has not been touched needs.
func (r *Rollout) assignTasks() {
	proved := r.some(isDone)
	// An autoscaler that keeps adding instances must not keep a finished rollout open.
	closing := proved && !r.some(func(m *member) bool { return m.onOurTrial() || (isWaiting(m) && !m.isNew) })
	r.withdrawPresumptions()
	for _, m := range r.filter(r.isDrainedInVain) {
		m.phase, m.ours = Waiting, false
	}
	for _, m := range r.members {
		m.wasDown = m.wasDown && (m.ours || r.wasDownAtWrite(m))
		// One that seemed to have the change may since have stopped, or turned out to run the old image.
		reopened := !m.ours && (m.Condition == Stopped || m.Cost.Has(Reimage))
		if m.task.Left == IsEvicted || (m.phase != Waiting && m.phase != Aside && !reopened) {
			continue
		}
		concerned := r.change.Needs != 0 && !r.change.Knows(m.ID, Exempt)
		m.task = r.change.TaskFor(m.Instance, Evidence{IsNew: m.isNew, DiskTimesTell: r.disks.trusted()}, r.policy)
		m.exposed = m.exposed || (concerned && r.mayHaveModel(m))
		switch {
		case m.task.Work != 0:
			m.phase = Waiting
		case m.task.Left != "" || !concerned || !r.policy.Enabled || m.Condition == Stopped || (m.isNew && closing):
			m.phase = Aside
		default:
			// It has the change already, which does not show that the change is good.
			m.wasDown = r.wasDownAtWrite(m)
			r.startTrial(m)
			if m.isNew && !proved && r.inheritedDeadline.After(r.now) {
				m.deadline = r.inheritedDeadline
			}
		}
	}
}

// isDrainedInVain reports whether an instance has been drained for a step that is not to come.
func (r *Rollout) isDrainedInVain(m *member) bool {
	return m.drained && isDue(m) && !m.touched && !isInHook(m) && (m.Protected || m.Condition == Stopped || r.failure != nil)
}

// mayHaveModel reports whether an instance may have got the new model from someone other than this run.
func (r *Rollout) mayHaveModel(m *member) bool {
	if r.change.Resumed {
		return !m.Stale || m.Condition == Busy
	}
	return !m.Stale && (m.seenStale || m.isNew || r.change.Knows(m.ID, Born) || r.sinceWrite(m.DiskTime))
}

// Next implements [Engine]. It returns one step of each action, but hooks go singly, and reimages may.
func (r *Rollout) Next() (steps []Step) {
	if !r.looked {
		return nil
	}
	steps = hookSteps(Restore, r.filter(func(m *member) bool { return r.mayRestore(m) && (!m.acting() || (isDue(m) && r.failure != nil)) }))
	if r.failure != nil {
		return steps
	}
	admitted := r.admit(r.candidates())
	drains := hookSteps(Drain, admitted.filter(r.drainsFirst))
	admitted = slices.DeleteFunc(admitted, r.drainsFirst)
	reimages := batch(admitted.filter(func(m *member) bool { return m.phase == Reimaging }))
	if wasDown := reimages.filter(func(m *member) bool { return m.wasDown }); len(wasDown) > 0 {
		// A sick instance may fail the operation, and then nothing need show that the others were reimaged.
		reimages = wasDown
	}
	// An eviction fails the operation for all that it names, and only their disks could show that they were done.
	if r.reimagesSingly || (len(reimages) > 1 && reimages[0].Spot && !r.disks.trusted()) {
		for _, m := range reimages {
			steps = append(steps, Step{Action: ReimageOne, IDs: []string{m.ID}})
		}
	} else if len(reimages) > 0 {
		steps = append(steps, Step{Action: ReimageOSDisk, IDs: reimages.ids()})
	}
	if upgrades := batch(admitted.filter(func(m *member) bool { return m.phase != Reimaging })); len(upgrades) > 0 {
		steps = append(steps, Step{Action: ManualUpgrade, IDs: upgrades.ids()})
	}
	return append(steps, drains...)
}

// drainsFirst reports whether an admitted instance must be drained before its next step. One that serves again
// after a restart is drained again.
func (r *Rollout) drainsFirst(m *member) bool {
	return r.needsDrain(m) && (m.task.Work.Interrupts() || m.phase == Reimaging) && (!m.restarted || !r.reportMayLinger(m))
}

// batch sends a last attempt alone, so that no instance fails the gate for another's fault.
func batch(all members) members {
	if last := all.filter(func(m *member) bool { return m.attempts == maxAttempts-1 }); len(last) > 0 {
		return last[:1]
	}
	return all
}

// candidates lists the instances that await an action, in the order in which they should get it.
//
// Take ten instances, a budget of two, one canary, and instance 7 unhealthy. Instance 7 goes first and
// alone, since it costs nothing. If it comes up healthy, the other nine follow two at a time. If it
// stays down it keeps one slot, so a healthy instance is tried as the canary in the other, and the
// rest follow one at a time. Had the budget been one, there would be no slot to try that in.
func (r *Rollout) candidates() members {
	begun, waiting := r.filter(isDue), r.filter(isWaiting)
	// Until the change is proved, an instance that may be a killed run's canary must not be joined by another.
	isOthersCanary := func(m *member) bool {
		return (isProving(m) && !m.ours && !m.wasDown) || (isWaiting(m) && r.settling(m))
	}
	if !r.some(isDone) && r.some(isOthersCanary) {
		return begun
	}
	faulty := waiting.filter(func(m *member) bool { return !m.Condition.Serving() && !r.suspect(m) })
	// Those that look reimaged stay back while they may yet be spared a second time.
	spare := r.evidenceToCome()
	healthy := waiting.filter(func(m *member) bool { return m.Condition.Serving() && (!spare || !r.change.looksReimaged(m.Instance)) })
	if faulty.some(func(m *member) bool { return m.Condition != Busy && !m.serving && r.settling(m) }) {
		healthy = nil // that one goes first, as soon as its report is confirmed
	}
	if !r.some(isDone) && waiting.some(func(m *member) bool { return r.suspect(m) && m.serving }) {
		healthy = nil // so does an earlier run's failed canary, even if its zone has to wait
	}
	slices.SortStableFunc(healthy, func(a, b *member) int { return cmp.Compare(a.Zone, b.Zone) })
	// One that may still be drained goes first, so that it is not out of service beside a full budget.
	isUnrestored := func(m *member) bool { return m.unrestored != "" }
	healthy = append(healthy.filter(isUnrestored), slices.DeleteFunc(healthy, isUnrestored)...)

	if stayedDown := r.count(func(m *member) bool { return m.ours && isStillDown(m) }); stayedDown > 0 && r.proved() == 0 && r.policy.Canary > 0 {
		// A healthy instance tells a bad change from a bad machine. With none to try, another faulty one may.
		if stayedDown/maxFaultyRounds >= r.policy.Canary || r.some((*member).onOurTrial) || len(r.admit(healthy)) > 0 {
			faulty = nil
		}
	}
	return slices.Concat(begun, waiting.filter(r.suspect), faulty, healthy)
}

// checkProgress fails a rollout that cannot go on, or that ends with nothing proved.
func (r *Rollout) checkProgress() {
	trying := r.filter(func(m *member) bool { return m.onTrial() && !isDue(m) })
	active := r.failure != nil || trying.some((*member).onOurTrial) || !r.filledAt.IsZero() ||
		r.some(func(m *member) bool { return isInHook(m) || (r.mayRestore(m) && !m.acting()) }) || len(r.admitInto(r.placesLeft(), r.candidates())) > 0
	if active || !r.looked {
		r.idleSince = r.now
	}
	if active || len(trying) > 0 || !r.looked {
		r.blockedSince = r.now
	}
	overdue := r.now.Sub(r.idleSince)/idleDeadlines >= max(r.policy.HealthyDeadline, reportLag)
	blocked := r.now.Sub(r.blockedSince) >= r.policy.HealthyDeadline && !r.some(r.settling)
	switch {
	case active:
	case r.some(isWaiting) || r.some(isDue):
		if blocked || overdue {
			r.fail(OutOfBudget, r.filter(func(m *member) bool { return r.outOfService(m) || isStillDown(m) })...)
		}
	case r.some(isDone):
	case len(trying) == 0:
		for _, m := range r.filter(r.failedOutOfReach) {
			m.phase, m.cause = StillDown, m.describe()
		}
		r.fail(NothingProved, r.filter(isStillDown)...)
	case overdue:
		r.fail(GateFailed, trying...)
	}
}

// failedOutOfReach reports whether an instance that this run must leave has failed in an extension that an earlier one wrote.
// With no other instance to try the change on, that is its only verdict.
func (r *Rollout) failedOutOfReach(m *member) bool {
	isOurs := func(name string) bool { return hasName(r.change.Extensions, name) }
	return m.task.Left == KeepsOwnImage && r.change.Knows(m.ID, Tried) && m.Condition == Failed && slices.ContainsFunc(m.FailedExtensions, isOurs)
}

// Report implements [Engine].
func (r *Rollout) Report() Report {
	report := r.report()
	for i, m := range r.members {
		report.Instances[i].Repeated, report.Instances[i].Unconfirmed = r.repeated(m), m.unconfirmed
	}
	for id, m := range r.byID {
		if m.missed > 1 && m.onOurTrial() {
			report.Vanished = append(report.Vanished, id)
		}
	}
	slices.SortFunc(report.Vanished, CompareIDs)
	report.Finished = r.looked && (r.failure != nil || r.stagesAreOver()) && !r.some(func(m *member) bool {
		if r.awaitsHook(m) {
			return true
		}
		if r.failure != nil {
			return m.acting() && !isDue(m)
		}
		return m.onTrial() || isWaiting(m)
	})
	return report
}
