package extension

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/driver"
	"github.com/azscale/azscale/internal/runner"
	"github.com/azscale/azscale/internal/vmss"
	"github.com/azscale/azscale/internal/words"
)

const setsAttribute = "scale_set_ids"

// Fleet is azscale_fleet_extension.
type Fleet struct{}

// Definition implements [lifecycle.Resource].
func (Fleet) Definition() fields.Resource { return fields.FleetExtension }

func (f Fleet) installer(call *lifecycle.Call, value cty.Value, known *memory) installer {
	return newInstaller(call, f.Definition().Table, value, known)
}

func setsIn(value cty.Value) (ids []string) {
	if sets := value.GetAttr(setsAttribute); sets.IsKnown() && !sets.IsNull() {
		for _, id := range sets.AsValueSlice() {
			ids = append(ids, id.AsString())
		}
	}
	return ids
}

func withSets(value cty.Value, ids []string) cty.Value {
	members := make([]cty.Value, len(ids))
	for i, id := range ids {
		members[i] = cty.StringVal(id)
	}
	return fields.With(value, setsAttribute, fields.Collection(cty.Set(cty.String), members))
}

// priorOn is the state of the extension on one set, which is null where it is not ours yet.
func (m memory) priorOn(id string, prior cty.Value) cty.Value {
	if containsID(m.Sets, id) {
		return prior
	}
	return cty.NilVal
}

// Plan implements [lifecycle.Resource].
func (f Fleet) Plan(ctx context.Context, call *lifecycle.Call, prior lifecycle.State, planned cty.Value) (lifecycle.Plan, error) {
	known, err := recall(prior)
	table, in := f.Definition().Table, f.installer(call, planned, &known)
	plan := lifecycle.Plan{Value: driver.PlanStatus(prior, planned, known.staysPaused(in.block.Policy))}
	if err := cmp.Or(err, in.block.Check()); err != nil || (prior.Exists() && plan.IsEmpty(table, prior)) {
		return plan, err
	}
	plan.Value = fields.With(in.block.OpenStatus(plan.Value), setsAttribute, cty.UnknownVal(cty.Set(cty.String)))
	subject := "Extension " + cmp.Or(fields.Text(planned, "name"), "of the fleet")
	if prior.Exists() {
		plan.Replace = table.Diff(prior.Value, planned).With(fields.Replace)
	}
	onAKS := !planned.GetAttr(clusterArgument).IsNull()
	defer func() {
		if onAKS {
			warnOfAKS(call, subject)
		}
	}()
	if len(plan.Replace) > 0 || call.Azure == nil || !driver.AreKnown(planned, clusterArgument, groupArgument, tagsArgument, "name", "publisher", "type") {
		call.Warn(subject+": its scale sets are found at apply",
			"It goes to one set after another, through the health gate, and stops at the first failure. No instance loses its OS disk.")
		return plan, nil
	}
	ids, err := selected(ctx, call.Azure, planned)
	if err != nil {
		return plan, driver.UnlessGone(err)
	}
	for _, id := range ids {
		switch one, err := in.plan(ctx, id, known.priorOn(id, prior.Value)); {
		case err == nil:
			if onAKS = onAKS || fields.RunByAKS(one.Future); !one.IsIdle || one.Adopted != nil {
				driver.Warn(call, one.Describe()...)
			}
		case !errors.Is(err, vmss.ErrClash) && !azure.IsNotFound(err):
			return plan, err
		}
	}
	for _, id := range without(known.Sets, ids...) {
		in.announceRemoval(ctx, id)
	}
	return plan, nil
}

// PlanDestroy implements [lifecycle.DestroyWarner].
func (f Fleet) PlanDestroy(ctx context.Context, call *lifecycle.Call, prior lifecycle.State) {
	known, _ := recall(prior) // the refresh has reported any damage
	for _, id := range known.Sets {
		f.installer(call, prior.Value, &known).announceRemoval(ctx, id)
	}
}

// Read shows as pending a set that is new, has lost the extension, has it otherwise, or is no longer selected.
func (f Fleet) Read(ctx context.Context, call *lifecycle.Call, prior lifecycle.State) (lifecycle.State, error) {
	known, err := recall(prior)
	if err != nil {
		return lifecycle.State{}, err
	}
	ids, err := selected(ctx, call.Azure, prior.Value)
	if err != nil {
		return lifecycle.State{}, driver.UnlessGone(err)
	}
	var having []string
	var drifted bool
	in := f.installer(call, prior.Value, &known)
	in.recallProved()
	ours := slices.Concat(ids, without(known.Sets, ids...))
	// A baseline that no refresh renews would refuse its set for ever.
	maps.DeleteFunc(known.Histories, func(id string, _ driver.History) bool { return !containsID(ours, id) })
	for _, id := range ours {
		switch found, err := in.read(ctx, id); {
		case azure.IsNotFound(err):
			known.forget(id)
		case err != nil:
			return lifecycle.State{}, err
		case containsID(ids, id) && containsID(known.Sets, id) && found.live != nil:
			having = append(having, id)
			drifted = drifted || found.isBehind || found.isRewritten
		default:
			drifted = true
		}
	}
	return known.state(withSets(prior.Value, having), drifted), nil
}

