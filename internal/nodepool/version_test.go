package nodepool_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/nodepool"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

func on(version string) args { return fixed.with(args{"orchestrator_version": version}) }

// controlPlane moves the cluster, and none of its pools, to a version.
func (w *world) controlPlane(version string) {
	w.Must(http.MethodPut, clusterID, `{"location": "westeurope", "properties": {"kubernetesVersion": "`+version+`"}}`)
	w.Reset()
}

func TestVersionsAreComparedAtTheConfiguredPrecision(t *testing.T) {
	inWorld(t, nil, func(_ *testing.T, w *world) {
		w.given("a", on("1.33.2"))
		w.expectPlan("a", on("1.33"), lifecycle.NoChange)
		w.expectPlan("a", on("1.33.5"), lifecycle.Update, "AKS will upgrade")

		w.given("b", on("1.33"))
		w.expectPlan("b", on("1.33.5"), lifecycle.NoChange)
		w.controlPlane("1.33.7")
		w.apply("b", on("1.33.5").with(biggerDisk))
		w.expect("b", "currentOrchestratorVersion", "1.33.5")

		w.given("c", on("1.33"))
		w.controlPlane("1.33.9")
		w.edit("c", "orchestratorVersion", "1.33.8")
		w.expectPlan("c", on("1.33"), lifecycle.NoChange)
		w.apply("c", on("1.33.9"))
		w.expect("c", "currentOrchestratorVersion", "1.33.9")
	})
}

func TestAnOlderVersionTakesARotation(t *testing.T) {
	for _, older := range []string{"1.32", "1.33.2"} {
		inWorld(t, nil, func(_ *testing.T, w *world) {
			w.given("a", on("1.33"))
			w.apply("a", on(older))
			w.contains(w.warnings, "will rotate", "orchestrator_version")
			w.expect("a", "orchestratorVersion", older)
			w.expectSafe()
		})
	}
}

func TestAVersionAndACountGoInSeparateWrites(t *testing.T) {
	for _, size := range []args{{"node_count": 5}, {"node_count": 1}, {"auto_scaling_enabled": true, "min_count": 5, "max_count": 5}} {
		eachWay(t, func(_ *testing.T, w *world) {
			w.given("a", on("1.32"))
			w.apply("a", on("1.33").with(size))
			w.expect("a", "currentOrchestratorVersion", "1.33.5", "count", on("").with(args{"node_count": 5}).with(size)["node_count"])
			w.expectWrites("a", "a")
		})
	}
	afterEachWrite(t, on("1.32"), on("1.33").with(args{"node_count": 5}), 2, func(w *world) {
		w.apply("a", on("1.33").with(args{"node_count": 5}))
		w.expect("a", "currentOrchestratorVersion", "1.33.5", "count", 5)
	})
}

func TestARotationOfAPoolOnARetiredPatch(t *testing.T) {
	for offered, ends := range map[bool]string{true: "1.34.2", false: "1.34.5"} {
		for _, config := range []args{fixed, on("1.34"), on("1.34.2")} {
			inWorld(t, switches.Settings{switches.RetiredPatchesAccepted: offered}, func(_ *testing.T, w *world) {
				w.controlPlane("1.34.2")
				w.given("a", on("1.34.2"))
				w.controlPlane("1.34.5")
				if !offered && config["orchestrator_version"] == "1.34.2" {
					w.applyFails(config.with(biggerDisk), "a is untouched", `Set orchestrator_version to "1.34"`)
					w.expectPools("a", "sys")
					return
				}
				w.apply("a", config.with(biggerDisk))
				if !offered {
					w.contains(w.warnings, "no longer offers 1.34.2")
				}
				w.expect("a", "currentOrchestratorVersion", ends, "osDiskSizeGB", 100)
				w.expectSafe()
			})
		}
	}
}

func TestAnUpgradeFollowsTheRepairOfAFailedScaleIn(t *testing.T) {
	inWorld(t, switches.Settings{switches.UpgradeWithScaling: false}, func(_ *testing.T, w *world) {
		w.given("a", on("1.32").with(args{"node_count": 4}))
		w.Fault("blocked-drain")
		w.applyFails(on("1.32").with(args{"node_count": 1}), "could not be drained")
		w.ClearFaults()
		w.apply("a", on("1.33").with(args{"node_count": 4}))
		w.expect("a", "orchestratorVersion", "1.33", "count", 4)
	})
}

func TestTheSurgeOfAKilledUpgradeThatFailsDoesNotStay(t *testing.T) {
	eachWay(t, func(_ *testing.T, w *world) {
		w.given("a", on("1.32"))
		w.Fault("blocked-drain")
		w.killAt(1, map[string]args{"a": on("1.33")})
		w.Skip(time.Hour)
		w.ClearFaults()
		w.apply("a", on("1.33"))
		w.expect("a", "orchestratorVersion", "1.33", "count", 3)
	})
}

