package delivery_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

func TestAddedInstancesStartWithTheNewExtensions(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.SecretChangeMarksStale: false}, func(w *world) {
		m := w.web(1, briskly, withSecretExtension)
		m.block("extension")["protected_settings"] = `{"key":"two"}`
		m.set("instances", 2)
		m.apply()
		equal(w, "upgrades of the new instance", w.delivered().Live()[1].Upgrades, 0)
	})
}

func TestCountThatAStoppedRunNeverSentIsStillAChange(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(1, briskly)
		m.extensions(extensionBlock("agent", `{}`))
		m.set("instances", 2)
		m.stop(false, atExtensionWrite, m.applying)
		m.apply()
		equal(w, "instances", w.delivered().Capacity, 2)
	})
}

func TestCountThatAStoppedRunSentGoesWithTheRevert(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		count         int
		killed, rolls bool
	}{
		"killed in a rollout": {3, true, true}, "interrupted in a rollout": {3, false, true}, "interrupted": {3, false, false},
		"killed, from none": {0, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, nil, func(w *world) {
				m := w.web(c.count, briskly)
				if m.set("instances", 2); c.rolls {
					m.image("2.0.0")
				}
				m.stop(c.killed, atWrite(1), m.applying)
				w.Skip(10 * time.Minute)
				m.image("1.0.0")
				m.set("instances", c.count)
				m.apply()
				equal(w, "instances", w.delivered().Capacity, c.count)
				m.plans(lifecycle.NoChange)
			})
		})
	}
}

func TestCountOfARolledBackChangeGoesWithTheRevertThoughItHasMovedSince(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(2, briskly)
		w.Fault("failing-extension=boom")
		w.after = func(exchange sandbox.Exchange) error {
			if strings.Contains(string(exchange.Body), `"capacity":6`) {
				w.after = nil
				w.Fault("autoscaler=5")
			}
			return nil
		}
		m.extensions(extensionBlock("agent", `{"run":"boom"}`))
		m.set("instances", 6)
		m.applyFails("rolled back")
		m.extensions()
		m.set("instances", 2)
		m.apply()
		equal(w, "instances", w.ScaleSet("web").Capacity, 2)
	})
}

func TestCountGoesBackWhenTheRevertIsKilledToo(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(4, briskly, func(m *managed) { m.extensions(extensionBlock("agent", `{"n":1}`)) })
		m.set("instances", 2)
		m.extensions(extensionBlock("agent", `{"n":2}`))
		m.killApply(atUpgrade)
		m.set("instances", 4)
		m.extensions(extensionBlock("agent", `{"n":1}`))
		m.killApply(atWrite(1))
		m.apply()
		equal(w, "instances", w.delivered().Capacity, 4)
		m.plans(lifecycle.NoChange)
	})
}

func TestInstanceThatAnAutoscalerAddsBeforeOurGrowthGetsTheChange(t *testing.T) {
	t.Parallel()
	inWorld(t, secretsDoNotShow, func(w *world) {
		m := w.web(2, withSecretExtension)
		m.block("extension")["protected_settings"] = `{"key":"two"}`
		m.set("instances", 3)
		w.before = func(exchange sandbox.Exchange) error {
			if exchange.Method == http.MethodPut && strings.Contains(exchange.Path, "/extensions/") {
				w.before = nil
				w.Fault("autoscaler=3")
				w.Skip(time.Minute)
			}
			return nil
		}
		m.apply()
		equal(w, "capacity", w.delivered().Capacity, 3)
	})
}

func TestScaleOutWithCustomDataDoesNotReimageTheNewInstances(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(2)
		m.set("instances", 4)
		m.customData("two")
		m.apply()
		m.warned("goes from 2 to 4")
		set := w.delivered()
		equal(w, "instances", set.Capacity, 4)
		equal(w, "disks lost", set.DisksLost, 2)
	})
}

func TestSizeChangeKeepsDisksAndTheLiveCount(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(2)
		w.Must(http.MethodPatch, webID, `{"sku":{"capacity":4}}`)
		m.set("sku", "Standard_F4")
		m.apply()
		m.warned("of 4 instances, 4 will restart, 0 will lose their OS disk")
		equal(w, "disruption", w.delivered().Disruption, record.Disruption{Upgrades: 4, Restarts: 4})
	})
}

func TestWriteThatWaitedForABusySetKeepsTheAutoscalersCount(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change func(*managed)
		// earlier counts the writes before the one that sends the capacity.
		earlier int
		fails   string
	}{
		"a new size": {func(m *managed) { m.set("sku", "Standard_F4") }, 0, ""},
		"a surge":    {func(m *managed) { surging("1")(m); m.image("2.0.0") }, 2, "someone else changed the capacity to 5"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, switches.Settings{switches.ETags: false}, func(w *world) {
				m := w.web(2, briskly)
				w.Fault(fmt.Sprint("conflict=1,match=PATCH,skip=", c.earlier))
				w.after = func(exchange sandbox.Exchange) error {
					if exchange.Status == http.StatusConflict {
						w.after = nil
						w.Fault("autoscaler=5")
					}
					return nil
				}
				if c.change(m); c.fails == "" {
					m.apply()
				} else {
					m.applyFails(c.fails)
				}
				equal(w, "capacity", w.ScaleSet("web").Capacity, 5)
			})
		})
	}
}