// Create leaves neither state nor extension if a gate fails.
func (f Fleet) Create(ctx context.Context, call *lifecycle.Call, planned cty.Value) (lifecycle.State, error) {
	var known memory
	added, err := f.spread(ctx, call, &known, cty.NilVal, planned)
	if err == nil {
		scope := cmp.Or(fields.Text(planned, clusterArgument), azure.ScopeID(call.Azure.SubscriptionID(), fields.Text(planned, groupArgument)))
		id := cty.StringVal(scope + "/fleetExtensions/" + fields.Text(planned, "name"))
		return known.state(withSets(fields.With(planned, "id", id), known.Sets), false), nil
	}
	if runner.BlamesTheChange(err) && ctx.Err() == nil {
		if undoErr := f.removeFrom(ctx, call, &added, planned, added.Sets); undoErr != nil {
			call.Warn("Extension "+fields.Text(planned, "name")+" stays on some sets", "Taking it off the sets that it had reached failed: %v", undoErr)
		}
	}
	return lifecycle.State{}, err
}

// Update implements [lifecycle.Resource].
func (f Fleet) Update(ctx context.Context, call *lifecycle.Call, prior lifecycle.State, planned cty.Value) (lifecycle.State, error) {
	known, err := recall(prior)
	if err != nil {
		return lifecycle.State{}, err
	}
	if _, err := f.spread(ctx, call, &known, prior.Value, planned); err != nil {
		// Some sets may have the new settings now, so the old ones too would have to be sent again.
		in := f.installer(call, planned, &known)
		known.Unfinished, known.Borrowed = true, known.Borrowed || (!in.HasSecrets(prior.Value) && in.HasSecrets(planned))
		return known.state(in.withAnySecrets(prior.Value, planned), true), err
	}
	return known.state(withSets(planned, known.Sets), false), nil
}

// spread installs the extension set by set, and then takes it off those that are no longer selected.
// added holds the sets that had no such extension before, as they were found: taking it off again must bring nothing else along.
func (f Fleet) spread(ctx context.Context, call *lifecycle.Call, known *memory, prior, planned cty.Value) (added memory, err error) {
	ids, err := selected(ctx, call.Azure, planned)
	if err != nil {
		return added, err
	}
	if len(ids) == 0 {
		call.Warn("Extension "+fields.Text(planned, "name")+": no scale set is selected", "One that appears later makes the next plan an update.")
	}
	in := f.installer(call, planned, known)
	for position, id := range ids {
		outcome, err := in.install(ctx, id, known.priorOn(id, prior))
		if !hasLeftNothing(outcome) && !containsID(known.Sets, id) {
			known.Sets = append(known.Sets, id)
			if outcome.Plan.Adopted == nil {
				added.Sets = append(added.Sets, id)
				added.remember(id, driver.History{Baseline: outcome.Plan.Baseline()})
			}
		}
		if driver.UnlessGone(err) != nil {
			return added, stoppedBefore(err, ids[position+1:])
		}
	}
	if err = f.removeFrom(ctx, call, known, planned, without(known.Sets, ids...)); err == nil {
		in.finish()
	}
	return added, err
}

func stoppedBefore(err error, ids []string) error {
	if len(ids) == 0 {
		return err
	}
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = path.Base(id)
	}
	note := "\nNot started: " + words.List(names)
	if failure, ok := errors.AsType[*lifecycle.Failure](err); ok {
		return &lifecycle.Failure{Summary: failure.Summary, Err: fmt.Errorf("%w%s", failure.Err, note)}
	}
	return fmt.Errorf("%w%s", err, note)
}

func (f Fleet) removeFrom(ctx context.Context, call *lifecycle.Call, known *memory, value cty.Value, ids []string) error {
	for _, id := range slices.Clone(ids) {
		if err := f.installer(call, value, known).remove(ctx, id); err != nil {
			return err
		}
		known.forget(id)
	}
	return nil
}

// Delete implements [lifecycle.Resource].
func (f Fleet) Delete(ctx context.Context, call *lifecycle.Call, prior lifecycle.State) error {
	known, err := recall(prior)
	if err != nil {
		return err
	}
	return f.removeFrom(ctx, call, &known, prior.Value, known.Sets)
}
