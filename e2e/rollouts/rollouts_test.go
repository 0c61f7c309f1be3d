// Package rollouts_test applies examples/web with real Terraform and OpenTofu, and judges by the sandbox's record.
package rollouts_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/sandbox/record"
)

const address = "azscale_linux_virtual_machine_scale_set.web"

func TestMain(m *testing.M) { harness.Main(m) }

// web applies the example, and starts the record afresh.
func web(t *testing.T, setup harness.Setup, instances int) *harness.Project {
	t.Helper()
	p := harness.New(t, setup)
	p.Copy("../../examples/web")
	p.Set("instances", instances)
	p.Apply()
	p.Azure.Reset()
	return p
}

func runsImage(t *testing.T, set record.ScaleSet, version string) {
	t.Helper()
	for _, instance := range set.Live() {
		if !strings.HasSuffix(instance.Runs.Image, ":"+version) || instance.State != record.Serving {
			t.Errorf("instance %s is %s on %s, want it serving on %s", instance.ID, instance.State, instance.Runs.Image, version)
		}
	}
}

func TestNewImage(t *testing.T) {
	harness.EachSetup(t, func(t *testing.T, setup harness.Setup) {
		p := web(t, setup, 10)
		p.Set("image", "2.0.0")
		applied := p.Apply()

		harness.Contains(t, applied.Warnings, "web: of 10 instances, 10 will restart, 10 will lose their OS disk, 0 will stay stale")
		set := p.ScaleSet("web")
		runsImage(t, set, "2.0.0")
		harness.Equal(t, "instances", len(set.Live()), 10)
		harness.Equal(t, "fewest serving", set.FewestServing, 8)
		for _, instance := range set.Live() {
			harness.Equal(t, "disks lost by instance "+instance.ID, instance.DisksLost, 1)
		}
		harness.Equal(t, "throttled requests", set.Throttles, 0)

		p.Azure.Reset()
		p.PlanIsEmpty()
		harness.Equal(t, "requests in a plan with no changes", p.Azure.Record().Requests, 1)
	})
}

func TestBrokenImage(t *testing.T) {
	harness.EachSetup(t, func(t *testing.T, setup harness.Setup) {
		p := web(t, setup, 10)
		p.Azure.Fault("broken-image=2.0.0")
		p.Set("image", "2.0.0")
		failed := p.ApplyFails("The rollout on web failed and was rolled back")

		set := p.ScaleSet("web")
		var touched []string
		for _, instance := range set.Live() {
			if instance.Disruption != (record.Disruption{}) {
				touched = append(touched, instance.ID)
			}
		}
		if len(touched) != 1 {
			t.Fatalf("touched instances %v, want one", touched)
		}
		harness.Contains(t, failed.Errors, "instance "+touched[0]+": not healthy within 10m")
		runsImage(t, set, "1.0.0")
		harness.Equal(t, "the model's image", set.Model.Image, "example:web:server:1.0.0")
		harness.Equal(t, "fewest serving", set.FewestServing, 9)

		planned := p.Plan()
		harness.Equal(t, "the next plan", planned.Changes[address], "update")
		harness.Contains(t, planned.Warnings, "source_image_reference.version")
		p.Set("image", "1.0.0")
		p.PlanIsEmpty()
	})
}

func TestQuietChanges(t *testing.T) {
	harness.EachSetup(t, func(t *testing.T, setup harness.Setup) {
		p := web(t, setup, 5)
		const quiet = "web: of 5 instances, 0 will restart, 0 will lose their OS disk, 0 will stay stale"
		p.Set("team", "checkout")
		harness.Contains(t, p.Apply().Warnings, quiet)
		set := p.ScaleSet("web")
		harness.Equal(t, "the tag", p.Azure.Get(set.ID).String("tags.team"), "checkout")
		harness.Equal(t, "disruption by a tag", set.Disruption, record.Disruption{})

		p.Set("health_path", "/ready")
		harness.Contains(t, p.Apply().Warnings, quiet)
		set = p.ScaleSet("web")
		harness.Equal(t, "disruption by an extension setting", set.Disruption, record.Disruption{Upgrades: 5})
		for _, instance := range set.Live() {
			harness.Equal(t, "settings on instance "+instance.ID, instance.Runs.Extensions[0].Settings,
				record.Digest(`{"port":80,"protocol":"http","requestPath":"/ready"}`))
		}
		p.PlanIsEmpty()
	})
}

func TestAutoscaledCountStands(t *testing.T) {
	harness.EachSetup(t, func(t *testing.T, setup harness.Setup) {
		p := web(t, setup, 2)
		p.Azure.Must(http.MethodPatch, p.ScaleSet("web").ID, `{"sku":{"capacity":7}}`)
		p.PlanIsEmpty()

		p.Set("image", "2.0.0")
		harness.Contains(t, p.Apply().Warnings, "of 7 instances, 7 will restart")
		set := p.ScaleSet("web")
		harness.Equal(t, "instances", len(set.Live()), 7)
		runsImage(t, set, "2.0.0")
	})
}

func TestDeletedOutsideIsCreatedAgain(t *testing.T) {
	harness.EachTool(t, func(t *testing.T, setup harness.Setup) {
		p := web(t, setup, 2)
		p.Azure.Must(http.MethodDelete, p.ScaleSet("web").ID, nil)
		harness.Equal(t, "the plan", p.Apply().Changes[address], "create")
		harness.Equal(t, "serving", p.ScaleSet("web").Serving, 2)

		p.Destroy()
		harness.Equal(t, "deleted", p.ScaleSet("web").Deleted.IsZero(), false)
	})
}

func TestMistakesAreExplained(t *testing.T) {
	harness.EachTool(t, func(t *testing.T, setup harness.Setup) {
		p := harness.New(t, setup)
		p.Copy("../../examples/web")
		p.Env = append(p.Env, "ARM_CLIENT_SECRET=not-the-right-one")
		failed := p.ApplyFails("client secret")
		if strings.Contains(failed.Stdout+failed.Stderr, "not-the-right-one") {
			t.Error("the secret was printed")
		}

		p.Edit("main.tf", `"20%"`, `"lots"`)
		validated := p.Try("validate", "-json")
		harness.Equal(t, "validate's status", validated.Status, 1)
		harness.Contains(t, validated.Stdout, "rollout.max_unavailable must be", "percent")
	})
}
