package catchup

import (
	"cmp"
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/driver"
)

const (
	allArgument       = "all"
	instancesArgument = "instances"
)

// Upgrade is the action azscale_upgrade.
type Upgrade struct{}

// Definition implements [lifecycle.Invocable].
func (Upgrade) Definition() fields.Resource { return fields.UpgradeAction }

// Validate implements [lifecycle.Invocable].
func (Upgrade) Validate(config cty.Value) []fields.Problem {
	problem, ids := fields.Problem{Argument: instancesArgument, Path: cty.GetAttrPath(instancesArgument)}, fields.Texts(config, instancesArgument)
	switch given := config.GetAttr(instancesArgument); {
	case given.IsNull() || !given.IsWhollyKnown():
		return nil
	case len(ids) == 0 || slices.Contains(ids, ""):
		// An expression that finds no instance must not stand for all that are stale.
		problem.Rule = "must hold the IDs of instances; leave it out to upgrade the stale ones"
	case isOn(config, allArgument):
		problem.Rule = "cannot be used with all"
	default:
		return nil
	}
	return []fields.Problem{problem}
}

func (u Upgrade) request(call *lifecycle.Call, config cty.Value) (driver.Block, delivery.Request) {
	block := driver.BlockOf(call, u.Definition().Table, config)
	return block, block.Request(delivery.Upgrade(isOn(config, allArgument), fields.Texts(config, instancesArgument)), "invoke", driver.History{})
}

// Plan implements [lifecycle.Invocable].
func (u Upgrade) Plan(ctx context.Context, call *lifecycle.Call, config cty.Value) error {
	block, request := u.request(call, config)
	if call.Azure == nil || !driver.AreKnown(config, driver.SetArgument, allArgument, instancesArgument) {
		call.Warn("azscale_upgrade: "+delivery.UnknownImpact, "Its instances are not known until apply. Each may restart or lose its OS disk.")
		return block.Check()
	}
	r, err := driver.Open(call, fields.Text(config, driver.SetArgument))
	if err := cmp.Or(err, block.Check()); err != nil {
		return err
	}
	plan, err := r.Plan(ctx, request)
	if err == nil {
		driver.Warn(call, plan.Describe()...)
	}
	return err
}

// Invoke implements [lifecycle.Invocable].
func (u Upgrade) Invoke(ctx context.Context, call *lifecycle.Call, config cty.Value) error {
	r, err := driver.Open(call, fields.Text(config, driver.SetArgument))
	if err != nil {
		return err
	}
	block, request := u.request(call, config)
	outcome, err := block.Run(ctx, r, request)
	if err == nil && outcome.Plan.DisksInDoubt {
		call.Warn(r.Set.ID.Name+": "+disksInDoubt, "%s To deliver it, set reimage = \"always\" and all = true.", whyDisksAreKept)
	}
	return err
}
