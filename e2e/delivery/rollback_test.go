package delivery_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/record"
)

func TestNoRollbackToAHalfWrittenRollback(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(2, briskly, withSecretExtension)
		w.Fault("failing-extension=boom")
		m.block("extension")["settings"] = `{"run":"boom"}`
		m.killApply(func(exchange sandbox.Exchange) bool { return strings.Contains(string(exchange.Body), " rollback") })
		m.image("2.0.0")
		m.applyFails("was halted", "an earlier change was unfinished")
	})
}

func TestNoRollbackToAHaltedChangeWhateverThePolicy(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(3, briskly)
		w.Fault("broken-image=2.0.0")
		m.block("rollout")["on_failure"] = "halt"
		m.image("2.0.0")
		m.applyFails("was halted")
		m.block("rollout")["on_failure"], m.block("rollout")["reimage"] = "rollback", "never"
		m.image("1.0.0")
		m.applyFails("was halted")
		equal(w, "the model's image", w.ScaleSet("web").Model.Image, "example:linux:server:1.0.0")
	})
}

func TestSlowStartThenBrokenImage(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(4)
		w.Fault("slow-boot=4m", "broken-image=3.0.0")
		m.image("2.0.0")
		m.apply()
		equal(w, "most down for a good image", w.delivered().MostUnavailable, 1)

		w.Reset()
		m.image("3.0.0")
		m.applyFails("rolled back", "instance 0: not healthy within 10m")
		equal(w, "the model's image", w.delivered().Model.Image, "example:linux:server:2.0.0")
		equal(w, "touched", strings.Join(w.touched(), " "), "0")
	})
}

func TestRollbackKeepsCapacityAndReturnsAutoscaledInstances(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(3)
		w.Fault("broken-custom-data=two", "autoscaler=5,in=3m")
		m.customData("two")
		m.applyFails("rolled back")
		set := w.delivered()
		equal(w, "instances", set.Capacity, 5)
		equal(w, "custom data", set.Model.CustomData, record.Digest("one"))
		equal(w, "touched", strings.Join(w.touched(), " "), "0 3 4")
		m.plans(lifecycle.Update)
		m.customData("one")
		m.plans(lifecycle.NoChange)
	})
}

func TestHaltsWhereItCannotRollBack(t *testing.T) {
	t.Parallel()
	cases := map[string]struct{ before, change func(*managed) }{
		`on_failure is "halt"`: {func(m *managed) { m.block("rollout")["on_failure"] = "halt" }, func(m *managed) { m.image("2.0.0") }},
		`"latest"`:             {func(m *managed) { m.image("latest") }, func(m *managed) { m.image("2.0.0") }},
		"custom_data cannot":   {func(m *managed) { m.set("custom_data", nil) }, func(m *managed) { m.customData("two") }},
		"zones": {func(m *managed) { m.set("zones", []string{"1"}) }, func(m *managed) {
			m.set("zones", []string{"1", "2"})
			m.image("2.0.0")
		}},
		"custom_data_wo cannot": {
			func(m *managed) {
				m.config["custom_data"], m.config["custom_data_wo"], m.config["custom_data_wo_version"] = nil, "b25l", 1
			},
			func(m *managed) { m.config["custom_data_wo"], m.config["custom_data_wo_version"] = "dHdv", 2 },
		},
	}
	for why, c := range cases {
		t.Run(why, func(t *testing.T) {
			inWorld(t, nil, func(w *world) {
				m := w.web(5, c.before)
				w.Fault("broken-image=2.0.0", "broken-custom-data=two")
				c.change(m)
				m.applyFails("was halted", "Nothing was rolled back", why, "The change is on instance 0")
				equal(w, "model writes", w.ScaleSet("web").ModelWrites, 1)

				m.applyFails("was halted")
				equal(w, "touched after a second try", strings.Join(w.touched(), " "), "0")
			})
		})
	}
}

func TestARollbackThatTheSettingsHoldBackIsDeliveredOnceTheyAllowIt(t *testing.T) {
	inWorld(t, nil, func(w *world) {
		web := w.web(1, func(m *managed) { m.block("rollout")["reimage"] = "never" })
		w.Fault("broken-custom-data=two")
		web.customData("two")
		web.set("instances", 2)
		web.applyFails("and was rolled back", "only the instances that are left stale have the change")
		web.customData("one")
		web.block("rollout")["reimage"] = "auto"
		web.apply()
		w.delivered()
	})
}

func TestRollbackIsFinishedAlthoughAnInstanceIsAsSickAsBefore(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := w.web(4)
		w.Fault("unhealthy-instance=1")
		web.customData("two")
		web.applyFails("failed and was rolled back")
		web.warned("1 instance still unhealthy")
		web.customData("one")
		web.apply()
		equal(w, "touched", fmt.Sprint(w.touched()), "[1]")
	})
}

func TestRollbackNamesWhatTheSettingsKeepFromIt(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := w.web(2, func(m *managed) { m.block("rollout")["reimage"] = "never" })
		w.Fault("broken-custom-data=boom")
		web.customData("boom")
		web.set("instances", 3)
		web.extensions(extensionBlock("logs", `{}`))
		web.applyFails("The rollout on web failed")
		web.warned("1 instance left stale", "which the reimage setting forbids): instance 2")
	})
}

func TestAResumedRollbackSparesTheInstancesThatNeverHadTheChange(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(3)
		w.Fault("broken-custom-data=two")
		m.customData("two")
		w.midway(2, func() { w.Fault("unhealthy-instance=0") })
		m.applyFails("its rollback is unfinished")
		w.ClearFaults()
		m.customData("one")
		m.apply()
		equal(w, "touched", strings.Join(w.touched(), " "), "0")
		equal(w, "serving", w.ScaleSet("web").Serving, 3)
		m.plans(lifecycle.NoChange)
	})
}

func TestNewSecretsAfterAnUnfinishedRollbackReachTheInstancesThatItSpared(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(3, withSecretExtension)
		m.block("extension")["protected_settings"] = `{"key":"two"}`
		w.midway(1, func() { w.Fault("unhealthy-instance=1") })
		m.applyFails("its rollback is unfinished")
		w.ClearFaults()
		m.apply()
		w.delivered()
	})
}
