// Package nodepool reads and writes AKS node pools, and carries out the steps that package rotation chooses.
package nodepool

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/rotation"
)

// Resource is azscale_kubernetes_cluster_node_pool.
type Resource struct{}

// memory is the private state. Nothing that a rotation needs is in it.
type memory struct {
	// Adopted is true from an import or a move until the first update. The state may then list others' tags and labels.
	Adopted bool `json:"adopted,omitempty"`
	// NeverServed is true if the pool's creation failed.
	NeverServed bool `json:"never_served,omitempty"`
	// CountBefore is the count from before an update that failed. Azure then shows the count that
	// was asked for, or one that includes an upgrade's extra nodes.
	CountBefore *int `json:"count_before,omitempty"`
	// CountAsked is the count that went with the failed write, beyond which those extra nodes are.
	CountAsked *int `json:"count_asked,omitempty"`
	// Rotating, Resizing and Vanishing say what the last refresh found, and so what a plan made of it announces:
	// an interim pool, a count that is on the move, and a pool that Azure is deleting.
	Rotating  bool `json:"rotating,omitempty"`
	Resizing  bool `json:"resizing,omitempty"`
	Vanishing bool `json:"vanishing,omitempty"`
	// Proved holds the settings from before unfinished work. A configuration that returns to them is a revert.
	Proved json.RawMessage `json:"proved,omitempty"`
}

// Definition returns the table.
func (Resource) Definition() fields.Resource { return fields.NodePool }

// Create makes the pool, or finishes one that a killed apply began.
func (res Resource) Create(ctx context.Context, call *lifecycle.Call, planned cty.Value) (lifecycle.State, error) {
	cluster, err := ParseClusterID(fields.Text(planned, "kubernetes_cluster_id"))
	if err != nil {
		return lifecycle.State{}, err
	}
	id := ID{cluster, fields.Text(planned, "name")}
	if isOn(planned, defaultArgument) {
		return res.adoptDefault(ctx, call, id, planned)
	}
	wanted := cty.UnknownAsNull(planned)
	r := &run{call: call, id: id, goal: goalOf(wanted), owned: cty.NullVal(planned.Type()), wanted: wanted, mayRotate: true, mayBeGone: true}
	r.goal.SetCount = !wanted.GetAttr("node_count").IsNull()
	var halfMade bool
	r.expect = func(pair rotation.Pair) error {
		if halfMade = pair.Exists() && !pair.Vanishing(); isTaken(pair) {
			return fmt.Errorf("the cluster already has a pool named %s. Choose another name, or import it with the ID %s", id.Name, id)
		}
		return nil
	}
	err = r.converge(ctx)
	if err != nil && !r.accepted {
		return lifecycle.State{}, err
	}
	if halfMade {
		call.Coordinator.Adopt(id.String())
		call.Warn("Node pool "+id.Name+" was half made", "An earlier apply stopped while it was creating this pool. This one took over from there.")
	}
	planned = fields.With(planned, "id", cty.StringVal(id.String()))
	if err == nil {
		return r.settled(planned), nil
	}
	state := lifecycle.State{Value: withStatus(planned, true), Private: lifecycle.Remember(memory{})}
	switch {
	case lifecycle.Interrupted(ctx):
		call.Warn("Node pool "+id.Name+" is not finished", "The apply was interrupted, and Azure goes on creating the pool. The next apply finishes it.")
		return state, nil
	case ctx.Err() != nil:
		call.Warn("Node pool "+id.Name+" may yet come up", "Terraform has marked it as tainted, so the next apply would replace it. To keep it, run `terraform untaint` on it first.")
	}
	state.Private = lifecycle.Remember(memory{NeverServed: !halfMade})
	return state, err
}

// isTaken reports whether a creation finds a pool that it can neither take over nor wait out.
func isTaken(pair rotation.Pair) bool {
	return pair.Original != nil && !pair.Original.At(rotation.Creating) && !pair.Vanishing()
}

// Read shows a pool that is being rotated as the one pool that it stands for.
func (Resource) Read(ctx context.Context, call *lifecycle.Call, prior lifecycle.State) (lifecycle.State, error) {
	id, known, err := recall(prior)
	if err != nil {
		return lifecycle.State{}, err
	}
	cluster, err := Look(ctx, call.Azure, id.Cluster, id.Name)
	if err != nil && !azure.IsNotFound(err) {
		return lifecycle.State{}, err
	}
	doc, pair := cluster.view(id)
	if !pair.Exists() {
		return lifecycle.State{}, nil
	}
	// Terraform drops the private state of an update whose provider dies, and keeps the values from before it.
	died := len(prior.Private) == 0
	stoppedShort := died || isPending(prior.Value)
	state := fields.NodePool.Refresh(doc, prior.Value)
	if died || (known.CountBefore == nil && isSurging(pair, doc, prior.Value, state)) {
		known.CountBefore = fixedCount(doc, prior.Value)
	}
	// Only an apply that stopped short, or one that was killed as it took the pool from the autoscaler, hides a scale-in from the plan.
	if pair.Interim == nil && (stoppedShort || isOn(prior.Value, "auto_scaling_enabled")) {
		if err := findLingering(ctx, call.Azure, id.Cluster, pair.Original, cluster.Documents[id.Name]); err != nil {
			return lifecycle.State{}, err
		}
	}
	// Following the autoscaler is what tells, when it is switched off, a configured count from an ignored one.
	if pair.Usual().Auto || isOn(prior.Value, "auto_scaling_enabled") {
		state = fields.With(state, "node_count", state.GetAttr("current_node_count"))
	}
	if !pair.Unfinished() && pair.Original.State == rotation.Ready {
		known.CountBefore, known.CountAsked = nil, nil
	}
	// The last write of an apply that was interrupted may yet fail. One that was killed shows only in what has changed.
	pending := pair.Unfinished() || (pair.Original.State == rotation.Busy && (stoppedShort || hasDrifted(doc, prior.Value, state)))
	if pending {
		known.leaving(prior.Value)
	} else {
		known.Proved = nil
	}
	known.Rotating, known.Resizing, known.Vanishing = pair.Interim != nil, isResizing(doc), pair.Vanishing()
	if known.NeverServed {
		// For planCreation, which Terraform calls next with nothing of this state.
		call.Coordinator.Fail(id.String(), id.Name)
	}
	return lifecycle.State{Value: withStatus(state, pending), Private: lifecycle.Remember(known)}, nil
}

// Delete drains and deletes the pool, and any interim pool that stands in for it.
func (Resource) Delete(ctx context.Context, call *lifecycle.Call, prior lifecycle.State) error {
	id, known, err := recall(prior)
	if err != nil {
		return err
	}
	// Under create_before_destroy, Create may have just finished this very pool as its own replacement.
	if isOn(prior.Value, defaultArgument) || call.Coordinator.IsAdopted(id.String()) {
		return nil
	}
	goal := rotation.Goal{Name: id.Name, Gone: true, NeverServed: known.NeverServed, Force: isOn(prior.Value, forceArgument)}
	return (&run{call: call, id: id, goal: goal}).converge(ctx)
}

// settled is the state after a run that succeeded.
func (r *run) settled(planned cty.Value) lifecycle.State {
	doc, _ := r.cluster.view(r.id)
	return lifecycle.State{Value: withStatus(fields.NodePool.Settle(doc, planned), false), Private: lifecycle.Remember(memory{})}
}
