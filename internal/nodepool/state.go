package nodepool

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/rotation"
)

const forceArgument = "ignore_pod_disruption_budgets"

// recall reads which pool a state is of, and its private part.
func recall(state lifecycle.State) (ID, memory, error) {
	id, err := ParseID(fields.Text(state.Value, "id"))
	if err != nil {
		return ID{}, memory{}, err
	}
	known, err := lifecycle.Recall[memory](state)
	return id, known, err
}

func isOn(state cty.Value, name string) bool { return state.GetAttr(name).RawEquals(cty.True) }

// count reads a number, which is zero if it is null or unknown.
func count(state cty.Value, name string) int {
	value := cty.UnknownAsNull(state.GetAttr(name))
	if value.IsNull() {
		return 0
	}
	number, _ := value.AsBigFloat().Int64()
	return int(number)
}

func isPending(state cty.Value) bool { return fields.Text(state, "rollout_status") == "pending" }

// hasDrifted reports whether a refresh has found other settings than the state's. The autoscaler's count is none.
func hasDrifted(doc document.Object, prior, refreshed cty.Value) bool {
	return isResizing(doc) || len(fields.NodePool.Diff(prior, fields.With(refreshed, "node_count", prior.GetAttr("node_count")))) > 0
}

// isResizing reports whether a pool is on its way to another fixed count, which AKS may show only once it has been reached.
func isResizing(doc document.Object) bool {
	return !doc.Bool("properties.enableAutoScaling") && doc.Is("properties.provisioningState", "Scaling")
}

// isSurging reports whether an upgrade that the state knows nothing of explains all the nodes that the pool has gained.
func isSurging(pair rotation.Pair, doc document.Object, prior, refreshed cty.Value) bool {
	return !isPending(prior) && surgeExplains(doc, count(prior, "current_node_count"), pair.Usual().Count) && hasDrifted(doc, prior, refreshed)
}

// fixedCount is the count of a pool that is not autoscaled as a state has it, or nil.
func fixedCount(doc document.Object, state cty.Value) *int {
	configured, current := count(state, "node_count"), count(state, "current_node_count")
	switch {
	case isOn(state, "auto_scaling_enabled") || current == 0:
		return nil
	case isPending(state) && surgeExplains(doc, configured, current):
		// A refresh of unfinished work counts an upgrade's extra nodes.
		return &configured
	default:
		return &current
	}
}

// surgeExplains reports whether an upgrade that is running or has failed can account for a pool's growth between two counts.
func surgeExplains(doc document.Object, from, to int) bool {
	return doc.Is("properties.provisioningState", "Upgrading", "Failed") && isWithinSurge(doc, from, to)
}

func isWithinSurge(doc document.Object, from, to int) bool {
	return from < to && to-from <= fields.PoolSurge(doc, from)
}

func withStatus(state cty.Value, pending bool) cty.Value {
	if pending {
		return fields.With(state, "rollout_status", cty.StringVal("pending"))
	}
	return fields.With(state, "rollout_status", cty.StringVal("complete"))
}

// ownedPart is the prior state without the tags and labels that came with an import or a move and that the plan does not name.
func (m memory) ownedPart(prior, planned cty.Value) (owned cty.Value, forgotten []string) {
	if !m.Adopted {
		return prior, nil
	}
	return fields.NodePool.Disown(prior, planned)
}

func goalOf(planned cty.Value) rotation.Goal {
	goal := rotation.Goal{
		Name:    fields.Text(planned, "name"),
		Interim: fields.Text(planned, "temporary_name_for_rotation"),
		Windows: strings.EqualFold(fields.Text(planned, "os_type"), "Windows"),
		Force:   isOn(planned, forceArgument),
		Shape: rotation.Shape{
			Count: count(planned, "node_count"), Auto: isOn(planned, "auto_scaling_enabled"),
			System: strings.EqualFold(fields.Text(planned, "mode"), "System"),
		},
	}
	if goal.Auto {
		goal.Min, goal.Max = count(planned, "min_count"), count(planned, "max_count")
	}
	return goal
}
