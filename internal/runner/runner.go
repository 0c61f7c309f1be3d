// Package runner carries out the plans of package delivery. Every resource and command that changes a set's instances goes through [Runner.Run].
package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/coord"
	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/progress"
	"github.com/azscale/azscale/internal/revision"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/scaleset"
)

// Runner plans and runs requests on one set.
type Runner struct {
	Set *scaleset.Set
	// Coordinator is shared by the resources of one apply. It may be nil.
	Coordinator *coord.Coordinator
	// Handover is shared by the plans and runs of one apply. It may be nil.
	Handover *scaleset.Handover
	turn     turn
	// Progress, if set, follows a run.
	Progress progress.Sink
}

// Plan reads the set and plans a request. It changes nothing.
func (r Runner) Plan(ctx context.Context, request delivery.Request) (delivery.Plan, error) {
	defer r.Handover.Leave(r.Set)
	return r.plan(ctx, request)
}

func (r Runner) plan(ctx context.Context, request delivery.Request) (delivery.Plan, error) {
	snapshot, err := r.Set.Read(ctx)
	if err == nil {
		snapshot.AzureIsUpgrading, err = r.Set.IsUpgrading(ctx, snapshot)
	}
	if err != nil {
		return delivery.Plan{}, err
	}
	return delivery.NewPlan(snapshot, request, revision.NewID())
}

func (r Runner) run(ctx context.Context, request delivery.Request) delivery.Outcome {
	// An apply's resources take turns on a set, so that they share its budget and their writes do not collide.
	unlock, err := r.Coordinator.Lock(ctx, r.Set.ID.String())
	if err != nil {
		return delivery.Outcome{Cause: &scaleset.Stopped{Set: r.Set.ID, Cause: err}}
	}
	defer unlock()
	r.Handover.Resume(r.Set)
	plan, err := r.prepare(ctx, request)
	if err != nil {
		return delivery.Outcome{Cause: err, Plan: plan}
	}
	r.turn, err = r.join(ctx, plan)
	defer r.turn.leave()
	if err == nil && r.turn.waited {
		plan, err = r.prepare(ctx, request)
	}
	if err == nil {
		err = r.askChecks(ctx, plan)
	}
	if err != nil {
		refused := delivery.Outcome{Cause: err}
		if plan.Restores() && (errors.Is(err, ErrGroupFailed) || errors.Is(err, ErrCheckRefused)) {
			// Its owner has written the model already, and the next instance would be born with it.
			refused.Plan, refused.Model = plan, plan.Snapshot.Model
			r.undo(ctx, &refused)
		}
		return refused
	}
	r.publish(ctx, progress.Event{Kind: progress.Started, Plan: &plan})
	if plan.Removed != "" && r.Coordinator.IsAdopted(r.Set.ExtensionID(plan.Removed)) {
		return delivery.Outcome{Kind: delivery.Delivered, Plan: plan, Model: plan.Snapshot.Model, Notices: []delivery.Notice{{
			Summary: fmt.Sprintf("%s: extension %s stays", r.Set.ID.Name, plan.Removed),
			Detail:  "Another resource has adopted it in this apply, as happens with create_before_destroy or a new address.",
		}}}
	}

	outcome := r.execute(ctx, plan)
	r.turn.end(outcome)
	switch {
	case outcome.Kind == delivery.Delivered:
		for _, name := range plan.Adopted {
			r.Coordinator.Adopt(r.Set.ExtensionID(name))
		}
	case outcome.Kind == delivery.NotStarted || plan.Change.Needs == 0:
	case delivery.NeedsAttention(outcome.Cause):
		outcome.Kind = delivery.Halted
	case BlamesTheChange(outcome.Cause) && ctx.Err() == nil:
		r.undo(ctx, &outcome)
	}
	return outcome
}

// prepare holds the plan to the one that was reviewed, and clears away what earlier runs and Azure have left under way.
func (r Runner) prepare(ctx context.Context, request delivery.Request) (plan delivery.Plan, err error) {
	done := "Nothing has been changed."
	replan := func(waited error) {
		if err = waited; err == nil {
			plan, err = r.plan(ctx, request)
		}
		if err == nil {
			err = plan.CheckReviewed(done)
		}
	}
	replan(nil)
	if err == nil && plan.AwaitsAzure() {
		r.publish(ctx, progress.Event{Kind: progress.Waiting, Plan: &plan, Awaits: progress.ForAzure, Detail: "Azure's own upgrade"})
		replan(r.Set.AwaitAzure(ctx, plan.Snapshot.Model))
	}
	if err == nil && plan.AwaitsCapacity() {
		replan(r.Set.AwaitSettled(ctx, plan.Snapshot.Model))
	}
	if surge, isAbandoned := plan.AbandonedSurge(); err == nil && isAbandoned {
		if err = r.Set.Trim(ctx, surge, plan.Policy); err != nil {
			return plan, fmt.Errorf("scale set %s: deleting the extra instances of an earlier surge: %w", r.Set.ID, err)
		}
		done = "Only the extra instances of an earlier surge have been deleted."
		replan(nil)
	}
	return plan, err
}

func (r Runner) undo(ctx context.Context, failed *delivery.Outcome) {
	failed.Kind = delivery.Halted
	now, err := r.Set.Model(ctx)
	if err != nil {
		failed.Obstacle = fmt.Sprintf("the set could not be read (%v)", err)
		return
	}
	var plan delivery.Plan
	if plan, failed.Obstacle = failed.Plan.Undo(now, failed.Report, revision.NewID()); failed.Obstacle != "" {
		return
	}
	r.publish(ctx, progress.Event{Kind: progress.Started, Plan: &plan})
	if failed.Undo = new(r.execute(ctx, plan)); failed.Undo.Cause == nil {
		failed.Kind = delivery.RolledBack
	}
}

// BlamesTheChange tells a verdict on the change from trouble in reaching Azure.
func BlamesTheChange(err error) bool {
	failure, byGate := errors.AsType[*rollout.Failure](err)
	_, byAzure := errors.AsType[*scaleset.UpgradeFailure](err)
	return (byGate && failure.BlamesTheChange()) || byAzure || azure.IsRejectedWrite(err) || errors.Is(err, errNotHeld)
}
