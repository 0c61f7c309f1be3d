package delivery_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/azscale/azscale/e2e/sweep"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

// atEveryRequest runs a scenario once for each request at which it can be stopped. It reports whether it was.
func atEveryRequest(t *testing.T, scenario func(w *world, request int) (stopped bool)) {
	t.Helper()
	for name, settings := range map[string]switches.Settings{"usual": nil, "switched": switches.Opposite()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			request, stopped := 0, true
			for stopped && !t.Failed() {
				if request++; sweep.Skips(t, request) {
					continue
				}
				inWorld(t, settings, func(w *world) {
					w.t.Cleanup(func() {
						if w.t.Failed() {
							w.t.Logf("stopped at request %d", request)
						}
					})
					stopped = scenario(w, request)
				})
			}
			if request < 10 && !t.Failed() {
				t.Errorf("only %d requests were tried", request)
			}
		})
	}
}

func TestStoppedAtAnyRequest(t *testing.T) {
	t.Parallel()
	changes := map[string]struct {
		make    func(*managed)
		arrived func(record.Software) bool
	}{
		"image": {
			func(m *managed) { m.image("2.0.0") },
			func(s record.Software) bool { return s.Image == "example:linux:server:2.0.0" },
		},
		"custom data": {
			func(m *managed) { m.customData("two") },
			func(s record.Software) bool { return s.CustomData == record.Digest("two") },
		},
		"protected settings": {
			func(m *managed) { m.block("extension")["protected_settings"] = `{"key":"two"}` },
			func(s record.Software) bool {
				return s.Extensions[0].ProtectedSettings == record.Digest(`{"key":"two"}`)
			},
		},
	}
	for name, change := range changes {
		for killed, at := range map[bool]func(int) func(sandbox.Exchange) bool{true: atKillPoint, false: atRequest} {
			t.Run(fmt.Sprintf("%s, killed %t", name, killed), func(t *testing.T) {
				atEveryRequest(t, func(w *world, request int) bool {
					m := w.web(2, briskly, withSecretExtension)
					change.make(m)
					if !m.stop(killed, at(request), m.applying) {
						return false
					}
					m.plans(lifecycle.Update)
					m.apply()
					set := w.delivered()
					for _, instance := range set.Live() {
						equal(w, "the change is on instance "+instance.ID, change.arrived(instance.Runs), true)
						if name == "image" && instance.DisksLost > 1 {
							w.t.Errorf("instance %s lost %d disks", instance.ID, instance.DisksLost)
						}
					}
					if set.MostUnavailable > 1 {
						w.t.Errorf("%d instances were down at once", set.MostUnavailable)
					}
					m.plans(lifecycle.NoChange)
					return true
				})
			})
		}
	}
}

func TestBrokenChangeKilledAtAnyRequestGetsNoFurther(t *testing.T) {
	atEveryRequest(t, func(w *world, request int) bool {
		m := w.web(4, briskly, func(m *managed) { m.block("rollout")["max_unavailable"] = "3" })
		w.Fault("broken-image=2.0.0")
		m.image("2.0.0")
		if !m.stop(true, atKillPoint(request), m.applying) {
			return false
		}
		m.applyFails("The rollout on web")
		// Killed in its rollback, the first canary is down when the second run begins, and proves nothing.
		if down := w.ScaleSet("web").MostUnavailable; down > 2 {
			w.t.Errorf("the broken image took down %d instances", down)
		}
		m.image("1.0.0")
		m.apply()
		equal(w, "the model's image", w.delivered().Model.Image, "example:linux:server:1.0.0")
		return true
	})
}

func TestResumeSkipsReimagedInstancesOnlyOnEvidence(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(4)
		m.customData("two")
		m.killApply(atWrite(5)) // the model, then an upgrade and a reimage for each of two instances
		w.Skip(5 * time.Minute)
		m.apply()

		set := w.delivered()
		equal(w, "model writes", set.ModelWrites, 1)
		if w.switches[switches.DiskTimeReported] {
			equal(w, "disks lost", set.DisksLost, 4)
		} else {
			equal(w, "disks lost", set.DisksLost, 6)
			m.warned("a reimage may have been repeated")
		}
	})
}

func TestLaterChangeCarriesAnUnfinishedOne(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(3)
		m.customData("two")
		m.stop(false, atWrite(2), m.applying)
		m.extensions(extensionBlock("agent", `{}`))
		m.apply()
		m.warned("3 will lose their OS disk", "An earlier change has not reached every instance")
		equal(w, "custom data", w.delivered().Live()[2].Runs.CustomData, record.Digest("two"))
	})
}

func TestStrippedTag(t *testing.T) {
	t.Parallel()
	strip := func(w *world) { w.Must(http.MethodPatch, webID, `{"tags":{"other":"x"}}`) }

	t.Run("the pending revision in private state is used", func(t *testing.T) {
		inEachWorld(t, func(w *world) {
			m := w.web(3)
			m.customData("two")
			m.stop(false, atWrite(2), m.applying)
			strip(w)
			m.apply()
			equal(w, "custom data", w.delivered().Model.CustomData, record.Digest("two"))
			m.plans(lifecycle.NoChange)
		})
	})
	t.Run("with none, nothing is reimaged", func(t *testing.T) {
		inEachWorld(t, func(w *world) {
			m := w.web(3)
			m.customData("two")
			m.apply()
			w.Reset()
			strip(w)
			m.apply()
			m.warned("the azscale-revision tag has been removed")
			equal(w, "restarts", w.delivered().Restarts, 0)
			m.plans(lifecycle.NoChange)
			equal(w, "warnings afterwards", m.warnings(), "")
		})
	})
}

func TestDiskCreatedDuringTheWriteIsNotTakenForReimaged(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(2, briskly)
		w.Fault("autoscaler=3")
		m.customData("two")
		m.killApply(atWrite(1))
		w.Skip(time.Hour)
		w.Must(http.MethodPost, webID+"/manualupgrade", `{"instanceIds":["2"]}`)
		m.apply()
		w.delivered()
	})
}

func TestAChangeThatOvertakesAnotherKeepsToTheZoneThatIsDown(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := w.web(4, func(m *managed) {
			m.set("zones", []any{"1", "2"})
			m.block("rollout")["max_unavailable"], m.block("rollout")["canary"] = "3", 0
		})
		w.Fault("slow-boot=5m")
		web.image("2.0.0")
		web.killApply(atUpgrade)
		time.Sleep(3 * time.Minute)
		web.image("3.0.0")
		web.stop(false, func(sandbox.Exchange) bool {
			zones := map[string]bool{}
			for _, instance := range w.ScaleSet("web").Live() {
				if !instance.State.Serves() {
					zones[instance.Zone] = true
				}
			}
			equal(w, "more than one zone is down", len(zones) > 1, false)
			return len(zones) > 1
		}, web.applying)
		w.delivered()
	})
}

func TestAnInstanceBornAfterAnInterruptedWriteIsNotReimaged(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.DiskTimeReported: false}, func(w *world) {
		m := w.web(2, briskly)
		m.customData("two")
		m.stop(false, atUpgrade, m.applying)
		w.Skip(time.Minute)
		w.Fault("autoscaler=3")
		w.Skip(time.Hour)
		m.apply()
		equal(w, "disks lost by the newcomer", w.delivered().Live()[2].DisksLost, 0)
	})
}
