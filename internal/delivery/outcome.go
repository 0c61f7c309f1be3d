package delivery

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/azscale/azscale/internal/revision"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
	"github.com/azscale/azscale/internal/words"
)

// Kind is how a run has ended.
type Kind int

const (
	// NotStarted has changed nothing.
	NotStarted Kind = iota
	// Delivered has reached every instance that the policy lets it.
	Delivered
	// Unfinished was stopped by something that says nothing about the change, and the next run goes on.
	Unfinished
	// Halted has failed, and the model keeps the change or a rollback is unfinished.
	Halted
	// RolledBack has failed, and no instance keeps the change.
	RolledBack
)

// Outcome is what a run has done.
type Outcome struct {
	Kind Kind
	// Plan is the one that was run.
	Plan Plan
	// Cause is what went wrong. A delivery has one only if a suspended policy could not be switched on again.
	Cause error
	// Model is the set as it was last read.
	Model vmss.Model
	// IsWritten is true if Azure has stored the whole edit. If not, Model is from after the failure unless IsUnread.
	IsWritten, IsUnread bool
	// OwesCount is true if the run stopped before it came to the write that holds the count.
	OwesCount bool
	Report    rollout.Report
	// Obstacle says why nothing was rolled back, and Undo how a rollback went.
	Obstacle string
	Undo     *Outcome
	// Notices are those that came up on the way.
	Notices []Notice
}

// ErrLost means that a write took away something that it was to leave alone.
var ErrLost = errors.New("the write was not meant to remove anything of the kind")

// NeedsAttention reports whether a run was halted by something that neither a rollback nor another try is sure to mend.
func NeedsAttention(err error) bool {
	failure, ok := errors.AsType[*rollout.Failure](err)
	return errors.Is(err, ErrLost) || (ok && (failure.Kind == rollout.ModelChanged || failure.NeedsAttention()))
}

// Last is the outcome of the run that left the set as it is.
func (o Outcome) Last() Outcome { return *cmp.Or(o.Undo, &o) }

// Begun is the revision of a run that has not been seen through, with the end of its writes if it got that far.
func (o Outcome) Begun() revision.Revision {
	if o.IsWritten && o.Plan.Revision.Exists() && !o.Plan.Revision.ExtensionSecrets {
		return o.Plan.Completed(o.Model)
	}
	return o.Plan.Revision
}

// Baseline is the set's after the run, for an apply that has no refresh before it.
func (o Outcome) Baseline(unfinished revision.Revision) *Baseline {
	last := o.Last()
	after := vmss.Snapshot{Model: last.Model, Instances: o.Plan.Snapshot.Instances}
	if last.Report.Instances == nil {
		return NewBaseline(after, unfinished)
	}
	b := NewBaseline(vmss.Snapshot{Model: last.Model}, unfinished)
	b.Lagging = o.Kind != Delivered || len(last.Report.Left()) > 0
	return b
}

// Verdict words a run that has a cause: a headline, and where that leaves things.
func (o Outcome) Verdict() (summary, aftermath string) {
	subject := o.Plan.wording().rollout
	switch undo := o.Undo; {
	case o.Kind == Delivered:
		return o.Model.Name + " has the change, but a policy is still off",
			"If instances were left stale, upgrade them with `azscale upgrade`. The next apply tries again for each policy that is configured."
	case undo == nil && o.Kind == Halted:
		return subject + " was halted", strings.Join(append([]string{o.haltAdvice()}, o.Plan.suspensionLines()...), "\n")
	case undo == nil:
		return subject + " is unfinished", strings.Join(append([]string{o.resumeAdvice()}, o.Plan.suspensionLines()...), "\n")
	case !undo.IsWritten:
		return subject + " failed, and so did its rollback", fmt.Sprintf("The previous model could not be restored: %v\n\n%s", undo.Cause, o.exposure())
	case undo.Cause != nil:
		return subject + " failed, and its rollback is unfinished", fmt.Sprintf(
			"The previous model is restored, but not every instance is healthy on it: %v\n\nCorrect or revert the configuration, and apply again.", undo.Cause)
	case undo.Plan.Removed != "":
		return subject + " failed, and it was removed again", "No instance runs it. Correct the configuration, and apply again."
	default:
		return subject + " failed and was rolled back",
			"The previous model is restored, and " + undo.restored() + ". The next plan shows the change again: correct it before you apply."
	}
}

func (o Outcome) restored() string {
	switch ids := o.Report.IDs(func(p rollout.Progress) bool { return p.Touched }); len(ids) {
	case 0:
		if len(o.Report.Left()) > 0 {
			return "only the instances that are left stale have the change"
		}
		return "no remaining instance has the change"
	case 1:
		return "so is " + words.Instances(ids)
	default:
		return "so are " + words.Instances(ids)
	}
}

