package set

import (
	"cmp"
	"context"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/coord"
	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/driver"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/runner"
	"github.com/azscale/azscale/internal/scaleset"
	"github.com/azscale/azscale/internal/words"
)

const countAttribute = "current_instances"

// Plan asks Azure nothing unless there is a change to announce.
func (s Resource) Plan(ctx context.Context, call *lifecycle.Call, prior lifecycle.State, planned cty.Value) (lifecycle.Plan, error) {
	block := driver.BlockOf(call, s.Table, planned)
	if err := block.Check(); err != nil {
		return lifecycle.Plan{}, err
	}
	if !prior.Exists() {
		return lifecycle.Plan{Value: driver.WithStatus(planned, false, false)}, s.planCreation(ctx, call, planned, block.Policy)
	}
	r, known, err := s.open(call, prior)
	if err != nil {
		return lifecycle.Plan{}, err
	}
	noteWhereabouts(call, r.Set.ID)
	elsewhere := isElsewhere(call, r.Set.ID)
	if elsewhere {
		warnOfSubscription(call, r.Set.ID)
	}
	plan := lifecycle.Plan{Value: driver.PlanStatus(prior, planned, known.Pause.Holds(block.Policy))}
	// What is left unknown depends on no answer from Azure, since the plan that Terraform makes again during the apply must agree.
	mayRelease := known.HeldUnder != "" && (known.HeldUnder != holdingSettings(block.Policy) || !block.ReachIsKnown())
	resumes := driver.StatusOf(prior.Value) == driver.Pending || known.wasDropped || mayRelease
	// A count that a stopped run has taken from the state reads as empty, and so does one that is not known yet.
	mayRecount := s.Count(prior.Value) != s.Count(planned) || (s.Count(planned) == "" && !s.WithCountOf(prior.Value, planned).IsWhollyKnown())
	if resumes || mayRecount || s.mustRecord(prior.Value, planned, known) {
		plan.Value = fields.With(plan.Value, countAttribute, cty.UnknownVal(cty.Number))
	}
	if plan.Respell = known.Arrival != ""; plan.IsEmpty(s.Table, prior) {
		return plan, nil
	}
	plan.Value = block.OpenStatus(plan.Value)
	before, found := s.inherit(prior.Value, planned, known)
	if resumes || known.Arrival != "" || known.Held != "" || s.Diff(before, planned).Needs() != 0 {
		plan.Value = fields.With(plan.Value, revisionAttribute, cty.UnknownVal(cty.String))
	}
	if plan.Replace, err = s.replacements(ctx, call, r.Set, before, planned); err != nil {
		return plan, err
	}
	name := r.Set.ID.Name
	if len(plan.Replace) > 0 && elsewhere {
		return plan, refuseToMove(call, r.Set.ID)
	}
	if len(plan.Replace) > 0 {
		why := "Azure is not known to change " + words.List(plan.Replace.Arguments()) + " on a set that exists"
		driver.Warn(call, delivery.Destruction(name, "will be replaced", instancesIn(prior.Value), why))
		return plan, nil
	}
	found.warn(call, name)
	s.warnOfIgnored(call)
	if call.Azure == nil {
		call.Warn(name+": "+delivery.UnknownImpact,
			"The provider block has values that are not known until apply, so Azure could not be asked. Every instance may restart or lose its OS disk.")
		return plan, nil
	}
	if err := startUnrefreshed(ctx, call, r.Set, &known, prior.Value); err != nil {
		return plan, err
	}
	return plan, s.announce(ctx, call, r, s.request(block, s.goal(before, planned, known), known))
}

func (s Resource) goal(before, planned cty.Value, known memory) delivery.Update {
	return delivery.Update{Table: s.Table, Before: before, After: planned, Record: known.Record, Proved: known.Proved, Attempted: known.Attempted}
}

