// Package catchup is azscale_rollout and the action azscale_upgrade, which take to the instances a model that something else writes.
package catchup

import (
	"cmp"
	"context"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/coord"
	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/driver"
	"github.com/azscale/azscale/internal/runner"
)

// Resource is azscale_rollout.
type Resource struct{}

// Definition implements [lifecycle.Resource].
func (Resource) Definition() fields.Resource { return fields.Rollout }

// follower is the resource in one of Terraform's calls.
type follower struct {
	runner.Runner
	block driver.Block
	known memory
	// prior is null at creation, and for a resource that has been pointed at another set.
	prior, value cty.Value
}

func (res Resource) open(call *lifecycle.Call, prior lifecycle.State, value cty.Value) (f *follower, err error) {
	f = &follower{block: driver.BlockOf(call, res.Definition().Table, value), prior: prior.Value, value: value}
	id := fields.Text(value, driver.SetArgument)
	if f.known, err = recall(prior); err != nil {
		return f, err
	}
	switch was := fields.Text(prior.Value, driver.SetArgument); {
	case id == "" && isOn(value, changeArgument):
		// The data source is read only during the apply, and will most likely give the same ID.
		id = was
	case prior.Exists() && isOn(value, changeArgument) && !strings.EqualFold(id, was):
		f.known, f.prior = memory{}, cty.NullVal(value.Type())
	}
	if id != "" {
		f.Runner, err = driver.Open(call, id)
	}
	return f, err
}

// request is for a plan or an apply. modelMayChange is true in a plan whose apply may write anything to the model first.
func (f *follower) request(isPlan, modelMayChange bool) delivery.Request {
	goal, history := f.known.goal(f.value), f.known.History
	if !f.prior.IsNull() {
		// What a trigger stands for may be a secret, of which Azure shows nothing.
		goal.Forced = !f.prior.GetAttr("triggers").RawEquals(f.value.GetAttr("triggers"))
		goal.MayBeUnfinished = driver.StatusOf(f.prior) == driver.Pending
		if modelMayChange = modelMayChange || goal.Forced; modelMayChange {
			goal.ModelMayChange, history.Baseline = isPlan, nil // the plan announces the worst
		}
	}
	return f.block.Request(goal, driver.Operation(f.prior), history)
}

// backlog is what the instances lack now.
func (f *follower) backlog(ctx context.Context) (delivery.Plan, error) {
	return f.Plan(ctx, f.block.Request(f.known.goal(f.value), "read", f.known.History))
}

func (f *follower) isPending(backlog delivery.Plan) bool {
	return backlog.IsBehind() || (f.known.Pause != nil && !f.known.Pause.Holds(f.block.Policy)) ||
		(f.block.Watches() && f.known.Settled != delivery.ModelKey(backlog.Snapshot.Model))
}

// followsLookup reports whether a data source has read the set, and no refresh has. That is so in an apply whose plan
// had to put the read off, and so announced the worst.
func (f *follower) followsLookup() bool {
	return f.Set != nil && isOn(f.value, changeArgument) &&
		f.Coordinator.Noted(f.Set.ID.String(), coord.LookedUp) != "" && f.Coordinator.Noted(f.Set.ID.String(), coord.Refreshed) == ""
}

// Plan implements [lifecycle.Resource].
func (res Resource) Plan(ctx context.Context, call *lifecycle.Call, prior lifecycle.State, planned cty.Value) (lifecycle.Plan, error) {
	f, err := res.open(call, prior, planned)
	result := lifecycle.Plan{Value: driver.PlanStatus(prior, planned, f.known.Pause == nil || f.known.Pause.Holds(f.block.Policy))}
	if err := cmp.Or(err, f.block.Check()); err != nil {
		return result, err
	}
	isEmpty := prior.Exists() && result.Value.RawEquals(prior.Value)
	if isEmpty && f.followsLookup() {
		backlog, err := f.backlog(ctx)
		if err != nil {
			return result, err
		}
		isEmpty = !f.isPending(backlog)
	}
	if isEmpty {
		driver.Warn(call, f.known.Unreachable...)
		return result, nil
	}
	isDeferred := !driver.AreKnown(planned, driver.SetArgument)
	switch {
	case prior.Exists() && !isOn(planned, changeArgument):
		result.Replace = res.Definition().Diff(prior.Value, planned).With(fields.Replace)
	case isDeferred || f.prior.IsNull():
		result.Value = fields.With(result.Value, "id", cty.UnknownVal(cty.String))
	}
	result.Value = fields.With(f.block.OpenStatus(result.Value), staleAttribute, cty.UnknownVal(cty.Number))
	return result, f.announce(ctx, call, isDeferred)
}

func (f *follower) announce(ctx context.Context, call *lifecycle.Call, isDeferred bool) error {
	switch {
	case f.prior.IsNull() && isOn(f.value, changeArgument):
		call.Warn("azscale_rollout touches no instance when it is created", "With only_on_change, those that are stale by then stay so until the model next changes.")
	case call.Azure == nil || f.Set == nil:
		call.Warn("azscale_rollout: "+delivery.UnknownImpact, "Its scale set is not known until apply. Each stale instance may restart or lose its OS disk.")
	default:
		backlog, err := f.Plan(ctx, f.request(true, isDeferred || f.followsLookup()))
		if err != nil {
			return driver.UnlessGone(err)
		}
		driver.Warn(call, backlog.Describe()...)
	}
	return nil
}

// Read implements [lifecycle.Resource].
func (res Resource) Read(ctx context.Context, call *lifecycle.Call, prior lifecycle.State) (lifecycle.State, error) {
	f, err := res.open(call, prior, prior.Value)
	if err != nil {
		return lifecycle.State{}, err
	}
	backlog, err := f.backlog(ctx)
	if err != nil {
		return lifecycle.State{}, driver.UnlessGone(err)
	}
	call.Coordinator.Note(f.Set.ID.String(), coord.Refreshed, backlog.Snapshot.Model.Name)
	isPending := f.isPending(backlog)
	if f.known.Found = ""; !isPending {
		warnOfHiddenSecret(call, backlog)
		f.known.settle(prior.Value, backlog, false)
	} else if f.known.Last != nil {
		f.known.Found = delivery.ModelKey(backlog.Snapshot.Model)
	}
	return f.known.state(prior.Value, backlog, isPending), nil
}

func warnOfHiddenSecret(call *lifecycle.Call, backlog delivery.Plan) {
	if backlog.MayHideSecret() {
		call.Warn(backlog.Snapshot.Model.Name+": only its tags are seen to have changed",
			"That makes this set's instances stale, and none is touched for it. %s", delivery.DeliverSecret)
	}
}

// Delete touches nothing.
func (Resource) Delete(context.Context, *lifecycle.Call, lifecycle.State) error { return nil }
