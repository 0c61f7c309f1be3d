package delivery

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/revision"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
	"github.com/azscale/azscale/internal/words"
)

// Baseline is what, beside the configuration, decides how much harm an apply can do. A refresh stores it in
// private state, which is all that travels from a saved plan to its apply.
type Baseline struct {
	// Machine is the model's image and size.
	Machine string `json:"machine"`
	// Mode says who moves the instances, and how.
	Mode     string `json:"mode"`
	Capacity int    `json:"capacity"`
	// Pending is what unfinished changes need of instances, and Surging whether one has extra instances.
	Pending rollout.Need `json:"pending,omitempty"`
	Surging bool         `json:"surging,omitempty"`
	// Reached is true if every instance was seen to have those changes, so that only their bookkeeping was left.
	Reached bool `json:"reached,omitempty"`
	// Lagging is true if any upgrade would restart an instance or replace its disk. Cost is that, for those that it could reach.
	Lagging bool         `json:"lagging,omitempty"`
	Cost    rollout.Need `json:"cost,omitempty"`
	// Model is a catch-up's [ModelKey], and Stale counts the instances that were behind that model.
	Model string `json:"model,omitempty"`
	Stale int    `json:"stale,omitempty"`
}

// NewBaseline takes the baseline of a set. unfinished is the revision that its owner has yet to see through, or zero.
func NewBaseline(snapshot vmss.Snapshot, unfinished revision.Revision) *Baseline {
	model := snapshot.Model
	b := &Baseline{
		Machine: model.Machine(), Mode: cmp.Or(model.Doc.Text(fields.UpgradeModePath), "Manual"), Capacity: model.Capacity(),
		Pending: unfinished.Needs, Surging: unfinished.HasSurged(),
	}
	if unfinished.Span.Holds(b.Capacity) {
		b.Capacity = unfinished.Span.Start // the rest are a surge's own
	}
	isVisible := !unfinished.HasSecrets() && !unfinished.Needs.Has(rollout.Reimage) && !snapshot.StalenessInferred && len(snapshot.Instances) > 0
	b.Reached = b.Pending != 0 && isVisible && !snapshot.Some(func(i vmss.Instance) bool { return i.Stale || i.IsUpdating() || i.Cost != 0 })
	if fields.AzureSurges(model.Doc) {
		b.Mode += " with surge"
	}
	missed := missedReimage(snapshot)
	timesTell := reimagesShow(snapshot, missed)
	for _, instance := range snapshot.After(model.Doc).Instances {
		if timesTell && lacksReimage(missed)(instance) {
			instance.Cost |= rollout.Reimage
		}
		b.Lagging = b.Lagging || instance.Cost != 0
		if instance.IsMovable() || (fields.AzureUpgrades(model.Doc) && !instance.Protected) {
			b.Cost |= instance.Cost
		}
	}
	return b
}

// Baseline is the set's as the plan has found it.
func (p Plan) Baseline() *Baseline {
	b := NewBaseline(p.Snapshot, p.unfinished)
	b.Pending |= p.owed
	if _, isCatchUp := p.Goal.(CatchUp); isCatchUp {
		b.Model, b.Stale = ModelKey(p.Snapshot.Model), len(p.Snapshot.IDs(vmss.Instance.IsStale))
	}
	return b
}

// Covers reports whether a set's instances can be taken to be as they were, so that they need not be read.
func (b *Baseline) Covers(model vmss.Model) bool {
	return b != nil && !b.Lagging && b.Machine == model.Machine()
}

// ErrOutdatedPlan means that an apply would do more than its plan said.
var ErrOutdatedPlan = errors.New("Plan again, with a refresh, and review what that says")

// CheckReviewed refuses a plan that has become worse in kind than the one that was reviewed. More instances that
// need the same work are no reason. done is a sentence on what the run has changed so far.
func (p Plan) CheckReviewed(done string) error {
	if breach := p.breach(); breach != "" {
		return fmt.Errorf("%s.\n\n%s %w", breach, done, ErrOutdatedPlan)
	}
	return nil
}

