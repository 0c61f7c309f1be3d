package delivery_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/sandbox"
)

// midway does something once, when Azure has accepted the nth upgrade.
func (w *world) midway(n int, do func()) {
	w.after = func(exchange sandbox.Exchange) error {
		if strings.HasSuffix(exchange.Path, "/manualupgrade") {
			if n--; n == 0 {
				do()
			}
		}
		return nil
	}
}

const otherImage = `{"properties":{"virtualMachineProfile":{"storageProfile":{"imageReference":{"publisher":"example","offer":"linux","sku":"server","version":"9.0.0"}}}}}`

func TestARolloutHaltsWhenSomeoneElseChangesTheModel(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		upgrade      int
		patch, named string
	}{
		"image":             {2, otherImage, "linux:server:9.0.0"},
		"after the last":    {4, otherImage, "linux:server:9.0.0"},
		"size":              {2, `{"sku":{"name":"Standard_F4"}}`, "Standard_F4"},
		"user data":         {2, `{"properties":{"virtualMachineProfile":{"userData":"c2VjcmV0"}}}`, "userData"},
		"another's rollout": {2, `{"tags":{"azscale-revision":"v1 id=aaaaaaaaaaaa needs=upgrade+reimage at=2100-01-01T00:00:00Z"}}`, "aaaaaaaaaaaa"},
	} {
		t.Run(name, func(t *testing.T) {
			inEachWorld(t, func(w *world) {
				web := w.web(4)
				w.midway(c.upgrade, func() { w.Send(http.MethodPatch, webID, c.patch) })
				web.image("2.0.0")
				web.applyFails("someone else changed the model", c.named)
				set := w.ScaleSet("web")
				equal(w, "instances touched", len(w.touched()) <= c.upgrade, true)
				equal(w, "rolled back", strings.HasSuffix(set.Model.Image, "1.0.0"), false)
			})
		})
	}
}

func TestAStepThatAzureWasTooBusyForIsNotSentOntoAnothersModel(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := w.web(4)
		w.Fault("conflict=2,match=/manualupgrade")
		w.midway(1, func() { w.Send(http.MethodPatch, webID, otherImage) })
		web.image("2.0.0")
		web.applyFails("someone else changed the model", "9.0.0")
		equal(w, "instances touched", len(w.touched()), 0)
	})
}

func TestTheRollbackOfAnExtensionDoesNotBringAnothersSizeAlong(t *testing.T) {
	t.Parallel()
	for name, isNew := range map[string]bool{"changed": false, "new": true} {
		// One of these reads is the one between the gate's verdict and the rollback.
		for read := 1; read <= 3; read++ {
			t.Run(fmt.Sprint(name, read), func(t *testing.T) {
				inWorld(t, nil, func(w *world) {
					w.theirSet(3)
					m := w.agent("agent")
					if !isNew {
						m.apply()
					}
					w.Fault("failing-extension=boom")
					m.set("settings", `{"run":"boom"}`)
					left, hasUpgraded := read, false
					w.after = func(exchange sandbox.Exchange) error {
						if hasUpgraded = hasUpgraded || atUpgrade(exchange); hasUpgraded && exchange.Path == webID {
							if left--; left == 0 {
								w.Send(http.MethodPatch, webID, `{"sku":{"name":"Standard_F16"}}`)
							}
						}
						return nil
					}
					m.applyFails("agent")
					equal(w, "restarts", w.ScaleSet("web").Restarts, 0)
				})
			})
		}
	}
}

func TestASurgeHaltsWhenSomeoneElseChangesTheModel(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		web := w.web(4, func(m *managed) { m.block("rollout")["max_surge"] = "1" })
		changed := false
		w.after = func(exchange sandbox.Exchange) error {
			if strings.HasSuffix(exchange.Path, "/delete") && !changed {
				changed = true
				w.Send(http.MethodPatch, webID, otherImage)
			}
			return nil
		}
		web.image("2.0.0")
		web.applyFails("someone else changed the model", "9.0.0")
		set := w.ScaleSet("web")
		equal(w, "capacity", set.Capacity, 4)
		equal(w, "instances ever", len(set.Instances), 5)
	})
}

