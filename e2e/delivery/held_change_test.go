package delivery_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

func TestKilledSurgeOfAHeldChangeEndsAtItsStartingCapacity(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(3, surging("1"))
		m.block("rollout")["enabled"] = false
		m.image("2.0.0")
		m.apply()
		m.block("rollout")["enabled"] = true
		m.killApply(atGrowth)
		w.Skip(10 * time.Minute)
		m.apply()
		w.delivered()
		w.keptCapacity(3)
	})
}

func TestCountOfAHeldChangeIsNotSentOverTheAutoscalers(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(2)
		m.block("rollout")["enabled"] = false
		m.image("2.0.0")
		m.set("instances", 3)
		m.apply()
		m.set("instances", 4)
		m.apply()
		w.Fault("autoscaler=6")
		w.Skip(10 * time.Minute)
		m.block("rollout")["enabled"] = true
		m.stop(false, func(e sandbox.Exchange) bool { return strings.HasSuffix(e.Path, "manualupgrade") }, m.applying)
		m.apply()
		equal(w, "capacity", w.ScaleSet("web").Capacity, 6)
	})
}

func TestAnExtensionsPlanSaysThatItBringsAHeldChangeAlong(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := w.flexible(2, func(m *managed) { m.block("rollout")["enabled"] = false })
		web.set("user_data_base64", "dHdv")
		web.apply()
		agent := w.agent("agent")
		agent.plans(lifecycle.Create)
		agent.warned("held back", "each may restart")

		agent.killApply(atExtensionWrite)
		agent.plans(lifecycle.Create)
		agent.warned("is adopted", "held back")
	})
}

// heldCustomData is a set that leaves its instances to azscale_rollout, and has just been given new custom data.
func (w *world) heldCustomData() (keeper *managed) {
	m := w.web(2, func(m *managed) { m.block("rollout")["enabled"] = false })
	keeper = w.keeper()
	keeper.apply()
	w.Skip(time.Minute)
	m.customData("two")
	m.apply()
	return keeper
}

func TestRolloutResourceKilledBeforeItsLastReimage(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		keeper := w.heldCustomData()
		keeper.killApply(atWrite(3))
		w.Skip(10 * time.Minute)
		keeper.apply()
		w.delivered()
	})
}

func TestRolloutResourceSaysWhenItSkipsAReimage(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.DiskTimeReported: false}, func(w *world) {
		keeper := w.heldCustomData()
		keeper.apply()
		equal(w, "instances with the old custom data", w.ScaleSet("web").Outdated, 2)
		keeper.warned("may lack a change that needs a reimage")

		keeper.block("rollout")["reimage"] = "always"
		keeper.set("triggers", map[string]any{"once": "more"})
		keeper.apply()
		w.delivered()
	})
}

func TestRolloutOffThenOn(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*managed){
		"image":       func(m *managed) { m.image("2.0.0") },
		"custom data": func(m *managed) { m.customData("two") },
	} {
		t.Run(name, func(t *testing.T) {
			inEachWorld(t, func(w *world) {
				m := w.web(3)
				m.block("rollout")["enabled"] = false
				change(m)
				m.apply()
				m.warned("0 will restart, 0 will lose their OS disk, 3 will stay stale", "3 instances left stale")
				equal(w, "outdated", w.ScaleSet("web").Outdated, 3)
				equal(w, "touched", len(w.touched()), 0)
				m.plans(lifecycle.NoChange)

				m.block("rollout")["enabled"] = true
				m.apply()
				m.warned("3 will lose their OS disk")
				equal(w, "disks lost", w.delivered().DisksLost, 3)
				m.plans(lifecycle.NoChange)
			})
		})
	}
}

func TestInstancesBornWithAHeldChangeAreNotCounted(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := w.web(1, func(m *managed) { m.block("rollout")["reimage"] = "never" })
		web.customData("two")
		web.apply()
		time.Sleep(time.Minute)
		w.Must(http.MethodPatch, webID, `{"sku":{"capacity":3}}`)
		web.block("rollout")["reimage"] = "auto"
		web.apply()
		web.warned("of 3 instances, 1 will restart, 1 will lose their OS disk")
		equal(w, "disks lost", w.delivered().DisksLost, 1)
	})
}

func TestARevertedHeldChangeIsNoObstacleToARollback(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(3)
		m.block("rollout")["enabled"] = false
		m.image("2.0.0")
		m.apply()
		m.image("1.0.0")
		m.apply()
		w.Fault("broken-image=3.0.0")
		m.block("rollout")["enabled"] = true
		m.image("3.0.0")
		m.applyFails("and was rolled back")
		set := w.ScaleSet("web")
		equal(w, "the model's image", set.Model.Image, "example:linux:server:1.0.0")
		equal(w, "serving", set.Serving, 3)
		equal(w, "touched", len(w.touched()), 1)
	})
}
