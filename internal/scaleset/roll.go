package scaleset

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
	"github.com/azscale/azscale/internal/words"
)

// tick is how often a rollout asks whether anything is due. Operations and buckets keep their own time.
const tick = time.Second

// Roll takes a change that is in the model to the instances. The policy must have been through
// [rollout.Policy.For]. If the gate stopped it, the error is the report's Failure.
func (s *Set) Roll(ctx context.Context, model vmss.Model, change rollout.Change, policy rollout.Policy) (rollout.Report, error) {
	if policy.Surges(change.Needs) {
		return s.surge(ctx, model, change, policy)
	}
	return s.drive(ctx, &run{base: model, model: model, change: change, policy: policy, engine: rollout.New(change, policy)})
}

func (s *Set) drive(ctx context.Context, r *run) (rollout.Report, error) {
	r.Set, r.mustLook, r.unanswered = s, true, map[string]int{}
	if r.change.Needs == 0 {
		r.policy = r.policy.Hurried()
	}
	if err := r.prepareChecks(); err != nil {
		return r.report, err
	}
	switch err := r.loop(ctx); {
	case err != nil:
		return r.report, r.restoreInParting(ctx, r.withUnhealthy(err))
	case r.report.Failure != nil:
		r.nameImageMoves()
		return r.report, r.report.Failure
	default:
		return r.report, nil
	}
}

// loop returns when the engine has finished or the run is cut short, with no check or hook left running.
func (r *run) loop(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer r.background.jobs.Wait()
	defer cancel()
	for {
		if err := r.advance(ctx); err != nil || r.report.Finished {
			return err
		}
		if err := r.ask(ctx); err != nil {
			return err
		}
		if err := r.pause(ctx, tick); err != nil {
			return err
		}
	}
}

// withUnhealthy adds to the error of a run that was cut short the instances that the change may have broken.
func (r *run) withUnhealthy(err error) error {
	if unhealthy := r.report.Unhealthy(); len(unhealthy) > 0 {
		return fmt.Errorf("%w\nThese were taking the change and were not healthy, so it may be broken:\n%s", err, unhealthy)
	}
	return err
}

// run drives the engine: look, decide, act, look again.
type run struct {
	*Set
	// base is the model that is being rolled out, and model the one that instances are compared with.
	base, model vmss.Model
	// others is what has happened to the model since.
	others vmss.ModelChange
	change rollout.Change
	policy rollout.Policy
	engine rollout.Engine
	// followsCapacity has the model read again with every look.
	followsCapacity bool
	report          rollout.Report

	running  []started
	lookedAt time.Time
	// first and latest are the run's looks, and listed is what the latest was made from.
	first, latest vmss.Snapshot
	listed        listing
	// mustLook is set when something has happened that the latest look cannot show.
	mustLook bool
	// unanswered counts the lost answers of each step, and unansweredAt is the time of the last.
	unanswered   map[string]int
	unansweredAt time.Time
	// heldUntil is when to go on after Azure was too busy for a step, or was moving instances itself.
	heldUntil time.Time
	setbacks  azure.Setbacks

	background background
	// hooks counts those that are running.
	hooks int
	asking
	addressBook
}

func (r *run) advance(ctx context.Context) error {
	if err := r.collect(ctx); err != nil {
		return err
	}
	if !r.lookIsDue() {
		return r.restoreBetweenLooks(ctx)
	}
	if err := r.look(ctx); err != nil {
		return err
	}
	if r.report.Instances == nil && r.latest.MayLag() {
		return nil
	}
	fleet := r.latest.Fleet(r.change.Needs)
	fleet.IgnoredExtensions = slices.Concat(r.model.SuppressedExtensions(), r.others.Extensions)
	r.engine.Observe(fleet, r.lookedAt)
	// A step that must wait for its bucket is offered again later, with every slot that is free by then.
	mustWait := func(step rollout.Step) bool {
		if step.Action.IsHook() {
			return r.hooks >= maxHooks
		}
		return r.readyIn(step) > 0
	}
	steps := slices.DeleteFunc(r.engine.Next(), mustWait)
	defer r.publish()
	acts := slices.ContainsFunc(steps, func(step rollout.Step) bool { return step.Action != rollout.Restore })
	if acts || r.engine.Report().Finished {
		if halted, err := r.checkModel(ctx); halted || err != nil {
			return err
		}
	}
	if acts {
		if err := r.yieldToAzure(ctx); err != nil {
			return err
		}
	}
	for _, step := range steps {
		if mustWait(step) {
			continue
		}
		if holds, err := r.confirm(ctx, step); err != nil || !holds {
			r.mustLook = true
			return err
		}
		if err := r.clearScripts(ctx, step); err != nil {
			return err
		}
		step.Delay = r.client.Clock().Now().Sub(r.lookedAt)
		if err := r.start(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

// checkModel halts the engine if someone else has changed the model. It comes before each step, as an upgrade applies
// whatever the model holds by then, and before the verdict, which may be owed to the other change.
func (r *run) checkModel(ctx context.Context) (halted bool, err error) {
	if r.base.Doc == nil || len(r.others.Conflicts) > 0 {
		return false, nil
	}
	current := r.model
	if !r.followsCapacity {
		if current, err = r.Model(ctx); err != nil {
			return false, err
		}
	}
	r.others = current.ChangeSince(r.base, r.change)
	if len(r.others.Conflicts) == 0 && len(r.others.Extensions) > 0 {
		// An upgrade brings those along, and a Flexible machine that has them must not be taken to differ from the model.
		r.model = current
	}
	for _, conflict := range r.others.Conflicts {
		r.engine.Halt(rollout.ModelChanged, conflict)
	}
	return len(r.others.Conflicts) > 0, nil
}

// yieldToAzure holds the steps back during a rolling upgrade that another's write has set off. That takes instances
// down by a budget of its own, and would cut a reimage short.
func (r *run) yieldToAzure(ctx context.Context) error {
	if !r.model.Doc.Is(fields.UpgradeModePath, "Rolling") {
		return nil
	}
	upgrade, err := r.LatestUpgrade(ctx)
	if upgrade.Running() {
		r.heldUntil = r.client.Clock().Now().Add(followEvery)
	}
	return err
}

// nameImageMoves adds to a failure that its instances got a newer image along with the change.
func (r *run) nameImageMoves() {
	failure := r.report.Failure
	var culprits []rollout.Instance
	for _, culprit := range failure.Culprits {
		culprits = append(culprits, rollout.Instance{ID: culprit.ID, ImageVersion: culprit.ImageVersion})
	}
	if moves := r.first.ImageMoves(culprits); len(moves) > 0 {
		failure.Notes = append(failure.Notes, "the set follows its image's latest version, which may be the cause: "+words.List(moves))
	}
}

func (r *run) publish() {
	if r.report = r.engine.Report(); r.Watch != nil {
		r.Watch(r.report)
	}
}
