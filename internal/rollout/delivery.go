package rollout

import "cmp"

// These rules check that an operation which Azure calls done has had its effect.

// wasIgnored reports whether an action that succeeded has left no trace on a machine whose operations Azure dates.
func (r *Rollout) wasIgnored(m *member) bool {
	was := m.latest.from
	// Health comes and goes by itself after a restart, and a machine that was not healthy may simply recover.
	mayBeBooting := was.Condition == Unhealthy || (m.phase == Reimaging && m.before.Cost.Has(Restart|NewImage))
	onlyHealth := mayBeBooting && (m.Condition == Healthy || m.Condition == Unhealthy)
	traced := !m.OperatedAt.Equal(was.OperatedAt) || m.DiskName != was.DiskName || (was.Stale && !m.Stale) ||
		(m.Condition != was.Condition && !onlyHealth) || m.lastBusy.After(m.latest.startedAt)
	if m.latest.Failure != "" || m.OperatedAt.IsZero() || traced {
		return false
	}
	// An upgrade has nothing to do on a machine that has had one since the write.
	return m.phase == Reimaging || m.Stale || m.OperatedAt.Before(cmp.Or(r.change.Written, r.profileTime))
}

// mayKeepOldImage reports whether an upgrade to another image has changed nothing that Azure shows of the OS disk.
// The version alone cannot tell, as two offers may share one and a managed image has none.
func (m *member) mayKeepOldImage() bool {
	was := m.before
	shown := m.DiskName != "" && (m.ImageVersion != "" || !m.DiskTime.IsZero())
	// Any upgrade may move the disk's time, but one that installs an image also interrupts the health report.
	stayedUp := m.ImageVersion != "" && !m.HealthTime.IsZero() && m.HealthTime.Equal(was.HealthTime)
	return was.Cost.Has(NewImage) && shown && m.DiskName == was.DiskName && m.ImageVersion == was.ImageVersion &&
		(m.DiskTime.Equal(was.DiskTime) || stayedUp)
}

// checkDelivery fails a rollout whose instances are healthy without all of the change. A reimage that did not
// deliver stops it at once, as more would cost disks for nothing. A small data disk does not keep the rest
// of the change from the others.
func (r *Rollout) checkDelivery() {
	over := r.failure == nil && !r.some(func(m *member) bool { return m.onTrial() || isWaiting(m) })
	for _, m := range r.filter(func(m *member) bool { return isDone(m) && m.Unmet != "" && m.task.Left == "" }) {
		if (m.Cost.Has(Reimage) && m.reimages > 0) || (over && r.change.ChecksSizes) {
			r.notDelivered(m, "it still differs in "+m.Unmet)
		}
	}
}

func (r *Rollout) notDelivered(m *member, cause string) {
	m.phase, m.cause = Broken, cause
	r.fail(NotDelivered, m)
}
