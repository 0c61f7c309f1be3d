package delivery_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

func TestALostAnswerDoesNotRepeatAReimage(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"dropped-connection=4,match=reimage", "dropped-connection=4,match=manualupgrade", "server-error=4,match=reimage"} {
		t.Run(fault, func(t *testing.T) {
			inEachWorld(t, func(w *world) {
				web := w.web(3)
				w.Fault(fault)
				web.customData("two")
				web.apply()
				set := w.delivered()
				equal(w, "disks lost", set.DisksLost, 3)
				equal(w, "most unavailable", set.MostUnavailable, 1)
			})
		})
	}
}

func TestAReimageThatEndsWhileAzureCannotBeReadIsNotRepeated(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.DiskTimeReported: false}, func(w *world) {
		web := w.web(1)
		w.after = func(exchange sandbox.Exchange) error {
			if !strings.HasSuffix(exchange.Path, "/reimage") {
				return nil
			}
			w.after = nil
			w.Skip(10 * time.Minute)
			return errors.New("the answer is lost")
		}
		web.customData("two")
		web.apply()
		equal(w, "disks lost", w.delivered().DisksLost, 1)
	})
}

func TestALostAnswerDoesNotRepeatADeletion(t *testing.T) {
	t.Parallel()
	for fault, want := range map[string]int{"dropped-connection=2,match=/delete": 2, "server-error=4,match=/delete": 2 + 4} {
		t.Run(fault, func(t *testing.T) {
			inWorld(t, nil, func(w *world) {
				web := w.web(2, func(m *managed) { m.block("rollout")["max_surge"] = "1" })
				w.Fault(fault)
				sent := 0
				w.before = func(exchange sandbox.Exchange) error {
					if strings.HasSuffix(exchange.Path, "/delete") {
						sent++
					}
					return nil
				}
				web.image("2.0.0")
				web.apply()
				equal(w, "capacity", w.delivered().Capacity, 2)
				equal(w, "deletions sent", sent, want)
			})
		})
	}
}

func TestAnOutageLeavesTheRolloutUnfinished(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := w.web(3)
		w.Fault("server-error=100,match=manualupgrade")
		web.image("2.0.0")
		web.applyFails("is unfinished", "HTTP 500")
		equal(w, "disks lost", w.ScaleSet("web").DisksLost, 0)
	})
}

func TestGrowthWhoseAnswerIsLostReimagesNoMoreThanPlanned(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(2)
		m.customData("two")
		m.set("instances", 6)
		w.before = func(exchange sandbox.Exchange) error {
			if exchange.Method == http.MethodPatch {
				w.before = nil
				w.Fault("dropped-connection=1")
			}
			return nil
		}
		m.apply()
		m.warned("2 will lose their OS disk")
		equal(w, "disks lost", w.delivered().DisksLost, 2)
	})
}

func TestTransientFaultsAreRiddenOut(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"429=3", "409=3,match=PUT", "409=2,match=reimage", "500=2,match=manualupgrade", "dropped-connection,match=PUT", "dropped-connection=2,match=virtualMachines?"} {
		t.Run(fault, func(t *testing.T) {
			inEachWorld(t, func(w *world) {
				m := w.web(3)
				w.Fault(strings.TrimSuffix(fault, "?"))
				m.customData("two")
				m.apply()
				set := w.delivered()
				equal(w, "custom data", set.Model.CustomData, record.Digest("two"))
				equal(w, "most down", set.MostUnavailable, 1)
			})
		})
	}
}

func TestAPreemptedReimageWaitsForTheOperationThatEndedIt(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.OverlapPreempts: true, switches.DiskTimeReported: false}, func(w *world) {
		m := w.web(1)
		var theirs sandboxtest.Answer
		w.after = func(exchange sandbox.Exchange) error {
			if strings.HasSuffix(exchange.Path, "/reimage") {
				w.after = nil
				theirs = w.Send(http.MethodPost, webID+"/redeploy", `{"instanceIds":["0"]}`)
			}
			return nil
		}
		m.customData("two")
		m.apply()
		w.delivered()
		equal(w, "their operation", w.Wait(theirs).Body.String("status"), "Succeeded")
	})
}

func TestAnothersOperationIsNotTakenForAReimageThatNeverArrived(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := w.web(3)
		w.restartInsteadOfReimage()
		web.customData("two")
		web.apply()
		equal(w, "disks lost", w.delivered().DisksLost, 3)
		equal(w, "warned", strings.Contains(web.warnings(), "unconfirmed"), false)
	})
}

func TestAReimageThatNoDiskCanConfirmIsNamed(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := w.web(1)
		w.restartInsteadOfReimage()
		web.customData("two")
		web.apply()
		web.warned("a reimage is unconfirmed", "instance 0")
	})
}

// restartInsteadOfReimage loses the first reimage on its way, and has someone else restart instance 0 just then.
func (w *world) restartInsteadOfReimage() {
	w.Fault("server-error=1,match=reimage")
	w.before = func(exchange sandbox.Exchange) error {
		if strings.HasSuffix(exchange.Path, "/reimage") {
			w.before = nil
			time.AfterFunc(10*time.Second, func() { w.Send(http.MethodPost, webID+"/restart", `{"instanceIds":["0"]}`) })
		}
		return nil
	}
}

func TestPreemptedReimageThatShowsOnTheDiskIsNotRepeated(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.OverlapPreempts: true}, func(w *world) {
		m := w.web(2)
		m.customData("two")
		w.after = func(exchange sandbox.Exchange) error {
			if strings.HasSuffix(exchange.Path, "/reimage") {
				w.after = nil
				w.Send(http.MethodPost, webID+"/manualupgrade", `{"instanceIds":["0"]}`)
			}
			return nil
		}
		m.apply()
		equal(w, "disks lost", w.delivered().DisksLost, 2)
	})
}
