package delivery_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

func TestAzuresOwnSurgeIsAnnouncedAsAReplacement(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		web := w.web(3, rolling, func(m *managed) { m.block("rolling_upgrade_policy")["maximum_surge_instances_enabled"] = true })
		before := liveIDs(w.ScaleSet("web"))
		web.customData("two")
		withAgent(`{}`)(web)
		web.apply()
		web.warned("3 will lose their OS disk, 0 will stay stale, 3 will be replaced", "Rolling mode with surge")
		equal(w, "the instances are the same", liveIDs(w.delivered()) == before, false)
	})
}

func TestChangedTriggersAreAnnouncedAtTheirWorst(t *testing.T) {
	t.Parallel()
	for reimage, impact := range map[string]string{"auto": "3 will restart, 3 will lose their OS disk", "never": "3 will restart, 0 will lose their OS disk"} {
		inWorld(t, nil, func(w *world) {
			w.theirSet(3)
			m := w.keeper()
			m.block("rollout")["reimage"] = reimage
			keeper := declare(m)
			keeper.set("triggers", map[string]any{"image": "9.0.0"})
			plan := keeper.save(impact, "worst case")
			w.Must(http.MethodPatch, webID, otherImage)
			if err := keeper.run(w.t.Context(), plan); err != nil {
				w.t.Fatal(err)
			}
			equal(w, "disks were lost", w.ScaleSet("web").DisksLost == 3, reimage == "auto")
		})
	}
}

func TestTimeoutWithoutRoomForARollbackIsWarnedOf(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := declare(w.webBlock(1))
		web.image("2.0.0")
		for timeout, isTooShort := range map[string]bool{"10m": true, "20m": true, "1h": false} {
			web.set("timeouts", map[string]any{"update": timeout})
			equal(w, "a warning for "+timeout, strings.Contains(web.save().Warnings.String(), "leaves no room"), isTooShort)
		}
	})
}

func TestPlanAllowsForARestartOnNewUserData(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(1)
		m.set("user_data", "dHdv")
		m.plans(lifecycle.Update)
		m.warned("0 will restart", "each may restart")
	})
}

func TestPlanCountsTheStoppedDisksThatAzureReplaces(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(3, rolling)
		w.Must(http.MethodPost, webID+"/deallocate", `{"instanceIds":["0"]}`)
		m.image("2.0.0")
		m.apply()
		m.warned("3 will lose their OS disk, 0 will stay stale")
		equal(w, "disks lost", w.ScaleSet("web").DisksLost, 3)
	})
}

func TestResumedPlanCountsWhatAzureMayStillDo(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(2, rolling, func(m *managed) { m.block("rollout")["reimage"] = "never" })
		m.image("2.0.0")
		m.killApply(atWrite(1))
		m.plans(lifecycle.Update)
		m.warned("1 will lose their OS disk")
	})
}

func TestPlanCountsAnInstanceWhoseUpgradeMayYetNeedAReimage(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.ImageUpgradeReplacesDisk: false}, func(w *world) {
		m := w.web(2)
		m.image("2.0.0")
		m.killApply(atUpgrade)
		m.apply()
		m.warned("2 will restart, 2 will lose their OS disk")
		equal(w, "disks lost", w.delivered().DisksLost, 2)
	})
}

func TestRevertCountsWhatAzuresRollingUpgradeHasYetToReach(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(5, rolling)
		w.Fault("slow-boot=1m")
		m.image("2.0.0")
		m.killApply(atWrite(1))
		m.image("1.0.0")
		for range 12 {
			time.Sleep(10 * time.Second)
			m.plans(lifecycle.Update)
			m.warned("5 will lose their OS disk")
		}
	})
}

func TestScaleInIsAnnounced(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(3)
		m.set("instances", 1)
		m.apply()
		m.warned("No instance that stays is touched", "Azure deletes 2 instances, disks included")
		equal(w, "instances", w.delivered().Capacity, 1)
	})
}

func TestReplacementIsAnnounced(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(3)
		m.set("admin_username", "other")
		m.plans(lifecycle.Replace)
		m.warned("web will be replaced: every instance goes at once", "admin_username", "destroyed: 3")
	})
}

func TestOthersStalenessIsNoDiffButIsAnnounced(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(2)
		w.Must(http.MethodPut, webID+"/extensions/theirs", `{"properties":{"publisher":"Other","type":"Agent","typeHandlerVersion":"1.0"}}`)
		w.Skip(time.Minute)
		m.plans(lifecycle.NoChange)
		m.set("sku", "Standard_F4")
		m.plans(lifecycle.Update)
		m.warned("will get more than this change", "extension theirs")
	})
}

func TestInstancesThatCannotTakeTheChangeAreNamed(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(20)
		w.Must(http.MethodPut, webID+"/virtualMachines/1", `{"properties":{"protectionPolicy":{"protectFromScaleSetActions":true}}}`)
		w.Must(http.MethodPost, webID+"/virtualMachines/2/deallocate", nil)
		w.Fault("unhealthy-instance=3", "vanishing-instance=4")
		m.image("2.0.0")
		m.apply()
		m.warned("18 will lose their OS disk, 2 will stay stale", "(protected from scale set actions): instance 1",
			"(stopped): instance 2", "still unhealthy", "instance 3")
		equal(w, "outdated", w.ScaleSet("web").Outdated, 2)
		equal(w, "the protected instance was touched", slices.Contains(w.touched(), "1"), false)
		m.plans(lifecycle.NoChange)
	})
}

func TestChangedTriggersNameTheirWorkWhereNoInstanceCanTakeIt(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		w.theirSet(0)
		keeper := declare(w.keeper())
		keeper.set("triggers", map[string]any{"image": "9.0.0"})
		keeper.save("0 will lose their OS disk", "Needs a new OS disk, at worst")
	})
}

func TestPlanNamesTheSettingThatCostsADisk(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(1, withAgent(`{"n":1}`))
		m.block("rollout")["reimage"] = "always"
		withAgent(`{"n":2}`)(m)
		m.plans(lifecycle.Update)
		m.warned(`Needs a new OS disk, since rollout.reimage is "always".`)
	})
}
