package delivery_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

// follower is azscale_rollout as migrate --beside writes it, once applied.
func (w *world) follower() *managed {
	m := w.keeper()
	m.set("only_on_change", true)
	m.set("restore_on_failure", true)
	m.block("rollout")["reimage"] = "always"
	m.apply()
	return m
}

func (w *world) theirImage(version string) {
	w.Must(http.MethodPatch, webID, `{"properties":{"virtualMachineProfile":{"storageProfile":{"imageReference":{"version":"`+version+`"}}}}}`)
}

func (w *world) theirData(encoded string) {
	w.Must(http.MethodPatch, webID, `{"properties":{"virtualMachineProfile":{"osProfile":{"customData":"`+encoded+`"}}}}`)
}

func TestAFollowerTouchesNothingUntilTheModelChanges(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		w.theirSet(3)
		w.theirImage("2.0.0")
		m := w.follower()
		m.warned("3 instances stale already")
		m.plans(lifecycle.NoChange)
		for _, change := range []string{`{"tags": {"team": "blue"}}`, `{"sku": {"capacity": 4}}`, `{"tags": {"team": "green"}}`} {
			w.Must(http.MethodPatch, webID, change)
			m.apply()
			m.plans(lifecycle.NoChange)
		}
		equal(w, "touched", len(w.touched()), 0)
		equal(w, "tags", len(w.Send(http.MethodGet, webID, nil).Body.Doc("tags")), 1)

		w.theirImage("3.0.0")
		m.apply()
		equal(w, "disks lost", w.delivered().DisksLost, 4)
	})
}

func TestAFollowerDeliversCustomDataThroughAKillAnywhere(t *testing.T) {
	t.Parallel()
	for write := 1; write <= 8; write++ {
		inWorld(t, nil, func(w *world) {
			w.theirSet(3)
			m := w.follower()
			// The tag hides that a secret has changed too.
			w.Must(http.MethodPatch, webID, `{"tags": {"release": "2"}}`)
			w.theirData("dHdv")
			m.killApply(atWrite(write))
			m.apply()
			equal(w, "disks lost", w.delivered().DisksLost, 3)
			m.plans(lifecycle.NoChange)
		})
	}
}

func TestAFollowerWarnsWhereATagCouldHideASecret(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.TagWriteMarksStale: true}, func(w *world) {
		w.theirSet(2)
		m := w.follower()
		w.Must(http.MethodPatch, webID, `{"tags": {"team": "blue"}}`)
		m.apply()
		m.warned("only its tags are seen to have changed")
		w.theirData("dHdv")
		m.apply()
		equal(w, "disks lost", w.delivered().DisksLost, 2)
	})
}

func TestAFollowerKeepsDisksForAnothersExtension(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		w.theirSet(2)
		m := w.follower()
		w.Fault("policy")
		m.apply()
		equal(w, "disks lost", w.delivered().DisksLost, 0)
	})
}

func TestABrokenModelIsRestored(t *testing.T) {
	t.Parallel()
	for _, killed := range []bool{false, true} {
		t.Run(map[bool]string{false: "whole", true: "killed"}[killed], func(t *testing.T) {
			inEachWorld(t, func(w *world) {
				w.theirSet(5)
				m, good := w.follower(), w.ScaleSet("web").Model.Image
				w.Fault("broken-image=2.0.0")
				if w.theirImage("2.0.0"); killed {
					m.killApply(atWrite(1))
				}
				m.applyFails("failed and was rolled back", "instance 0")
				set := w.ScaleSet("web")
				equal(w, "image", set.Model.Image, good)
				equal(w, "behind", set.Outdated, 0)
				equal(w, "serving", set.Serving, 5)
				equal(w, "touched", strings.Join(w.touched(), " "), "0")
				m.plans(lifecycle.NoChange)
			})
		})
	}
}

func TestBrokenCustomDataHaltsAtTheCanaryUntilItIsReverted(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		w.theirSet(5)
		m := w.follower()
		w.Fault("broken-custom-data=bad")
		w.theirData("YmFk")
		for range 2 {
			m.applyFails("was halted", "Azure never returns")
			equal(w, "touched", len(w.touched()), 1)
		}
		w.theirData("dHdv")
		m.apply()
		set := w.delivered()
		equal(w, "most down", set.MostUnavailable, 1)
		equal(w, "custom data", set.Live()[4].Runs.CustomData, record.Digest("two"))
	})
}

func TestAModelThatACheckRefusesIsRestored(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		w.theirSet(2)
		m, good := w.follower(), w.ScaleSet("web").Model.Image
		m.block("rollout")["metric_check"] = []any{map[string]any{"name": "Percentage CPU", "max": -1}}
		w.Skip(10 * time.Minute)
		w.theirImage("2.0.0")
		m.applyFails("was not started")
		equal(w, "image", w.ScaleSet("web").Model.Image, good)
		equal(w, "touched", len(w.touched()), 0)
	})
}

func TestAFollowerSparesInstancesThatWereBornWithTheChange(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		w.theirSet(2)
		m := w.follower()
		w.Must(http.MethodPatch, webID, `{"sku":{"capacity":4},"properties":{"virtualMachineProfile":{"osProfile":{"customData":"dHdv"}}}}`)
		m.apply()
		equal(w, "disks lost", w.delivered().DisksLost, 2)

		w.Must(http.MethodDelete, webID, nil)
		w.theirSet(2)
		m.apply()
		equal(w, "touched in a set that was made anew", len(w.touched()), 0)
	})
}

func TestAFollowerPausesAndGoesOn(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*world){"image": func(w *world) { w.theirImage("2.0.0") }, "data": func(w *world) { w.theirData("dHdv") }} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, nil, func(w *world) {
				w.theirSet(5)
				m := w.follower()
				m.block("rollout")["stop_at"] = "2"
				m.apply()
				change(w)
				m.apply()
				equal(w, "disks lost at the stop", w.ScaleSet("web").DisksLost, 2)
				m.plans(lifecycle.NoChange)
				delete(m.block("rollout"), "stop_at")
				m.apply()
				equal(w, "disks lost", w.delivered().DisksLost, 5)
				m.plans(lifecycle.NoChange)
			})
		})
	}
}

func TestAFollowerFinishesAfterItsProviderHasDied(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		w.theirSet(3)
		m := w.keeper()
		m.set("only_on_change", true)
		m.block("rollout")["reimage"] = "always"
		follower := declare(m)
		w.theirData("dHdv")
		follower.stopApply(true, atUpgrade)
		follower.converge()
		equal(w, "disks lost", w.delivered().DisksLost, 3)
	})
}

func TestAFollowerOfAFlexibleSet(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		w.flexible(3, func(m *managed) { m.block("rollout")["enabled"] = false })
		m := w.follower()
		w.Reset()
		w.Must(http.MethodPatch, webID, `{"tags": {"team": "blue"}}`)
		m.plans(lifecycle.NoChange)
		w.theirData("dHdv")
		m.set("triggers", map[string]any{"custom_data": "dHdv"})
		m.apply()
		equal(w, "disks lost", w.delivered().DisksLost, 3)
		w.Fault("broken-image=2.0.0")
		w.theirImage("2.0.0")
		m.applyFails("and was rolled back")
		equal(w, "serving", w.ScaleSet("web").Serving, 3)
		m.plans(lifecycle.NoChange)
	})
}
