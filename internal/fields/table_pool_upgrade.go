package fields

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/rollout"
)

// What AKS does when a pool's upgrade settings do not say.
const (
	defaultPoolSurge        = "10%"
	defaultPoolDrainMinutes = 30
)

var poolNodeAmount = func() Format {
	format := matching(`^\d+%?$`, `must be a number of nodes or a percentage, such as "2" or "33%"`)
	format.Equal = func(a, b string) bool { return !somePoolNodes(a) && !somePoolNodes(b) }
	return format
}()

// somePoolNodes reports whether a count or a percentage is above zero.
func somePoolNodes(amount string) bool { return strings.Trim(amount, "0%") != "" }

var poolUpgradeRow = Field{
	Name: "upgrade_settings", Kind: Single, Path: poolUpgradePath, Effect: None,
	Usual:       func(doc document.Object) bool { return holdsSomething(doc.Object(poolUpgradePath)) },
	Description: "How AKS drains nodes, and the pace of its own upgrades. A setting that was never configured stays as Azure has it.",
	Fields: Table{
		{
			Name: "max_surge", Mode: Sticky, Implied: cty.StringVal(defaultPoolSurge), Path: "maxSurge", Format: poolNodeAmount,
			Description: "How many extra nodes an upgrade may start: a count or a percentage.",
		},
		{
			Name: "max_unavailable", Mode: Sticky, Implied: cty.StringVal("0"), Path: "maxUnavailable", Format: poolNodeAmount,
			Description: "How many nodes it may take down instead.",
		},
		{
			Name: "drain_timeout_in_minutes", Kind: Int, Mode: Sticky, Implied: cty.NumberIntVal(defaultPoolDrainMinutes), Path: "drainTimeoutInMinutes",
			Convert: poolDrainTimeout, Format: poolDrainMinutes, Description: "How long the eviction of one node's pods may take. `0` stands for Azure's 30.",
		},
		{
			Name: "node_soak_duration_in_minutes", Kind: Int, Mode: Sticky, Implied: cty.Zero, Path: "nodeSoakDurationInMinutes", Format: between(0, 30),
			Description: "The pause after draining a node.",
		},
		{
			Name: "undrainable_node_behavior", Mode: Sticky, Implied: cty.StringVal("Schedule"), Path: "undrainableNodeBehavior", Format: oneOf("Cordon", "Schedule"),
			Description: "What an upgrade does with a node that it cannot drain.",
		},
	},
}

// poolDrainMinutes takes zero for the default, as it is what azurerm holds for "unset".
var poolDrainMinutes = func() Format {
	format := between(0, 1440)
	isUsual := func(minutes string) bool { return minutes == "0" || minutes == strconv.Itoa(defaultPoolDrainMinutes) }
	format.Equal = func(a, b string) bool { return isUsual(a) && isUsual(b) }
	return format
}()

// poolDrainTimeout sends the default in place of zero, which AKS would take for "leave it as it is".
var poolDrainTimeout = &Converter{
	Write: func(f Field, doc document.Object, _, after cty.Value) {
		if after.RawEquals(cty.Zero) {
			after = f.Implied
		}
		doc.Set(f.Path, f.toJSON(after))
	},
}

// PoolDrainMinutes is how long AKS waits for the pods of one of a pool's nodes to leave.
func PoolDrainMinutes(doc document.Object) int {
	row := poolUpgradeRow.row("drain_timeout_in_minutes")
	var minutes int64
	if live := row.fromJSON(doc.Object(poolUpgradePath)); present(live) {
		minutes, _ = live.AsBigFloat().Int64()
	}
	return cmp.Or(int(minutes), defaultPoolDrainMinutes)
}

// planPoolPace gives whichever of max_surge and max_unavailable is left out a value that AKS takes: one of
// the two must be above zero, and for a system pool that is the surge.
func planPoolPace(config, block, pool cty.Value) cty.Value {
	surge, unavailable, mode := config.GetAttr("max_surge"), config.GetAttr("max_unavailable"), pool.GetAttr("mode")
	mayBeSome := func(value cty.Value) bool { return !value.IsKnown() || somePoolNodes(asText(value)) }
	if unavailable.IsNull() && somePoolNodes(Text(block, "max_unavailable")) && (mayBeSystemPool(pool) || mayBeSome(surge)) {
		block = With(block, "max_unavailable", onceKnown(cty.StringVal("0"), surge, mode))
	}
	switch kept := Text(block, "max_surge"); {
	case !surge.IsNull() || kept == "":
	case somePoolNodes(kept) && mayBeSome(unavailable):
		block = With(block, "max_surge", onceKnown(cty.StringVal("0"), unavailable))
	case !somePoolNodes(kept) && !somePoolNodes(Text(block, "max_unavailable")):
		block = With(block, "max_surge", onceKnown(cty.StringVal(defaultPoolSurge), block.GetAttr("max_unavailable")))
	}
	return block
}

