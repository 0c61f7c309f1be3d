package delivery_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/providertest"
)

func stoppingAt(amount string) func(*managed) {
	return func(m *managed) { m.block("rollout")["stop_at"] = amount }
}

func (d *declared) hasStatus(want string) {
	d.w.t.Helper()
	d.w.contains(string(d.entry.State.Attributes), `"rollout_status":"`+want+`"`)
}

var pausedChanges = map[string]struct{ forth, back func(*managed) }{
	"image":       {func(m *managed) { m.image("2.0.0") }, func(m *managed) { m.image("1.0.0") }},
	"custom data": {func(m *managed) { m.customData("two") }, func(m *managed) { m.customData("one") }},
}

func TestStopAtPausesAChangeUntilItIsRaised(t *testing.T) {
	t.Parallel()
	for name, change := range pausedChanges {
		t.Run(name, func(t *testing.T) {
			inEachWorld(t, func(w *world) {
				web := declare(w.webBlock(5, stoppingAt("25%")))
				change.forth(web.managed)
				web.converge("2 will lose their OS disk, 3 will stay stale", "paused by stop_at", "an autoscaler adds")
				web.hasStatus("paused")
				equal(w, "instances without the change", w.ScaleSet("web").Outdated, 3)

				web.set("tags", map[string]any{"team": "shop"})
				web.converge("0 will lose their OS disk")
				web.hasStatus("paused")
				stoppingAt("3")(web.managed)
				web.converge("1 will lose their OS disk, 2 will stay stale")
				equal(w, "instances without the change", w.ScaleSet("web").Outdated, 2)

				time.Sleep(time.Minute)
				w.Must(http.MethodPatch, webID, `{"sku":{"capacity":6}}`)
				time.Sleep(10 * time.Minute)
				delete(web.block("rollout"), "stop_at")
				web.converge("2 will lose their OS disk, 0 will stay stale")
				web.hasStatus("complete")
				equal(w, "disks lost", w.delivered().DisksLost, 5)
			})
		})
	}
}

func TestRevertingAPausedChangeReturnsOnlyTheInstancesThatTookIt(t *testing.T) {
	t.Parallel()
	for name, change := range pausedChanges {
		t.Run(name, func(t *testing.T) {
			inEachWorld(t, func(w *world) {
				web := declare(w.webBlock(5, stoppingAt("2")))
				change.forth(web.managed)
				web.converge()
				took := strings.Join(w.touched(), " ")
				w.Reset()
				change.back(web.managed)
				web.converge("2 will lose their OS disk")
				web.hasStatus("complete")
				equal(w, "instances touched", strings.Join(w.touched(), " "), took)
				w.delivered()

				w.Reset()
				withAgent(`{}`)(web.managed)
				stoppingAt("100%")(web.managed)
				web.converge()
				equal(w, "disks lost to the next change", w.delivered().DisksLost, 0)
			})
		})
	}
}

func TestStopAtHoldsThroughAStoppedApplyAndInASurge(t *testing.T) {
	t.Parallel()
	for name, strategy := range map[string]func(*managed){"in place": func(*managed) {}, "surge": surging("2")} {
		t.Run(name, func(t *testing.T) {
			for write := 2; write <= 5; write++ {
				inEachWorld(t, func(w *world) {
					web := declare(w.webBlock(5, stoppingAt("3"), strategy))
					web.customData("two")
					web.stopApply(write%2 == 0, atWrite(write))
					web.converge()
					web.hasStatus("paused")
					equal(w, "instances without the change", w.ScaleSet("web").Outdated, 2)
					delete(web.block("rollout"), "stop_at")
					web.converge()
					equal(w, "capacity", w.delivered().Capacity, 5)
				})
			}
		})
	}
}

func TestStopAtOnResourcesThatDoNotOwnTheSet(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		resource func(*world) *managed
		change   func(*managed)
	}{
		"extension":         {func(w *world) *managed { return w.agent("agent") }, func(m *managed) { m.set("settings", `{"n":2}`) }},
		"extension secrets": {func(w *world) *managed { return w.agent("agent") }, func(m *managed) { m.set("protected_settings", `{"key":"two"}`) }},
		"fleet":             {(*world).fleet, func(m *managed) { m.set("protected_settings", `{"key":"two"}`) }},
		"azscale_rollout":   {(*world).keeper, func(m *managed) { m.w.Must(http.MethodPatch, webID, otherImage) }},
		"triggers": {(*world).keeper, func(m *managed) {
			m.w.Must(http.MethodPatch, webID, `{"properties":{"virtualMachineProfile":{"osProfile":{"customData":"bmV3"}}}}`)
			m.set("triggers", map[string]any{"data": "new"})
			m.block("rollout")["reimage"] = "always"
		}},
	} {
		t.Run(name, func(t *testing.T) {
			inEachWorld(t, func(w *world) {
				w.taggedSet("web", "web")
				d := declare(c.resource(w))
				stoppingAt("1")(d.managed)
				c.change(d.managed)
				d.converge("1 will stay stale")
				d.hasStatus("paused")
				equal(w, "instances without the change", w.ScaleSet("web").Outdated, 1)
				delete(d.block("rollout"), "stop_at")
				d.converge()
				d.hasStatus("complete")
				equal(w, "upgrades", w.delivered().Upgrades, 2)
			})
		})
	}
}

