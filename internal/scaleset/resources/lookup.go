package resources

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/scaleset"
)

// Lookup is a data source that reads a scale set.
type Lookup struct{ fields.Resource }

// Definition implements [lifecycle.DataSource].
func (l Lookup) Definition() fields.Resource { return l.Resource }

// Read implements [lifecycle.DataSource].
func (l Lookup) Read(ctx context.Context, call *lifecycle.Call, config cty.Value) (cty.Value, error) {
	set := scaleset.Open(call.Azure, configuredID(call, config))
	model, err := set.Model(ctx)
	if err != nil {
		return cty.NilVal, err
	}
	look, err := set.Look(ctx, model)
	if err != nil {
		return cty.NilVal, err
	}
	addresses, err := set.Addresses(ctx, model, look)
	if err != nil {
		return cty.NilVal, err
	}
	instances := make([]document.Object, len(look.Instances))
	for i, instance := range look.Instances {
		instances[i] = describe(instance, addresses[instance.ID])
	}
	model.Doc.Set(fields.InstancesPath, instances)
	model.Doc.Set("staleInstances", json.Number(strconv.Itoa(len(look.IDs(scaleset.Instance.IsStale)))))
	return fields.With(l.Export(model.Doc, config), "id", cty.StringVal(set.ID.String())), nil
}

func configuredID(call *lifecycle.Call, value cty.Value) azure.ID {
	return azure.ScaleSetID(call.Azure.SubscriptionID(), fields.Text(value, "resource_group_name"), fields.Text(value, "name"))
}

func describe(instance scaleset.Instance, addresses scaleset.Addresses) document.Object {
	first := func(texts []string) string { return append(slices.Clip(texts), "")[0] }
	return document.Object{
		"name": instance.Doc.Text("name"), "instanceId": instance.ID, "zone": instance.Zone,
		"computerName": instance.Doc.Text("properties.osProfile.computerName"), "vmId": instance.Doc.Text("properties.vmId"),
		"powerState":     instance.PowerState(),
		"privateAddress": first(addresses.Private), "privateAddresses": addresses.Private,
		"publicAddress": first(addresses.Public), "publicAddresses": addresses.Public,
		"latestModelApplied": !instance.Stale, "stale": instance.Stale, "differences": instance.Differs,
		"protected": instance.Protected, "health": string(instance.Condition), "healthDetail": instance.Detail,
	}
}
