package nodepool_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/e2e/sweep"
	"github.com/azscale/azscale/internal/check"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

const bake = 5 * time.Minute

var cpuCheck = args{"name": "node_cpu_usage_percentage", "aggregation": "Maximum", "filter": "nodepool eq '*'", "max": 80}

func rolloutOf(block args) args { return args{"rollout": []args{block}} }

var (
	guarded = fixed.with(rolloutOf(args{"bake": bake.String(), "metric_check": []args{cpuCheck}}))
	smoked  = fixed.with(rolloutOf(args{"command_check": []args{{"command": []string{"smoke"}}}}))
)

// provided is a resource under a provider block and its environment.
type provided struct {
	lifecycle.Resource
	w *world
}

func (p provided) Plan(ctx context.Context, call *lifecycle.Call, prior lifecycle.State, planned cty.Value) (lifecycle.Plan, error) {
	call.Defaults, call.SkipsChecks = p.w.defaults, p.w.skipsChecks
	return p.Resource.Plan(ctx, call, prior, planned)
}

func (p provided) Update(ctx context.Context, call *lifecycle.Call, prior lifecycle.State, planned cty.Value) (lifecycle.State, error) {
	call.Defaults, call.SkipsChecks = p.w.defaults, p.w.skipsChecks
	return p.Resource.Update(check.Within(ctx, check.Surroundings{Run: p.w.program}), call, prior, planned)
}

func (w *world) degrade(pool string) { w.Fault("degrading-image=AKS,on=" + pool) }

// degradeOnceCreated spares the pool that has the name now.
func (w *world) degradeOnceCreated(pool string) {
	w.onWrite = func(exchange sandbox.Exchange) {
		if exchange.Status == http.StatusCreated && strings.HasSuffix(exchange.Path, "/"+pool) {
			w.degrade(pool)
		}
	}
}

func (w *world) haltOnTheNewPool() {
	w.t.Helper()
	w.given("a", guarded)
	w.degradeOnceCreated("a")
	w.applyFails(guarded.with(biggerDisk), "halted", "a failed metric_check node_cpu_usage_percentage", "95", "80", "atmp is kept", "revert it")
	w.onWrite = nil
	w.expectWrites("atmp", "a", "a", "a")
}

// longestPause is the longest time between two writes, and so at least as long as any bake between them.
func (w *world) longestPause() (longest time.Duration) {
	var last time.Time
	for _, request := range w.Record().Log {
		if request.Method != http.MethodGet {
			if !last.IsZero() {
				longest = max(longest, request.Time.Sub(last))
			}
			last = request.Time
		}
	}
	return longest
}

func (w *world) asked() (times int) {
	for _, request := range w.Record().Log {
		if strings.HasSuffix(request.Path, "/metrics") {
			times++
		}
	}
	return times
}

func TestBothPoolsBakeBeforeAnythingIsDrained(t *testing.T) {
	eachWay(t, func(t *testing.T, w *world) {
		w.given("a", fixed)
		w.given("b", fixed)
		start := time.Now()
		w.apply("b", fixed.with(biggerDisk))
		plain := time.Since(start)

		w.apply("a", guarded)
		w.Reset()
		start = time.Now()
		w.apply("a", guarded.with(biggerDisk))
		w.contains(w.warnings, "The interim pool is judged before the original is drained", "by metric_check", "at least 10m0s")
		// A metric may be three minutes behind.
		if extra, least := time.Since(start)-plain, 2*(bake+3*time.Minute); extra < least || extra > least+2*time.Minute {
			t.Errorf("the bakes added %s", extra)
		}
		w.expectWrites("atmp", "a", "a", "a", "atmp", "atmp", "a")
		w.expectPools("a", "b", "sys")
		w.expectSafe()
	})
}

