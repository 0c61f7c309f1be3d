package rollout

import "time"

// diskEvidence learns whether the time on an OS disk shows a reimage, which Azure does not promise.
// Nothing else tells a resumed run that an instance was reimaged: it counts as current from its upgrade on.
type diskEvidence struct {
	shown, useless bool
}

func (e diskEvidence) trusted() bool { return e.shown && !e.useless }

// learnFromDisk takes in one instance's way through an upgrade and a reimage. The time is evidence
// only if the reimage moved it and the upgrade did not.
func (r *Rollout) learnFromDisk(m *member) {
	before := m.before.DiskTime
	switch {
	case m.task.Work.Has(NewImage):
		// Its upgrade brought a new disk, which says nothing about other upgrades.
	case before.IsZero() || !m.upgradedDisk.Equal(before) || !m.DiskTime.After(before):
		r.disks.useless = true
	case m.before.Stale || !r.sinceWrite(before):
		// Any other may have been upgraded before, and an upgrade with nothing to do may leave
		// a time alone that a real one moves.
		r.disks.shown = true
	}
}

// redoUnconfirmed reimages those that only seemed to have been, once a reimage is known to show on the disk.
func (r *Rollout) redoUnconfirmed() {
	if !r.disks.trusted() || r.failure != nil {
		return
	}
	for _, m := range r.filter(func(m *member) bool { return m.unconfirmed && (isProving(m) || isDone(m)) && !isInHook(m) }) {
		if m.unconfirmed = false; m.DiskTime.Equal(m.latest.from.DiskTime) && !m.Protected && m.Condition != Stopped {
			m.passed = false
			m.reimages--
			m.begin(Reimaging)
		}
	}
}

// evidenceToCome reports whether an instance that is waiting or under way can yet show what disk times are worth.
func (r *Rollout) evidenceToCome() bool {
	return !r.disks.useless && r.some(func(m *member) bool {
		if m.acting() {
			return m.before.Stale || !r.sinceWrite(m.before.DiskTime)
		}
		return isWaiting(m) && !r.change.looksReimaged(m.Instance)
	})
}

// presumeReimages puts on trial the instances that an earlier run seems to have finished with. A run without stages
// lets them wait for the evidence, but here that would take an instance of the next stage before this one's bake.
func (r *Rollout) presumeReimages() {
	if r.isBlindTooLong() && !r.some(func(m *member) bool { return isDone(m) && !m.presumed }) {
		// The checks may lack data because none of them has the change after all.
		r.disks.useless, r.blindSince = true, time.Time{}
	}
	if !r.policy.IsStaged() || !r.evidenceToCome() {
		return
	}
	for _, m := range r.filter(func(m *member) bool { return isWaiting(m) && r.change.looksReimaged(m.Instance) && m.Condition != Busy }) {
		m.task, m.presumed, m.wasDown = Task{}, true, false
		r.startTrial(m)
	}
}

// withdrawPresumptions has the presumed instances wait again once no evidence can come for them. The run must then
// find its stage anew, as those so far may have been baked without the change.
func (r *Rollout) withdrawPresumptions() {
	presumed := r.filter(func(m *member) bool { return m.presumed && m.phase != Broken })
	if len(presumed) == 0 || r.disks.trusted() || r.evidenceToCome() {
		return
	}
	for _, m := range presumed {
		m.phase, m.presumed, m.passed = Waiting, false, false
	}
	r.staging = staging{firstPassed: r.firstPassed}
}

// repeated reports whether this run reimaged an instance that it, or an earlier run, may have reimaged already.
func (r *Rollout) repeated(m *member) bool {
	if m.reimages > 1 {
		return true
	}
	// A forced catch-up asks for every instance, and knows of no write that an earlier run could have begun on.
	isForced := r.change.Hidden && r.change.Written.IsZero()
	mayHaveBeenUpgraded := !m.before.Stale || r.change.Hidden
	return r.change.Resumed && !isForced && m.reimages > 0 &&
		(r.sinceWrite(m.before.DiskTime) || (mayHaveBeenUpgraded && !r.diskTimesTell()))
}

// diskTimesTell reports whether a disk from before the write is known not to have been reimaged since.
func (r *Rollout) diskTimesTell() bool { return r.disks.trusted() && !r.change.Written.IsZero() }
