package arguments

import (
	"testing"

	"github.com/azscale/azscale/e2e/sweep"
	"github.com/azscale/azscale/internal/fields/fieldstest"
)

func TestPlanWithAnUnknownArgumentHolds(t *testing.T) {
	seen := map[string]bool{}
	eachSubject(t, func(t *testing.T, s subject) {
		if *exhaustive || !s.isSet() {
			clear(seen)
		}
		for _, sample := range s.samples() {
			t.Run(sample.Name(), func(t *testing.T) {
				s.with(t, nil, sample, func(w *world) {
					for n, outcome := range fieldstest.Outcomes(ungated(sample), s.edits(), seen) {
						if !sweep.Skips(t, n) {
							w.Resource.(fieldstest.Checked).PlanTwice(w.Azure, w.State, outcome)
						}
					}
				})
			})
		}
	})
}
