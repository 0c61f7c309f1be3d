package delivery_test

import (
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

func rolling(m *managed) {
	m.set("upgrade_mode", "Rolling")
	policy := m.block("rolling_upgrade_policy")
	policy["max_batch_instance_percent"], policy["pause_time_between_batches"] = 20, "PT0S"
	policy["max_unhealthy_instance_percent"], policy["max_unhealthy_upgraded_instance_percent"] = 40, 20
}

func TestRollingModeIsWaitedFor(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(5, rolling)
		m.image("2.0.0")
		m.apply()
		m.warned("5 will lose their OS disk", "Rolling mode")
		equal(w, "disks lost", w.delivered().DisksLost, 5)
		m.plans(lifecycle.NoChange)
	})
}

func TestRollingModeFailureIsReportedAndThenFixed(t *testing.T) {
	t.Parallel()
	// Azure's own gate sees a broken image only if its upgrade installs it.
	inWorld(t, nil, func(w *world) {
		m := w.web(5, rolling)
		w.Fault("broken-image=2.0.0")
		m.image("2.0.0")
		m.applyFails("was halted", "MaxUnhealthyUpgradedInstancePercentExceeded")
		m.applyFails("was halted", "instance 0")
		equal(w, "touched", len(w.touched()), 1)

		m.image("3.0.0")
		m.apply()
		w.delivered()
	})
}

func TestRollingModeGetsCustomDataInGatedBatches(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(3, rolling)
		m.customData("two")
		m.apply()
		m.warned("Rolling mode", "azscale does afterwards. A canary of 1")
		set := w.delivered()
		equal(w, "custom data", set.Model.CustomData, record.Digest("two"))
		equal(w, "most down", set.MostUnavailable, 1)
	})
}

func TestUpgradePolicyChangesInPlace(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(3)
		for _, change := range []func(*managed){
			rolling,
			func(m *managed) { m.block("rolling_upgrade_policy")["max_batch_instance_percent"] = 30 },
			func(m *managed) { m.set("rolling_upgrade_policy", nil); m.set("upgrade_mode", "Manual") },
		} {
			change(m)
			m.plans(lifecycle.Update)
			m.apply()
			m.plans(lifecycle.NoChange)
		}
		equal(w, "restarts", w.delivered().Restarts, 0)
	})
}

func TestSwitchToAutomaticWaitsForTheGatedRollout(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(5)
		m.set("upgrade_mode", "Automatic")
		m.image("2.0.0")
		m.apply()
		set := w.delivered()
		equal(w, "mode", set.UpgradeMode, "Automatic")
		equal(w, "most down", set.MostUnavailable, 1)

		m.image("3.0.0")
		m.apply()
		m.warned("Automatic mode, which has no health gate")
		w.delivered()
	})
}

func TestHealthExtensionAndRollingModeInOneApply(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(3, func(m *managed) { m.set("health_probe_id", nil) })
		rolling(m)
		m.extensions(extensionBlock("health", `{"protocol":"tcp","port":80}`, "publisher", "Microsoft.ManagedServices", "type", "ApplicationHealthLinux"))
		m.apply()
		equal(w, "mode", w.delivered().UpgradeMode, "Rolling")
		m.plans(lifecycle.NoChange)
	})
}

func TestRevertDuringARollingUpgradeCountsWhatAzureHasYetToMove(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(4, rolling)
		m.image("2.0.0")
		m.killApply(atWrite(1))
		w.Skip(10 * time.Second)
		m.image("1.0.0")
		m.apply()
		m.warned("4 will lose their OS disk")
		equal(w, "touched", len(w.touched()), 4)
		w.delivered()
	})
}

func TestRemovingAFailingExtensionRepairsARollingSet(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(3, briskly, rolling, func(m *managed) { m.block("rolling_upgrade_policy")["max_unhealthy_instance_percent"] = 100 })
		w.Fault("failing-extension=boom")
		m.extensions(extensionBlock("agent", `{"run":"boom"}`))
		m.applyFails("was halted")
		m.extensions()
		m.apply()
		equal(w, "extensions", running(w.delivered().Model), "")
	})
}

func TestRevertingBrokenCustomDataReimagesARollingSet(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(3, briskly, rolling, func(m *managed) { m.block("rolling_upgrade_policy")["max_unhealthy_instance_percent"] = 100 })
		w.Fault("broken-custom-data=boom")
		m.customData("boom")
		m.applyFails("was halted")
		m.customData("one")
		m.apply()
		w.delivered()
	})
}

func TestRevertingCustomDataWhileItsCanaryStillLooksHealthyReimagesARollingSet(t *testing.T) {
	t.Parallel()
	for later := 40 * time.Second; later <= 90*time.Second; later += 10 * time.Second {
		inWorld(t, switches.Settings{switches.HealthyLingers: true}, func(w *world) {
			m := w.web(3, briskly, rolling, func(m *managed) { m.block("rolling_upgrade_policy")["max_unhealthy_instance_percent"] = 100 })
			w.Fault("broken-custom-data=boom")
			m.customData("boom")
			m.stop(false, func(exchange sandbox.Exchange) bool { return strings.HasSuffix(exchange.Path, "/reimage") }, m.applying)
			time.Sleep(later)
			m.customData("one")
			m.apply()
			w.delivered()
		})
	}
}

func TestReimagesWaitForARollingUpgradeThatAPolicySetsOff(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.OverlapPreempts: true, switches.ReimageMovesDiskTime: false}, func(w *world) {
		m, reimages, overlaps := w.web(5, rolling), 0, 0
		w.before = func(exchange sandbox.Exchange) error {
			if !strings.HasSuffix(exchange.Path, "/reimage") {
				return nil
			}
			if w.Get(webID+"/rollingUpgrades/latest").String("properties.runningStatus.code") == "RollingForward" {
				overlaps++
			}
			if reimages++; reimages == 1 {
				time.AfterFunc(100*time.Second, func() { w.Fault("policy") })
			}
			return nil
		}
		m.customData("two")
		m.apply()
		equal(w, "reimages during Azure's own upgrade", overlaps, 0)
		equal(w, "disks lost", w.delivered().DisksLost, 5)
	})
}
