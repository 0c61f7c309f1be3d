package explain_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/azscale/azscale/internal/explain"
	"github.com/azscale/azscale/internal/explain/plan"
	"github.com/azscale/azscale/internal/explain/render"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/tfconfig"
)

// A workload is a configuration and the changes of a plan with n resources, all of which change.
type workload func(n int) (config string, changes []object)

func keyed(entry object, key any) object {
	entry["address"], entry["index"] = fmt.Sprintf("%s[%#v]", entry["address"], key), key
	return entry
}

// nullType is one value that drags along half of the resources, by way of the other half.
func nullType(n int) (string, []object) {
	var pools strings.Builder
	var changes []object
	for i := range n / 2 {
		key, count := fmt.Sprint("p", i), "null"
		if i == n/4 {
			count = "2"
		}
		fmt.Fprintf(&pools, "%s = { count = %s }\n", key, count)
		changes = append(changes,
			keyed(with(change("terraform_data.trigger", "update", merged(`{"input": null}`), `{"input": `+count+`}`), `{"change": {"after_unknown": {"output": true}}}`), key),
			keyed(with(change("azurerm_kubernetes_cluster_node_pool.pool", "delete create", fullState(fields.NodePool, aPool), `{}`), `{"action_reason": "replace_by_triggers"}`), key))
	}
	return "locals {\npools = {\n" + pools.String() + `}
}
resource "terraform_data" "trigger" {
  for_each = tomap({ for name, p in local.pools : name => p.count })
  input    = each.value
}
resource "azurerm_kubernetes_cluster_node_pool" "pool" {
  for_each = local.pools
  lifecycle { replace_triggered_by = [terraform_data.trigger[each.key]] }
}`, changes
}

// newImage is a change to every one of n scale sets.
func newImage(provider string) workload {
	return func(n int) (string, []object) {
		var changes []object
		for i := range n {
			changes = append(changes, keyed(change(provider+"_linux_virtual_machine_scale_set.s", "update", fullState(fields.LinuxScaleSet, aSet), `{"source_image_id": "/new"}`), i))
		}
		return fmt.Sprintf("variable \"image\" {}\nresource \"%s_linux_virtual_machine_scale_set\" \"s\" {\ncount = %d\nsource_image_id = var.image\n}", provider, n), changes
	}
}

// separateBlocks is n blocks that each need a trace of their own, into one large local value.
func separateBlocks(n int) (string, []object) {
	var names, blocks strings.Builder
	var changes []object
	for i := range n {
		fmt.Fprintf(&names, "r%d = \"new\"\n", i)
		fmt.Fprintf(&blocks, "resource \"terraform_data\" \"r%d\" {\n  triggers_replace = local.names.r%[1]d\n}\n", i)
		changes = append(changes, with(change(fmt.Sprint("terraform_data.r", i), "delete create", merged(`{"triggers_replace": "old"}`), `{"triggers_replace": "new"}`),
			`{"change": {"replace_paths": [["triggers_replace"]]}}`))
	}
	return "locals {\nnames = {\n" + names.String() + "}\n}\n" + blocks.String(), changes
}

// fullState has every attribute of the type, as a real plan does.
func fullState(resource fields.Resource, values string) object {
	state := merged(values)
	for name := range resource.Type().AttributeTypes() {
		if _, found := state[name]; !found {
			state[name] = nil
		}
	}
	if resource.Name == fields.LinuxScaleSet.Name {
		maps.Copy(state, merged(setBlocks))
	}
	return state
}

const setBlocks = `{
	"os_disk": [{"caching": "ReadWrite", "diff_disk_settings": [], "disk_encryption_set_id": "", "disk_size_gb": 30, "storage_account_type": "Standard_LRS"}],
	"network_interface": [{"name": "nic", "primary": true, "dns_servers": [], "enable_accelerated_networking": false, "ip_configuration": [
		{"name": "ip", "primary": true, "version": "IPv4", "load_balancer_backend_address_pool_ids": [], "public_ip_address": [],
		 "subnet_id": "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/n/subnets/s"}]}]
}`

// asPlan repeats the states in planned_values and prior_state, as show -json does.
func asPlan(changes []object) []byte {
	values := func(side string) object {
		var resources []object
		for _, entry := range changes {
			resources = append(resources, object{"address": entry["address"], "mode": "managed", "values": entry["change"].(object)[side]})
		}
		return object{"root_module": object{"resources": resources}}
	}
	return must(json.Marshal(object{"format_version": "1.2", "resource_changes": changes, "planned_values": values("after"), "prior_state": object{"values": values("before")}}))
}

// BenchmarkExplain measures all that the command does, from reading the files to writing JSON.
func BenchmarkExplain(b *testing.B) {
	for _, w := range []struct {
		name string
		make workload
	}{{"null-type", nullType}, {"azurerm-sets", newImage("azurerm")}, {"azscale-sets", newImage("azscale")}, {"separate-blocks", separateBlocks}} {
		for _, n := range []int{1_000, 10_000, 20_000} {
			b.Run(fmt.Sprintf("%s/%d", w.name, n), func(b *testing.B) {
				config, changes := w.make(n)
				dir, source := b.TempDir(), asPlan(changes)
				write(b, dir, "main.tf", config)
				b.ReportAllocs()
				for b.Loop() {
					report := explain.Explain(must(tfconfig.Load(dir)), must(plan.Read(b.Context(), bytes.NewReader(source), dir)))
					if err := render.JSON(io.Discard, report); err != nil || len(report.Causes[0].Origins) == 0 {
						b.Fatalf("no cause was found: %v", err)
					}
				}
				b.ReportMetric(float64(len(source))/1e6, "MB-of-plan")
			})
		}
	}
}
