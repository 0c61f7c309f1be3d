package rollout

import "time"

// Phase is where an instance stands in a rollout.
type Phase string

const (
	// Aside is not touched: the change does not concern it, or it is left for a [Reason].
	Aside Phase = "aside"
	// Waiting needs the change and has no slot yet. It leaves when a step names it.
	Waiting Phase = "waiting"
	// Upgrading holds a slot, and leaves when a look has confirmed its upgrade.
	Upgrading Phase = "upgrading"
	// Reimaging holds a slot, and leaves when its reimage has ended.
	Reimaging Phase = "reimaging"
	// Proving holds a slot and has the change. It leaves by staying healthy, or by missing its deadline.
	Proving Phase = "proving"
	// Done has proved healthy. It goes back to Proving if it stops being so.
	Done Phase = "done"
	// StillDown was tried and is not healthy, through no apparent fault of the change. It goes back to
	// Proving if it has the change and recovers.
	StillDown Phase = "still down"
	// Broken failed the gate, which ends the rollout.
	Broken Phase = "broken"
)

// operationState follows the Azure operation of a member that is Upgrading or Reimaging.
type operationState int

const (
	due operationState = iota
	running
	// ended waits for the next look, since the one before says nothing about the result.
	ended
)

// member is an instance as last seen, and what the rollout knows about it.
type member struct {
	Instance
	phase Phase
	task  Task

	// latecomer was created after the first look, so from the new model unless it is stale.
	latecomer bool
	// exposed may have the new model.
	exposed bool
	// missing was left out of the latest look, so what is known of it is a look old.
	missing bool
	// seenStale was behind the model at some look.
	seenStale bool
	// busySince is zero unless it is Busy. calmSince is its first look since it last was.
	busySince, calmSince time.Time
	// lastBusy is Azure's time at the latest look that found it Busy.
	lastBusy time.Time

	// ours was given a slot by this run. The others that are Proving got the change some other way.
	ours bool
	// before is the instance as it was when it got its slot.
	before Instance
	// wasDown was not serving before this run gave it the change; suspect says that an earlier run may be to blame.
	wasDown, suspect bool

	operation operationState
	result    Result
	attempts  int
	// touched says that Azure accepted any action, and reimages counts the reimages that it accepted.
	touched  bool
	reimages int
	// actedAt is Azure's time at the first look after the latest action began.
	actedAt time.Time
	// upgradedDisk is the time on its OS disk between its upgrade and its reimage.
	upgradedDisk time.Time

	// trials counts how often it has begun Proving, so is zero until it has the change.
	trials                 int
	healthySince, deadline time.Time
	// seenUnhealthy shows that the health report has been renewed since the action.
	seenUnhealthy bool
	cause         string
}

func (m *member) acting() bool { return m.phase == Upgrading || m.phase == Reimaging }

func (m *member) inFlight() bool { return m.acting() && m.operation == running }

func (m *member) onTrial() bool { return m.acting() || m.phase == Proving }

func (m *member) onOurTrial() bool { return m.ours && m.onTrial() }

func isWaiting(m *member) bool { return m.phase == Waiting }

func isDone(m *member) bool { return m.phase == Done }

func isStillDown(m *member) bool { return m.phase == StillDown }

func (m *member) see(instance Instance, now, azureTime time.Time) {
	if instance.Condition == Busy {
		m.lastBusy = azureTime
	}
	switch {
	case instance.Condition == Busy && m.busySince.IsZero():
		m.busySince, m.calmSince = now, time.Time{}
	case instance.Condition != Busy && m.calmSince.IsZero():
		m.busySince, m.calmSince = time.Time{}, now
	}
	m.seenStale = m.seenStale || instance.Stale
	m.Instance, m.missing = instance, false
}

func (m *member) begin(phase Phase) {
	m.phase, m.operation, m.attempts = phase, due, 0
}

func (m *member) prove(deadline time.Time) {
	m.phase, m.deadline, m.exposed = Proving, deadline, true
	m.healthySince, m.cause = time.Time{}, ""
	m.trials++
}

// describe words the instance's condition for an error message.
func (m *member) describe() string {
	if m.Detail == "" {
		return string(m.Condition)
	}
	return string(m.Condition) + ": " + m.Detail
}
