package rollouts_test

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/sandbox/record"
)

// Real signals stop the apply at each of its first writes here. The tests of internal/scaleset/resources
// stop it at every single request, which takes too long with real processes.
func TestStoppedApplyIsFinishedByTheNext(t *testing.T) {
	harness.EachSetup(t, func(t *testing.T, setup harness.Setup) {
		p := web(t, setup, 3)
		round := 1
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
			for _, stop := range []struct {
				variable string
				write    int
			}{{"image", 1}, {"image", 3}, {"greeting", 1}, {"greeting", 2}, {"greeting", 5}} {
				round++
				what := fmt.Sprintf("%s at write %d of a change to %s", signal, stop.write, stop.variable)
				p.Set(stop.variable, fmt.Sprintf("%d.0.0", round))
				p.Azure.Reset()
				if _, stopped := p.ApplyUntil(signal, harness.AtWrite(stop.write)); !stopped {
					t.Fatalf("%s: the apply ended first", what)
				}
				// An interrupt is not instant, and a fast clock may let the rollout finish first.
				finished := signal == syscall.SIGINT && p.ScaleSet("web").Outdated == 0
				if action := p.Apply().Changes[address]; action != "update" && !finished {
					t.Errorf("%s: the next plan is %q, want an update", what, action)
				}
				deliveredToAll(t, what, p.ScaleSet("web"), stop.variable, round)
			}
		}
		p.PlanIsEmpty()
	})
}

func deliveredToAll(t *testing.T, what string, set record.ScaleSet, variable string, round int) {
	t.Helper()
	harness.Equal(t, what+": fewest serving", set.FewestServing, 2)
	for _, instance := range set.Live() {
		got, want := instance.Runs.Image, fmt.Sprintf("example:web:server:%d.0.0", round)
		if variable == "greeting" {
			got, want = instance.Runs.CustomData, record.Digest(fmt.Sprintf("#cloud-config\nruncmd: [echo %d.0.0]\n", round))
		}
		harness.Equal(t, what+": the disk of instance "+instance.ID, got, want)
	}
}
