package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// FailureKind says which rule stopped a rollout.
type FailureKind int

const (
	// GateFailed means that an instance did not survive the change.
	GateFailed FailureKind = iota
	// NothingProved means that only instances that were already down could be tried, and they stayed down.
	NothingProved
	// OutOfBudget means that instances which are down leave no room to touch a healthy one.
	OutOfBudget
	// CouldNotGrow means that Azure did not add the instances of a surge, as when the quota is used up.
	CouldNotGrow
	// CouldNotFinish means that Azure did not delete an instance, or never settled at a capacity.
	CouldNotFinish
	// CapacityChanged means that someone else scaled the set during a surge.
	CapacityChanged
	// NotDelivered means that Azure reported its actions done, and an instance is seen not to have the change.
	NotDelivered
	// ModelChanged means that someone else has changed what the model asks of instances.
	ModelChanged
	// CheckFailed means that one of the user's checks of the set has failed.
	CheckFailed
	// CheckInconclusive means that such a check could not tell for all of healthy_deadline.
	CheckInconclusive
	// HookFailed means that an instance could not be drained, or not be restored although it was not changed.
	HookFailed
)

// Culprit is an instance that stopped a rollout.
type Culprit struct {
	ID, Cause string
	// ImageVersion is the one that it ran then.
	ImageVersion string
}

func culpritOf(instance Instance, cause string) Culprit {
	return Culprit{ID: instance.ID, Cause: cmp.Or(cause, instance.describe()), ImageVersion: instance.ImageVersion}
}

// Culprits prints as one indented line for each of the first few.
type Culprits []Culprit

func (c Culprits) String() string { return "  " + strings.Join(c.lines(), "\n  ") }

func (c Culprits) lines() (lines []string) {
	const shown = 10
	for _, culprit := range c[:min(len(c), shown)] {
		lines = append(lines, "instance "+culprit.ID+": "+culprit.Cause)
	}
	if len(c) > shown {
		lines = append(lines, fmt.Sprintf("and %d more", len(c)-shown))
	}
	return lines
}

// Failure is why a rollout stopped.
type Failure struct {
	Kind     FailureKind
	Culprits Culprits
	// Notes tell what went wrong with the set as a whole.
	Notes []string
	// Surplus is true when a surge has left the set above its starting capacity, for the next run to put right.
	Surplus bool
}

// BlamesTheChange reports whether a rollback is the remedy. It is not while a surplus remains, which comes first.
func (f *Failure) BlamesTheChange() bool {
	return !f.Surplus && (f.Kind == GateFailed || f.Kind == NothingProved || f.Kind == OutOfBudget || f.Kind == CheckFailed)
}

// NeedsAttention reports whether the user's own check or hook stopped the run with no verdict on the change.
func (f *Failure) NeedsAttention() bool { return f.Kind == CheckInconclusive || f.Kind == HookFailed }

var headlines = map[FailureKind]string{
	GateFailed:        "the health gate failed",
	NothingProved:     "instances that were unhealthy before the change stayed so, and there is no healthy one to try it on",
	OutOfBudget:       "instances that are not serving use up max_unavailable, so no healthy one can be tried",
	CouldNotGrow:      "Azure did not add the instances that max_surge asks for, and no serving instance is taken down in their stead",
	CouldNotFinish:    "the surge could not be finished",
	CapacityChanged:   "the surge was halted",
	NotDelivered:      "Azure reported success, but the change was not delivered",
	ModelChanged:      "someone else changed the model during the rollout",
	CheckFailed:       "a check failed",
	CheckInconclusive: "a check could not tell within healthy_deadline",
	HookFailed:        "a hook failed",
}

func (f *Failure) Error() string {
	return strings.Join(slices.Concat([]string{headlines[f.Kind]}, f.Culprits.lines(), f.Notes), "\n  ")
}

