package delivery_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

func TestOldHealthDoesNotPassTheGateAfterAnUpgradeWithoutARestart(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.HealthyLingers: true}, func(w *world) {
		m := w.web(3, briskly)
		w.Fault("slow-boot=40s")
		m.set("sku", "Standard_F4")
		m.killApply(atWrite(1))
		// Instance 0 gets the size, and is then made stale again by something that needs no restart.
		w.Must(http.MethodPost, webID+"/manualupgrade", `{"instanceIds":["0"]}`)
		w.Must(http.MethodPut, webID+"/extensions/theirs", `{"properties":{"publisher":"Example","type":"Theirs","typeHandlerVersion":"1.0"}}`)
		w.Skip(time.Hour)
		m.apply()
		equal(w, "most down", w.delivered().MostUnavailable, 1)
	})
}

func TestBrokenCanaryThatVanishesIsFollowedByJustOneMore(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(5, briskly)
		w.Fault("broken-custom-data=two")
		m.customData("two")
		m.killApply(func(exchange sandbox.Exchange) bool { return strings.HasSuffix(exchange.Path, "/reimage") })
		w.Skip(10 * time.Minute)
		w.Fault("vanishing-instance=0")
		m.applyFails("was halted", "instance 1")
		equal(w, "instances touched", strings.Join(w.touched(), " "), "0 1")
		equal(w, "instances serving", w.ScaleSet("web").Serving, 3)
	})
}

func TestNoSecondCanaryWhenOthersMakeTheFailedOneStale(t *testing.T) {
	t.Parallel()
	for _, reported := range []bool{true, false} {
		inWorld(t, switches.Settings{switches.DiskTimeReported: reported}, func(w *world) {
			m := w.web(4, func(m *managed) {
				m.block("rollout")["on_failure"], m.block("rollout")["max_unavailable"] = "halt", "2"
			})
			w.Fault("broken-image=2.0.0")
			m.image("2.0.0")
			m.applyFails("instance 0")
			w.Fault("policy")
			m.applyFails("instance 0")
			equal(w, "instances serving", w.ScaleSet("web").Serving, 3)
		})
	}
}

func TestNewChangeWaitsOutTheOldHealthOfAnEarlierRunsInstance(t *testing.T) {
	t.Parallel()
	for wait := 10 * time.Second; wait < 3*time.Minute; wait += 10 * time.Second {
		inWorld(t, switches.Settings{switches.HealthyLingers: true}, func(w *world) {
			m := w.web(2)
			w.Fault("slow-boot=1m")
			m.customData("two")
			m.killApply(atWrite(5))
			time.Sleep(wait)
			m.customData("three")
			m.apply()
			for _, sample := range w.delivered().Timeline {
				equal(w, fmt.Sprintf("after a wait of %s, an instance serves at %s", wait, sample.Time), sample.Serving > 0, true)
			}
		})
	}
}

func TestImageThatCrashesSoonFailsTheGate(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(5)
		w.Fault("crashing-image=2.0.0")
		m.image("2.0.0")
		m.applyFails("rolled back")
		equal(w, "touched", len(w.touched()), 1)
		w.delivered()
	})
}

func TestBrokenSetTakesItsOwnFix(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		w.Fault("broken-image=1.0.0", "broken-image=1.0.1")
		m := w.web(1)
		m.warned("1 instance not serving yet")
		m.image("1.0.1")
		m.applyFails("instance 0")
		m.image("2.0.0")
		m.apply()
		w.delivered()
	})
}

func TestSetWithoutHealthSourceGoesOneAtATime(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(10, func(m *managed) { m.set("health_probe_id", nil) })
		m.image("2.0.0")
		m.apply()
		m.warned("no health source")
		equal(w, "most down", w.delivered().MostUnavailable, 1)
	})
}

func TestAReportFromBeforeAnothersRestartFreesNoSlot(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.HealthyLingers: true}, func(w *world) {
		web := w.web(3)
		w.Skip(time.Hour)
		w.Fault("slow-boot=90s")
		w.beforeWrite(1, func() { w.Must(http.MethodPost, webID+"/restart", `{"instanceIds":["2"]}`) })
		web.set("sku", "Standard_F4")
		web.apply()
		equal(w, "most unavailable", w.delivered().MostUnavailable, 1)
	})
}
