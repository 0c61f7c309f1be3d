package delivery_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/catchup"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

func (w *world) keeper() *managed {
	return w.manage(catchup.Resource{}, fmt.Sprintf(`{"virtual_machine_scale_set_id": %q}`, webID))
}

func TestRolloutResourceKeepsInstancesCurrent(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		w.theirSet(5)
		m := w.keeper()
		m.apply()
		equal(w, "writes for a current set", w.Record().Writes, 0)

		w.Must(http.MethodPatch, webID, `{"properties":{"virtualMachineProfile":{"storageProfile":{"imageReference":{"version":"2.0.0"}}}}}`)
		m.plans(lifecycle.Update)
		m.warned("5 will lose their OS disk", "differs in image")
		m.killApply(atWrite(2))
		m.apply()
		set := w.delivered()
		equal(w, "disks lost", set.DisksLost, 5)
		equal(w, "most down", set.MostUnavailable, 1)
		m.plans(lifecycle.NoChange)

		w.Reset()
		m.destroy()
		equal(w, "writes for a destroy", w.Record().Writes, 0)
	})
}

func TestRolloutResourceDeliversWhatATriggerStandsFor(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		w.theirSet(2)
		m := w.keeper()
		m.block("rollout")["reimage"] = "always"
		m.apply()
		w.Must(http.MethodPatch, webID, `{"properties":{"virtualMachineProfile":{"osProfile":{"customData":"dHdv"}}}}`)
		m.set("triggers", map[string]any{"custom_data": "two"})
		m.apply()
		equal(w, "disks lost", w.delivered().DisksLost, 2)
		equal(w, "a warning of a repeat", strings.Contains(m.warnings(), "repeated"), false)
		m.plans(lifecycle.NoChange)
	})
}

func TestRolloutResourceStopsABrokenModelAtTheCanaryEveryTime(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		w.theirSet(10)
		m := w.keeper()
		m.apply()
		w.Fault("broken-image=2.0.0")
		w.Must(http.MethodPatch, webID, `{"properties":{"virtualMachineProfile":{"storageProfile":{"imageReference":{"version":"2.0.0"}}}}}`)
		m.applyFails("was halted", "instance 0")
		m.applyFails("was halted", "instance 0")
		equal(w, "touched", len(w.touched()), 1)
	})
}

func TestCatchingUpJudgesTheInstanceThatAKilledRunLeftBusy(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		w.theirSet(1)
		m := w.keeper()
		m.apply()
		w.Fault("broken-image=9.0.0")
		w.Must(http.MethodPatch, webID, otherImage)
		m.killApply(atWrite(1))
		m.applyFails("instance 0")
	})
}

func TestCatchingUpKnowsAFailedCanaryThatIsStaleAgain(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		w.theirSet(4)
		m := w.keeper()
		m.block("rollout")["max_unavailable"] = "2"
		m.apply()
		w.Fault("broken-image=9.0.0")
		w.Must(http.MethodPatch, webID, otherImage)
		m.applyFails("instance 0")
		w.Fault("policy")
		m.applyFails("instance 0")
		equal(w, "disks lost", w.ScaleSet("web").DisksLost, 1)
	})
}

func TestCatchingUpReimagesAnInstanceWhoseUpgradeDidNotInstallTheImage(t *testing.T) {
	for _, pause := range []time.Duration{0, time.Hour} {
		inWorld(t, switches.Settings{switches.ImageUpgradeReplacesDisk: false}, func(w *world) {
			w.theirSet(1)
			m := w.keeper()
			m.apply()
			w.Must(http.MethodPatch, webID, otherImage)
			m.killApply(atWrite(1))
			w.Skip(pause)
			m.apply()
			m.warned("1 will lose their OS disk")
			equal(w, "disks lost", w.delivered().DisksLost, 1)
		})
	}
}

func TestAForcedReimageKnowsAFailedCanaryThatIsStaleAgain(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		w.theirSet(4)
		m := w.keeper()
		m.block("rollout")["max_unavailable"], m.block("rollout")["reimage"] = "2", "always"
		m.apply()
		w.Fault("broken-custom-data=two")
		w.Must(http.MethodPatch, webID, `{"properties":{"virtualMachineProfile":{"osProfile":{"customData":"dHdv"}}}}`)
		m.set("triggers", map[string]any{"custom_data": "two"})
		m.applyFails("instance 0")
		w.Fault("policy")
		m.applyFails("instance 0")
		w.theirImage("2.0.0")
		m.applyFails("instance 0")
		equal(w, "serving", w.ScaleSet("web").Serving, 3)
	})
}

func TestANewSizeDoesNotExcuseTheCanaryOfABrokenImage(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		w.theirSet(10)
		m := w.keeper()
		m.apply()
		w.Fault("broken-image=2.0.0")
		w.theirImage("2.0.0")
		m.applyFails("was halted")
		w.Must(http.MethodPatch, webID, `{"sku":{"name":"Standard_F16"}}`)
		m.applyFails("was halted", "instance 0")
		equal(w, "touched", len(w.touched()), 1)
	})
}
