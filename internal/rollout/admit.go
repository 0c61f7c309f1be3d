package rollout

import (
	"math"
	"time"
)

// reportLag is how long a health report may trail the truth, after an operation or a recovery.
const reportLag = 30 * time.Second

// admit returns the candidates that may be acted on now. Every upgrade and reimage passes here, retries included,
// and the earlier candidates get the room. A drain is admitted in
// the stead of the step that it precedes. Three rules apply:
//
//   - Stage: no more instances try the change than [gate.stageRoom] allows.
//   - Budget: a serving instance is taken down only into a free slot. One that is known to be down needs none.
//   - Zone: serving instances are taken down in one zone at a time.
func (g *gate) admit(candidates members) members { return g.admitInto(g.stageRoom(), candidates) }

// admitInto is [gate.admit] with room for that many instances to begin.
func (g *gate) admitInto(room int, candidates members) (admitted members) {
	places, slots := g.placesFor(room), g.freeSlots()
	zones := map[string]bool{}
	for _, m := range g.filter(g.disturbed) {
		zones[m.Zone] = true
	}
	// A serving instance that is half done and must wait keeps other serving ones from beginning.
	queue := false
	for _, m := range candidates {
		settling := g.settling(m)
		// One that this run has just taken down still holds its slot, whatever its report says.
		holdsSlot := settling && isDue(m) && !m.wasDown
		needsSlot, joinsStage := m.serving && !holdsSlot, isWaiting(m) || g.queued(m)
		inZone := len(zones) == 0 || (len(zones) == 1 && zones[m.Zone])
		switch {
		case m.missing(), isInHook(m), m.inDoubt, m.drained && (isWaiting(m) || (settling && m.Condition == Busy)):
			continue
		case settling && m.Condition == Busy && !m.drained && (m.Spot || m.latest.Failure != ""):
			// It may be busy being evicted, or with the operation that ended ours, which a retry would end in turn.
			continue
		case m.drained:
			// It is out of service already, and waiting would only keep it so.
		case settling && !holdsSlot, joinsStage && !places.fit(m, slots), needsSlot && isWaiting(m) && queue:
			continue
		case holdsSlot && (slots < 0 || !inZone), needsSlot && (slots <= 0 || !inZone):
			queue = queue || isDue(m)
			continue
		case needsSlot:
			slots, zones[m.Zone] = slots-1, true
		case g.change.Overtakes:
			zones[m.Zone] = true // an earlier run may be why it is down
		}
		if joinsStage {
			places.take(m)
		}
		admitted = append(admitted, m)
	}
	return admitted
}

// places is the room in a stage while it is being handed out.
type places struct {
	// canaries bounds every instance that goes on trial, and room those that begin.
	canaries, room int
	// reserved is the part of room that is kept for instances which an earlier run has left half done.
	reserved int
}

func isHalfDone(m *member) bool { return isWaiting(m) && m.exposed }

func (g *gate) placesFor(room int) places {
	p := places{canaries: g.canaryRoom(), room: room}
	if g.policy.IsStaged() && !g.isLastStage() {
		p.reserved = g.count(isHalfDone)
	}
	return p
}

// fit reports whether there is a place for an instance. One that is down may have a reserved place
// if no slot is free, as nothing could go on until it is mended.
func (p *places) fit(m *member, slots int) bool {
	mayJumpQueue := isHalfDone(m) || (!m.serving && slots <= 0)
	return p.canaries > 0 && (!isWaiting(m) || p.room > p.reserved || (p.room > 0 && mayJumpQueue))
}

func (p *places) take(m *member) {
	p.canaries--
	if isWaiting(m) {
		p.room--
	}
	if isHalfDone(m) {
		p.reserved--
	}
}

// admitDeletions is how many old instances a surge may delete now, with that many instances above its starting
// capacity. Each needs a new one that has proved healthy, and none goes while a canary is on trial.
func (g *gate) admitDeletions(surplus int) int {
	unproved := g.count(func(m *member) bool {
		// The stages vouch for what an earlier run has added, too.
		counts := m.ours || (g.policy.IsStaged() && g.change.Resumed && !g.change.Knows(m.ID, WasDown))
		return counts && (m.onTrial() || (m.ours && m.task.Left == IsEvicted))
	})
	if unproved > 0 && g.proved() < g.policy.Canary {
		return 0
	}
	if g.isBlind() {
		return min(surplus-unproved, g.count(func(m *member) bool { return isWaiting(m) && m.drained }))
	}
	return surplus - unproved
}

