// Package rollout decides how a change moves through the instances of a scale set.
//
// It does no I/O and reads no clock, so equal input gives equal output. A driver repeats:
//
//	r.Ended(step, result)  // for each operation that has finished
//	r.Observe(fleet, now)  // with a look taken after that
//	r.Next()               // and r.Started(step) for each step that Azure is asked to take
//
// until the [Report] is finished. A step that is not started is simply offered again.
// Nothing has to be stored between runs: a new Rollout finds its place from the first look.
package rollout

import (
	"slices"
	"time"
)

// Action is a request that Azure carries out on instances.
type Action string

// The actions, named as in Azure's API.
const (
	ManualUpgrade Action = "manualupgrade"
	ReimageOSDisk Action = "reimage"
)

// Step is one request. Its list is never empty, which to Azure would mean every instance.
type Step struct {
	Action Action
	IDs    []string
}

// Result is how a step's operation ended. The zero value is success.
type Result struct {
	Failure string
	// Refused is true when Azure did not accept the request, so that no instance was changed.
	Refused bool
}

// Rollout is the state of one run.
type Rollout struct {
	change Change
	policy Policy

	looked  bool
	now     time.Time
	members []*member // in the order of their IDs
	byID    map[string]*member

	disks diskEvidence
	// healthStampsStuck is learnt when an instance stays healthy to its deadline under a report from before its action.
	healthStampsStuck bool
	// orphanedDeadline belonged to an instance that vanished on trial. Its replacement inherits it,
	// or automatic repairs could replace a broken canary for ever.
	orphanedDeadline time.Time
	blockedSince     time.Time
	failure          *Failure
}

// New prepares a run. The policy must have been through [Policy.For].
func New(change Change, policy Policy) *Rollout {
	return &Rollout{change: change, policy: policy, byID: map[string]*member{}}
}

// Observe takes in a look at the fleet. now is the driver's own clock, and must not go back.
func (r *Rollout) Observe(fleet Fleet, now time.Time) {
	r.now = now
	r.takeRoll(fleet)
	for _, m := range r.members {
		if m.acting() {
			r.followOperation(m, fleet.Time)
		}
	}
	for _, m := range r.members {
		if m.phase == Waiting || m.phase == Aside {
			r.assign(m)
		}
	}
	r.applyGate()
	r.watchForDeadEnd()
	r.looked = true
}

// Started records that a step from [Rollout.Next] is being sent to Azure.
func (r *Rollout) Started(step Step) {
	for m := range r.named(step) {
		if m.phase == Waiting {
			m.ours, m.wasDown = true, !m.Condition.Serving()
			m.disk = diskTrace{before: m.DiskTime}
			m.begin(Upgrading)
		}
		m.operation, m.actedAt = running, time.Time{}
		m.attempts++
	}
}

// Ended records how a started step came out.
func (r *Rollout) Ended(step Step, result Result) {
	for m := range r.named(step) {
		m.operation, m.result = ended, result
		m.exposed = m.exposed || !result.Refused
	}
}

// takeRoll brings the members in line with the fleet: it adds the new and drops the vanished.
func (r *Rollout) takeRoll(fleet Fleet) {
	before := r.byID
	r.byID = make(map[string]*member, len(fleet.Instances))
	r.members = r.members[:0]
	for _, instance := range fleet.Instances {
		if r.byID[instance.ID] != nil {
			continue // pages can overlap while a set is scaling
		}
		m := before[instance.ID]
		if m == nil {
			m = &member{phase: Waiting, latecomer: r.looked}
		}
		delete(before, instance.ID)
		m.see(instance, r.now)
		r.byID[instance.ID] = m
		r.members = append(r.members, m)
	}
	slices.SortFunc(r.members, func(a, b *member) int { return CompareIDs(a.ID, b.ID) })
	for _, vanished := range before {
		r.forget(vanished)
	}
}

func (r *Rollout) forget(vanished *member) {
	if vanished.phase == Proving && vanished.deadline.After(r.orphanedDeadline) {
		r.orphanedDeadline = vanished.deadline
	}
	if vanished.acting() {
		// Azure refuses a whole request for one vanished ID, which is no fault of the others in it.
		for _, m := range r.members {
			m.attempts = 0
		}
	}
}

// assign works out afresh what an instance that has not been touched needs.
func (r *Rollout) assign(m *member) {
	m.task = r.change.TaskFor(m.Instance, r.policy)
	if (m.latecomer && !m.Stale) || (r.disks.trusted() && r.looksReimaged(m)) {
		m.task = Task{}
	}
	concerned := r.change.Needs != 0 && r.policy.Enabled && !slices.Contains(r.change.Exempt, m.ID)
	switch {
	case m.task.Work != 0:
		m.phase = Waiting
	case m.task.Left != "" || !concerned || m.Condition == Stopped:
		m.phase = Aside
	default:
		// It has the change already, which does not show that the change is good.
		m.wasDown = slices.Contains(r.change.AlreadyDown, m.ID)
		m.prove(r.now.Add(r.policy.HealthyDeadline))
		if m.latecomer && !r.orphanedDeadline.IsZero() && r.count(isDone) == 0 {
			m.deadline = r.orphanedDeadline
		}
	}
}

func (r *Rollout) named(step Step) func(yield func(*member) bool) {
	return func(yield func(*member) bool) {
		for _, id := range step.IDs {
			if m := r.byID[id]; m != nil && !yield(m) {
				return
			}
		}
	}
}

func (r *Rollout) count(matches func(*member) bool) int {
	count := 0
	for _, m := range r.members {
		if matches(m) {
			count++
		}
	}
	return count
}

func isDone(m *member) bool { return m.phase == Done }
