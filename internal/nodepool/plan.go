package nodepool

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/rotation"
)

// Plan says what a change does to the nodes, and refuses an interim name that will not do.
func (res Resource) Plan(ctx context.Context, call *lifecycle.Call, prior lifecycle.State, planned cty.Value) (lifecycle.Plan, error) {
	planned = withStatus(planned, false)
	if isOn(planned, defaultArgument) {
		if planned = asDefault(call.Config, prior.Value, planned); !prior.Exists() {
			return res.planAdoption(ctx, call, planned)
		}
	}
	if !prior.Exists() {
		return planCreation(ctx, call, planned), nil
	}
	if replacing := fields.NodePool.Diff(prior.Value, planned).With(fields.Replace); len(replacing) > 0 {
		return lifecycle.Plan{Value: planned, Replace: replacing}, announceReplacement(call, prior.Value, planned, replacing)
	}
	return planUpdate(ctx, call, prior, planned)
}

func planUpdate(ctx context.Context, call *lifecycle.Call, prior lifecycle.State, planned cty.Value) (lifecycle.Plan, error) {
	name, nodes := fields.Text(prior.Value, "name"), rotation.Nodes(count(prior.Value, "current_node_count"))
	planned = fields.PlanPool(call.Config, prior.Value, planned)
	id, known, err := recall(prior)
	if err != nil {
		return lifecycle.Plan{}, err
	}
	if err := warnOfKeptSettings(ctx, call, id, prior.Value, planned); err != nil {
		return lifecycle.Plan{}, err
	}
	if known.Adopted {
		if plan := asAdopted(call.Config, prior.Value, planned); plan.IsEmpty(fields.NodePool.Table, prior) {
			return plan, nil
		}
	}
	owned, forgotten := known.ownedPart(prior.Value, planned)
	if len(forgotten) > 0 {
		call.Warn("Node pool "+name+" has entries that the configuration does not name",
			"These stay in Azure, and leave the state: %s. To delete one, apply a configuration that names it and then one that does not.", strings.Join(forgotten, ", "))
	}
	changes := fields.PoolChanges(owned, planned)
	rotating, upgrading := changes.With(fields.Rotate), changes.With(fields.NewImage)
	block := known.block(call, prior.Value, planned)
	if len(rotating) > 0 || isPending(prior.Value) {
		err = announce(ctx, call, id, prior.Value, planned, rotating, block)
	}
	if len(upgrading) > 0 && !isCertain(rotating, planned) {
		call.Warn("AKS will upgrade the nodes of node pool "+name,
			"A change to %s makes AKS drain and reimage its %s, at the pace that upgrade_settings sets.%s", listed(upgrading), nodes,
			paragraphs("", block.describe(rotation.DescribeUpgrade)))
	}
	if len(rotating)+len(upgrading) == 0 && !isPending(prior.Value) {
		block.warnOfUnjudged(call, name, changes)
	}
	resizes := announceSize(call, known, prior.Value, planned)

	pending := isPending(prior.Value)
	repatched := len(rotating) > 0 && pinnedPatch(call.Config) == ""
	for name, mayChange := range map[string]bool{
		"node_image_version":           pending || len(rotating)+len(upgrading) > 0,
		"current_orchestrator_version": pending || repatched || changes.Touches("orchestrator_version"),
		"current_node_count":           pending || resizes,
	} {
		if mayChange {
			planned = fields.With(planned, name, cty.UnknownVal(planned.GetAttr(name).Type()))
		}
	}
	return lifecycle.Plan{Value: planned, Respell: known.Adopted}, err
}

// asAdopted is the plan without what a configuration leaves to Azure, which is no reason to update a pool that has
// just been taken over: the upgrade settings that it does not give, and the labels if it names none, as in azurerm.
func asAdopted(config, prior, planned cty.Value) lifecycle.Plan {
	if config.GetAttr("upgrade_settings").IsWhollyKnown() {
		planned = fields.With(planned, "upgrade_settings", cty.UnknownAsNull(planned.GetAttr("upgrade_settings")))
	}
	if config.GetAttr("node_labels").IsNull() {
		planned = fields.With(planned, "node_labels", prior.GetAttr("node_labels"))
	}
	return lifecycle.Plan{Value: planned, Respell: true}
}

// warnOfKeptSettings names the upgrade settings that leave the state with their block, and stay in Azure.
func warnOfKeptSettings(ctx context.Context, call *lifecycle.Call, id ID, prior, planned cty.Value) error {
	if call.Azure == nil || !fields.DropsUpgradeSettings(prior, planned) {
		return nil
	}
	cluster, err := Look(ctx, call.Azure, id.Cluster, id.Name)
	doc, _ := cluster.view(id)
	if kept := fields.KeptUpgradeSettings(doc, prior, planned); err == nil && len(kept) > 0 {
		call.Warn("Node pool "+id.Name+" keeps upgrade settings that the configuration does not name",
			"azscale has no record of having set these, so they stay in Azure: %s. Set a value to change one.", strings.Join(kept, ", "))
	}
	return err
}