func TestStopAtIsRefusedWhereAzureMovesTheInstances(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := w.web(3, rolling, stoppingAt("1"))
		web.image("2.0.0")
		web.applyFails("stop_at cannot hold")
		equal(w, "writes", w.Record().Writes, 0)
	})
}

func TestStopAtHoldsForAChangeThatTheReimageSettingCutsShort(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		web := declare(w.webBlock(4, stoppingAt("1"), func(m *managed) { m.block("rollout")["reimage"] = "never" }))
		web.customData("two")
		web.set("sku", "Standard_F4")
		web.converge("1 will restart, 0 will lose their OS disk, 4 will stay stale")
		equal(w, "instances touched", len(w.touched()), 1)
		delete(web.block("rollout"), "stop_at")
		web.converge()
		equal(w, "instances touched", len(w.touched()), 4)
		equal(w, "restarts", w.ScaleSet("web").Restarts, 4)
	})
}

func TestStopAtIsNotSpentOnAnInstanceThatWasDown(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		web := declare(w.webBlock(4, stoppingAt("1"), func(m *managed) { m.block("rollout")["max_unavailable"] = "2" }))
		w.Fault("unhealthy-instance=0")
		time.Sleep(time.Minute)
		web.image("2.0.0")
		web.converge("1 will lose their OS disk")
		equal(w, "instances touched", strings.Join(w.touched(), " "), "1")
	})
}

func TestFixGoesToTheCanaryThatAHaltHasLeftBroken(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		web := w.web(4, stoppingAt("1"), func(m *managed) {
			m.block("rollout")["max_unavailable"], m.block("rollout")["on_failure"] = "2", "halt"
		})
		w.Fault("broken-image=2.0.0")
		web.image("2.0.0")
		web.applyFails("was halted")
		web.image("3.0.0")
		web.apply()
		equal(w, "instances touched", len(w.touched()), 1)
		equal(w, "instances serving", w.ScaleSet("web").Serving, 4)
	})
}

func TestStopAtIsRefusedWithAPolicyThatWouldEndThePause(t *testing.T) {
	t.Parallel()
	automatic := func(m *managed) { m.set("upgrade_mode", "Automatic") }
	for name, isPausedFirst := range map[string]bool{"with the change": false, "during the pause": true} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, nil, func(w *world) {
				web := w.web(3, stoppingAt("1"))
				if web.image("2.0.0"); isPausedFirst {
					web.apply()
					w.Reset()
				}
				automatic(web)
				web.applyFails("stop_at cannot hold")
				equal(w, "writes", w.Record().Writes, 0)
			})
		})
	}
}

func TestStopAtIsRefusedForANewImageUnderAutomaticOSUpgrade(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := w.web(3, stoppingAt("1"), withOSUpgrade)
		web.block("source_image_reference")["sku"] = "other"
		web.applyFails("stop_at cannot hold a new image")
		equal(w, "writes", w.Record().Writes, 0)
	})
}

func TestSettingThatIsUnknownDuringAPauseKeepsThePlanConsistent(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := declare(w.webBlock(2, stoppingAt("1")))
		web.image("2.0.0")
		web.converge()
		web.block("rollout")["enabled"] = providertest.Unknown{Value: false}
		if err := web.run(w.t.Context(), web.save()); err != nil {
			t.Fatal(err)
		}
		web.hasStatus("paused")
	})
}

func TestRolloutResourceTakesALaterModelToThoseThatHaveAPausedOne(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		w.theirSet(2)
		keeper := declare(w.keeper())
		stoppingAt("1")(keeper.managed)
		keeper.set("triggers", map[string]any{"data": "new"})
		keeper.converge()
		w.Must(http.MethodPatch, webID, otherImage)
		keeper.converge("1 will lose their OS disk, 1 will stay stale")
		delete(keeper.block("rollout"), "stop_at")
		keeper.converge()
		w.delivered()
	})
}

