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
		Description: "The instances, in the order of their IDs.",
		Fields: Table{
			{Name: "name", Path: "name", Description: "The instance's name in Azure."},
			{Name: "instance_id", Path: "instanceId", Description: "Its ID within the set."},
			{Name: "zone", Path: "zone", Description: "Its availability zone, or empty."},
			{Name: "computer_name", Path: "computerName", Description: "Its host name."},
			{Name: "virtual_machine_id", Path: "vmId", Description: "The GUID that Azure gave it."},
			{Name: "power_state", Path: "powerState", Description: "Its power state, such as `running` or `deallocated`."},
			{Name: "private_ip_address", Path: "privateAddress", Description: "The first of `private_ip_addresses`."},
			{Name: "private_ip_addresses", Kind: StringList, Path: "privateAddresses", Description: "Its private addresses."},
			{Name: "public_ip_address", Path: "publicAddress", Description: "The first of `public_ip_addresses`, or empty."},
			{Name: "public_ip_addresses", Kind: StringList, Path: "publicAddresses", Description: "Its public addresses."},
			{Name: "latest_model_applied", Kind: Bool, Path: "latestModelApplied", Description: "The opposite of `stale`."},
			{Name: "stale", Kind: Bool, Path: "stale", Description: "Whether it is behind the set's model."},
			{Name: "differences", Kind: StringList, Path: "differences", Description: "What can be seen to differ from the model."},
			{Name: "protected", Kind: Bool, Path: "protected", Description: "Whether instance protection keeps rollouts away from it."},
			{Name: "health", Path: "health", Description: "`healthy`, `unhealthy`, `unreported`, `busy`, `failed` or `stopped`."},
			{Name: "health_detail", Path: "healthDetail", Description: "The reason for `health`, where there is one."},
		},
	},
	timeoutsRow.without("create", "update", "delete"),
}

// exportedDescriptions stand in for those that speak of managing the set.
var exportedDescriptions = map[string]string{
	"identity":          "The set's managed identities.",
	"network_interface": "The network interfaces that the model gives each instance.",
}

// exported turns a resource's row into a data source's attribute, in which every collection is a list.
func exported(f Field) Field {
	f.Mode, f.AsSet, f.Fields = ReadOnly, false, eachRow(f.Fields, func(row *Field) { *row = exported(*row) })
	f.Description = cmp.Or(exportedDescriptions[f.Name], f.Description)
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
