package scaleset

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
)

const (
	// closeLook is the time between looks while instances are proving themselves.
	closeLook = 5 * time.Second
	// idleLook is that time while only operations are running, which saves up looks for when they count.
	idleLook = 30 * time.Second
)

// lookIsDue spends Azure's bucket where it counts. It allows a set of a thousand about five looks for each
// wave, so the less a look can change, the more must be left over after it.
func (r *run) lookIsDue() bool {
	now := r.client.Clock().Now()
	affords := func(looks int) bool {
		return r.client.Affords(http.MethodGet, r.listRequest(r.model).Path, looks*r.listed.pages)
	}
	some := func(matches func(rollout.Progress) bool) bool {
		return slices.ContainsFunc(r.report.Instances, matches)
	}
	switch waited := now.Sub(r.lookedAt); {
	case r.mustLook, r.bakeHasEnded(), r.heldUntil.After(r.lookedAt) && !r.heldUntil.After(now):
		return affords(1)
	case waited < closeLook:
		return false
	case some(func(p rollout.Progress) bool { return p.PassesAt.After(r.lookedAt) && !p.PassesAt.After(now) }):
		return affords(1)
	case r.report.Stage.Awaits == rollout.ForBake:
		return affords(5) || (waited >= 2*idleLook && affords(2))
	case len(r.running)+r.hooks == 0 || now.Sub(r.unansweredAt) < rollout.TraceWait || some(func(p rollout.Progress) bool { return p.Phase == rollout.Proving }):
		return affords(2)
	default:
		return waited >= idleLook && affords(5)
	}
}

// look reads the instances, and those on trial closely.
func (r *run) look(ctx context.Context) (err error) {
	clock := r.client.Clock()
	r.lookedAt, r.mustLook = clock.Now(), false
	// A look that fails leaves the one before in place, for the hooks that run in parting.
	if r.followsCapacity {
		model, err := r.Model(ctx)
		if err != nil {
			return err
		}
		r.model = model
	}
	listed, err := r.machines(ctx, r.model)
	if err != nil {
		return err
	}
	listedAt, onTrial := clock.Now(), map[string]bool{}
	for _, progress := range r.report.Instances {
		onTrial[progress.ID] = progress.Phase.OnTrial() || progress.Drained || (progress.Phase == rollout.Done && r.bakeHasEnded())
	}
	latest, err := r.lookAt(ctx, r.model, listed, attention{views: onTrial})
	if err != nil {
		return err
	}
	r.latest, r.listed = latest, listed
	// The look counts as taken when its last view was read, so that no health is timed from before it was seen.
	took := clock.Now().Sub(listedAt)
	if r.lookedAt = r.lookedAt.Add(took); !r.latest.Time.IsZero() {
		r.latest.Time = r.latest.Time.Add(took)
	}
	if r.first.Instances == nil {
		r.first = r.latest
	}
	if r.listedAt.IsZero() && r.needsAddresses() {
		err = r.listAddresses(ctx)
	}
	r.forgetAddresses(nil)
	return err
}

// bakeHasEnded reports whether the next look is the first since the end of a bake.
func (r *run) bakeHasEnded() bool {
	ends := r.report.Stage.BakeEnds
	return !ends.IsZero() && !ends.After(r.client.Clock().Now())
}

// confirm asks the instances that a step would take down for what their list does not show. It reports
// whether they are still as the engine took them to be.
func (r *run) confirm(ctx context.Context, step rollout.Step) (bool, error) {
	if step.Action.SetsCapacity() || step.Action == rollout.Restore {
		return true, nil
	}
	named := map[string]bool{}
	for _, id := range step.IDs {
		named[id] = true
	}
	listed := r.listed
	listed.docs = slices.DeleteFunc(slices.Clone(listed.docs), func(doc document.Object) bool { return !named[vmss.InstanceID(doc)] })
	var closely attention
	// One that was last seen to serve needs a slot whatever it would say now, and one in trouble is asked in any case.
	if len(named) <= viewsInTurn {
		closely.views = named
	}
	if step.Action == rollout.ManualUpgrade || step.Action == rollout.Delete || step.Action == rollout.Drain {
		closely.protections = named
	}
	now, err := r.lookAt(ctx, r.model, listed, closely)
	before := slices.DeleteFunc(slices.Clone(r.latest.Instances), func(i vmss.Instance) bool { return !named[i.ID] })
	return slices.EqualFunc(before, now.Instances, func(a, b vmss.Instance) bool {
		return a.Condition == b.Condition && a.Health == b.Health && a.Protected == b.Protected && a.Pinned == b.Pinned
	}), err
}
