package delivery_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/sandbox"
)

func withAgent(settings string) func(*managed) {
	return func(m *managed) { m.extensions(extensionBlock("agent", settings)) }
}

func TestSavedPlanIsRefusedOnceItWouldDoWorse(t *testing.T) {
	t.Parallel()
	automatic := `{"properties":{"upgradePolicy":{"mode":"Automatic"}}}`
	for name, c := range map[string]struct {
		edit         func(*managed)
		patch, named string
	}{
		"an upgrade meets another image": {withAgent(`{"n":2}`), otherImage, "source_image_reference.version"},
		"an upgrade meets another size":  {withAgent(`{"n":2}`), `{"sku":{"name":"Standard_F4"}}`, "sku"},
		"a reimage meets another image":  {func(m *managed) { m.customData("two") }, otherImage, "the configuration does not say"},
		"growth meets another image":     {func(m *managed) { m.set("instances", 3) }, otherImage, "the configuration does not say"},
		"growth has become a scale-in":   {func(m *managed) { m.set("instances", 3) }, `{"sku":{"capacity":5}}`, "would delete 2"},
		"the gate is gone":               {func(m *managed) { m.image("2.0.0") }, automatic, "from Manual to Automatic"},
		"a tag meets an abandoned change": {
			func(m *managed) { m.set("tags", map[string]any{"team": "shop"}) },
			`{"tags":{"azscale-revision":"v1 id=aaaaaaaaaaaa needs=reimage"}}`, "Another run has left a change unfinished",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inEachWorld(t, func(w *world) {
				web := declare(w.webBlock(2, withAgent(`{"n":1}`)))
				c.edit(web.managed)
				plan := web.save()
				w.Must(http.MethodPatch, webID, c.patch)
				web.refuses(plan, c.named)
				web.converge()
			})
		})
	}
}

func TestSavedPlanTakesMoreInstancesThatNeedTheSame(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		web := declare(w.webBlock(2))
		web.image("2.0.0")
		plan := web.save("of 2 instances, 2 will restart, 2 will lose their OS disk")
		w.Must(http.MethodPatch, webID, `{"sku":{"capacity":4}}`)
		time.Sleep(10 * time.Minute)
		if err := web.run(w.t.Context(), plan); err != nil {
			w.t.Fatal(err)
		}
		equal(w, "disks lost", w.delivered().DisksLost, 4)
	})
}

func TestSavedScaleInIsDoneHoweverTheCountHasMovedSince(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := declare(w.webBlock(5))
		web.set("instances", 3)
		plan := web.save("Azure deletes 2 instances")
		w.Must(http.MethodPatch, webID, `{"sku":{"capacity":1}}`)
		w.before = func(exchange sandbox.Exchange) error {
			if exchange.Method == http.MethodPatch {
				w.before = nil
				w.Fault("autoscaler=5")
			}
			return nil
		}
		if err := web.run(w.t.Context(), plan); err != nil {
			w.t.Fatal(err)
		}
		equal(w, "capacity", w.ScaleSet("web").Capacity, 3)
	})
}

func TestSavedPlanIsRefusedOnceAnInstanceThatLagsHasStarted(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		web := declare(w.webBlock(3, withAgent(`{"n":1}`)))
		w.Must(http.MethodPost, webID+"/deallocate", `{"instanceIds":["0"]}`)
		web.image("2.0.0")
		web.converge()
		withAgent(`{"n":2}`)(web.managed)
		plan := web.save("0 will lose their OS disk, 1 will stay stale")
		w.Must(http.MethodPost, webID+"/start", `{"instanceIds":["0"]}`)
		time.Sleep(10 * time.Minute)
		web.refuses(plan, "can now be reached", "1 will lose their OS disk")
		web.converge("1 will lose their OS disk")
		w.delivered()
	})
}

func TestSavedPlansOfOtherResourcesAreHeldToTheirWord(t *testing.T) {
	t.Parallel()
	const larger = `{"sku":{"name":"Standard_F4"}}`
	t.Run("extension", func(t *testing.T) {
		inEachWorld(t, func(w *world) {
			w.theirSet(2)
			agent := declare(w.agent("agent"))
			agent.set("settings", `{"n":2}`)
			plan := agent.save("0 will restart")
			w.Must(http.MethodPatch, webID, larger)
			agent.refuses(plan, "Standard_F4", "2 will restart")
			agent.converge("2 will restart")
		})
	})
	t.Run("azscale_rollout", func(t *testing.T) {
		inEachWorld(t, func(w *world) {
			w.theirSet(2)
			keeper := declare(w.keeper())
			w.Must(http.MethodPatch, webID, larger)
			plan := keeper.save("2 will restart, 0 will lose their OS disk")
			w.Must(http.MethodPatch, webID, otherImage)
			keeper.refuses(plan, "9.0.0", "2 will lose their OS disk")
			keeper.converge("2 will lose their OS disk")
		})
	})
}

