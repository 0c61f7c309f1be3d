package catchup

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/driver"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
	"github.com/azscale/azscale/internal/words"
)

const (
	disksInDoubt    = "instances may lack a change that needs a reimage"
	whyDisksAreKept = "Azure does not show whether they had one, so their disks are kept."
)

// Create implements [lifecycle.Resource].
func (res Resource) Create(ctx context.Context, call *lifecycle.Call, planned cty.Value) (lifecycle.State, error) {
	return res.Update(ctx, call, lifecycle.State{}, planned)
}

// Update keeps the prior arguments if it fails, so that changed triggers are still changed in the next plan.
func (res Resource) Update(ctx context.Context, call *lifecycle.Call, prior lifecycle.State, planned cty.Value) (lifecycle.State, error) {
	if !planned.GetAttr("id").IsKnown() {
		planned = fields.With(planned, "id", planned.GetAttr(driver.SetArgument))
	}
	f, err := res.open(call, prior, planned)
	if err != nil {
		return lifecycle.State{}, err
	}
	if isOn(planned, changeArgument) && f.prior.IsNull() {
		return f.adopt(ctx, call)
	}
	if err := f.tryTags(ctx); err != nil {
		return lifecycle.State{}, err
	}
	outcome, err := f.block.Run(ctx, f.Runner, f.request(false, f.followsLookup()))
	if err != nil {
		return f.afterFailure(ctx, call, outcome, err)
	}
	if warnOfHiddenSecret(call, outcome.Plan); outcome.Plan.DisksInDoubt && !outcome.Plan.IsIdle {
		call.Warn(f.Set.ID.Name+": "+disksInDoubt, "%s To deliver it, set reimage = \"always\" and change triggers.", whyDisksAreKept)
	}
	// Staleness shows how far any other change has come.
	if f.known.Pause = outcome.Pause(); !f.known.Pause.Holds(f.block.Policy) || !f.known.Pause.Hidden {
		f.known.Pause = nil
	}
	return f.settled(ctx, planned, isOn(planned, changeArgument) && f.known.Last == nil && !f.known.Dropped)
}

// settled is the state of a set that needs no more work.
func (f *follower) settled(ctx context.Context, value cty.Value, sparesAll bool) (lifecycle.State, error) {
	backlog, err := f.backlog(ctx)
	if err != nil {
		return lifecycle.State{}, err
	}
	f.known.settle(value, backlog, sparesAll)
	return f.known.state(value, backlog, false), nil
}

// adopt starts from the set as it is.
func (f *follower) adopt(ctx context.Context, call *lifecycle.Call) (lifecycle.State, error) {
	backlog, err := f.backlog(ctx)
	if err != nil {
		return lifecycle.State{}, err
	}
	if stale := backlog.Snapshot.IDs(vmss.Instance.IsStale); len(stale) > 0 {
		call.Warn(f.Set.ID.Name+": "+words.Count(len(stale))+" stale already",
			"Behind the set's model: %s. The next change upgrades them, as does `azscale upgrade %s`.", words.Instances(stale), f.Set.ID)
	}
	f.known.settle(f.value, backlog, true)
	return f.known.state(f.value, backlog, false), nil
}

// tryTags finds out, the first time that it matters, whether a new tag can be why instances are stale.
func (f *follower) tryTags(ctx context.Context) error {
	if f.known.Last == nil || f.known.Last.TagsRenew != nil || !isOn(f.value, changeArgument) {
		return nil
	}
	backlog, err := f.backlog(ctx)
	if err != nil || !backlog.DoubtsTags() {
		return err
	}
	renews, err := f.Set.TagsRenewModel(ctx, backlog.Snapshot.Model)
	f.known.Last.TagsRenew = &renews
	return err
}

func (f *follower) afterFailure(ctx context.Context, call *lifecycle.Call, outcome delivery.Outcome, failure error) (lifecycle.State, error) {
	switch {
	case f.known.Last == nil:
		return lifecycle.State{}, failure
	case outcome.Kind == delivery.RolledBack:
		call.Warn(f.Set.ID.Name+": extensions and secrets were not restored",
			"If this apply has changed an extension, the custom data or a password too, the model keeps that, and the next change takes it to the instances.")
		// Azure calls those stale that never left the model to which it has returned.
		f.value = f.prior
		state, err := f.settled(ctx, f.prior, true)
		if err != nil {
			call.Warn(f.Set.ID.Name+" could not be read after its rollback", "%v", err)
		}
		return state, failure
	default:
		f.known.Last.OwesDisks = f.known.Last.OwesDisks || outcome.Plan.Change.Needs.Has(rollout.Reimage)
		return lifecycle.State{Value: driver.WithStatus(f.prior, true, false), Private: lifecycle.Remember(f.known)}, failure
	}
}
