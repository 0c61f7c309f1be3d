package rollout

import (
	"time"
)

const (
	// maxAttempts bounds how often one action is tried on one instance.
	maxAttempts = 3
	// takeDownTime is how long after the look that led to an action an instance may still report its health.
	takeDownTime = 10 * time.Second
	// TraceWait is how long an unanswered request may take to show on an instance. A driver should look often meanwhile.
	TraceWait = time.Minute
	// shortestReimage is the least that a reimage keeps an instance busy. Looks that are further apart can miss one.
	shortestReimage = 30 * time.Second
)

// attempt is one request, as it concerns one instance.
type attempt struct {
	Result
	action Action
	// from is the instance as the look at Azure's time startedAt showed it.
	from      Instance
	startedAt time.Time
	// downBy is Azure's time by which the action has taken the instance down.
	downBy time.Time
	// endedAt is the first look after a request that failed or went unanswered, and unwatched is true if the looks may have missed it.
	endedAt   time.Time
	unwatched bool
}

// Started implements [Engine].
func (r *Rollout) Started(step Step) {
	if step.Action.IsHook() {
		r.hookStarted(step)
	}
	if step.Action == Restore {
		return
	}
	for _, m := range r.named(step) {
		if isWaiting(m) {
			m.ours, m.wasDown, m.suspect, m.before = true, !m.serving, r.suspect(m), m.Instance
			m.begin(Upgrading)
		} else if m.serving {
			m.wasDown = false // it has recovered, so this action is what takes it down
		}
		if step.Action == Drain {
			continue
		}
		m.latest = attempt{action: step.Action, from: m.Instance, startedAt: m.seenAt, downBy: m.seenAt.Add(step.Delay + takeDownTime)}
		m.operation, m.seenUnhealthy, m.unconfirmed = running, false, false
		m.attempts++
	}
}

// Ended implements [Engine].
func (r *Rollout) Ended(step Step, result Result) {
	if step.Action.IsHook() {
		r.hookEnded(step, result)
		return
	}
	for _, m := range r.named(step) {
		m.operation, m.latest.Result = ended, result
		if result.Refused {
			continue
		}
		m.touched, m.exposed = true, true
		if step.Action != ManualUpgrade {
			m.reimages++
		}
		m.restarted = m.reimages > 0 || m.before.Cost.Has(Restart|NewImage)
		if m.restarted {
			m.quiet, m.rebuilt = false, true
		}
	}
}

// resolveUnanswered watches an instance for the action whose answer was lost, since sending it again could cost a
// second disk. It reports whether the action is seen to have run. gap is the time since the previous look.
func (r *Rollout) resolveUnanswered(m *member, gap time.Duration) bool {
	a, reimaging := &m.latest, m.phase == Reimaging
	a.endedAt, a.unwatched = since(a.endedAt, true, r.now), a.unwatched || gap > shortestReimage || a.from.Condition == Busy
	newDisk := m.DiskName != a.from.DiskName || !m.DiskTime.Equal(a.from.DiskTime)
	// Looks that fail can miss all of an operation, but not its date.
	isRedated := !a.from.ProvisionedAt.IsZero() && m.ProvisionedAt.After(a.from.ProvisionedAt)
	wasBusy := (m.lastBusy.After(a.startedAt) || isRedated) && (!reimaging || !r.disks.trusted())
	switch waited := r.now.Sub(a.endedAt); {
	case m.Condition == Busy && waited < settleLimit:
	case a.from.Condition != Busy && (newDisk || wasBusy), !reimaging && a.from.Stale && !m.Stale:
		m.unconfirmed = reimaging && !newDisk
		if a.Result = (Result{}); m.Condition == Failed {
			a.Failure = m.describe()
		}
		return true
	case waited >= TraceWait:
		// Trouble on the way to Azure is not the instance's, so the attempt does not count.
		m.operation = due
		m.attempts--
		if reimaging && !a.unwatched {
			m.reimages--
		}
	}
	return false
}

// mayStillReimage reports whether a reimage that Azure took, and calls failed, may be going on, as one does that another
// operation has preempted. Its disk can tell only afterwards.
func (r *Rollout) mayStillReimage(m *member) bool {
	a := &m.latest
	if m.phase != Reimaging || a.Failure == "" || a.Refused || a.Unanswered {
		return false
	}
	a.endedAt = since(a.endedAt, true, r.now)
	return m.Condition == Busy && r.now.Sub(a.endedAt) < r.policy.HealthyDeadline
}

// followOperation moves an instance on once its operation has ended and a look shows the result.
func (r *Rollout) followOperation(m *member, proved bool) {
	a := &m.latest
	m.conditionSince, m.seenToFail = r.now, false
	// A report from after the operation is new, however short that was. Azure's clock is read to the second.
	if over := m.seenAt.Add(time.Second); over.Before(a.downBy) {
		a.downBy = over
	}
	if a.InExtension && m.Condition != Failed {
		a.Result = Result{} // the failure is another instance's, or one that the gate tolerates
	}
	failure := m.operationFailure()
	failedItself := a.Failure != "" && !a.Refused && m.Condition == Failed
	switch ignored := r.wasIgnored(m); {
	case ignored && a.action == ReimageOSDisk:
		r.reimagesSingly = true
		m.reimages--
		m.restarted = m.before.Cost.Has(Restart | NewImage)
		m.begin(Reimaging)
	case ignored && m.attempts < maxAttempts && m.phase == Upgrading:
		m.operation = due
	case ignored:
		r.notDelivered(m, "nothing on the machine shows that it was "+map[Phase]string{Upgrading: "upgraded", Reimaging: "reimaged"}[m.phase])
	case failedItself, failure != "" && m.attempts >= maxAttempts:
		r.reject(m, failure, proved)
	case failure != "":
		m.operation = due
	case m.phase == Upgrading && ((m.task.Work | m.Cost).Has(Reimage) || m.mayKeepOldImage()):
		m.upgradedDisk = m.DiskTime
		m.begin(Reimaging)
	default:
		if m.phase == Reimaging && !m.unconfirmed {
			r.learnFromDisk(m)
		}
		m.rebuilt = m.rebuilt || m.unrestored != ""
		m.drained = m.drained && r.policy.Restores
		r.startTrial(m)
	}
}

// operationFailure says why an ended action has to be tried again, or is empty if it worked.
// One instance's fault fails the operation for all that it names, so the look decides.
func (m *member) operationFailure() string {
	switch a := m.latest; {
	case a.Failure == "" && m.phase == Upgrading && m.Stale:
		return "Azure reported the upgrade done, but the instance is not on the latest model"
	case a.Refused || m.Condition == Failed:
		return a.Failure
	case m.phase == Upgrading && m.before.Stale && !m.Stale,
		m.phase == Reimaging && !m.upgradedDisk.IsZero() && m.DiskTime.After(m.upgradedDisk):
		return ""
	default:
		return a.Failure
	}
}
