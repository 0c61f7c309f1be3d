package rollout

import "time"

// diskTrace is the time on an instance's OS disk before its upgrade, and between that and its reimage.
type diskTrace struct {
	before, upgraded time.Time
}

// diskEvidence learns whether the time on an OS disk shows a reimage, which Azure does not promise.
// Nothing else tells a resumed run that an instance was reimaged: it counts as current from its upgrade on.
type diskEvidence struct {
	shown, useless bool
	// repeats counts instances that behaved well but may have been upgraded already, so prove less.
	repeats int
}

func (e *diskEvidence) trusted() bool { return e.shown && !e.useless }

// learn takes in one instance's way through an upgrade and a reimage.
func (e *diskEvidence) learn(trace diskTrace, reimaged, written time.Time, budget int) {
	switch {
	case trace.before.IsZero() || !trace.upgraded.Equal(trace.before) || !reimaged.After(trace.upgraded):
		e.useless = true
	case !trace.before.After(written):
		e.shown = true
	default:
		// An upgrade with nothing to do may leave a time alone that a real one moves. Repeating the newest
		// disks, a budget's worth, covers all that the earlier run can have left between the two actions.
		e.repeats++
		e.shown = e.shown || e.repeats >= budget
	}
}

// looksReimaged reports whether an earlier run seems to have finished with the instance.
// A new image moves the disk's time at the upgrade, so then the time cannot tell.
func (r *Rollout) looksReimaged(m *member) bool {
	c := r.change
	return c.Resumed && c.Needs.Has(Reimage) && !c.Needs.Has(NewImage) &&
		!c.Written.IsZero() && !m.Stale && m.DiskTime.After(c.Written)
}
