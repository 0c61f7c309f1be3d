package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/progress"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
	"github.com/azscale/azscale/internal/words"
)

var (
	// errNotHeld means that a write succeeded, and did not have its effect.
	errNotHeld    = errors.New("an Azure Policy may override it, or Azure may not take this change in place")
	errNotCreated = errors.New("its creation has failed in Azure; correct the cause and apply again, with -replace if the configuration stays as it is")
)

// execution is one plan being carried out.
type execution struct {
	runner Runner
	delivery.Outcome
	writer *writer
}

// execute writes the model, takes it to the instances, and switches on what was suspended meanwhile.
func (r Runner) execute(ctx context.Context, plan delivery.Plan) delivery.Outcome {
	e := execution{runner: r, Outcome: delivery.Outcome{Plan: plan, Kind: delivery.Delivered}, writer: newWriter(r.Set, plan)}
	if !plan.IsIdle {
		e.Cause = e.run(ctx)
	}
	e.Model = e.writer.current
	return e.Outcome
}

func (e *execution) run(ctx context.Context) error {
	e.Kind = delivery.Unfinished
	if edit, isNeeded := e.Plan.Edit(); isNeeded {
		if err := e.write(ctx, edit); err != nil {
			if !e.writer.sent {
				e.Kind = delivery.NotStarted
			} else {
				e.IsUnread, e.OwesCount = e.writer.reread(ctx) != nil, e.writer.owesCount
			}
			return err
		}
	}
	e.IsWritten = true
	if err := e.reachInstances(ctx); err != nil {
		return err
	}
	err := e.resumePolicies(ctx)
	// The instances have passed the gate, so a refusal now is no reason to roll them back.
	if err == nil || BlamesTheChange(err) {
		e.Kind = delivery.Delivered
	}
	return err
}

// write makes an edit, and requires the model to show it. A read can lag, so it does not give up at the first.
func (e *execution) write(ctx context.Context, edit vmss.Edit) error {
	if err := e.writer.write(ctx, edit); err != nil {
		return err
	}
	// Tags are commonly a policy's to override, and no reason to keep a change from the instances.
	isTags := func(change fields.Change) bool { return change.Top == "tags" }
	var unheld fields.Changes
	model, err := e.runner.Set.AwaitModel(ctx, e.writer.current, func(model vmss.Model) bool {
		unheld = e.Plan.Unheld(edit, model)
		return len(slices.DeleteFunc(slices.Clone(unheld), isTags)) == 0
	})
	if err != nil {
		return err
	}
	e.writer.current = model
	if lacking := slices.DeleteFunc(slices.Clone(unheld), isTags); len(lacking) > 0 {
		return fmt.Errorf("scale set %s took the write, but does not hold %s: %w", e.runner.Set.ID, words.List(lacking.Arguments()), errNotHeld)
	}
	if len(unheld) > 0 {
		e.Notices = append(e.Notices, delivery.Notice{
			Summary: model.Name + " does not hold the configured tags", Detail: "An Azure Policy may override them. The next plan shows which.",
		})
	}
	return nil
}

func (e *execution) reachInstances(ctx context.Context) (err error) {
	plan, model := e.Plan, e.writer.current
	isNewcomer := func(i vmss.Instance) bool { return plan.ResumesCreation() || !plan.Snapshot.Lists(i.ID) }
	switch {
	case plan.Change.Needs != 0:
	case plan.ResumesCreation() && model.HasFailed():
		return fmt.Errorf("scale set %s: %w", e.runner.Set.ID, errNotCreated)
	case plan.ResumesCreation() || plan.Grows():
		e.Notices = append(e.Notices, e.runner.AwaitNewcomers(ctx, model, plan.Policy, isNewcomer)...)
		return nil
	default:
		return nil
	}

	if err := plan.Overwritten(model); err != nil {
		return err
	}
	// Instances that someone else has added meanwhile may be from before the write.
	if (plan.Grows() || (plan.IsNew && plan.AzureSurges())) && e.writer.capacityFound <= plan.Snapshot.Model.Capacity() {
		now, err := e.runner.Set.Snapshot(ctx, model)
		if err != nil {
			return err
		}
		plan.Change = plan.Change.With(rollout.Born, now.IDs(func(i vmss.Instance) bool { return !plan.Snapshot.Lists(i.ID) })...)
	}
	if plan.Stops() && model.Capacity() != plan.Snapshot.Model.Capacity() {
		now, err := e.runner.Set.Snapshot(ctx, model)
		if err != nil {
			return err
		}
		plan = plan.StoppingIn(now)
	}
	if plan.Surges() {
		plan = plan.Surging(model)
		if err := e.runner.Set.WriteRevision(ctx, model, plan.Revision); err != nil {
			return err
		}
	}
	e.runner.Set.Watch = func(report rollout.Report) {
		if report.FirstStagePassed && report.Failure == nil && !plan.IsUndo {
			e.runner.turn.pass()
		}
		e.runner.publish(ctx, progress.Event{Kind: progress.Progressed, Plan: &plan, Report: report})
	}
	e.Report, err = e.runner.Set.Roll(ctx, model, plan.Change, plan.Policy)
	if failure, ok := errors.AsType[*rollout.Failure](err); ok && !failure.Surplus {
		plan.Revision.Span = rollout.Span{}
		if plan.HasUndoneAll(failure, e.Report) {
			err = nil
		}
	}
	e.Plan = plan
	return err
}

func (e *execution) resumePolicies(ctx context.Context) error {
	edit, names, isNeeded := e.Plan.Resumption()
	if !isNeeded {
		return e.writer.reread(ctx)
	}
	e.writer.movesInstances = false
	if err := e.write(ctx, edit); err != nil {
		return fmt.Errorf("switching on %s: %w", names, err)
	}
	return nil
}

// AwaitNewcomers gives new instances time to start serving. It only warns: failing would have Terraform
// destroy a set that may just lack its application.
func (r Runner) AwaitNewcomers(ctx context.Context, model vmss.Model, policy rollout.Policy, isNew func(vmss.Instance) bool) []delivery.Notice {
	if !policy.Enabled || !model.Doc.Has(fields.ProfilePath) {
		return nil
	}
	switch down, err := r.Set.AwaitServing(ctx, model, policy.HealthyDeadline, isNew); {
	case err != nil:
		return []delivery.Notice{{Summary: model.Name + ": its new instances were not seen to serve", Detail: err.Error()}}
	case len(down) > 0:
		return []delivery.Notice{{
			Summary: fmt.Sprintf("%s: %s not serving yet", model.Name, words.Count(len(down))),
			Detail: fmt.Sprintf("Not healthy within %s: %s. The first is %s: %s",
				policy.HealthyDeadline, words.Instances(vmss.Snapshot{Instances: down}.IDs(isNew)), down[0].Condition, down[0].Detail),
		}}
	default:
		return nil
	}
}
