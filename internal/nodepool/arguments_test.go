package nodepool_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/sandbox/arm"
)

// samples returns configurations, by pool name, that together set every argument.
func samples(t *testing.T) map[string]args {
	t.Helper()
	text, err := os.ReadFile("testdata/samples.json")
	var all map[string]args
	if err != nil || json.Unmarshal(text, &all) != nil {
		t.Fatal("the samples cannot be read", err)
	}
	return all
}

func decode(t *testing.T, name string, a args) cty.Value {
	t.Helper()
	config, err := lifecycle.Decode(json.RawMessage(configOf(name, a)), fields.NodePool.Type())
	if err != nil {
		t.Fatal(err)
	}
	return config
}

// holder is the object that holds an argument, in the first of any repeated blocks. It is nil if a block is missing.
func holder(a map[string]any, path []string) map[string]any {
	for _, name := range path[:len(path)-1] {
		blocks, _ := a[name].([]any)
		if len(blocks) == 0 {
			return nil
		}
		a = blocks[0].(map[string]any)
	}
	return a
}

func edited(a args, path []string, value any) args {
	copied := document.Object(a).Clone()
	holder(copied, path)[path[len(path)-1]] = value
	return args(copied)
}

// otherValues are for the arguments that have no obvious next value.
var otherValues = args{
	"mode": "User", "orchestrator_version": "1.33", "scale_down_mode": "Delete", "vm_size": "Standard_D4s_v5", "os_type": "Windows", "os_sku": "Windows2019",
	"os_disk_type": "Managed", "kubelet_disk_type": "OS", "gpu_instance": "MIG2g", "gpu_driver": "Install", "workload_runtime": "KataVmIsolation",
	"priority": "Spot", "eviction_policy": "Delete", "zones": []string{"3"}, "node_taints": []string{"a=b:NoExecute"}, "allowed_unsafe_sysctls": []string{"kernel.msg*"},
	"cpu_cfs_quota_period": "50ms", "cpu_manager_policy": "none", "topology_manager_policy": "restricted", "transparent_huge_page_enabled": "always",
	"transparent_huge_page_defrag": "never", "protocol": "UDP", "max_surge": "2", "max_unavailable": "50%", "undrainable_node_behavior": "Schedule",
	"node_public_ip_enabled": true, "node_count": 2,
}

func otherValue(name string, value any) any {
	if other, listed := otherValues[name]; listed {
		return other
	}
	switch value := value.(type) {
	case bool:
		return !value
	case float64:
		return value + 1
	case string:
		return value + "2"
	case []any:
		return []any{otherValue("", value[0])}
	default:
		return args{"FirstPartyUsage": "other"}
	}
}

// change finds a sample in which the argument can take another value.
func change(t *testing.T, path []string) (name string, before, after args) {
	t.Helper()
	argument, all := path[len(path)-1], samples(t)
	switch argument {
	case "os_type", "priority", "node_public_ip_enabled":
		return "plain", all["plain"], all["plain"].with(args{argument: otherValues[argument]})
	case "auto_scaling_enabled":
		return "plain", all["plain"], all["plain"].with(args{argument: true, "max_count": 2})
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if value := holder(all[name], path)[argument]; value != nil {
			if after := edited(all[name], path, otherValue(argument, value)); len(fields.NodePool.Validate(decode(t, name, after))) == 0 {
				return name, all[name], after
			}
		}
	}
	t.Fatalf("no sample can change %s", path)
	return "", nil, nil
}

func TestEveryArgumentHasItsDeclaredEffect(t *testing.T) {
	for path, f := range fields.NodePool.Walk() {
		if f.Local || f.IsBlock() || f.Mode == fields.ReadOnly || f.Effect == fields.Replace {
			continue
		}
		t.Run(strings.Join(path, "."), func(t *testing.T) {
			t.Parallel()
			inWorld(t, nil, func(t *testing.T, w *world) {
				name, before, after := change(t, path)
				w.given(name, before)
				was := arm.Canonical(w.pool(name).Get(strings.TrimPrefix(f.Path, "properties.")))
				w.apply(name, after)
				inList := slices.Contains(path, "allowed_host_ports")
				if !inList && was == arm.Canonical(w.pool(name).Get(strings.TrimPrefix(f.Path, "properties."))) {
					t.Errorf("%s is still %s", f.Path, was)
				}
				c := w.cluster()
				rotated, announced := c.MostPools == 3, strings.Contains(w.warnings, "A change to "+path[0])
				if rotated != (f.Effect == fields.Rotate) || (c.Drained > 0) != (f.Effect != fields.None) || announced != (f.Effect != fields.None) {
					t.Errorf("the effect is %q, but there were %d pools, %d nodes were drained, and the plan said:\n%s", f.Effect, c.MostPools, c.Drained, w.warnings)
				}
				w.expectSafe()
				w.expectPools(slices.Sorted(slices.Values([]string{name, "sys"}))...)
			})
		})
	}
}

