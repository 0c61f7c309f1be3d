package nodepool

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/rotation"
)

// Update changes the pool in place or rotates it, and finishes whatever an earlier apply left.
func (Resource) Update(ctx context.Context, call *lifecycle.Call, prior lifecycle.State, planned cty.Value) (lifecycle.State, error) {
	id, known, err := recall(prior)
	if err != nil {
		return lifecycle.State{}, err
	}
	owned, _ := known.ownedPart(prior.Value, planned)
	changes, wanted := fields.PoolChanges(owned, planned), fields.WantedPool(owned, planned)
	if !changes.Touches("orchestrator_version") && !known.Vanishing {
		// An automatic upgrade may have moved it since the plan, and there is no way back.
		wanted = fields.With(wanted, "orchestrator_version", cty.NullVal(cty.String))
	}
	r := &run{
		call: call, id: id, goal: known.goal(call.Config, owned, wanted), owned: owned, wanted: wanted,
		mayRotate: len(changes.With(fields.Rotate)) > 0 || known.Rotating, mayBeGone: known.Vanishing, mayShrink: known.Resizing,
		countAsked: cmp.Or(known.CountAsked, known.CountBefore),
	}
	block := known.block(call, prior.Value, planned)
	r.goal.Policy, r.goal.Hurried, r.judging.checks = block.policy, block.isHurried(), block.checks()
	r.recounts = isPending(prior.Value) || (r.goal.SetCount && r.goal.Count < max(count(prior.Value, "node_count"), count(prior.Value, "current_node_count")))
	var found rotation.Shape
	var checked bool
	r.expect = func(pair rotation.Pair) error {
		if found = pair.Usual(); checked || !pair.Exists() {
			return nil
		}
		// Later looks would count the surge of an upgrade that the run is waiting for.
		checked = true
		return r.checkAnnounced(prior.Value, pair)
	}
	err = r.converge(ctx)
	if block.isSkipped && r.accepted && (isPending(prior.Value) || len(changes.With(fields.Rotate, fields.NewImage)) > 0) {
		call.Warn("Node pool "+id.Name+": checks were skipped", skippedChecks)
	}
	if err == nil {
		return r.settled(planned), nil
	}

	known.CountAsked = r.countAsked
	if r.accepted && !found.Auto {
		known.CountBefore = cmp.Or(known.CountBefore, &found.Count)
	}
	known.Rotating = known.Rotating || (r.accepted && r.mayRotate)
	// The next refresh finds out what did happen. What never goes to Azure counts at once, as a destroy may need it.
	state := withStatus(prior.Value, r.accepted || isPending(prior.Value))
	if r.accepted {
		known.leaving(prior.Value)
		state = fields.ClaimPoolEntries(state, wanted)
	}
	for _, name := range []string{"timeouts", "temporary_name_for_rotation", forceArgument, defaultArgument} {
		state = fields.With(state, name, planned.GetAttr(name))
	}
	return lifecycle.State{Value: state, Private: lifecycle.Remember(known)}, err
}

// checkAnnounced fails if the pair needs a worse kind of work than the plan, which went by prior, said. More of the same kind is fine.
func (r *run) checkAnnounced(prior cty.Value, pair rotation.Pair) error {
	var announced bool
	switch {
	case pair.Vanishing():
		announced = r.mayBeGone
	case pair.Interim != nil:
		announced = r.mayRotate
	default:
		// Nodes beyond the count are left out: a refresh seldom looks for them.
		announced = isPending(prior) || r.mayRotate || (pair.Original.Mark == nil && pair.Original.State != rotation.Failed)
	}
	if !announced {
		return stalePlan("it has unfinished work (" + pair.Progress() + ")")
	}
	live, final := pair.Usual().Count, r.goal.Final(pair).Count
	if doc := r.cluster.Documents[r.id.Name]; doc.Is("properties.provisioningState", "Upgrading") {
		// AKS removes an upgrade's extra nodes itself.
		live -= fields.PoolSurge(doc, final)
	}
	if live > final && !r.mayShrink && finalCount(r.goal, prior) >= count(prior, "current_node_count") {
		return stalePlan(fmt.Sprintf("it has %s, and the apply would remove %d where the plan removed none", rotation.Nodes(live), live-final))
	}
	return nil
}

// goal is what an update asks of the pool.
func (m memory) goal(config, prior, planned cty.Value) rotation.Goal {
	goal := goalOf(planned)
	if goal.SetCount = setsCount(config, prior, planned); !goal.SetCount && m.CountBefore != nil {
		goal.Count, goal.SetCount = *m.CountBefore, true
	}
	return goal
}

// finalCount is the number of nodes that the pool ends with, if it is still as the state shows it.
func finalCount(goal rotation.Goal, prior cty.Value) int {
	return goal.Final(rotation.Pair{Original: &rotation.Pool{Shape: rotation.Shape{Count: count(prior, "current_node_count")}}}).Count
}

// setsCount reports whether node_count takes the place of the live count. Under ignore_changes,
// the configuration that an apply sees may differ from the planned value.
func setsCount(config, prior, wanted cty.Value) bool {
	nodes := wanted.GetAttr("node_count")
	changed := !nodes.RawEquals(prior.GetAttr("node_count"))
	leavesAutoscaler := isOn(prior, "auto_scaling_enabled") && nodes.RawEquals(config.GetAttr("node_count"))
	return !nodes.IsNull() && (changed || leavesAutoscaler)
}