func (s Resource) request(block driver.Block, goal delivery.Update, known memory) delivery.Request {
	request := block.Request(goal, "update", known.History)
	request.IsRevert = driver.StatusOf(goal.Before) != driver.Complete && known.Proved == delivery.Fingerprint(s.Table, goal.After)
	return request
}

// startUnrefreshed does for a plan without a refresh what [Resource.Read] would have.
func startUnrefreshed(ctx context.Context, call *lifecycle.Call, set *scaleset.Set, known *memory, state cty.Value) error {
	if known.Key != nil {
		return nil
	}
	snapshot, err := set.Read(ctx)
	if err == nil {
		known.start(call, set, snapshot, state)
	}
	return err
}

func (s Resource) replacements(ctx context.Context, call *lifecycle.Call, set *scaleset.Set, before, planned cty.Value) (fields.Changes, error) {
	if call.Azure != nil && s.Reveals(before, planned) {
		model, err := set.Model(ctx)
		if err != nil {
			return nil, err
		}
		before, planned = s.Reveal(model.Doc, before, planned)
	}
	return s.Diff(before, planned).With(fields.Replace), nil
}

func (s Resource) announce(ctx context.Context, call *lifecycle.Call, r runner.Runner, request delivery.Request) error {
	plan, err := r.Plan(ctx, request)
	if err != nil {
		return err
	}
	driver.Warn(call, plan.Describe()...)
	live := plan.Snapshot.Model.Doc
	problems := s.CheckModel(live, plan.Future)
	if plan.Policy.Enabled {
		problems = append(problems, s.CheckDisks(live, plan.Future)...)
	}
	return lifecycle.Refuse(problems)
}

func (s Resource) planCreation(ctx context.Context, call *lifecycle.Call, planned cty.Value, policy rollout.Policy) error {
	s.warnOfIgnored(call)
	doc := s.Document(planned)
	if err := cmp.Or(delivery.CheckPolicy(policy, doc), lifecycle.Refuse(s.CheckModel(nil, doc))); err != nil {
		return err
	}
	if call.Azure == nil || !driver.AreKnown(planned, "name", "resource_group_name") {
		return nil
	}
	id := driver.ConfiguredID(call, planned)
	if former, err := azure.ParseScaleSetID(call.Coordinator.Noted(id.String(), coord.StateID)); err == nil {
		return refuseToMove(call, former)
	}
	// Terraform does not say that a set is tainted: it asks for the plan of a creation. Whatever keeps this read
	// from an answer is for the apply to report.
	if model, err := scaleset.Open(call.Azure, id).Model(ctx); err == nil && !model.IsBeingDeleted() {
		driver.Warn(call, delivery.Destruction(model.Name, "exists, and may be replaced", strconv.Itoa(model.Capacity()),
			"If it is in no state, import it. If it is tainted, `terraform untaint` keeps it. Otherwise it is destroyed first"))
	}
	return nil
}

// PlanDestroy implements [lifecycle.DestroyWarner].
func (Resource) PlanDestroy(_ context.Context, call *lifecycle.Call, prior lifecycle.State) {
	notice := delivery.Destruction(fields.Text(prior.Value, "name"), "will be destroyed", instancesIn(prior.Value), "The set itself goes")
	call.Warn(notice.Summary, "%s\n\n%s", notice.Detail, lifecycle.WayBack)
}

func instancesIn(state cty.Value) string {
	if count := state.GetAttr(countAttribute); !count.IsNull() {
		return count.AsBigFloat().Text('f', 0)
	}
	return "all"
}

func (s Resource) warnOfIgnored(call *lifecycle.Call) {
	if names := s.Ignored(call.Config); len(names) > 0 {
		call.Warn(fields.Text(call.Config, "name")+": some arguments have no effect",
			"As with azurerm, nothing is sent for %s. A set with no sku_name has no instances of its own, "+
				"custom data and extension_operations_enabled need a linux_configuration or windows_configuration, and only Low or Spot instances are evicted.", words.List(names))
	}
}
