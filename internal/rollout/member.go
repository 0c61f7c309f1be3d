package rollout

import (
	"slices"
	"time"
)

// Phase is where an instance stands in a rollout.
type Phase string

const (
	// Aside is not touched: the change does not concern it, or it is left for a [Reason].
	Aside Phase = "aside"
	// Waiting needs the change and has no slot yet. It leaves when a step names it.
	Waiting Phase = "waiting"
	// Upgrading leaves when a look has confirmed its upgrade.
	Upgrading Phase = "upgrading"
	// Reimaging leaves when its reimage has ended.
	Reimaging Phase = "reimaging"
	// Proving holds a slot and has the change. It leaves by staying healthy, or by missing its deadline.
	Proving Phase = "proving"
	// Done has proved healthy. It goes back to Proving if it stops being so.
	Done Phase = "done"
	// StillDown was tried and is not healthy, through no apparent fault of the change. It goes back to
	// Proving if it has the change and recovers.
	StillDown Phase = "still down"
	// Draining is shown in a report while the hook before an instance's step runs.
	Draining Phase = "draining"
	// Restoring is shown while the hook after it runs.
	Restoring Phase = "restoring"
	// Retiring is being deleted by a surge.
	Retiring Phase = "retiring"
	// Broken failed the gate, which ends the rollout.
	Broken Phase = "broken"
)

// OnTrial reports whether an instance in that phase is taking the change or proving itself on it.
func (p Phase) OnTrial() bool { return p == Upgrading || p == Reimaging || p == Proving }

// operationState follows the Azure operation of a member that is Upgrading or Reimaging.
type operationState int

const (
	// due waits for the gate to admit it.
	due operationState = iota
	running
	// ended waits for a look that shows the result.
	ended
)

// member is an instance as last seen, and what the run knows about it.
type member struct {
	Instance
	phase Phase
	task  Task

	// isNew was created after the first look.
	isNew bool
	// exposed may have the new model.
	exposed bool
	// missed counts the latest looks in a row that left it out.
	missed int
	// serving may be taking traffic, so needs a slot to be taken down.
	serving bool
	// conditionSince is the first look that showed its condition, or that followed its latest operation.
	conditionSince time.Time
	// seenToFail went from serving straight to its condition, so the report of that is fresh.
	seenToFail bool
	// seenAt is Azure's time at the latest look that showed it, and lastBusy at the latest that found it Busy.
	seenAt, lastBusy time.Time
	// seenStale was behind the model at some look.
	seenStale bool
	// oldFailures names the extensions that had failed on it before it had the change.
	oldFailures []string

	// ours was changed by this run, or added by a surge. The others that are Proving got the change some other way.
	ours bool
	// before is the instance as it was when this run first acted on it.
	before Instance
	// wasDown was not serving before this run gave it the change; suspect says that an earlier run may be to blame.
	wasDown, suspect bool

	operation operationState
	latest    attempt
	attempts  int
	// retiring is named by a surge's pending deletion.
	retiring bool
	// touched says that Azure may have accepted an action, and restarted that one of them interrupts service.
	touched, restarted bool
	reimages           int
	// upgradedDisk is the time on its OS disk between its upgrade and its reimage.
	upgradedDisk time.Time
	// unconfirmed has only been seen busy after a reimage that went unanswered, as another's operation would make it too.
	unconfirmed bool

	// trials counts how often it has begun Proving, so is zero until it has the change.
	trials                 int
	healthySince, deadline time.Time
	// timedAt is the latest look of this trial.
	timedAt time.Time
	// seenUnhealthy shows that the health report has been renewed since the action.
	seenUnhealthy bool
	passed        bool
	cause         string

	// answer is the latest of its own checks, which count if asked from trialBegan on.
	answer                   Answer
	trialBegan, passingSince time.Time
	// objected says that a check has not passed in this trial.
	objected bool
	// failedOwnTests was rejected for a check or a hook, so that Azure's word alone earns it no new trial.
	failedOwnTests bool
	// presumed is taken to have been reimaged by an earlier run, until this one learns what disk times are worth.
	presumed bool
	hookState
}

func (m *member) missing() bool { return m.missed > 0 }

func (m *member) acting() bool { return m.phase == Upgrading || m.phase == Reimaging }

func (m *member) inFlight() bool { return m.acting() && m.operation == running }

func (m *member) onTrial() bool { return m.phase.OnTrial() }

func (m *member) onOurTrial() bool { return m.ours && m.onTrial() }

func (m *member) begin(phase Phase) { m.phase, m.operation, m.attempts = phase, due, 0 }

func isListed(m *member) bool { return !m.missing() }

func isWaiting(m *member) bool { return m.phase == Waiting }

// isDue is true between two actions: before a retry, or the reimage that follows an upgrade.
func isDue(m *member) bool { return m.acting() && m.operation == due }

func isProving(m *member) bool { return m.phase == Proving }

func isDone(m *member) bool { return m.phase == Done }

func isStillDown(m *member) bool { return m.phase == StillDown }

// since keeps the time at which something last became true.
func since(previous time.Time, holds bool, now time.Time) time.Time {
	switch {
	case !holds:
		return time.Time{}
	case previous.IsZero():
		return now
	default:
		return previous
	}
}

type members []*member

func (all members) filter(matches func(*member) bool) members {
	var matching members
	for _, m := range all {
		if matches(m) {
			matching = append(matching, m)
		}
	}
	return matching
}

func (all members) some(matches func(*member) bool) bool { return slices.ContainsFunc(all, matches) }

func (all members) count(matches func(*member) bool) int { return len(all.filter(matches)) }

// first returns up to count of them.
func (all members) first(count int) members { return all[:max(0, min(count, len(all)))] }

func (all members) ids() []string {
	var ids []string
	for _, m := range all {
		ids = append(ids, m.ID)
	}
	return ids
}