// announceSize warns of nodes that go, and reports whether the pool may end with another number of them than it has.
func announceSize(call *lifecycle.Call, known memory, prior, planned cty.Value) (resizes bool) {
	name, now := fields.Text(prior, "name"), count(prior, "current_node_count")
	unknown := func(argument string) bool { return !planned.GetAttr(argument).IsKnown() }
	if i := slices.IndexFunc(sizeArguments, unknown); i >= 0 {
		if now > 0 {
			call.Warn("Node pool "+name+" may lose nodes", "%s is not known until the apply, which may drain and delete any of its %s.", sizeArguments[i], rotation.Nodes(now))
		}
		return true
	}
	goal := known.goal(call.Config, prior, planned)
	final := finalCount(goal, prior)
	if final < now {
		call.Warn("Node pool "+name+" will lose "+rotation.Nodes(now-final), "It has %s, and AKS drains and removes those beyond %d.", rotation.Nodes(now), final)
	} else if known.Resizing && (goal.SetCount || goal.Auto) {
		call.Warn("Node pool "+name+" may lose nodes", "AKS is resizing it, and does not yet show to what. The apply drains and removes any nodes beyond the configured size.")
	}
	return final != now || unknown("min_count") || unknown("mode")
}

// sizeArguments are those that can lower the count.
var sizeArguments = []string{"node_count", "auto_scaling_enabled", "max_count"}

// announce warns of a rotation that the changes call for, or of work that an earlier apply left.
func announce(ctx context.Context, call *lifecycle.Call, id ID, prior, planned cty.Value, rotating fields.Changes, block block) (err error) {
	var cluster Cluster
	if call.Azure != nil {
		if cluster, err = Look(ctx, call.Azure, id.Cluster, id.Name); err != nil {
			return err
		}
	}
	goal, pair := goalOf(planned), rotation.Find(cluster.Pools, id.Name)
	if pair.Vanishing() {
		call.Warn("Azure is deleting node pool "+id.Name, "A deletion cannot be taken back. This apply waits for its end, and creates the pool anew.")
		return nil
	}
	var judging string
	if pair.Unfinished() {
		judging = block.describeRest(cluster, pair, prior, planned)
		call.Warn("Node pool "+id.Name+" has unfinished work",
			"It stands at: %s. This apply takes the pool, which had %s, from there to what the configuration says now, and leaves no interim pool.%s",
			pair.Progress(), rotation.Nodes(pair.Usual().Count), paragraphs("", judging))
	}
	if len(rotating) == 0 {
		return nil
	}
	interim, err := goal.InterimName(cluster.Pools)
	switch {
	case pair.Interim != nil:
		interim = pair.Interim.Name
	case err != nil:
		return &lifecycle.Failure{Summary: "Node pool " + id.Name + " cannot rotate", Err: err}
	case !planned.GetAttr("temporary_name_for_rotation").IsKnown():
		interim = "that temporary_name_for_rotation names"
	}
	summary, text := " will rotate", describeRotation(goal, prior, rotating, interim, goal.Refusal(cluster.Pools))
	if judging == "" {
		text = paragraphs(text, block.describe(rotation.DescribeRotation))
	}
	if !isCertain(rotating, planned) {
		if rotating.Touches("orchestrator_version", "os_sku") {
			text = paragraphs("A change that AKS can make itself, such as to a newer version, drains and reimages the nodes instead.", text)
		}
		summary, text = " may rotate", paragraphs("Only the apply can tell whether "+listed(rotating)+" will change.", text)
	}
	call.Warn("Node pool "+id.Name+summary, "%s", text)
	return nil
}

// isCertain reports whether one of the changes is to a value that is known.
func isCertain(changes fields.Changes, planned cty.Value) bool {
	return slices.ContainsFunc(changes, func(change fields.Change) bool { return planned.GetAttr(change.Top).IsWhollyKnown() })
}

func describeRotation(goal rotation.Goal, prior cty.Value, rotating fields.Changes, interim string, refusal error) string {
	text := fmt.Sprintf("A change to %s needs new nodes. The pods on %s move twice: to the interim pool %s, and back to a new %s. "+
		"New nodes are ready before old ones are drained, so the subscription needs quota for both. The pools of a cluster rotate one at a time.\n\n"+
		"The interim pool has the same labels and taints but another name: a workload that selects on the pool's name "+
		"(agentpool or kubernetes.azure.com/agentpool) cannot run on it, and is down until the new %[4]s is ready.",
		listed(rotating), rotation.Nodes(count(prior, "current_node_count")), interim, goal.Name)
	if rotating.Touches("priority") && strings.EqualFold(fields.Text(prior, "priority"), "Regular") {
		text = paragraphs(text, "Only pods that tolerate the taint of Spot nodes can run on the new ones.")
	}
	if goal.Force {
		text = paragraphs(text, forceArgument+" is true, so the old nodes are deleted without being drained first.")
	}
	if refusal != nil {
		text = paragraphs(text, "As the cluster is now, the apply would refuse: "+refusal.Error()+".")
	}
	return text
}

func listed(changes fields.Changes) string { return strings.Join(changes.Arguments(), ", ") }