// stageRoom is how many more instances may begin to try the change. While a check cannot tell, only
// the canaries may: it can have no data before they run the change.
func (g *gate) stageRoom() int {
	if g.isBlind() {
		return min(g.placesLeft(), max(1, g.policy.Canary)-g.count(isInStage))
	}
	return g.placesLeft()
}

// placesLeft is the room in the stage, whatever the checks say.
func (g *gate) placesLeft() int {
	switch {
	case g.isSweeping():
		return 0
	case !g.policy.IsStaged() || g.isLastStage():
		return g.canaryRoom()
	case !g.filledAt.IsZero():
		return 0
	default:
		return min(g.canaryRoom(), g.stage().Through-g.count(isInStage))
	}
}

// canaryRoom limits every run until its own canaries have proved healthy, whichever stage it began in.
func (g *gate) canaryRoom() int {
	unproved := g.policy.Canary - g.proved()
	if unproved <= 0 {
		return math.MaxInt
	}
	return unproved - g.count(func(m *member) bool { return m.onOurTrial() && !g.queued(m) })
}

func (g *gate) proved() int { return g.count(func(m *member) bool { return m.ours && isDone(m) }) }

// freeSlots is the budget less every instance that is out of service, so it can be negative. Stopped instances never
// take the last slot: they will not come back by themselves, and would block the set for good.
func (g *gate) freeSlots() int {
	stopped := g.count(func(m *member) bool { return m.Condition == Stopped && !g.outOfService(m) })
	return max(1, g.policy.Budget(g.count(isListed))-stopped) - g.count(g.outOfService)
}

func (g *gate) outOfService(m *member) bool {
	return m.drained || (m.onTrial() && !g.queued(m)) || g.settling(m) || (!m.serving && m.Condition != Stopped)
}

// queued reports whether an instance serves between two actions. It waits for a slot, and occupies none.
func (g *gate) queued(m *member) bool { return isDue(m) && m.serving && !m.drained && !g.settling(m) }

// disturbed reports whether the change may be what keeps an instance out of service.
func (g *gate) disturbed(m *member) bool {
	if isWaiting(m) {
		return g.settling(m) || (!m.serving && g.suspect(m))
	}
	return m.onTrial() && !g.queued(m) && (!m.wasDown || m.suspect || g.change.Overtakes)
}

// settling reports whether it is too early to say if an instance that awaits an action serves: an operation is
// running on it, perhaps a killed run's, or its health report may be out of date.
func (g *gate) settling(m *member) bool {
	mayHaveRestarted := m.restarted || (isWaiting(m) && (g.change.Overtakes || (g.change.Resumed && m.exposed)))
	switch {
	case !isWaiting(m) && !isDue(m), m.Condition == Stopped:
		return false
	case m.Condition == Busy:
		return g.isRecent(m, g.policy.HealthyDeadline)
	case isWaiting(m) && g.isRecovering(m):
		return true
	case !m.serving:
		return !m.seenToFail && g.isRecent(m, reportLag)
	case !mayHaveRestarted:
		return isWaiting(m) && g.wasJustOperated(m)
	case g.reportMayLinger(m):
		return g.isRecent(m, g.policy.HealthyDeadline)
	default:
		return g.isRecent(m, g.policy.MinHealthyTime)
	}
}

// suspect reports whether a waiting instance may be faulty because an earlier run gave it the change.
// Being stale clears it, unless the model may have been written again since, by us to send its secrets or by others.
func (g *gate) suspect(m *member) bool {
	c := g.change
	hasNewDisk := g.sinceWrite(m.DiskTime) || ((m.DiskTime.IsZero() || c.Written.IsZero()) && c.Needs.Has(NewImage) && m.OnImage)
	mayHaveIt := c.Knows(m.ID, Felled) || (c.Resumed && (m.exposed || c.Hidden || m.Condition == Failed || hasNewDisk))
	return mayHaveIt && !m.Condition.Serving() && !g.wasDownAtWrite(m)
}

// wasDownAtWrite reports whether an instance is known not to have served before the change. A failed extension
// gets one listed as down too, and excuses nothing.
func (g *gate) wasDownAtWrite(m *member) bool {
	return g.change.Knows(m.ID, WasDown) && len(m.FailedExtensions) == 0 && len(g.brokenExtensions) == 0
}

func (g *gate) sinceWrite(stamp time.Time) bool {
	return !g.change.Written.IsZero() && stamp.After(g.change.Written)
}