func TestTheSurgeOfAFailedUpgradeDoesNotStayWhenTheProviderDies(t *testing.T) {
	inWorld(t, nil, func(t *testing.T, w *world) {
		w.given("a", on("1.32"))
		w.Fault("blocked-drain")
		w.applyFails(on("1.33"), "PodDrainFailure")
		refreshed, err := (nodepool.Resource{}).Read(t.Context(), &lifecycle.Call{Azure: w.connect()}, w.states["a"])
		if err != nil {
			t.Fatal(err)
		}
		w.states["a"] = lifecycle.State{Value: refreshed.Value}
		w.ClearFaults()
		w.apply("a", on("1.33"))
		w.expect("a", "orchestratorVersion", "1.33", "count", 3)
	})
}

func TestTheSurgeOfAnUpgradeUnderWayDoesNotOutdateAPlan(t *testing.T) {
	inWorld(t, nil, func(t *testing.T, w *world) {
		full := autoscaled.with(args{"max_count": 3, "orchestrator_version": "1.32"})
		w.given("a", full)
		w.killAt(1, map[string]args{"a": full.with(args{"orchestrator_version": "1.33"})})
		w.Skip(time.Minute)
		prior := w.states["a"]
		planned := fields.With(prior.Value, "orchestrator_version", cty.StringVal("1.33"))
		if _, err := (nodepool.Resource{}).Update(t.Context(), &lifecycle.Call{Azure: w.connect(), Config: planned}, prior, planned); err != nil {
			t.Fatal(err)
		}
		w.expect("a", "orchestratorVersion", "1.33", "count", 3)
	})
}

func TestTheSurgeOfAnUnansweredUpgradeThatFailsDoesNotStay(t *testing.T) {
	eachWay(t, func(_ *testing.T, w *world) {
		w.given("a", on("1.32"))
		w.Fault("blocked-drain")
		writes := 0
		w.dropAnswers, w.onWrite = true, func(sandbox.Exchange) {
			if writes++; writes == 2 {
				w.ClearFaults()
			}
		}
		w.apply("a", on("1.33"))
		w.expect("a", "orchestratorVersion", "1.33", "count", 3)
	})
}

func TestFailedUpgradesDoNotGrowAnAutoscaledPool(t *testing.T) {
	pool := autoscaled.with(args{"node_count": 3, "max_count": 9, "orchestrator_version": "1.32"})
	upgraded := pool.with(args{"orchestrator_version": "1.33"})
	for name, before := range map[string]args{"autoscaled already": pool, "switched on with the upgrade": on("1.32")} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, switches.Settings{switches.AutoscaledCountIgnored: false}, func(_ *testing.T, w *world) {
				w.given("a", before)
				w.Fault("blocked-drain")
				w.applyFails(upgraded, "PodDrainFailure")
				w.applyFails(upgraded, "PodDrainFailure")
				w.ClearFaults()
				w.apply("a", upgraded)
				w.expect("a", "count", 3)
			})
		})
	}
}

func TestTheSurgeOfAFailedUpgradeIsNotHandedToTheAutoscaler(t *testing.T) {
	// Going back to the older version is a rotation.
	for _, version := range []string{"1.33", "1.32"} {
		inWorld(t, switches.Settings{switches.AutoscaledCountIgnored: false}, func(_ *testing.T, w *world) {
			w.given("a", on("1.32"))
			w.Fault("blocked-drain")
			w.applyFails(on("1.33"), "PodDrainFailure")
			w.ClearFaults()
			w.apply("a", autoscaled.with(args{"max_count": 9, "orchestrator_version": version}))
			w.expect("a", "count", 3)
		})
	}
}

func TestTheSurgeOfAFailedUpgradeDoesNotOutliveABlockedRotation(t *testing.T) {
	pool := autoscaled.with(args{"node_count": 3, "max_count": 9, "orchestrator_version": "1.32"})
	inWorld(t, switches.Settings{switches.BlockedScaleInFails: false}, func(_ *testing.T, w *world) {
		w.given("a", pool)
		w.Fault("blocked-drain")
		w.applyFails(pool.with(args{"orchestrator_version": "1.33"}), "PodDrainFailure")
		w.applyFails(pool, "too many")
		w.ClearFaults()
		w.apply("a", pool)
		w.expect("a", "count", 3)
	})
}

func TestTheSurgeOfAFailedUpgradeDoesNotStayWhenTheAutoscalerWentWithIt(t *testing.T) {
	pool := autoscaled.with(args{"node_count": 3, "max_count": 9, "orchestrator_version": "1.32"})
	inWorld(t, nil, func(_ *testing.T, w *world) {
		w.given("a", pool)
		w.Fault("blocked-drain")
		w.applyFails(on("1.33"), "PodDrainFailure")
		w.applyFails(on("1.33"), "PodDrainFailure")
		w.ClearFaults()
		w.apply("a", pool)
		w.expect("a", "count", 3)
	})
}
