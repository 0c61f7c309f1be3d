package rollout

import (
	"cmp"
	"slices"
)

// Next returns the requests to send now: at most one of each action, carrying every free slot.
func (r *Rollout) Next() []Step {
	if r.failure != nil {
		return nil
	}
	var upgrade, reimage []string
	for _, m := range r.members {
		switch {
		case m.phase == Upgrading && m.operation == due:
			upgrade = append(upgrade, m.ID)
		case m.phase == Reimaging && m.operation == due:
			reimage = append(reimage, m.ID)
		}
	}
	for _, m := range r.pick() {
		upgrade = append(upgrade, m.ID)
	}
	steps := []Step{{ReimageOSDisk, reimage}, {ManualUpgrade, upgrade}}
	return slices.DeleteFunc(steps, func(step Step) bool { return len(step.IDs) == 0 })
}

// pick chooses the waiting instances to give a slot.
//
// Take ten instances, a budget of two, one canary, and instance 7 unhealthy. Instance 7 goes first and
// alone, since it costs nothing. If it comes up healthy, the other nine follow two at a time. If it
// stays down it keeps one slot, so a healthy instance is tried as the canary in the other, and the
// rest follow one at a time. Had the budget been one, there would be no slot to try that in.
func (r *Rollout) pick() []*member {
	if r.awaitingVerdict() {
		return nil
	}
	var down, serving []*member
	for _, m := range r.members {
		switch {
		case m.phase != Waiting || m.settling(r.now, r.policy):
		case m.Condition.Serving():
			serving = append(serving, m)
		default:
			down = append(down, m)
		}
	}
	serving = r.inActiveZone(r.leastLikelyDoneFirst(serving))
	serving = serving[:min(len(serving), r.freeSlots())]

	proved := r.count(func(m *member) bool { return m.ours && isDone(m) })
	if proved >= r.policy.Canary {
		return append(down, serving...)
	}
	if proved == 0 && r.count(func(m *member) bool { return m.ours && isStillDown(m) }) > 0 {
		down = nil // only a healthy instance can tell a bad change from a bad machine
	}
	trying := r.count(func(m *member) bool { return m.ours && m.onTrial() })
	canaries := append(down, serving...)
	return canaries[:min(len(canaries), max(0, r.policy.Canary-proved-trying))]
}

// awaitingVerdict reports whether the change is unproved while instances that this run did not touch
// are trying it, or may be. One of them can be the canary of a run that was killed.
func (r *Rollout) awaitingVerdict() bool {
	return r.count(isDone) == 0 && r.count(func(m *member) bool {
		return (m.phase == Proving && !m.ours && !m.wasDown) || m.settling(r.now, r.policy)
	}) > 0
}

// inActiveZone keeps the candidates in the one zone that may be disturbed now.
func (r *Rollout) inActiveZone(candidates []*member) []*member {
	if len(candidates) == 0 {
		return nil
	}
	var zones []string
	for _, m := range r.members {
		disturbed := (m.onTrial() && !m.wasDown) || m.settling(r.now, r.policy)
		if disturbed && !slices.Contains(zones, m.Zone) {
			zones = append(zones, m.Zone)
		}
	}
	if len(zones) > 1 {
		return nil
	}
	zone := append(zones, candidates[0].Zone)[0]
	return slices.DeleteFunc(candidates, func(m *member) bool { return m.Zone != zone })
}

// leastLikelyDoneFirst orders candidates by zone, and holds back those that may turn out to need no reimage.
func (r *Rollout) leastLikelyDoneFirst(candidates []*member) []*member {
	slices.SortStableFunc(candidates, func(a, b *member) int { return cmp.Compare(a.Zone, b.Zone) })
	if r.disks.useless {
		return candidates
	}
	if certain := slices.DeleteFunc(slices.Clone(candidates), r.looksReimaged); len(certain) > 0 {
		return certain
	}
	if r.count(func(m *member) bool { return m.acting() && !m.disk.before.After(r.change.Written) }) > 0 && r.change.Resumed {
		return nil // the instance under way is about to show what disk times are worth
	}
	slices.SortStableFunc(candidates, func(a, b *member) int { return b.DiskTime.Compare(a.DiskTime) })
	return candidates
}

func (r *Rollout) budget() int { return r.policy.Budget(len(r.members)) }

// freeSlots is the budget less every instance that is out of service. Stopped instances never take the
// last slot: they will not come back by themselves, and would block the set for good.
func (r *Rollout) freeSlots() int {
	stopped := r.count(func(m *member) bool { return m.Condition == Stopped && !isDown(m) })
	return max(0, max(1, r.budget()-stopped)-r.count(isDown))
}

func isDown(m *member) bool {
	return m.onTrial() || (!m.Condition.Serving() && m.Condition != Stopped)
}
