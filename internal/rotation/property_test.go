package rotation_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/azscale/azscale/internal/rotation"
)

// history is a pool's life through applies that fail, are killed and change their mind, with an autoscaler at work.
type history struct {
	*cluster
	random *rand.Rand
	usual  rotation.Shape
	log    []string
}

func newHistory(seed uint64) *history {
	random := rand.New(rand.NewPCG(seed, 0))
	shape := rotation.Shape{Count: random.IntN(6), System: random.IntN(3) == 0}
	if shape.System {
		shape.Count++
	}
	if shape.Auto = random.IntN(2) == 0; shape.Auto {
		shape.Min, shape.Max = min(shape.Count, 1+random.IntN(2)), shape.Count+4
	}
	return &history{cluster: start(shape), random: random, usual: shape}
}

// autoscale moves the pools that are open to it. It shrinks one only while the other shares the load,
// so that any dip in capacity is the rotation's doing.
func (h *history) autoscale() {
	pair := rotation.Find(h.list(0), "web")
	for _, p := range h.pools {
		switch {
		case !p.Auto || p.State != rotation.Ready || h.random.IntN(3) > 0:
		case h.random.IntN(4) == 0:
			p.State = rotation.Failed // out of quota
		case h.random.IntN(2) == 0 && p.Count < p.Max:
			p.Count++
			p.nodes++
		case pair.Interim != nil && p.Count > p.Min && (p.Mark != nil || pair.Interim.State == rotation.Ready && pair.Interim.Count >= h.usual.Count):
			p.Count--
			p.nodes--
		}
	}
}

func (h *history) check() {
	interims := 0
	for _, p := range h.pools {
		if p.IsInterim() {
			interims++
		}
	}
	if interims > 1 || h.serving() < h.usual.Count {
		h.violations = append(h.violations, fmt.Sprintf("%d interim pools and %d nodes after %d writes", interims, h.serving(), len(h.log)))
	}
}

func (h *history) applyOnce(goal rotation.Goal, model int, troubled bool) (bool, error) {
	h.log = append(h.log, fmt.Sprintf("-- model %d, gone %v", model, goal.Gone))
	return h.apply(goal, model, func(step rotation.Step) (fails, killed bool) {
		if !goal.Gone {
			h.check()
		}
		if fails, killed = troubled && h.random.IntN(8) == 0, troubled && h.random.IntN(5) == 0; !killed {
			h.log = append(h.log, fmt.Sprintf("%s (fails: %v)", step, fails))
		}
		return fails, killed
	})
}

func TestAnyHistoryKeepsCapacityAndConverges(t *testing.T) {
	for seed := range uint64(5000) {
		h := newHistory(seed)
		goal := rotation.Goal{Name: "web", Shape: h.usual}
		model := 1
		for range h.random.IntN(6) {
			_, _ = h.applyOnce(goal, model, true)
			h.autoscale()
			h.check()
			model = h.random.IntN(3)
		}
		goal.Gone = !h.usual.System && h.random.IntN(4) == 0
		finished, err := h.applyOnce(goal, model, false)

		pair := rotation.Find(h.list(model), "web")
		converged := !pair.Exists()
		if !goal.Gone {
			h.check()
			converged = pair.Original != nil && !pair.Unfinished() && !pair.Original.Outdated && hasUsualShape(pair.Original.Shape, h.usual)
		}
		if !finished || !converged || len(h.violations) > 0 {
			t.Fatalf("seed %d from %v: error %v, left %+v, violations %q\n%s", seed, h.usual, err, h.list(model), h.violations, strings.Join(h.log, "\n"))
		}
	}
}

func hasUsualShape(got, usual rotation.Shape) bool {
	if usual.Auto {
		got.Count = min(got.Count, usual.Count)
	}
	return got == usual
}
