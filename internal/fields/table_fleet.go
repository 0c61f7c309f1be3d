package fields

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/rollout"
)

// The resources that act on scale sets which anyone may manage.
var (
	// ScaleSetExtension is azscale_virtual_machine_scale_set_extension. Its document is one entry of a set's extensions.
	ScaleSetExtension = Resource{
		Name: "virtual_machine_scale_set_extension",
		Description: "An extension on a scale set that azscale, azurerm or anyone else manages. " +
			"Creating, changing and deleting it return once the running instances have the result.",
		Table: slices.Concat(Table{idRow, targetSetRow}, loneExtensionRows, Table{rolloutStatusRow, extensionRolloutRow, timeoutsRow}),
		Rules: loneExtensionRules,
	}

	// FleetExtension is azscale_fleet_extension.
	FleetExtension = Resource{
		Name: "fleet_extension",
		Description: "One extension on every scale set of an AKS cluster or a resource group. The sets are found at apply, " +
			"and one that is new or has lost the extension makes the next plan an update.",
		Table: slices.Concat(Table{idRow}, selectorRows, loneExtensionRows, Table{rolloutStatusRow, extensionRolloutRow, timeoutsRow}),
		Rules: loneExtensionRules,
	}

	// Rollout is azscale_rollout.
	Rollout = Resource{
		Name: "rollout",
		Description: "Keeps the instances of any scale set on its latest model. Stale instances make the plan an update. " +
			"Destroying it touches nothing.",
		Table: Table{
			idRow, targetSetRow,
			{
				Name: "triggers", Kind: StringMap, Local: true,
				Description: "Values whose change upgrades every instance. Name here what changes the set's model, so that the same apply delivers it.",
			},
			{
				Name: "restore_on_failure", Kind: Bool, Local: true,
				Description: "`true` puts back, after a failed gate, the model that it last delivered, and returns the instances to it. " +
					"Extensions stay as they are, and so does what Azure never returns, such as custom data.",
			},
			{
				Name: "only_on_change", Kind: Bool, Local: true,
				Description: "`true` delivers each change of the model, and leaves the instances that are stale at its creation until the first. " +
					"Take the set's ID from the data source `azscale_virtual_machine_scale_set`, with a `depends_on` on what changes the set, and it needs no `triggers`.",
			},
			{Name: "stale_instances", Kind: Int, Mode: ReadOnly, Local: true, Description: "How many instances are behind the set's model."},
			rolloutStatusRow, catchUpRolloutRow, timeoutsRow,
		},
	}

	// UpgradeAction is the action azscale_upgrade.
	UpgradeAction = Resource{
		Name:        "upgrade",
		Description: "Brings the instances of any scale set to its model, gated by health, as the command `azscale upgrade` does. It never writes the model.",
		Table: Table{
			targetSetRow.with(func(f *Field) { f.Local, f.Effect = true, None }),
			{Name: "instances", Kind: StringList, Local: true, Description: "The IDs of the only instances to work on, even if Azure calls them current."},
			{Name: "all", Kind: Bool, Local: true, Description: "`true` works on every instance, even those that Azure calls current."},
			catchUpRolloutRow.without("on_failure"),
			timeoutsRow.with(func(f *Field) {
				f.Fields = Table{{Name: "invoke", Local: true, Format: goDuration, Description: "The longest that it may take. Invoking it again goes on from there."}}
			}),
		},
	}
)

var (
	targetSetRow = Field{
		Name: "virtual_machine_scale_set_id", Mode: Required, Convert: onlyInURL, Effect: Replace,
		Format: resourceID("Microsoft.Compute/virtualMachineScaleSets"), Description: "The scale set.",
	}

	selectorRows = Table{
		{
			Name: "kubernetes_cluster_id", Local: true, Format: resourceID("Microsoft.ContainerService/managedClusters"),
			Description: "Selects the scale sets of this AKS cluster's node pools. Give this or `resource_group_name`.",
		},
		{Name: "resource_group_name", Local: true, Format: groupRow.Format, Description: "Selects the scale sets in this resource group."},
		{Name: "match_tags", Kind: StringMap, Local: true, Description: "Narrows the selection to the sets that have all of these tags."},
		{Name: "triggers", Kind: StringMap, Local: true, Description: "Values whose change makes the plan an update. Name here the pools or sets that the same apply may create."},
		{Name: "scale_set_ids", Kind: StringSet, Mode: ReadOnly, Local: true, Description: "The selected sets that have the extension."},
	}

	// loneExtensionRows are an extension block's rows, as the arguments of a resource.
	loneExtensionRows = append(eachRow(extensionRow.Fields, func(f *Field) {
		f.Effect = Upgrade
		if slices.Contains([]string{"name", "publisher", "type"}, f.Name) {
			f.Effect = Replace
		}
	}), Field{
		Name: "failure_suppression_enabled", Kind: Bool, Path: "properties.suppressFailures", Effect: Upgrade,
		Description: "Lets an instance count as provisioned although the extension failed, so that its failure stops no rollout.",
	})

	loneExtensionRules = []Rule{{About: "properties.protectedSettingsFromKeyVault", Broken: func(entry document.Object) string {
		both := entry.Object("properties.protectedSettings") != nil && entry.Object("properties.protectedSettingsFromKeyVault") != nil
		return when(both, "cannot be given together with protected_settings")
	}}}

	noSurgeRow = rolloutSetting("max_surge", String, "Must be `0`: only a scale set resource replaces instances.").
			restricted(func(p rollout.Policy) bool { return p.MaxSurge.Value == 0 }, `must be "0" here: only a scale set resource replaces instances`)

	extensionRolloutRow = rolloutRow.having(noSurgeRow,
		rolloutSetting("reimage", String, "`auto` or `never`, which mean the same here: an instance whose upgrade would cost its OS disk is left stale.").
			restricted(func(p rollout.Policy) bool { return p.Reimage != rollout.ReimageAlways }, `cannot be "always" here: an extension never costs an instance its OS disk`))

	catchUpRolloutRow = rolloutRow.having(noSurgeRow,
		rolloutSetting("on_failure", String, "Has no effect here: see `restore_on_failure`."))
)

// onlyInURL is an argument that says where the document is, and is no part of it.
var onlyInURL = &Converter{
	Write: func(Field, document.Object, cty.Value, cty.Value) {},
	Read:  func(_ Field, _ document.Object, owned cty.Value) cty.Value { return cty.UnknownAsNull(owned) },
}

func eachRow(rows Table, edit func(*Field)) Table {
	edited := make(Table, len(rows))
	for i, row := range rows {
		edited[i] = row.with(edit)
	}
	return edited
}

// restricted returns a rollout setting that takes only the values which leave an allowed policy.
func (f Field) restricted(allowed func(rollout.Policy) bool, rule string) Field {
	f.Format.Check = func(text string) error {
		var policy rollout.Policy
		if err := policy.Set(f.Name, text); err != nil || allowed(policy) {
			return err
		}
		return errors.New(rule)
	}
	return f
}
