package delivery_test

import (
	"net/http"
	"testing"

	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/extension"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

func (w *world) fleet() *managed {
	return w.manage(extension.Fleet{}, `{
		"resource_group_name": "test", "match_tags": {"Role": "web"},
		"name": "agent", "publisher": "Example", "type": "Agent", "type_handler_version": "1.0", "protected_settings": "{\"key\":\"one\"}"}`)
}

func (w *world) taggedSet(name, role string) {
	body := sandboxtest.SetBody(2)
	body.Set("tags.role", role)
	w.CreateSet(name, body)
}

func (w *world) runs(set, want string) {
	w.t.Helper()
	for _, instance := range w.ScaleSet(set).Live() {
		equal(w, "extensions on "+instance.Name, running(instance.Runs), want)
	}
}

func TestFleetFollowsItsSelector(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		w.taggedSet("a", "web")
		w.taggedSet("other", "db")
		m := w.fleet()
		m.apply()
		w.runs("a", "agent")
		w.runs("other", "")
		m.plans(lifecycle.NoChange)

		w.taggedSet("b", "web")
		m.plans(lifecycle.Update)
		w.Reset()
		m.apply()
		w.runs("b", "agent")
		equal(w, "writes to a set that had it", w.ScaleSet("a").Writes, 0)

		w.Must(http.MethodPatch, sandboxtest.SetID("a")+"/extensions/agent", `{"properties":{"settings":{"n":9}}}`)
		w.Must(http.MethodDelete, sandboxtest.SetID("b")+"/extensions/agent", nil)
		m.apply()
		equal(w, "repaired settings", w.extensionOn(w.ScaleSet("a").Model, "agent").Settings, "")
		equal(w, "restored secrets", w.extensionOn(w.ScaleSet("b").Model, "agent").ProtectedSettings, record.Digest(`{"key":"one"}`))

		w.Must(http.MethodDelete, sandboxtest.SetID("b"), nil)
		m.plans(lifecycle.NoChange)
		m.set("match_tags", map[string]any{"role": "db"})
		m.apply()
		w.runs("a", "")
		w.runs("other", "agent")
		m.destroy()
		w.runs("other", "")
	})
}

func TestFleetStopsAtTheFirstFailure(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		for _, name := range []string{"a", "b", "c"} {
			w.taggedSet(name, "web")
		}
		w.Reset()
		w.Fault("failing-extension=agent,on=b")
		m := w.fleet()
		m.applyFails("on b failed", "Not started: c")
		equal(w, "writes to the last set", w.ScaleSet("c").Writes, 0)
		equal(w, "has state", m.State.Exists(), false)
		w.runs("a", "")

		w.ClearFaults()
		m.apply()
		w.Fault("failing-extension=boom,on=b")
		m.set("settings", `{"run":"boom"}`)
		m.set("protected_settings", `{"key":"two"}`)
		m.applyFails("rolled back", "Not started: c")
		m.set("settings", nil)
		m.set("protected_settings", `{"key":"one"}`)
		m.apply()
		equal(w, "secrets after a revert", w.extensionOn(w.ScaleSet("a").Live()[1].Runs, "agent").ProtectedSettings, record.Digest(`{"key":"one"}`))
		m.plans(lifecycle.NoChange)
	})
}

func TestTakingAFailedFleetOffAgainDoesNotBringAnothersSizeAlong(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		w.taggedSet("a", "web")
		w.taggedSet("b", "web")
		w.Fault("failing-extension=agent,on=b")
		w.midway(3, func() { w.Send(http.MethodPatch, sandboxtest.SetID("a"), `{"sku":{"name":"Standard_F16"}}`) })
		m := w.fleet()
		m.applyFails("on b failed")
		equal(w, "restarts", w.ScaleSet("a").Restarts, 0)
		m.warned("stays on some sets", "Standard_F16")
	})
}

func TestFleetNeedsExactlyOneScope(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.fleet()
		m.set("resource_group_name", "")
		m.applyFails("kubernetes_cluster_id or resource_group_name must be given")
	})
}

func TestSecondRollbackOfAFleetLeavesNoSecretsOfTheFirstTry(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		w.taggedSet("a", "web")
		w.Fault("failing-extension=bad")
		m := w.fleet()
		delete(m.config, "protected_settings")
		m.apply()
		m.set("settings", `{"n":"bad"}`)
		m.set("protected_settings", `{"key":"two"}`)
		for range 2 {
			m.applyFails("and was rolled back")
			equal(w, "secrets", w.extensionOn(w.ScaleSet("a").Model, "agent").ProtectedSettings, "")
		}
	})
}

func TestFleetIsNotRolledBackToSettingsWithoutTheirSecrets(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		w.taggedSet("a", "web")
		w.Fault("failing-extension=bad")
		m := w.fleet()
		m.apply()
		saved := m.State
		m.set("settings", `{"n":2}`)
		m.set("protected_settings", `{"key":"two"}`)
		m.apply()
		m.State = saved
		m.set("settings", `{"n":"bad"}`)
		m.applyFails("was halted", "the secrets that go with them are not known")
	})
}
