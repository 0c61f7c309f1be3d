package nodepool_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
)

var tagged = fixed.with(args{"tags": args{"team": "web"}})

// savePlan plans the pool "a" from a state, and returns the way to apply that plan later.
func (w *world) savePlan(state lifecycle.State, a args) (apply func() error) {
	w.t.Helper()
	config := decode(w.t, "a", a)
	plan, err := lifecycle.PlanChange(w.t.Context(), poolResource, &lifecycle.Call{Azure: w.connect(), Config: config}, state)
	if err != nil {
		w.t.Fatal(err)
	}
	return func() error {
		_, err := lifecycle.ApplyChange(w.t.Context(), poolResource, &lifecycle.Call{Azure: w.connect(), Config: config}, state, plan.Value)
		return err
	}
}

func TestAStalePlanDoesNothingWorseThanItSaid(t *testing.T) {
	applies := func(a args) func(*world) { return func(w *world) { w.apply("a", a) } }
	for name, c := range map[string]struct {
		planned   args
		meanwhile func(*world)
		refusal   string
	}{
		"a rotation":        {tagged, applies(fixed.with(biggerDisk)), "has set os_disk_size_gb"},
		"a third value":     {fixed.with(biggerDisk), applies(fixed.with(args{"os_disk_size_gb": 200})), "has set os_disk_size_gb"},
		"an upgrade":        {tagged, applies(fixed.with(args{"os_sku": "AzureLinux"})), "has set os_sku"},
		"a taint undone":    {tagged, func(w *world) { w.edit("a", "nodeTaints", []any{"k=v:NoSchedule"}) }, "has set node_taints"},
		"the autoscaler":    {tagged, applies(autoscaled), "auto_scaling_enabled"},
		"a scale-in":        {fixed.with(args{"node_count": 4}), func(w *world) { w.edit("a", "count", 9) }, "would remove 5 where the plan removed none"},
		"abandoned work":    {tagged, func(w *world) { w.killAt(2, map[string]args{"a": fixed.with(biggerDisk)}) }, "step 2 of 4"},
		"a deletion":        {tagged, func(w *world) { w.Send(http.MethodDelete, clusterID+"/agentPools/a", nil) }, "Azure is deleting a"},
		"more to rotate":    {fixed.with(biggerDisk), func(w *world) { w.edit("a", "count", 5) }, ""},
		"more to remove":    {fixed.with(args{"node_count": 2}), func(w *world) { w.edit("a", "count", 5) }, ""},
		"the same change":   {fixed.with(biggerDisk), applies(fixed.with(biggerDisk)), ""},
		"another's own tag": {tagged, func(w *world) { w.edit("a", "tags.audit", "seen") }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, nil, func(t *testing.T, w *world) {
				w.given("a", fixed)
				apply := w.savePlan(w.states["a"], c.planned)
				c.meanwhile(w)
				w.Reset()
				if err := apply(); c.refusal != "" {
					w.contains(fmt.Sprint(err), "changed since the plan was made", c.refusal, "Plan again")
					w.expectWrites()
				} else if err != nil {
					t.Fatal(err)
				}
				w.apply("a", c.planned)
				w.expectPools("a", "sys")
			})
		})
	}
}

func TestAPlanForAFailedUpdateDoesNotFinishARotation(t *testing.T) {
	inWorld(t, nil, func(_ *testing.T, w *world) {
		w.given("a", fixed)
		w.Fault("allocation-failure=Standard_D2s_v5")
		w.applyFails(fixed.with(args{"node_count": 5}))
		w.ClearFaults()
		apply := w.savePlan(w.states["a"], fixed)
		w.killAt(1, map[string]args{"a": fixed.with(biggerDisk)})
		w.Reset()
		w.contains(fmt.Sprint(apply()), "changed since the plan was made")
		w.expectWrites()
	})
}

func TestNodesThatGoAreCountedInThePlan(t *testing.T) {
	inWorld(t, nil, func(_ *testing.T, w *world) {
		w.given("a", fixed)
		w.edit("a", "count", 9)
		w.expectPlan("a", fixed.with(args{"node_count": 4}), lifecycle.Update, "will lose 5 nodes")
		w.expectPlan("a", autoscaled.with(args{"max_count": 8}), lifecycle.Update, "will lose 1 node")
		// Terraform plans a tainted pool with no prior state.
		delete(w.states, "a")
		w.expectPlan("a", fixed, lifecycle.Create, "exists already", "9 nodes will be deleted first")
	})
}

func TestRevertingAScaleOutThatDoesNotShowYetIsAnnouncedAndDone(t *testing.T) {
	inWorld(t, nil, func(t *testing.T, w *world) {
		w.given("a", fixed)
		died := lifecycle.State{Value: w.states["a"].Value}
		w.killAt(1, map[string]args{"a": fixed.with(args{"node_count": 5})})
		w.states["a"] = died
		w.expectPlan("a", fixed, lifecycle.Update, "may lose nodes")
		refreshed, err := poolResource.Read(t.Context(), &lifecycle.Call{Azure: w.connect()}, died)
		if err != nil {
			t.Fatal(err)
		}
		apply := w.savePlan(refreshed, fixed)
		time.Sleep(10 * time.Minute)
		if err := apply(); err != nil {
			t.Fatal(err)
		}
		w.expect("a", "count", 3)
	})
}

func TestAnUnknownValueIsAnnouncedAtItsWorst(t *testing.T) {
	want := map[string]string{"orchestrator_version": "may rotate", "node_network_profile": "may rotate"}
	for _, name := range []string{"node_count", "auto_scaling_enabled", "max_count"} {
		want[name] = "may lose nodes"
	}
	for _, row := range fields.NodePool.Table {
		if text, disrupts := map[fields.Effect]string{fields.Rotate: "may rotate", fields.Replace: "will be replaced"}[row.Effect]; disrupts {
			want[row.Name] = text
		}
	}
	inWorld(t, nil, func(t *testing.T, w *world) {
		w.given("a", fixed)
		for name, text := range want {
			config := decode(t, "a", fixed)
			call := &lifecycle.Call{Config: fields.With(config, name, cty.UnknownVal(config.GetAttr(name).Type()))}
			_, err := lifecycle.PlanChange(t.Context(), poolResource, call, w.states["a"])
			if got := fmt.Sprint(call.Warnings); err != nil || !strings.Contains(got, text) || !strings.Contains(got, "3 nodes") {
				t.Errorf("with %s unknown, the plan has the error %v and says %s, want %q", name, err, got, text)
			}
		}
	})
}

func TestAPoolThatAzureIsDeletingIsCreatedAnew(t *testing.T) {
	for _, inState := range []bool{true, false} {
		eachWay(t, func(_ *testing.T, w *world) {
			w.given("a", on("1.32"))
			w.Send(http.MethodDelete, clusterID+"/agentPools/a", nil)
			if inState {
				w.expectPlan("a", on("1.32"), lifecycle.Update, "Azure is deleting node pool a")
			} else {
				delete(w.states, "a")
			}
			w.apply("a", on("1.32"))
			time.Sleep(time.Hour)
			w.expectPools("a", "sys")
			w.expect("a", "count", 3, "orchestratorVersion", "1.32")
		})
	}
}