func TestRevertOfAPausedChangeReachesThoseThatSomeoneElseGaveIt(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		web := declare(w.webBlock(3, stoppingAt("1")))
		web.customData("two")
		web.converge()
		for _, action := range []string{"/manualupgrade", "/reimage"} {
			w.Must(http.MethodPost, webID+action, `{"instanceIds":["2"]}`)
			time.Sleep(10 * time.Minute)
		}
		web.customData("one")
		web.converge("2 will lose their OS disk")
		w.delivered()
	})
}

func TestPuttingBackWhatHasDriftedIsNoRevert(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := declare(w.webBlock(4, stoppingAt("1")))
		w.Must(http.MethodPatch, webID, otherImage)
		w.Must(http.MethodPost, webID+"/manualupgrade", `{"instanceIds":["0","1","2","3"]}`)
		time.Sleep(10 * time.Minute)
		w.Reset()
		web.converge("3 will stay stale")
		stoppingAt("2")(web.managed)
		web.converge("2 will stay stale")
		equal(w, "instances touched", len(w.touched()), 2)
	})
}

func TestGoingOnWithAFleetsNewSetIsNoRevert(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		fleet := declare(w.fleet())
		w.taggedSet("web", "web")
		stoppingAt("1")(fleet.managed)
		fleet.converge("1 will stay stale")
		fleet.block("rollout")["canary"] = 2
		fleet.converge()
		equal(w, "instances without the extension", w.ScaleSet("web").Outdated, 1)
	})
}

func TestRevertWithAChangeOutsideTheMachineProfileIsNoRevert(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := declare(w.webBlock(4, stoppingAt("1")))
		web.image("2.0.0")
		web.converge()
		web.image("1.0.0")
		web.block("identity")["type"] = "SystemAssigned"
		web.save("3 instances paused")
	})
}

func TestFirstChangeAfterAnImportCanBeReverted(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := declare(w.webBlock(4, stoppingAt("1")))
		web.entry.State, web.entry.Import = providertest.State{}, webID
		web.image("2.0.0")
		web.converge()
		web.image("1.0.0")
		web.converge("waits for health alone")
		web.hasStatus("complete")
		equal(w, "instances touched", len(w.touched()), 1)
	})
}

func TestPausedChangeOutlivesTheTag(t *testing.T) {
	inWorld(t, nil, func(w *world) {
		web := declare(w.webBlock(3, stoppingAt("1")))
		web.customData("two")
		web.converge()
		w.Must(http.MethodPatch, webID, `{"tags":{}}`)
		web.converge()
		delete(web.block("rollout"), "stop_at")
		web.converge("2 will lose their OS disk")
		w.delivered()
	})
}

func TestStopAtWithAChangeOfTheCount(t *testing.T) {
	for name, c := range map[string]struct{ from, to, behind int }{"fewer": {6, 3, 1}, "one more": {4, 5, 3}, "more than the stop": {3, 6, 3}} {
		for _, strategy := range []func(*managed){func(*managed) {}, surging("1")} {
			t.Run(name, func(t *testing.T) {
				inEachWorld(t, func(w *world) {
					web := declare(w.webBlock(c.from, stoppingAt("2"), strategy))
					web.customData("two")
					web.set("instances", c.to)
					web.converge()
					equal(w, "instances without the change", w.ScaleSet("web").Outdated, c.behind)
					web.customData("one")
					web.converge()
					equal(w, "capacity", w.delivered().Capacity, c.to)
				})
			})
		}
	}
}

func TestInstancesThatAPausedChangeAddsMustPassTheGate(t *testing.T) {
	inEachWorld(t, func(w *world) {
		web := w.web(2, stoppingAt("1"))
		w.Fault("broken-image=2.0.0")
		web.image("2.0.0")
		web.set("instances", 4)
		web.applyFails("and was rolled back")
		w.delivered()
	})
}

func TestStopAtOnAFlexibleSet(t *testing.T) {
	inEachWorld(t, func(w *world) {
		m := w.flexible(4, stoppingAt("1"))
		for _, c := range []struct {
			settings, stop string
			behind         int
		}{{`{"n":1}`, "1", 3}, {`{"n":2}`, "2", 2}, {`{"n":2}`, "3", 1}, {`{"n":2}`, "100%", 0}} {
			m.extensions(healthExtension("health"), extensionBlock("agent", c.settings))
			stoppingAt(c.stop)(m)
			m.apply()
			m.plans(lifecycle.NoChange)
			equal(w, "machines without the change at "+c.stop, w.ScaleSet("web").Outdated, c.behind)
			equal(w, "machines touched at "+c.stop, len(w.touched()), 4-c.behind)
		}
	})
}