func TestAnInterimPoolThatFailsIsRemovedAndTheOriginalUntouched(t *testing.T) {
	eachWay(t, func(_ *testing.T, w *world) {
		for _, pool := range []args{guarded, guarded.with(autoscaled)} {
			w.given("a", pool)
			w.degrade("atmp")
			w.applyFails(pool.with(biggerDisk), "failed its checks", "atmp failed metric_check", "nodepool=atmp", "atmp has been removed")
			if slices.Contains(w.written(), "a") {
				w.t.Errorf("writes went to %q", w.written())
			}
			w.expectPools("a", "sys")
			w.expectSafe()
			w.expectPlan("a", pool, lifecycle.NoChange)
			w.expectPlan("a", pool.with(biggerDisk), lifecycle.Update, "will rotate")
		}
	})
}

func TestAnOriginalThatShrankInTheBakeGrowsBeforeTheInterimPoolGoes(t *testing.T) {
	eachWay(t, func(_ *testing.T, w *world) {
		pool := guarded.with(autoscaled)
		w.given("a", pool)
		w.degrade("atmp")
		w.onWrite = func(sandbox.Exchange) { w.Fault("autoscaler=2,on=a,in=4m,for=3m"); w.onWrite = nil }
		w.applyFails(pool.with(biggerDisk), "atmp has been removed")
		w.expectWrites("atmp", "a", "atmp", "atmp", "atmp", "a")
		w.expect("a", "count", 3, "enableAutoScaling", true, "minCount", 1, "osDiskSizeGB", 64)
		w.expectPools("a", "sys")
		w.expectSafe()
	})
}

func TestWaysOnFromANewPoolThatFailed(t *testing.T) {
	for name, way := range map[string]func(*world){
		"it fails again": func(w *world) {
			w.applyFails(guarded.with(biggerDisk), "atmp is kept")
			w.contains(w.warnings, "judging the new a", "The new pool is judged before the interim one goes", "at least 5m0s")
			w.expectWrites()
		},
		"it has recovered": func(w *world) {
			w.ClearFaults()
			w.apply("a", guarded.with(biggerDisk))
			w.expectPools("a", "sys")
		},
		"a revert asks no check": func(w *world) {
			w.apply("a", guarded)
			w.contains(w.warnings, "waits for no bake")
			w.expectWrites("a", "a", "a", "atmp", "atmp", "a")
			w.expect("a", "osDiskSizeGB", 64)
			if w.asked() > 0 {
				w.t.Errorf("%d checks were asked", w.asked())
			}
		},
		"another change is judged, and the interim pool is kept for it": func(w *world) {
			w.applyFails(guarded.with(biggerNodes), "a failed metric_check")
			w.expectWrites("a", "a", "a")
		},
		"an emergency": func(w *world) {
			w.skipsChecks = true
			w.apply("a", guarded.with(biggerDisk))
			w.contains(w.warnings, "checks were skipped", "AZSCALE_SKIP_CHECKS")
			w.expectWrites("atmp", "atmp", "a")
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, nil, func(t *testing.T, w *world) {
				w.haltOnTheNewPool()
				w.expectSafe()
				w.Reset()
				way(w)
				if c := w.cluster(); c.FewestReady < 4 || c.LostUndrained > 0 {
					t.Errorf("%+v", c)
				}
			})
		})
	}
}

func TestARevertOfAnotherSizeIsKnownForOne(t *testing.T) {
	inWorld(t, nil, func(_ *testing.T, w *world) {
		w.given("a", guarded)
		w.killAt(4, map[string]args{"a": guarded.with(biggerNodes)})
		w.degrade("atmp")
		w.apply("a", guarded)
		w.expect("a", "vmSize", "Standard_D2s_v5")
		w.expectSafe()
	})
}

