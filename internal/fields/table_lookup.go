package fields

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/document"
)

// InstancesPath is where a data source's document holds what was found out about each instance.
const InstancesPath = "instances"

// The data sources.
var (
	// ScaleSetLookup is the data source azscale_virtual_machine_scale_set.
	ScaleSetLookup = Resource{
		Name:        "virtual_machine_scale_set",
		Description: "Reads any scale set, with each instance's addresses, health and staleness.",
		Table:       append(slices.Clone(lookupRows), exported(networkCardRow)),
	}

	// OrchestratedLookup is the data source azscale_orchestrated_virtual_machine_scale_set.
	OrchestratedLookup = Resource{
		Name:        "orchestrated_virtual_machine_scale_set",
		Description: "Reads a scale set in Flexible orchestration, with each instance's addresses, health and staleness.",
		Table:       append(slices.Clone(lookupRows), exported(respelled(networkCardRow.without("auxiliary_mode", "auxiliary_sku")))),
	}
)

var lookupRows = Table{
	idRow, nameRow, groupRow, locationRow.as(ReadOnly), exported(identityRow),
	{Name: "stale_instances", Kind: Int, Mode: ReadOnly, Path: "staleInstances", Description: "How many instances are behind the set's model."},
	{
		Name: "instances", Kind: List, Mode: ReadOnly, Path: InstancesPath,
		Description: "The instances, in the order of their IDs. Beside azurerm's attributes each has `health` " +
			"(`healthy`, `unhealthy`, `unreported`, `busy`, `failed` or `stopped`), `health_detail`, `stale`, " +
			"`differences` (what can be seen to differ from the model) and `protected`.",
		Fields: Table{
			{Name: "name", Path: "name"}, {Name: "instance_id", Path: "instanceId"}, {Name: "zone", Path: "zone"},
			{Name: "computer_name", Path: "computerName"}, {Name: "virtual_machine_id", Path: "vmId"}, {Name: "power_state", Path: "powerState"},
			{Name: "private_ip_address", Path: "privateAddress"}, {Name: "private_ip_addresses", Kind: StringList, Path: "privateAddresses"},
			{Name: "public_ip_address", Path: "publicAddress"}, {Name: "public_ip_addresses", Kind: StringList, Path: "publicAddresses"},
			{Name: "latest_model_applied", Kind: Bool, Path: "latestModelApplied"}, {Name: "stale", Kind: Bool, Path: "stale"},
			{Name: "differences", Kind: StringList, Path: "differences"}, {Name: "protected", Kind: Bool, Path: "protected"},
			{Name: "health", Path: "health"}, {Name: "health_detail", Path: "healthDetail"},
		},
	},
	timeoutsRow.without("create", "update", "delete"),
}

// exported turns a resource's row into a data source's attribute, in which every collection is a list.
func exported(f Field) Field {
	f.Mode, f.AsSet, f.Fields = ReadOnly, false, eachRow(f.Fields, func(row *Field) { *row = exported(*row) })
	switch f.Kind {
	case StringSet:
		f.Kind = StringList
	case Single:
		// Max keeps the note that Azure holds it as an object.
		f.Kind, f.Max = List, 1
	default:
	}
	return f
}

// respelled gives a block's rows their newer names only.
func respelled(f Field) Field {
	f.Fields = eachRow(f.Fields, func(row *Field) { *row = row.named(cmp.Or(row.Alias, row.Name)) })
	return f
}

// Export reads a data source's attributes from a document. As in azurerm, what is not there is empty, not null.
func (t Table) Export(doc document.Object, config cty.Value) cty.Value {
	values := map[string]cty.Value{}
	for _, f := range t {
		switch {
		case f.Local || (f.Mode != ReadOnly && present(config)):
			values[f.Name] = f.in(config)
		case f.IsBlock():
			var blocks []cty.Value
			for _, entry := range f.exportedEntries(doc) {
				blocks = append(blocks, f.Fields.Export(entry, absent))
			}
			values[f.Name] = f.collect(blocks)
		default:
			values[f.Name] = f.exportedValue(doc)
		}
		if f.Alias != "" {
			values[f.Alias] = values[f.Name]
		}
	}
	return cty.ObjectVal(values)
}

func (f Field) exportedEntries(doc document.Object) []document.Object {
	if f.Max != 1 {
		return doc.Objects(f.Path)
	}
	entry := doc.Object(f.Path)
	if entry == nil || entry.Is("type", "None") {
		return nil
	}
	if f.Convert != nil {
		entry = f.Convert.View(entry, absent, true)
	}
	return []document.Object{entry}
}

func (f Field) exportedValue(doc document.Object) cty.Value {
	switch value := f.fromDocument(doc, cty.UnknownVal(f.Type())); {
	case !value.IsNull():
		return value
	case f.Default != cty.NilVal:
		return f.Default
	case f.Kind == Bool:
		return cty.False
	case f.Kind == Int:
		return cty.Zero
	default:
		return cty.StringVal("")
	}
}
