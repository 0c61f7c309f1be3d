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
	// StillDown has the change and is not healthy, through no apparent fault of the change.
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
	// latecomer appeared after the first look, so it was created from the new model unless it is stale.
	latecomer bool
	// ours was given a slot by this run. The others that are Proving got the change some other way.
	ours bool
	// wasDown was not serving before it got the change.
	wasDown bool
	// exposed may have the new model.
	exposed bool

	operation operationState
	result    Result
	attempts  int
	// actedAt is Azure's time at the first look after the latest action began.
	actedAt time.Time
	disk    diskTrace

	busySince, healthySince, deadline time.Time
	// seenUnhealthy shows that the health report has been renewed since the action.
	seenUnhealthy bool
	cause         string
}

func (m *member) acting() bool { return m.phase == Upgrading || m.phase == Reimaging }

func (m *member) onTrial() bool { return m.acting() || m.phase == Proving }

// settling reports whether someone else, perhaps a run that was killed, is still changing a waiting instance.
func (m *member) settling(now time.Time, policy Policy) bool {
	return m.phase == Waiting && m.Condition == Busy && now.Sub(m.busySince) < policy.HealthyDeadline
}

func (m *member) see(instance Instance, now time.Time) {
	if instance.Condition != Busy {
		m.busySince = time.Time{}
	} else if m.busySince.IsZero() {
		m.busySince = now
	}
	m.Instance = instance
}

func (m *member) begin(phase Phase) {
	m.phase, m.operation, m.attempts = phase, due, 0
}

func (m *member) prove(deadline time.Time) {
	m.phase, m.deadline, m.exposed = Proving, deadline, true
	m.healthySince, m.seenUnhealthy = time.Time{}, false
}

// describe words the instance's condition for an error message.
func (m *member) describe() string {
	if m.Detail == "" {
		return string(m.Condition)
	}
	return string(m.Condition) + ": " + m.Detail
}