func TestChecksAreAskedBeforeTheFirstWrite(t *testing.T) {
	inWorld(t, nil, func(_ *testing.T, w *world) {
		w.given("a", fixed)
		time.Sleep(bake)
		checking := func(more args) args {
			return fixed.with(biggerDisk).with(rolloutOf(args{"healthy_deadline": "4m", "metric_check": []args{cpuCheck.with(more)}}))
		}
		w.applyFails(checking(args{"name": "mistyped"}), "was not started", "metric_check mistyped does not pass as things stand")
		w.applyFails(checking(args{"max": 1}), "was not started", "20")
		w.expectWrites()

		// No data does not refuse, and does not pass.
		w.applyFails(checking(args{"filter": "nodepool eq 'none'"}), "halted", "could not tell", "atmp is kept")
		w.expectWrites("atmp")
		w.apply("a", fixed)
		w.expectPools("a", "sys")
		w.expectSafe()
	})
}

func TestAProgramHasUntilTheDeadlineToPassForEachPool(t *testing.T) {
	inWorld(t, nil, func(t *testing.T, w *world) {
		w.given("a", smoked)
		var judged []string
		w.program = func(_ context.Context, p check.Program) (int, error) {
			if judged = append(judged, p.Env["AZSCALE_NODE_POOL_NAME"]); len(judged) < 4 {
				return 1, nil
			}
			return 0, nil
		}
		w.apply("a", smoked.with(biggerDisk))
		if got := slices.Compact(judged); !slices.Equal(got, []string{"atmp", "a"}) {
			t.Errorf("the program ran for %q", got)
		}

		w.Reset()
		w.skipsChecks, w.program = true, func(context.Context, check.Program) (int, error) { return 3, nil }
		w.applyFails(smoked, "atmp failed command_check smoke: exit status 3", "has been removed")
		w.expectWrites("atmp", "atmp", "atmp")
		if waited := w.longestPause(); waited < 10*time.Minute {
			t.Errorf("it had only %s", waited)
		}
	})
}

func TestAnAlertInTheBakeFailsThePool(t *testing.T) {
	inWorld(t, nil, func(_ *testing.T, w *world) {
		rule, body := sandboxtest.Group+"/providers/Microsoft.Insights/metricAlerts/hot", sandboxtest.CPUAlertBody(clusterID)
		body.Doc("properties.criteria").Docs("allOf")[0]["metricName"] = cpuCheck["name"]
		w.Must(http.MethodPut, rule, body)
		alerted := fixed.with(rolloutOf(args{"bake": "10m", "alert_check": []args{{"rule_ids": []string{rule}}}}))
		w.given("a", alerted)
		w.degrade("atmp")
		w.applyFails(alerted.with(biggerDisk), "atmp failed alert_check hot")
		w.expectWrites("atmp", "atmp", "atmp")
	})
}

func TestTheProvidersDefaultsGuardAPoolWithNoBlock(t *testing.T) {
	inWorld(t, nil, func(t *testing.T, w *world) {
		var err error
		w.defaults, err = lifecycle.Decode([]byte(`{"rollout": [{"bake": "1h", "max_surge": "2", "http_check": [{"url": "http://{private_ip}"}],
			"metric_check": [{"name": "node_cpu_usage_percentage", "aggregation": "Maximum", "max": 80}]}]}`), fields.ProviderDefaults.Type())
		if err != nil {
			t.Fatal(err)
		}
		w.given("a", fixed)
		w.degrade("atmp")
		w.applyFails(fixed.with(biggerDisk), "atmp failed metric_check")
		w.contains(w.warnings, "by metric_check.", "at least 2h0m0s")
		w.applyFails(fixed.with(biggerDisk).with(rolloutOf(args{"bake": "6m"})), "atmp failed metric_check")
		w.contains(w.warnings, "at least 12m0s")
	})
}

func TestChangesThatMakeNoNewNodes(t *testing.T) {
	inWorld(t, nil, func(t *testing.T, w *world) {
		w.given("a", fixed)
		w.apply("a", guarded)
		w.expectWrites()
		if w.warnings != "" || w.asked() > 0 {
			t.Errorf("%d checks were asked for the block alone, with the warnings %q", w.asked(), w.warnings)
		}
		w.apply("a", guarded.with(args{"node_labels": args{"team": "x"}}))
		w.contains(w.warnings, "changes without its checks", "node_labels")
		w.applyFails(fixed.with(rolloutOf(args{"healthy_deadline": "5s"})), "healthy_deadline", "at least 30s")
		w.applyFails(fixed.with(rolloutOf(args{"metric_check": []args{{"name": "x"}}})), "rollout.metric_check")
	})
}

