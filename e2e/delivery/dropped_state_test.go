package delivery_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/provider/providertest"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/record"
)

// When the provider dies alone, Terraform keeps the resource's attributes and drops its private state.

func TestRolloutIsFinishedAfterTheProviderHasDied(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]func(*managed){
		"image":       func(m *managed) { m.image("2.0.0") },
		"custom data": func(m *managed) { m.customData("two") },
		"surge":       func(m *managed) { m.image("2.0.0"); surging("1")(m) },
	} {
		t.Run(name, func(t *testing.T) {
			inEachWorld(t, func(w *world) {
				web := declare(w.webBlock(3))
				edit(web.managed)
				web.stopApply(true, atWrite(3))
				equal(w, "bytes of private state", len(web.entry.State.Private), 0)
				web.converge()
				equal(w, "capacity", w.delivered().Capacity, 3)
			})
		})
	}
}

func TestRevertAfterTheProviderHasDiedTakesBackItsSecrets(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		web := declare(w.webBlock(2))
		web.customData("two")
		web.stopApply(true, atUpgrade)
		web.customData("one")
		web.converge()
		equal(w, "custom data", w.delivered().Model.CustomData, record.Digest("one"))
	})
}

func TestFinishedChangeIsNotRedoneAfterTheProviderHasDied(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		web := declare(w.webBlock(2))
		web.customData("two")
		web.converge()
		w.Reset()
		web.set("tags", map[string]any{"team": "shop"})
		web.stopApply(true, atWrite(1))
		web.converge()
		equal(w, "instances touched", len(w.touched()), 0)
	})
}

func TestImportWhoseProviderDiesIsFinishedAndLeavesOthersExtensions(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		web := declare(w.webBlock(3))
		w.addTheirs(webID, `{}`)
		web.entry.State, web.entry.Import = providertest.State{}, webID
		web.image("2.0.0")
		web.stopApply(true, atUpgrade)
		web.converge()
		equal(w, "extensions", len(w.delivered().Model.Extensions), 1)
	})
}

func TestExtensionSecretsAreFinishedAfterTheProviderHasDied(t *testing.T) {
	t.Parallel()
	for name, resource := range map[string]func(*world) *managed{"extension": func(w *world) *managed { return w.agent("agent") }, "fleet": (*world).fleet} {
		t.Run(name, func(t *testing.T) {
			inEachWorld(t, func(w *world) {
				w.taggedSet("web", "web")
				agent := declare(resource(w))
				before := w.agentSecrets()
				agent.set("protected_settings", `{"key":"two"}`)
				agent.stopApply(true, atUpgrade)
				agent.set("protected_settings", `{"key":"one"}`)
				agent.converge()
				equal(w, "the secrets of the model and each instance", w.agentSecrets(), before)

				agent.entry.State.Private, agent.entry.Config, agent.entry.NoRefresh = nil, nil, true
				if err := agent.run(w.t.Context(), agent.save()); err != nil {
					w.t.Fatal(err)
				}
				w.runs("web", "")
			})
		})
	}
}

func TestARevertIsKnownAfterTheProviderHasDiedInAResumedChange(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := declare(w.webBlock(4))
		web.image("2.0.0")
		web.stopApply(false, atUpgrade)
		web.stopApply(true, atUpgrade)
		web.image("1.0.0")
		web.converge("returns to the last configuration that reached every instance")
	})
}

func TestBrokenCustomDataGetsNoSecondCanaryAfterTheProviderDies(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := declare(w.webBlock(4))
		web.block("rollout")["max_unavailable"] = "2"
		w.Fault("broken-custom-data=two")
		web.customData("two")
		web.stopApply(true, func(exchange sandbox.Exchange) bool { return strings.HasSuffix(exchange.Path, "/reimage") })
		time.Sleep(20 * time.Minute)
		w.contains(fmt.Sprint(web.run(w.t.Context(), web.save())), "was halted", "instance 0")
		equal(w, "serving", w.ScaleSet("web").Serving, 3)
	})
}
