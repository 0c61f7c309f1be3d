package rollout_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/rollout"
)

// The limit is one wave for the canary and one for each budget-full of each zone. Time here is simulated.
func TestPaceIsCloseToTheLimit(t *testing.T) {
	const wave = (68 + 60 + 30) * time.Second
	for _, c := range []struct{ instances, zones, waves int }{{100, 0, 1 + 5}, {1000, 3, 1 + 3*2}} {
		sim := run(t, fmt.Sprintf("instances %d\nzones %d\noperation 68s\nboot 60s\nchange upgrade+image", c.instances, c.zones))
		limit := time.Duration(c.waves) * wave
		if sim.report.Failure != nil || sim.now < limit || sim.now > limit*115/100 {
			t.Errorf("%d instances took %s, and the limit is %s; failure: %v", c.instances, sim.now, limit, sim.report.Failure)
		}
		t.Logf("%d instances: %.3f times the limit", c.instances, float64(sim.now)/float64(limit))
	}
}

// BenchmarkRollout takes a whole rollout through a fleet that obeys at once. The number of looks does not
// depend on the size, so ns/instance stays level if the engine's time is linear.
func BenchmarkRollout(b *testing.B) {
	for _, size := range []int{100, 1000, 10000} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			for b.Loop() {
				rollObedientFleet(b, size)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/instance")
		})
	}
}

func rollObedientFleet(b *testing.B, size int) {
	var fleet rollout.Fleet
	for i := range size {
		fleet.Instances = append(fleet.Instances, rollout.Instance{
			ID: strconv.Itoa(i), Zone: strconv.Itoa(i % 3), Condition: rollout.Healthy, Stale: true,
		})
	}
	policy := rollout.DefaultPolicy().For(rollout.Traits{HealthSource: true})
	engine := rollout.New(rollout.Change{Needs: rollout.Upgrade | rollout.Reimage}, policy)
	for now := driverEpoch; !engine.Report().Finished; now = now.Add(lookInterval) {
		engine.Observe(fleet, now)
		for _, step := range engine.Next() {
			engine.Started(step)
			for _, id := range step.IDs {
				i, _ := strconv.Atoi(id)
				fleet.Instances[i].Stale = false
			}
			engine.Ended(step, rollout.Result{})
		}
	}
	if failure := engine.Report().Failure; failure != nil {
		b.Fatal(failure)
	}
}
