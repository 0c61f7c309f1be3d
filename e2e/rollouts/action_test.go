package rollouts_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

const invoke = "-invoke=action.azscale_upgrade.web"

// behind has a set of five whose model has moved on to image 2.0.0, and an action with these arguments.
func behind(t *testing.T, arguments string) *harness.Project {
	t.Parallel()
	p := harness.New(t, harness.Terraform)
	id := p.Azure.CreateSet("web", sandboxtest.SetBody(5))
	p.Azure.Must(http.MethodPatch, id, `{"properties":{"virtualMachineProfile":{"storageProfile":{"imageReference":{"version":"2.0.0"}}}}}`)
	p.Azure.Reset()
	p.Write("main.tf", harness.Providers+fmt.Sprintf("action \"azscale_upgrade\" \"web\" {\nconfig {\nvirtual_machine_scale_set_id = %q\n%s\n}\n}\n", id, arguments))
	return p
}

func TestTheActionAnnouncesAndStreamsAnUpgrade(t *testing.T) {
	p := behind(t, "")
	harness.Contains(t, p.Plan(invoke).Warnings, "of 5 instances, 5 will restart, 5 will lose their OS disk")
	harness.Equal(t, "writes of the plan", p.Azure.Record().Writes, 0)

	harness.Contains(t, p.Run("apply", "-auto-approve", "-no-color", invoke).Stdout, "test/web: stage 1 of", "test/web: complete")
	set := p.ScaleSet("web")
	harness.Equal(t, "outdated, most down at once, writes of the model", fmt.Sprint(set.Outdated, set.MostUnavailable, set.ModelWrites), "0 1 0")
}

func TestTheActionStopsAtABrokenCanary(t *testing.T) {
	p := behind(t, "")
	p.Azure.Fault("broken-image=2.0.0")
	outcome := p.Try("apply", "-auto-approve", "-no-color", invoke)
	harness.Equal(t, "exit status", outcome.Status, 1)
	harness.Contains(t, outcome.Stderr, "The rollout on web", "instance 0")
	harness.Equal(t, "disks lost", p.ScaleSet("web").DisksLost, 1)
}

func TestTheActionKeepsToTheInstancesThatItNames(t *testing.T) {
	p := behind(t, `instances = ["1", "3"]`)
	p.Apply(invoke)
	harness.Equal(t, "outdated", p.ScaleSet("web").Outdated, 3)

	for wrong, want := range map[string]string{`[]`: "must hold the IDs of instances", `["9"]`: "has no instance 9", "[\"1\"]\nall = true": "cannot be used with all"} {
		p.Edit("main.tf", `["1", "3"]`, wrong)
		harness.Contains(t, p.Try("plan", "-json", invoke).Errors, want)
		p.Edit("main.tf", wrong, `["1", "3"]`)
	}
}

func TestTheActionShowsNoHeaderInItsPlan(t *testing.T) {
	p := behind(t, `rollout {
	  http_check {
	    url     = "http://127.0.0.1:1/{instance_id}"
	    headers = { Authorization = "not-a-real-token" }
	  }
	}`)
	shown := p.Run("plan", "-no-color", "-out=tfplan", invoke).Stdout + p.Run("show", "-no-color", "tfplan").Stdout
	harness.Contains(t, shown, "http://127.0.0.1:1/")
	harness.Equal(t, "the header is shown", strings.Contains(shown, "not-a-real-token"), false)
}
