package delivery_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/coord"
	"github.com/azscale/azscale/internal/lifecycle"
)

// applyAll applies sets as Terraform does with -parallelism, and returns their errors.
func (w *world) applyAll(sets []*managed, parallelism int) (failures []string) {
	ctx, cancel := context.WithTimeout(w.t.Context(), 24*time.Hour)
	defer cancel()
	var all sync.WaitGroup
	var mu sync.Mutex
	shared, slots := new(coord.Coordinator), make(chan struct{}, parallelism)
	for _, m := range sets {
		m.Coordinator = shared
		all.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			if err := m.applying(ctx); err != nil {
				mu.Lock()
				defer mu.Unlock()
				failures = append(failures, err.Error())
			}
		})
	}
	all.Wait()
	return failures
}

func (w *world) manySets(count int, edits ...func(*managed)) (sets []*managed) {
	for i := range count {
		sets = append(sets, w.web(2, append(edits, func(m *managed) { m.set("name", fmt.Sprint("web", i)) })...))
	}
	return sets
}

func (w *world) setsTouched() (count int) {
	for _, set := range w.Record().ScaleSets {
		if set.Upgrades > 0 {
			count++
		}
	}
	return count
}

func TestBrokenImageBreaksOneCanaryOfAllTheSetsThatTakeIt(t *testing.T) {
	t.Parallel()
	for _, parallelism := range []int{1, 2, 10} {
		inWorld(t, nil, func(w *world) {
			sets := w.manySets(4)
			w.Fault("broken-image=2.0.0")
			for _, m := range sets {
				m.image("2.0.0")
			}
			failures := strings.Join(w.applyAll(sets, parallelism), "\n")
			equal(w, "sets touched", w.setsTouched(), 1)
			equal(w, "sets rolled back", strings.Count(failures, "and was rolled back"), 1)
			equal(w, "sets not started", strings.Count(failures, "was not started"), 3)
			for _, set := range w.Record().ScaleSets {
				equal(w, "the image of "+set.Name, set.Model.Image, "example:linux:server:1.0.0")
			}
		})
	}
}

func TestGroupGoesSideBySideOnceItsCanaryHasPassed(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		sets := w.manySets(5)
		timed := func(sets []*managed, version string) time.Duration {
			for _, m := range sets {
				m.image(version)
			}
			start := time.Now()
			equal(w, "errors", strings.Join(w.applyAll(sets, 10), "\n"), "")
			return time.Since(start)
		}
		one, all := timed(sets[:1], "2.0.0"), timed(sets, "3.0.0")
		if all < one*5/4 || all > one*2 {
			t.Errorf("one set took %s and five %s, which is not its canary and one whole set", one, all)
		}
	})
}

func TestOtherChangesShareACanaryOnlyInANamedGroup(t *testing.T) {
	t.Parallel()
	for group, touched := range map[string]int{"": 3, "web": 1} {
		inWorld(t, nil, func(w *world) {
			sets := w.manySets(3, func(m *managed) { m.block("rollout")["group"] = group })
			w.Fault("broken-custom-data=bad")
			for _, m := range sets {
				m.customData("bad")
			}
			equal(w, "errors", len(w.applyAll(sets, 10)), 3)
			equal(w, "sets touched", w.setsTouched(), touched)
		})
	}
}

func TestMilderChangeProvesNothingForItsGroup(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		sets := w.manySets(4, func(m *managed) { m.block("rollout")["group"] = "web" })
		w.Fault("broken-image=2.0.0")
		withAgent(`{}`)(sets[0])
		for _, m := range sets[1:] {
			m.image("2.0.0")
			m.Resource = delayed{m.Resource}
		}
		equal(w, "errors", len(w.applyAll(sets, 10)), 3)
		equal(w, "sets touched", w.setsTouched(), 2)
	})
}

func TestEmptySetDoesNotTakeAnImageThatHasFailedInItsGroup(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		sets := []*managed{w.web(2), w.web(0, func(m *managed) { m.set("name", "idle") })}
		w.Fault("broken-image=2.0.0")
		sets[0].image("2.0.0")
		sets[1].image("2.0.0")
		sets[1].Resource = delayed{sets[1].Resource}
		equal(w, "errors", len(w.applyAll(sets, 10)), 2)
		equal(w, "its image", w.ScaleSet("idle").Model.Image, "example:linux:server:1.0.0")
	})
}

// delayed is a resource whose update begins after that of the others.
type delayed struct{ lifecycle.Resource }

func (d delayed) Update(ctx context.Context, call *lifecycle.Call, prior lifecycle.State, planned cty.Value) (lifecycle.State, error) {
	time.Sleep(10 * time.Second)
	return d.Resource.Update(ctx, call, prior, planned)
}
