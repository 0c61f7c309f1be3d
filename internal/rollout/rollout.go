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
	change indexedChange
	policy Policy

	looked, lookedShort bool

	now     time.Time
	members []*member // those in either of the last two looks, in the order of their IDs
	// known keeps the vanished too, in case they turn up again.
	known map[string]*member

	disks diskEvidence
	// healthStampsStuck is learnt when an instance stays healthy to its deadline under a report from before its action.
	healthStampsStuck bool
	// orphanedDeadline belonged to an instance that vanished while failing its trial. Its replacement inherits it,
	// or automatic repairs could replace a broken canary for ever.
	orphanedDeadline time.Time
	// idleSince is when this run last had an instance on trial or to start, blockedSince when anyone had.
	idleSince, blockedSince time.Time
	failure                 *Failure
}

// New prepares a run. The policy must have been through [Policy.For].
func New(change Change, policy Policy) *Rollout {
	return &Rollout{change: change.indexed(), policy: policy, known: map[string]*member{}}
}

// Observe takes in a look at the fleet. now is the driver's own clock, and must not go back.
func (r *Rollout) Observe(fleet Fleet, now time.Time) {
	r.now = now
	r.takeRoll(fleet)
	if !r.looked && !r.lookedShort && len(fleet.Instances) < fleet.Capacity {
		// An instance that the first look skipped would later pass for a new one.
		r.lookedShort = true
		return
	}
	proved := r.some(isDone)
	for _, m := range r.members {
		if m.acting() && !m.missing {
			r.followOperation(m, fleet.Time, proved)
		}
	}
	r.assignTasks()
	r.applyGate()
	r.watchForDeadEnd()
	r.looked = true
}

// Started records that a step from [Rollout.Next] is being sent to Azure.
func (r *Rollout) Started(step Step) {
	for _, m := range r.named(step) {
		if m.phase == Waiting {
			m.ours, m.wasDown, m.suspect = true, !m.Condition.Serving(), r.suspect(m)
			m.before = m.Instance
			m.begin(Upgrading)
		}
		m.operation, m.actedAt = running, time.Time{}
		m.attempts++
	}
}

// Ended records how a started step came out. The driver must call it for every step, as the rollout
// sets no time limit on an operation.
func (r *Rollout) Ended(step Step, result Result) {
	for _, m := range r.named(step) {
		m.operation, m.result = ended, result
		if result.Refused {
			continue
		}
		m.touched, m.exposed = true, true
		if step.Action == ReimageOSDisk {
			m.reimages++
		}
	}
}

func (r *Rollout) named(step Step) []*member {
	var named []*member
	for _, id := range step.IDs {
		if m := r.known[id]; m != nil {
			named = append(named, m)
		}
	}
	return named
}

func (r *Rollout) filter(matches func(*member) bool) []*member {
	return slices.DeleteFunc(slices.Clone(r.members), func(m *member) bool { return !matches(m) })
}

func (r *Rollout) some(matches func(*member) bool) bool {
	return slices.ContainsFunc(r.members, matches)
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