func (o Outcome) haltAdvice() string {
	switch failure, ok := errors.AsType[*rollout.Failure](o.Cause); {
	case errors.Is(o.Cause, ErrLost):
		return "An Azure Policy that rewrites requests can do this, as can someone else's change at the same moment. " +
			"The next apply puts back what is configured here, and goes on. Anything else is for its owner to restore first."
	case ok && failure.Kind == rollout.ModelChanged:
		return "Nothing more was touched, and nothing was rolled back over the other change. Find out who made it, then plan again: " +
			"the plan shows what differs, and what finishing takes."
	case ok && failure.NeedsAttention():
		return "That is no verdict on the change, so nothing was rolled back and nothing more was touched. " +
			"Correct the check or the hook, or what it depends on, and apply again; or revert the configuration."
	default:
		return cmp.Or(o.Plan.wording().remedy, "Nothing was rolled back: "+o.Obstacle+". "+o.exposure())
	}
}

func (o Outcome) exposure() string {
	advice := "The model keeps the change, so new instances get it too. Correct or revert the configuration, and apply again."
	if exposed := o.Report.IDs(func(p rollout.Progress) bool { return p.Exposed }); len(exposed) > 0 {
		return "The change is on " + words.Instances(exposed) + ". " + advice
	}
	return advice
}

func (o Outcome) resumeAdvice() string {
	failure, _ := errors.AsType[*rollout.Failure](o.Cause)
	switch {
	case failure != nil && failure.Kind == rollout.CouldNotGrow:
		return "Make room, as with a higher quota, or lower max_surge. The next apply then finishes the rollout."
	case failure != nil && failure.Kind == rollout.NotDelivered:
		return "The model keeps the change, so new instances get it. Replace the old instances, or expand the disks that are too small, and apply again."
	case slices.ContainsFunc(o.Report.Instances, func(p rollout.Progress) bool { return p.Phase == rollout.Proving && p.Condition != rollout.Healthy }):
		return "If the change is to blame, correct or revert the configuration. If not, the next apply goes on from here."
	default:
		return "The next plan shows what remains, and the next apply finishes it."
	}
}

// Remainder names the instances that a run which came to its end did not leave healthy and current.
func (o Outcome) Remainder() (notices []Notice) {
	name, report := o.Model.Name, o.Last().Report
	if notices = leftStale(name, report.Left()); o.Plan.IsIdle && o.Plan.Change.Needs != 0 {
		notices = o.Plan.Unreachable()
	}
	if o.Plan.SkipsChecks && report.Instances != nil {
		notices = append(notices, Notice{name + ": checks were skipped", SkippedChecks})
	}
	var down []string
	for _, progress := range report.Instances {
		if progress.Phase == rollout.StillDown {
			down = append(down, fmt.Sprintf("instance %s (%s)", progress.ID, progress.Cause))
		}
	}
	why := "The change proved healthy on others, so this did not stop it"
	if o.Undo != nil {
		why = "The rollback has not cured this"
	}
	if len(down) > 0 {
		notices = append(notices, notice(fmt.Sprintf("%s: %s still unhealthy", name, words.Count(len(down))), "%s: %s.", why, words.List(down)))
	}
	if len(report.Vanished) > 0 {
		notices = append(notices, notice(name+": instances were deleted during the rollout",
			"The gate has no verdict on %s. Azure deletes evicted Spot instances in this way.", words.Instances(report.Vanished)))
	}
	failed := report.FailedExtensions()
	for _, extension := range slices.Sorted(maps.Keys(failed)) {
		notices = append(notices, notice(fmt.Sprintf("%s: extension %s has failed", name, extension),
			"It has failed on %s. That is suppressed, or was not caused by this change, so it did not stop it.", words.Instances(failed[extension])))
	}
	isShort := func(p rollout.Progress) bool { return p.Unmet != "" && p.Left == "" }
	if first := slices.IndexFunc(report.Instances, isShort); first >= 0 {
		notices = append(notices, notice(name+": disks are not as the model has them",
			"An upgrade does not mend that on %s. The first differs in %s.", words.Instances(report.IDs(isShort)), report.Instances[first].Unmet))
	}
	if repeated := report.IDs(func(p rollout.Progress) bool { return p.Repeated }); len(repeated) > 0 {
		notices = append(notices, notice(name+": a reimage may have been repeated",
			"Azure did not show whether an earlier attempt had reimaged %s, so it was done again.", words.Instances(repeated)))
	}
	if unconfirmed := report.IDs(func(p rollout.Progress) bool { return p.Unconfirmed }); len(unconfirmed) > 0 {
		notices = append(notices, notice(name+": a reimage is unconfirmed",
			"Azure's answer was lost for %s, and no disk shows whether the operation that followed was ours. To be sure, run `azscale upgrade --reimage always --instance ID`.",
			words.Instances(unconfirmed)))
	}
	return notices
}