func (p Plan) breach() string {
	forecast, contradicted := p.Forecast(), p.contradicted()
	switch {
	case p.Snapshot.Model.IsBeingDeleted() && p.Removed == "":
		return "Azure is deleting the set"
	case len(contradicted) > 0:
		return "The model has changed in " + words.List(contradicted) + ", and instances would get what the configuration does not say"
	case p.missesStoppedRun:
		return "A run that saved no state has written a count or an extension, of which the plan did not know"
	case p.Reviewed == nil || p.IsIdle:
		return ""
	}
	then, now := *p.Reviewed, *p.Baseline()
	from, to := p.capacities()
	switch {
	case to < from && to >= then.Capacity:
		return fmt.Sprintf("The set has grown from %d to %d instances, so a count of %d would delete %d", then.Capacity, from, to, from-to)
	case p.surplus() > 0 && !then.Surging:
		return "Another run has left a surge unfinished, so " + words.Count(p.surplus()) + " would be deleted"
	case forecast.Touched() == 0:
		return ""
	case p.AzureMoves() && !strings.EqualFold(now.Mode, then.Mode):
		return "The upgrade mode has changed from " + then.Mode + " to " + now.Mode + ", so Azure would move the instances in its own way"
	case p.Policy.Reimage == rollout.ReimageAlways && then.Model != "" && now.Model != then.Model && len(forecast.Wiped) > then.Stale:
		// Under that setting any write, even a policy's, costs the disks that the plan left alone.
		return "The model has been written again, so " + Impact(forecast)
	}

	if !then.Lagging && now.Machine == then.Machine {
		// The refresh may not have read the instances, and the plan did.
		then.Cost = now.Cost
	}
	harm := func(b Baseline) int {
		if b.Reached && p.asked == 0 {
			return upgraded
		}
		return p.harm(p.Policy.Widen(p.asked|b.Pending), b.Cost)
	}
	if allowed := harm(then); harm(now) > allowed && harmOf(forecast) > allowed {
		return whyWorse(then, now) + ", so " + Impact(forecast)
	}
	return ""
}

// Guarded holds a write to the plan, whatever has happened to the set between the two. A count that was to delete
// nothing leaves a higher one alone, as if the autoscaler had come a moment later. And no instance is added on another's image or size.
func (p Plan) Guarded(edit vmss.Edit) vmss.Edit {
	wasToDelete := p.scaledIn() > 0 || (p.Reviewed != nil && fields.Capacity(p.Future) < p.Reviewed.Capacity)
	if patch := edit.Patch; !wasToDelete {
		edit.Patch = func(doc document.Object) {
			live := document.Object{}
			live.Copy(doc, fields.CapacityPath)
			if patch(doc); fields.Capacity(doc) < fields.Capacity(live) {
				doc.Copy(live, fields.CapacityPath)
			}
		}
	}
	guarded := edit
	guarded.Veto = func(model vmss.Model) error {
		if written := edit.Applied(model); fields.Capacity(written) > model.Capacity() {
			return p.Overwritten(vmss.Model{Doc: written})
		}
		return nil
	}
	return guarded
}

// The kinds of harm, in rising order.
const (
	untouched = iota
	upgraded
	restarted
	wiped
	replaced
)

// harm is the worst that a change with those needs does to an instance whose upgrade has that cost.
func (p Plan) harm(needs, cost rollout.Need) int {
	switch {
	case needs == 0:
		return untouched
	case p.Policy.Surges(needs) || p.AzureSurges():
		return replaced
	case (needs | cost).LosesDisk():
		return wiped
	case (needs | cost).Interrupts():
		return restarted
	default:
		return upgraded
	}
}

func harmOf(f rollout.Forecast) (worst int) {
	for kind, ids := range [][]string{upgraded: f.InPlace, restarted: f.Restarted, wiped: f.Wiped, replaced: f.Replaced} {
		if len(ids) > 0 {
			worst = kind
		}
	}
	return worst
}

func whyWorse(then, now Baseline) string {
	switch {
	case now.Pending&^then.Pending != 0:
		return "Another run has left a change unfinished"
	case now.Machine != then.Machine:
		return "The model has changed from " + then.Machine + " to " + now.Machine
	case then.Reached:
		return "Instances have fallen behind the model"
	default:
		return "An instance that is behind the model can now be reached"
	}
}
