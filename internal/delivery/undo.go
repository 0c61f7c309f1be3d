package delivery

import (
	"slices"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
)

const (
	azureMovesInstances = "in Rolling and Automatic mode Azure moves the instances"
	previousImageFloats = `the previous image version was "latest", which may no longer be the one that the instances ran`
)

// Undo plans the way back from a change that has failed its gate, or says why there is none.
// now is the model as the failed run has left it.
func (p Plan) Undo(now vmss.Model, report rollout.Report, newID string) (undo Plan, obstacle string) {
	var exposed []rollout.Instance
	var ids []string
	for _, progress := range report.Instances {
		if progress.Exposed {
			exposed, ids = append(exposed, progress.Instance), append(ids, progress.ID)
		}
	}
	undo = Plan{Request: p.Request, Snapshot: p.Snapshot, IsNew: true, IsUndo: true}
	undo.Snapshot.Model, undo.Policy = now, p.Policy.Hurried()
	undo.Policy.StopAt = rollout.Amount{}
	if obstacle = p.Goal.undo(p, ids, &undo, newID); obstacle != "" {
		return Plan{}, obstacle
	}
	if obstacle = p.wrongDestination(now, exposed); obstacle != "" && undo.Removed == "" {
		return Plan{}, obstacle
	} else if obstacle != "" {
		// The extension leaves the model all the same, and the run then halts on finding another's image or size there.
		undo.Future.Copy(p.Future, fields.ImagePath)
		undo.Future.Copy(p.Future, fields.SizePath)
	}

	change := undo.Revision.Change()
	change.Needs, change.Hidden, change.Extensions = p.Change.Needs, p.Change.Hidden, p.Change.Extensions
	// The model is known to be good. An instance that cannot be returned must not keep the others on the bad one.
	change = p.marking(change, rollout.WasDown, vmss.Instance.IsDown)
	// A change that was in the model before this run may have reached instances before it too.
	hadIt := func(i vmss.Instance) bool {
		return !p.IsNew && (!i.Stale || (i.Cost == 0 && undo.Overwritten(now) != nil))
	}
	undo.Change = p.marking(change, rollout.Exempt, func(i vmss.Instance) bool { return !p.earlier.Rollback && !hadIt(i) && !slices.Contains(ids, i.ID) })
	return undo, ""
}

// Spared names the instances that an unfinished rollback has no business with, once the model is restored.
func (o Outcome) Spared() []string {
	return o.Plan.Snapshot.IDs(func(i vmss.Instance) bool {
		return o.IsWritten && o.Plan.Revision.Rollback && o.Plan.Change.Knows(i.ID, rollout.Exempt)
	})
}

// HasUndoneAll reports whether a rollback has failed only in instances that were as sick before the change.
// Were that unfinished, the next run would take it to the instances that never had the change.
func (p Plan) HasUndoneAll(failure *rollout.Failure, report rollout.Report) bool {
	wasDown := p.Snapshot.IDs(vmss.Instance.IsDown)
	return p.IsUndo && p.Revision.Exists() && failure.Kind == rollout.NothingProved &&
		len(report.IDs(func(i rollout.Progress) bool { return i.Phase == rollout.StillDown && !slices.Contains(wasDown, i.ID) })) == 0
}

// obstacle says why the previous model must not be restored, whatever the goal, or returns "".
// wasUnproved is true if that model may itself hold a change which has not passed the gate.
func (p Plan) obstacle(wasUnproved bool) string {
	switch {
	case p.Policy.OnFailure == rollout.Halt:
		return `on_failure is "halt"`
	case p.AzureMoves():
		return azureMovesInstances
	case !p.IsNew || wasUnproved:
		return "an earlier change was unfinished, so there is no model that the instances are known to have run well"
	case len(p.Adopted) > 0:
		return "the secrets that extension " + p.Adopted[0] + " had before it was adopted are not known"
	case p.Change.Needs.Has(rollout.NewImage) && fields.FloatingImage(p.Snapshot.Model.Doc):
		return previousImageFloats
	default:
		return ""
	}
}

// wrongDestination says why a rollback would not return the exposed instances to what they ran, or returns "".
func (p Plan) wrongDestination(now vmss.Model, exposed []rollout.Instance) string {
	previous := p.Snapshot.After(p.Snapshot.Model.Doc)
	wasBehind := func(i vmss.Instance) bool {
		return i.Cost != 0 && slices.ContainsFunc(exposed, func(other rollout.Instance) bool { return other.ID == i.ID })
	}
	switch machine := now.Machine(); {
	case p.Overwritten(now) != nil && machine != p.Snapshot.Model.Machine():
		return "someone else has changed the model to " + machine
	case !p.Revision.Exists():
		return ""
	case p.Overwritten(p.Snapshot.Model) != nil && previous.Some(wasBehind):
		return "the previous model, " + p.Snapshot.Model.Machine() + ", is not what the instances ran"
	case len(p.Snapshot.ImageMoves(exposed)) > 0:
		return "a rollback would install the same new image version again. Name the earlier version in the configuration to return to it"
	default:
		return ""
	}
}

// irreversible says why the changes that lead back cannot be made, or returns "".
func irreversible(reversal fields.Changes) string {
	for _, change := range reversal {
		switch {
		case change.Stuck:
			return "the previous value of " + change.Argument + " cannot be sent again, as it was write-only or unset"
		case change.Effect == fields.Replace:
			return "Azure cannot undo the change of " + change.Argument
		}
	}
	return ""
}