func TestChangesThatDoNotConcernARolloutDoNotHaltIt(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*world){
		"tags":                       func(w *world) { w.Send(http.MethodPatch, webID, `{"tags":{"team":"other"}}`) },
		"capacity":                   func(w *world) { w.Fault("autoscaler=6") },
		"policy":                     func(w *world) { w.Fault("policy") },
		"a policy whose agent fails": func(w *world) { w.Fault("failing-extension=AzureMonitorLinuxAgent", "policy") },
	} {
		t.Run(name, func(t *testing.T) {
			inEachWorld(t, func(w *world) {
				web := w.web(4)
				w.midway(2, func() { change(w) })
				web.image("2.0.0")
				web.apply()
				for _, instance := range w.ScaleSet("web").Live() {
					w.contains(instance.Runs.Image, "2.0.0")
				}
			})
		})
	}
}

func TestImageThatSomeoneWritesBetweenOurWritesIsNotRolledOut(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		web, changed := w.web(2), false
		w.before = func(exchange sandbox.Exchange) error {
			if atExtensionWrite(exchange) && !changed {
				changed = true
				w.Must(http.MethodPatch, webID, otherImage)
			}
			return nil
		}
		withAgent(`{}`)(web)
		web.applyFails("someone else changed the model", "9.0.0")
		equal(w, "instances touched", len(w.touched()), 0)
	})
}

func TestRollbackNeverLeadsToAModelThatTheInstancesDidNotRun(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		web := w.web(2)
		w.Must(http.MethodPatch, webID, otherImage)
		w.Fault("failing-extension=bad")
		withAgent(`{"n":"bad"}`)(web)
		web.applyFails("is not what the instances ran")
		equal(w, "disks lost", w.ScaleSet("web").DisksLost, 0)
	})
}

// beforeWrite does something once, just before azscale's nth write to a set or its extensions.
func (w *world) beforeWrite(n int, do func()) {
	isDue := atWrite(n)
	w.before = func(exchange sandbox.Exchange) error {
		if isDue(exchange) {
			w.before = nil
			do()
		}
		return nil
	}
}

func TestNoInstanceIsAddedOnAnothersImage(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := w.web(1)
		web.extensions(extensionBlock("logs", `{}`))
		web.set("instances", 3)
		w.beforeWrite(3, func() { w.Send(http.MethodPatch, webID, otherImage) })
		web.applyFails("someone else changed the model", "9.0.0")
		equal(w, "instances", w.ScaleSet("web").Capacity, 1)
	})
}

func TestAHigherCountDoesNotUndoAnAutoscalerThatCameFirst(t *testing.T) {
	t.Parallel()
	for _, extensions := range [][]map[string]any{nil, {extensionBlock("logs", `{}`)}} {
		inWorld(t, nil, func(w *world) {
			web := w.web(1)
			web.extensions(extensions...)
			web.set("instances", 3)
			w.beforeWrite(1, func() { w.Fault("autoscaler=5") })
			web.apply()
			equal(w, "instances", w.ScaleSet("web").Capacity, 5)
			web.plans(lifecycle.NoChange)
		})
	}
}

func TestASurgeDoesNotGrowOnAnImageThatCrossedItsWrite(t *testing.T) {
	inWorld(t, nil, func(w *world) {
		web := w.web(2, surging("1"))
		web.image("2.0.0")
		w.beforeWrite(3, func() { w.Send(http.MethodPatch, webID, otherImage) })
		web.applyFails("someone else changed the model", "9.0.0")
		equal(w, "instances ever", len(w.ScaleSet("web").Instances), 2)
	})
}

func TestPuttingBackAnothersImageEarnsABrokenChangeNoSecondCanary(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(4)
		m.block("rollout")["max_unavailable"], m.block("rollout")["on_failure"] = "2", "halt"
		w.Fault("broken-custom-data=two")
		m.customData("two")
		m.applyFails("instance 0")
		w.theirImage("2.0.0")
		m.applyFails("instance 0")
		m.applyFails("instance 0")
		equal(w, "serving", w.ScaleSet("web").Serving, 3)
	})
}