func TestSavedCatchUpThatAlwaysReimagesSparesTheDisksThatItLeftAlone(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		w.theirSet(3)
		keeper := declare(w.keeper())
		keeper.block("rollout")["reimage"] = "always"
		plan := keeper.save("0 will lose their OS disk")
		w.Fault("policy")
		keeper.refuses(plan, "written again", "3 will lose their OS disk")
		keeper.converge("3 will lose their OS disk")
	})
}

func TestApplyWithoutRefreshDoesNotRollAnAbandonedChange(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		web := declare(w.webBlock(3))
		before := web.entry.State
		web.image("2.0.0")
		web.stopApply(false, atUpgrade)
		web.entry.State, web.entry.NoRefresh = before, true
		web.image("1.0.0")
		web.set("tags", map[string]any{"team": "shop"})
		web.refuses(web.save(), "the configuration does not say")
		web.entry.NoRefresh = false
		web.converge()
		equal(w, "image", w.delivered().Model.Image, "example:linux:server:1.0.0")
	})
}

func TestPausedChangeIsNoLicenceForAnotherRunsWork(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := declare(w.webBlock(3, stoppingAt("1")))
		web.customData("two")
		web.converge()
		web.set("tags", map[string]any{"team": "shop"})
		plan := web.save("0 will lose their OS disk")
		w.Must(http.MethodPatch, webID, `{"tags":{"azscale-revision":"v1 id=aaaaaaaaaaaa needs=reimage"}}`)
		web.refuses(plan, "Another run has left a change unfinished")
	})
}

func TestSurgeThatOnlyTheStateKnowsOfIsNoBreach(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := declare(w.webBlock(2, surging("1")))
		web.image("2.0.0")
		web.stopApply(false, atGrowth)
		time.Sleep(10 * time.Minute)
		w.Must(http.MethodPatch, webID, `{"tags":{}}`)
		web.image("1.0.0")
		web.converge("too many")
		equal(w, "capacity", w.delivered().Capacity, 2)
	})
}

func TestAPlanWithoutARefreshIsRefusedIfItMissesWhatAStoppedRunWrote(t *testing.T) {
	for argument, value := range map[string]any{"extension": toAny([]map[string]any{extensionBlock("logs", `{}`)}), "instances": 3} {
		inWorld(t, nil, func(w *world) {
			web := declare(w.webBlock(2))
			before := web.config[argument]
			web.set("user_data", "dHdv")
			web.set(argument, value)
			web.stopApply(true, func(e sandbox.Exchange) bool { return strings.HasSuffix(e.Path, "/manualupgrade") })
			web.set(argument, before)
			web.entry.NoRefresh = true
			web.refuses(web.save(), "saved no state")

			web.entry.NoRefresh = false
			web.converge()
			set := w.delivered()
			equal(w, "instances", set.Capacity, 2)
			equal(w, "extensions", running(set.Model), "")
		})
	}
}

func TestApplyWithoutRefreshDoesNotFinishOverAnAbandonedModel(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := declare(w.webBlock(2, func(m *managed) { m.block("rollout")["reimage"] = "never" }))
		before := web.entry.State
		web.image("2.0.0")
		web.stopApply(false, atWrite(1))
		web.entry.State, web.entry.NoRefresh = before, true
		web.image("1.0.0")
		web.customData("two")
		web.refuses(web.save(), "the configuration does not say")
	})
}

func TestSavedPlanThatTrimsASurgeDoesNotScaleInWhatHasBeenAddedSince(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := declare(w.webBlock(4, surging("2")))
		web.image("2.0.0")
		web.set("instances", 3)
		web.stopApply(true, atWrite(3))
		time.Sleep(10 * time.Minute)
		web.image("3.0.0")
		saved := web.save("too many")
		w.Must(http.MethodPatch, webID, `{"sku":{"capacity":8}}`)
		web.refuses(saved, "would delete 5")
	})
}

func TestSavedPlanOfATagIsRefusedOnceTheModelContradictsTheConfiguration(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := declare(w.webBlock(2))
		web.set("tags", map[string]any{"team": "shop"})
		saved := web.save()
		w.theirImage("9.0.0")
		web.refuses(saved, "The model has changed in source_image_reference.version")
	})
}

func TestASavedPlanThatOnlyTidiesUpReplacesNoInstance(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := declare(w.webBlock(2, surging("1")))
		withAgent(`{"n":1}`)(web.managed)
		web.stopApply(true, atWrite(1))
		w.Skip(10 * time.Minute)
		delete(web.config, "extension")
		plan := web.save("0 will lose their OS disk")
		w.addTheirs(webID, `{}`)
		web.refuses(plan, "Instances have fallen behind the model", "2 will be replaced")
	})
}
