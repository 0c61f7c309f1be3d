package delivery_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

func TestOldFailureOfABusyInstanceDoesNotFailAWrite(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.WriteReportsOldFailure: true}, func(w *world) {
		w.web(2)
		w.Fault("failing-extension=boom")
		m := w.agent("agent")
		m.set("settings", `{"run":"boom"}`)
		m.killApply(atWrite(4)) // the upgrade that takes it off the canary again
		m.set("settings", `{"n":1}`)
		m.apply()
		w.delivered()
	})
}

func TestInterruptedRemovalOfSecretsIsFinished(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		w.web(1)
		m := w.agent("agent")
		m.apply()
		m.set("protected_settings", nil)
		w.Fault("server-error=20,match=PUT /")
		m.applyFails("is unfinished")
		w.ClearFaults()
		m.apply()
		equal(w, "secrets", w.extensionOn(w.delivered().Model, "agent").ProtectedSettings, "")
	})
}

func TestCanaryOfBadSecretsIsMendedAfterAKilledRollback(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		w.theirSet(3)
		w.Fault("failing-extension=boom")
		m := w.agent("agent")
		m.apply()
		m.set("protected_settings", `{"key":"boom"}`)
		m.killApply(atWrite(3)) // the one that restores the model
		m.set("protected_settings", `{"key":"one"}`)
		m.plans(lifecycle.Update)
		m.apply()
		w.delivered()
		m.plans(lifecycle.NoChange)
	})
}

func TestFailedExtensionWithSecretsGetsNoSecondCanary(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		w.web(4)
		m := w.agent("agent")
		m.block("rollout")["on_failure"], m.block("rollout")["max_unavailable"] = "halt", "3"
		m.apply()
		w.Reset()
		w.Fault("failing-extension=boom")
		m.set("settings", `{"run":"boom"}`)
		m.applyFails("was halted")
		m.applyFails("was halted")
		equal(w, "touched", len(w.touched()), 1)
	})
}

func TestExtensionThatBrokeTheOnlyInstanceBeforeAKillStillFails(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		w.theirSet(1)
		w.Fault("failing-extension=bad")
		m := w.agent("agent")
		m.set("settings", `{"n":"bad"}`)
		delete(m.config, "protected_settings")
		m.killApply(atUpgrade)
		w.Skip(20 * time.Minute)
		m.applyFails("instance 0")
	})
}

func TestExtensionUpdateThatFailsBetweenTheNextPlanAndItsApplyStillFails(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		w.theirSet(1)
		w.Fault("failing-extension=bad")
		m := w.agent("agent")
		delete(m.config, "protected_settings")
		m.apply()
		m.set("settings", `{"n":"bad"}`)
		m.killApply(atUpgrade)
		w.after = func(exchange sandbox.Exchange) error {
			if strings.HasSuffix(exchange.Path, "/virtualMachines") {
				w.after = nil
				w.Skip(20 * time.Minute)
			}
			return nil
		}
		m.applyFails("instance 0")
	})
}

func TestExtensionRolloutKilledAtAnyRequest(t *testing.T) {
	t.Parallel()
	steps := map[string]struct {
		exists            bool
		edit              func(*managed)
		settings, secrets string
	}{
		"create":   {false, func(*managed) {}, `{"n":1}`, `{"key":"one"}`},
		"settings": {true, func(m *managed) { m.set("settings", `{"n":2}`) }, `{"n":2}`, `{"key":"one"}`},
		"secrets":  {true, func(m *managed) { m.set("protected_settings", `{"key":"two"}`) }, `{"n":1}`, `{"key":"two"}`},
	}
	for name, step := range steps {
		t.Run(name, func(t *testing.T) {
			atEveryRequest(t, func(w *world, request int) bool {
				w.theirSet(2)
				m := w.agent("agent")
				briskly(m)
				if step.exists {
					m.apply()
				}
				step.edit(m)
				stopped := m.stop(true, atKillPoint(request), m.applying)
				m.apply()
				agent := w.extensionOn(w.delivered().Live()[1].Runs, "agent")
				equal(w, "settings", agent.Settings, record.Digest(step.settings))
				equal(w, "secrets", agent.ProtectedSettings, record.Digest(step.secrets))
				m.plans(lifecycle.NoChange)
				return stopped
			})
		})
	}
	t.Run("destroy", func(t *testing.T) {
		atEveryRequest(t, func(w *world, request int) bool {
			w.theirSet(2)
			m := w.agent("agent")
			briskly(m)
			m.apply()
			stopped := m.stop(true, atKillPoint(request), m.Destroy)
			m.destroy()
			equal(w, "extensions", running(w.delivered().Live()[1].Runs), "")
			return stopped
		})
	})
}

func TestAFailedCanaryInAnotherZoneThanASickInstanceGetsNoCompany(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		w.web(6, func(m *managed) { m.set("zones", []any{"1", "2", "3"}) })
		w.Fault("failing-extension=boom")
		m := w.agent("agent")
		m.block("rollout")["canary"], m.block("rollout")["max_unavailable"] = 0, "2"
		m.set("settings", `{"run":"boom"}`)
		m.killApply(atUpgrade)
		w.Fault("unhealthy-instance=4")
		w.Skip(10 * time.Minute)
		m.applyFails("was halted")
		equal(w, "instance 1 was touched", slices.Contains(w.touched(), "1"), false)
	})
}