func TestRemovedArgumentsLeaveAzure(t *testing.T) {
	inWorld(t, nil, func(t *testing.T, w *world) {
		all := samples(t)
		for _, name := range []string{"tuned", "placed", "spot", "win"} {
			w.given(name, all[name])
			w.apply(name, all["plain"])
			for _, path := range []string{
				"kubeletConfig", "linuxOSConfig", "networkProfile", "windowsProfile", "availabilityZones", "tags", "nodeLabels", "nodeTaints",
				"creationData", "hostGroupID", "gpuInstanceProfile", "gpuProfile", "scaleSetPriority", "scaleSetEvictionPolicy", "spotMaxPrice", "maxCount",
			} {
				w.expect(name, path, nil)
			}
		}
		w.expect("win", "osType", "Linux", "osSKU", "Ubuntu")
	})
}

// Azure's own types drop any field that they do not know, and refuse one of the wrong type.
func TestPathsAreAzures(t *testing.T) {
	for name, sample := range samples(t) {
		planned := fields.NodePool.Plan(decode(t, name, sample), cty.NullVal(fields.NodePool.Type()))
		sent := fields.NewPoolDocument(nil, cty.NullVal(planned.Type()), cty.UnknownAsNull(planned))
		// These two are newer than the types' API version. The comparison with azurerm covers them.
		sent.Delete("properties.upgradeSettings.maxUnavailable")
		sent.Delete("properties.upgradeSettings.undrainableNodeBehavior")
		text, _ := json.Marshal(sent)
		var typed armcontainerservice.AgentPool
		if err := json.Unmarshal(text, &typed); err != nil {
			t.Fatal(err)
		}
		kept, _ := json.Marshal(typed)
		want, _ := document.Parse(text)
		got, _ := document.Parse(kept)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("armcontainerservice does not keep the document of %s:\n%s", name, diff)
		}
	}
}

func TestUnknownValuesPassAndAreAnnounced(t *testing.T) {
	inWorld(t, nil, func(t *testing.T, w *world) {
		for name, sample := range samples(t) {
			w.apply(name, sample)
			for _, argument := range append(slices.Collect(maps.Keys(sample)), "temporary_name_for_rotation", "name") {
				config := decode(t, name, sample)
				config = fields.With(config, argument, cty.UnknownVal(config.GetAttr(argument).Type()))
				call := &lifecycle.Call{Config: config}
				_, err := poolResource.Plan(t.Context(), call, w.states[name], fields.NodePool.Plan(config, w.states[name].Value))
				row, _ := fields.NodePool.Row(argument)
				if problems := fields.NodePool.Validate(config); err != nil || len(problems) > 0 || (row.Effect >= fields.Rotate && len(call.Warnings) == 0) {
					t.Errorf("%s with %s unknown: error %v, problems %v, warnings %v", name, argument, err, problems, call.Warnings)
				}
			}
		}
	})
}

func TestMistakesNameTheirArgument(t *testing.T) {
	block := func(a args) []args { return []args{a} }
	sysctl := func(a args) args { return args{"linux_os_config": block(args{"sysctl_config": block(a)})} }
	for i, test := range []struct {
		args
		want string
	}{
		{args{"name": "Web-1"}, "name must be 1 to 12 lower-case"},
		{args{"name": "windows", "os_type": "Windows"}, "name must be at most 6"},
		{args{"kubernetes_cluster_id": "k"}, "kubernetes_cluster_id must be an ID"},
		{args{"auto_scaling_enabled": true}, "auto_scaling_enabled needs max_count"},
		{args{"min_count": 1}, "min_count must be left out"},
		{autoscaled.with(args{"min_count": 16}), "min_count must not be above max_count"},
		{args{"mode": "System", "priority": "Spot"}, `mode "System" is only for Linux pools of regular priority`},
		{args{"mode": "System", "node_count": 0}, "needs a node_count of at least 1"},
		{autoscaled.with(args{"mode": "System", "min_count": 0}), "needs a min_count of at least 1"},
		{args{"os_sku": "Windows2022"}, "os_sku must be of the family"},
		{args{"eviction_policy": "Delete"}, `eviction_policy is only for priority "Spot"`},
		{args{"spot_max_price": 0.5}, `spot_max_price is only for priority "Spot"`},
		{args{"node_taints": []string{"gpu=true"}}, "node_taints must each be key=value:effect"},
		{args{"tags": args{"AzScale-Rotation": "x"}}, "tags must not set azscale-rotation"},
		{args{"priority": "Spot", "upgrade_settings": block(args{"max_surge": "1"})}, "upgrade_settings.max_surge cannot be set on a Spot pool"},
		{args{"upgrade_settings": block(args{"max_surge": "1", "max_unavailable": "1"})}, "max_unavailable cannot be used with max_surge"},
		{args{"kubelet_config": block(args{"container_log_max_line": 3, "container_log_max_files": 3})}, "give only one of them"},
		{sysctl(args{"net_ipv4_ip_local_port_range_min": 2000}), "sysctl_config must have both"},
		{sysctl(args{"net_ipv4_ip_local_port_range_min": 50000, "net_ipv4_ip_local_port_range_max": 40000}), "must not have net_ipv4_ip_local_port_range_min above"},
	} {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			if err := lifecycle.Refuse(fields.NodePool.Validate(decode(t, "a", fixed.with(test.args)))); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}
