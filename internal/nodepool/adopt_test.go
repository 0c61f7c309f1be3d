package nodepool_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/fields/fieldstest"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/nodepool"
)

func (w *world) importPool(name string) (err error) {
	w.states[name], err = poolResource.Import(w.t.Context(), &lifecycle.Call{Azure: w.connect()}, clusterID+"/agentPools/"+name)
	return err
}

func (w *world) givenImported(name string, a args) {
	w.t.Helper()
	w.given(name, a)
	if err := w.importPool(name); err != nil {
		w.t.Fatal(err)
	}
}

func TestThePlanAfterAnImportIsEmpty(t *testing.T) {
	all, plain := samples(), fieldstest.Named(fields.NodePool, "plain")
	for name, f := range fieldstest.Rows(fields.NodePool) {
		if f.Mode == fields.Required || strings.Contains(name, ".") {
			continue
		}
		for _, empty := range fieldstest.Empties(f) {
			if sample := plain.With(name, empty); sample.IsValid() {
				name := fmt.Sprint("e", len(all))
				all[name] = args(sample.With("name", name).Body)
			}
		}
	}
	all["usual"] = args(plain.With("name", "usual").With("kubelet_config", document.Object{"cpu_manager_policy": "none"}).With("upgrade_settings", document.Object{"max_surge": "10%"}).Body)
	all["zero"] = paced(args{"max_surge": "1", "drain_timeout_in_minutes": 0, "node_soak_duration_in_minutes": 0})
	eachWay(t, func(t *testing.T, w *world) {
		for name, sample := range all {
			w.givenImported(name, sample)
			local := &lifecycle.Local{Resource: poolResource, Azure: w.connect(), State: w.states[name]}
			if action, err := local.Plan(t.Context(), configOf(name, sample)); err != nil || action != lifecycle.NoChange || len(local.Warnings) > 0 {
				t.Errorf("%v: %s, %v, %v", sample, action, err, local.Warnings)
			}
		}
	})
}

func TestAnImportReadsTheUpgradeSettings(t *testing.T) {
	eachWay(t, func(t *testing.T, w *world) {
		w.givenImported("a", paced(args{"max_surge": "33%", "drain_timeout_in_minutes": 45}))
		if surge := fields.Text(w.states["a"].Value.GetAttr("upgrade_settings").AsValueSlice()[0], "max_surge"); surge != "33%" {
			t.Errorf("max_surge is %q", surge)
		}
		w.expectPlan("a", fixed, lifecycle.Update, "they stay in Azure: max_surge, drain_timeout_in_minutes.")
		w.apply("a", paced(args{"max_surge": "10%"}))
		w.expect("a", "upgradeSettings.maxSurge", "10%", "upgradeSettings.drainTimeoutInMinutes", 45)
	})
}

func TestImportedLabelsThatNoConfigurationNamesStay(t *testing.T) {
	inWorld(t, nil, func(_ *testing.T, w *world) {
		w.givenImported("a", fixed.with(args{"node_labels": args{"theirs": "1"}}))
		w.expectPlan("a", fixed, lifecycle.NoChange)
		w.apply("a", fixed.with(args{"node_count": 4}))
		w.apply("a", fixed.with(biggerDisk))
		w.expect("a", "nodeLabels.theirs", "1")
	})
}

func TestImport(t *testing.T) {
	eachWay(t, func(t *testing.T, w *world) {
		for name, sample := range samples() {
			w.given(name, sample)
			w.edit(name, "tags.theirs", "1")
			w.Reset()
			if err := w.importPool(name); err != nil {
				t.Fatal(err)
			}
			w.apply(name, sample)
			w.contains(w.warnings, `tags["theirs"]`)
			w.expectWrites()
		}

		w.killAt(3, map[string]args{"plain": fixed})
		w.contains(fmt.Sprint(w.importPool("plaintmp")), "Import plain instead")
		w.contains(fmt.Sprint(w.importPool("nothing")), "no pool named nothing")
		if err := w.importPool("PLAIN/\n"); err != nil {
			t.Errorf("an ID as people paste it: %v", err)
		}
		if err := w.importPool("plain"); err != nil {
			t.Fatal(err)
		}
		w.expectPlan("plain", fixed, lifecycle.Update, "unfinished work")
	})
}

func TestAMoveFromAzurermWritesNothing(t *testing.T) {
	eachWay(t, func(t *testing.T, w *world) {
		tuned := fixed.with(args{"kubelet_config": []args{{"pod_max_pid": 500}}})
		w.given("a", tuned)
		// azurerm's state has zeros and empty strings for null, and a block for Azure's default surge.
		source := configOf("a", fixed.with(args{
			"id": clusterID + "/agentPools/a", "min_count": 0, "max_count": 0, "eviction_policy": "", "temporary_name_for_rotation": "", "zones": []string{},
			"kubelet_config":   []args{{"pod_max_pid": 500, "image_gc_high_threshold": 0, "cpu_manager_policy": "", "cpu_cfs_quota_enabled": true}},
			"upgrade_settings": []args{{"max_surge": "10%", "max_unavailable": "", "drain_timeout_in_minutes": 0}},
		}))
		if state, err := poolResource.Move("azurerm_kubernetes_cluster", []byte(source)); err != nil || state.Exists() {
			t.Errorf("a cluster was taken for a pool: %v", err)
		}
		var err error
		if w.states["a"], err = poolResource.Move("azurerm_kubernetes_cluster_node_pool", []byte(source)); err != nil {
			t.Fatal(err)
		}
		w.expectPlan("a", tuned, lifecycle.NoChange)
		w.apply("a", tuned.with(args{"temporary_name_for_rotation": "spare"}))
		w.expectWrites()
	})
}

func TestARotatingPoolIsListedOnceUnderItsOwnName(t *testing.T) {
	for write := 1; write <= 5; write++ {
		inWorld(t, nil, func(t *testing.T, w *world) {
			w.given("a", fixed)
			w.killAt(write, map[string]args{"a": fixed.with(biggerDisk)})
			w.Skip(time.Hour)
			ids, err := nodepool.Resource{}.List(t.Context(), &lifecycle.Call{Azure: w.connect()}, cty.NullVal(fields.NodePoolFilter.Type()))
			if want := []string{clusterID + "/agentPools/a", clusterID + "/agentPools/sys"}; err != nil || !slices.Equal(ids, want) {
				t.Errorf("after write %d: %v, %v", write, ids, err)
			}
		})
	}
}