// DropsUpgradeSettings reports whether a plan takes that block away.
func DropsUpgradeSettings(prior, planned cty.Value) bool {
	return !isEmpty(poolUpgradeRow.in(prior)) && isEmpty(poolUpgradeRow.in(planned))
}

// KeptUpgradeSettings names the settings of a live pool that a plan leaves at something else than their defaults.
func KeptUpgradeSettings(live document.Object, prior, planned cty.Value) (kept []string) {
	doc, wanted := WritablePool(live), WantedPool(prior, planned)
	for _, row := range poolUpgradeRow.Fields {
		if present(row.in(only(poolUpgradeRow.in(wanted)))) {
			doc.Delete(poolUpgradePath + "." + row.Path)
		}
	}
	doc.Set(PoolModePath, Text(planned, "mode"))
	doc.Set(poolPriorityPath, Text(planned, "priority"))
	FitPoolPace(doc, wanted)
	for _, row := range poolUpgradeRow.Fields {
		if value := row.fromJSON(doc.Object(poolUpgradePath)); somePoolNodes(asText(value)) && !row.same(value, row.Implied) {
			kept = append(kept, row.Name)
		}
	}
	return kept
}

// WantedPool is the state for a pool to reach. Where the plan drops the upgrade settings, it has the
// default of each that prior holds, which are those that were configured.
func WantedPool(prior, planned cty.Value) cty.Value {
	wanted, before := cty.UnknownAsNull(planned), only(poolUpgradeRow.in(prior))
	if !DropsUpgradeSettings(prior, planned) {
		return wanted
	}
	restored := map[string]cty.Value{}
	for _, row := range poolUpgradeRow.Fields {
		restored[row.Name] = cty.NullVal(row.Type())
		if was := row.in(before); !row.same(was, row.Implied) {
			restored[row.Name] = row.Implied
		}
	}
	return With(wanted, poolUpgradeRow.Name, cty.ListVal([]cty.Value{cty.ObjectVal(restored)}))
}

// stateUpgradeSettings sends each wanted setting of which Azure says nothing. Its defaults have changed
// over time, so an old pool may not have today's.
func stateUpgradeSettings(doc document.Object, wanted cty.Value) {
	block := only(poolUpgradeRow.in(wanted))
	for _, row := range poolUpgradeRow.Fields {
		if somePoolNodes(asText(row.in(block))) && !doc.Has(poolUpgradePath+"."+row.Path) {
			row.write(doc.Ensure(poolUpgradePath), absent, block)
		}
	}
}

// PoolSurge is how many nodes AKS adds to a pool of this size while it upgrades it.
func PoolSurge(doc document.Object, nodes int) int {
	surge, _ := rollout.ParseAmount(cmp.Or(doc.Text(poolSurgePath), defaultPoolSurge)) // what cannot be read adds none
	return surge.RoundedUp(nodes)
}

// FitPoolPace changes what was left to Azure of a pool's surge and unavailable nodes, and which
// Azure would refuse beside the rest of the document.
func FitPoolPace(doc document.Object, wanted cty.Value) {
	if doc.Is(poolPriorityPath, "Spot") {
		doc.Delete(poolSurgePath)
		doc.Delete(poolOutagePath)
		return
	}
	pace := only(poolUpgradeRow.in(wanted))
	surge, unavailable := Text(pace, "max_surge"), Text(pace, "max_unavailable")
	if somePoolNodes(doc.Text(poolOutagePath)) && (doc.Is(PoolModePath, "System") || (somePoolNodes(surge) && unavailable == "")) {
		doc.Set(poolOutagePath, "0")
	}
	switch outage := somePoolNodes(doc.Text(poolOutagePath)); {
	case outage && somePoolNodes(unavailable) && surge == "":
		doc.Set(poolSurgePath, "0")
	case !outage && doc.Has(poolSurgePath) && !somePoolNodes(doc.Text(poolSurgePath)):
		doc.Set(poolSurgePath, defaultPoolSurge)
	}
}