func TestAnUpgradeInPlaceIsJudgedOnceItHasEnded(t *testing.T) {
	eachWay(t, func(_ *testing.T, w *world) {
		upgraded := guarded.with(args{"os_sku": "AzureLinux"})
		w.given("a", guarded.with(args{"os_sku": "Ubuntu"}))
		w.onWrite = func(sandbox.Exchange) { w.degrade("a"); w.kill() }
		_ = w.try("a", upgraded)
		w.contains(w.warnings, "judged only when all its nodes are upgraded", "at least 5m0s")
		w.onWrite = nil
		w.applyFails(upgraded, "after the upgrade", "a failed metric_check", "nothing is rolled back")
		w.expectPlan("a", upgraded, lifecycle.Update, "judging a after its upgrade")
		w.expectWrites("a")

		w.ClearFaults()
		w.apply("a", upgraded)
		w.expectWrites("a", "a")
		w.expectPools("a", "sys")
	})
}

// TestKilledAtEveryRequestOfABake kills an apply at each request from a bake's first question until two writes later.
func TestKilledAtEveryRequestOfABake(t *testing.T) {
	for name, c := range map[string]struct {
		// writes come before the bake, and degraded is the pool that is to fail it.
		writes   int
		degraded string
	}{"the interim pool": {1, ""}, "a bad interim pool": {1, "atmp"}, "the new pool": {4, ""}, "a bad new pool": {4, "a"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kills := 0
			for killed := true; killed; kills++ {
				if !sweep.Skips(t, kills) {
					inWorld(t, nil, func(_ *testing.T, w *world) { killed = w.killInBake(c.writes, kills, c.degraded) })
				}
			}
			if kills < 10 {
				t.Errorf("the bake had only %d requests", kills)
			}
		})
	}
}

func (w *world) killInBake(writes, request int, degraded string) (killed bool) {
	// The sandbox's pools degrade after three minutes.
	pool := fixed.with(rolloutOf(args{"bake": "2m", "metric_check": []args{cpuCheck}}))
	w.given("a", pool)
	if degraded != "" {
		w.degradeOnceCreated(degraded)
	}
	seen, made, inBake := 0, 0, false
	w.onRequest = func(exchange sandbox.Exchange) {
		if exchange.Method != http.MethodGet {
			made++
		}
		inBake = made == writes && (inBake || strings.HasSuffix(exchange.Path, "/metrics"))
		if inBake || (made > writes && made <= writes+2 && exchange.Method != http.MethodGet) {
			if seen++; seen == request+1 {
				killed = true
				w.kill()
			}
		}
	}
	changed := pool.with(biggerDisk)
	if _ = w.try("a", changed); !killed {
		return false
	}
	wasInBake, resumed, firstWrite := made == writes, time.Now(), time.Time{}
	w.onRequest = func(exchange sandbox.Exchange) {
		if exchange.Method != http.MethodGet && firstWrite.IsZero() {
			firstWrite = time.Now()
		}
	}
	err := w.try("a", changed)
	switch written := w.written(); degraded {
	case "":
		if err != nil || (wasInBake && firstWrite.Sub(resumed) < bake) {
			w.t.Errorf("killed at request %d, the next apply baked for %s and ended with %v", request, firstWrite.Sub(resumed), err)
		}
		w.expectPools("a", "sys")
	case "atmp":
		w.contains(fmt.Sprint(err), "atmp has been removed")
		if w.expectPools("a", "sys"); slices.Contains(written, "a") {
			w.t.Errorf("killed at request %d, writes went to %q", request, written)
		}
	default:
		w.contains(fmt.Sprint(err), "atmp is kept")
		w.expectWrites("atmp", "a", "a", "a")
	}
	w.expectSafe()
	return true
}
