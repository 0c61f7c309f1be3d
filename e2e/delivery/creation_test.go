package delivery_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/providertest"
	"github.com/azscale/azscale/internal/provider/set"
	"github.com/azscale/azscale/internal/sandbox"
)

func TestSetWhoseCreationWasInterruptedIsKept(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		web := undeclared(w.webBlock(3))
		web.stopApply(false, atWrite(1))
		equal(w, "tainted", web.entry.State.Tainted, false)
		web.converge("This finishes the set's creation")
		equal(w, "sets", len(w.Record().ScaleSets), 1)
		equal(w, "serving", w.delivered().Serving, 3)
		equal(w, "instances touched", len(w.touched()), 0)
	})
}

func TestSetWhoseCreationLostItsAnswerIsKeptDespiteAnInterrupt(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.manage(set.Resource{Resource: fields.LinuxScaleSet}, webConfig)
		m.set("instances", 2)
		w.Fault("dropped-connection=1,match=PUT /")
		puts := 0
		w.before = func(exchange sandbox.Exchange) error {
			if exchange.Method == http.MethodPut {
				puts++
			}
			return nil
		}
		isStopped := m.stop(false, func(exchange sandbox.Exchange) bool { return puts == 2 && exchange.Method == http.MethodGet }, m.applying)
		equal(w, "was stopped, and is in the state", isStopped && m.State.Exists(), true)
		m.apply()
		equal(w, "serving", w.delivered().Serving, 2)
	})
}

func TestCreationThatTimesOutSaysHowToKeepTheSet(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := undeclared(w.webBlock(3))
		ctx, cancel := context.WithTimeout(w.t.Context(), 10*time.Second)
		defer cancel()
		err := web.run(ctx, web.save())
		if err == nil {
			w.t.Fatal("the creation succeeded")
		}
		w.contains(err.Error(), "terraform untaint")
		equal(w, "the next plan", web.save("every instance goes at once", "Instances to be destroyed: 3").Action, providertest.Replace)
	})
}

func TestSetThatAzureIsDeletingIsCreatedAnew(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		web := declare(w.webBlock(2))
		w.Send(http.MethodDelete, webID, nil)
		web.converge("Azure is deleting it")
		sets := w.Record().ScaleSets
		equal(w, "serving", sets[len(sets)-1].Serving, 2)
	})
}

func TestDestroyCountsItsInstances(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		web := declare(w.webBlock(2))
		w.Must(http.MethodPatch, webID, `{"sku":{"capacity":5}}`)
		web.entry.Config = nil
		web.save("web will be destroyed", "Instances to be destroyed: 5")
	})
}

func TestCreate(t *testing.T) {
	t.Parallel()
	t.Run("survives a lost answer", func(t *testing.T) {
		inEachWorld(t, func(w *world) {
			w.Fault("dropped-connection,match=PUT")
			w.web(2).plans(lifecycle.NoChange)
		})
	})
	t.Run("leaves an existing set alone", func(t *testing.T) {
		inEachWorld(t, func(w *world) {
			w.web(2)
			other := w.manage(set.Resource{Resource: fields.LinuxScaleSet}, webConfig)
			other.applyFails("exists already", "import")
			equal(w, "writes", w.Record().Writes, 0)
			equal(w, "has state", other.State.Exists(), false)
		})
	})
	t.Run("keeps a set that failed in state", func(t *testing.T) {
		inEachWorld(t, func(w *world) {
			w.Fault("allocation-failure=Standard_F2")
			m := w.manage(set.Resource{Resource: fields.LinuxScaleSet}, webConfig)
			m.set("instances", 2)
			m.applyFails("AllocationFailed")
			equal(w, "the ID in state", fields.Text(m.State.Value, "id"), webID)
		})
	})
}