// Progress is one instance's part in a rollout.
type Progress struct {
	Instance
	Phase Phase
	// Left is set when the instance does not get all of the change.
	Left Reason
	// Cause explains the phases StillDown and Broken.
	Cause string
	// PassesAt is when, by the driver's clock, a look will find it Done if it stays healthy. It is zero
	// unless it is Proving and healthy.
	PassesAt time.Time
	// CheckAt is when its own checks are next to be asked, and zero if they are not.
	CheckAt time.Time
	// Drained is true while the hook that returns it to service has yet to succeed.
	Drained bool
	// Touched is true when this run acted on the instance. A request that Azure refused does not count.
	Touched bool
	// Exposed is true when the instance may have the new model, so that a rollback must return it.
	Exposed bool
	// Repeated is true when this run reimaged it although that may have happened already.
	Repeated bool
	// Unconfirmed is true when the answer to its reimage was lost, and nothing on its disk shows that there was one.
	Unconfirmed bool
}

// Report is the state of a rollout at its latest look.
type Report struct {
	Instances []Progress
	// Vanished names those that were deleted before they had proved healthy, as by a Spot eviction.
	Vanished []string
	// Finished is true when there is nothing more to do or to wait for.
	Finished bool
	// Failure is set from the moment the rollout has failed. It finishes once its operations have ended.
	Failure *Failure
	Stage   StageProgress
	// Checks holds the latest answer of each of the policy's SetChecks that has given one.
	Checks []Answer
	// FirstStagePassed is true once the canary has passed and, if the policy has stages, the first with its bake.
	FirstStagePassed bool
}

// report describes the instances and the failure. The strategy says whether the run is finished.
func (g *gate) report() Report {
	report := Report{Instances: make([]Progress, len(g.members)), Stage: g.stageProgress(), FirstStagePassed: g.firstPassed}
	report.Checks = slices.DeleteFunc(slices.Clone(g.answers), func(a Answer) bool { return a.Finding == "" })
	for i, m := range g.members {
		report.Instances[i] = Progress{
			Instance: m.Instance, Phase: m.phase, Left: m.task.Left, Cause: m.cause,
			Touched: m.touched || m.inFlight(), Exposed: m.exposed || m.inFlight(),
			CheckAt: g.checkAt(m), Drained: m.drained || g.owesRestore(m) || m.unrestored != "",
		}
		if isProving(m) && !m.healthySince.IsZero() && g.passedChecks(m) {
			report.Instances[i].PassesAt = m.healthySince.Add(g.policy.MinHealthyTime)
			if m.answer.AskedAt.After(report.Instances[i].PassesAt) {
				report.Instances[i].PassesAt = m.answer.AskedAt
			}
		}
		if isInHook(m) {
			report.Instances[i].Phase = map[Action]Phase{Drain: Draining, Restore: Restoring}[m.hook]
		}
	}
	if f := g.failure; f != nil {
		report.Failure = &Failure{Kind: f.Kind, Culprits: slices.Clone(f.Culprits), Notes: slices.Clone(f.Notes), Surplus: f.Surplus}
	}
	return report
}

// IDs lists the instances that match.
func (r Report) IDs(matches func(Progress) bool) []string {
	var ids []string
	for _, progress := range r.Instances {
		if matches(progress) {
			ids = append(ids, progress.ID)
		}
	}
	return ids
}

// Left groups the instances that do not get all of the change by the reason.
func (r Report) Left() map[Reason][]string {
	left := map[Reason][]string{}
	for _, progress := range r.Instances {
		if progress.Left != "" {
			left[progress.Left] = append(left[progress.Left], progress.ID)
		}
	}
	return left
}

// Unhealthy lists the instances that are taking the change or have it, and are not healthy. A run that is cut
// short has reached no verdict on most of them.
func (r Report) Unhealthy() (culprits Culprits) {
	for _, p := range r.Instances {
		if (p.Phase.OnTrial() || p.Phase == Broken) && p.Condition != Healthy && (p.Exposed || !p.Drained) {
			culprits = append(culprits, culpritOf(p.Instance, p.Cause))
		}
	}
	return culprits
}

// FailedExtensions groups instances by the extensions that have failed on them. After a success, those are
// the failures that the gate did not hold against the change.
func (r Report) FailedExtensions() map[string][]string {
	failed := map[string][]string{}
	for _, progress := range r.Instances {
		for _, name := range progress.FailedExtensions {
			failed[name] = append(failed[name], progress.ID)
		}
	}
	return failed
}
