package adoption_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

const query = `
list "azscale_linux_virtual_machine_scale_set" "linux" {
  provider = azscale
  config { resource_group_name = "test" }
}

list "azscale_windows_virtual_machine_scale_set" "windows" {
  provider = azscale
}

list "azscale_kubernetes_cluster_node_pool" "pools" {
  provider = azscale
}
`

// estate has two sets that no state knows, one of them with tags and an extension, and a cluster with two pools.
func estate(t *testing.T) *harness.Project {
	t.Parallel()
	p := harness.New(t, harness.Terraform)
	p.Write("providers.tf", harness.Providers+`provider "azscale" {}`)
	p.Azure.CreateSet("plain", sandboxtest.SetBody(2))
	tagged := sandboxtest.SetBody(3)
	tagged.Set("tags.team", "shop")
	id := p.Azure.CreateSet("web", tagged)
	p.Azure.Must(http.MethodPut, id+"/extensions/agent", `{"properties":{"publisher":"Other","type":"Agent","typeHandlerVersion":"1.0","settings":{"n":1}}}`)
	p.Azure.Must(http.MethodPut, sandboxtest.ClusterID("k"), sandboxtest.ClusterBody())
	p.Azure.Must(http.MethodPut, sandboxtest.ClusterID("k")+"/agentPools/work",
		`{"properties":{"count":2,"vmSize":"Standard_D2s_v5","mode":"User","tags":{"team":"shop"},"nodeLabels":{"tier":"batch"}}}`)
	p.Azure.Reset()
	return p
}

func TestWhatAQueryGeneratesImportsWithAnEmptyPlan(t *testing.T) {
	p := estate(t)
	extensions := len(p.ScaleSet("web").Model.Extensions)
	p.Write("all.tfquery.hcl", query)
	p.Init()
	listed := p.Exec(harness.Program(t, "terraform"), "query", "-no-color", "-generate-config-out=generated.tf")
	harness.Contains(t, listed.Stdout+listed.Stderr, "test/plain", "test/web", "test/k/sys", "test/k/work")
	harness.Equal(t, "resources, none of them a pool's own set", strings.Count(p.Read("generated.tf"), "\nimport {"), 4)

	harness.Contains(t, p.Run("plan", "-no-color").Stdout, "4 to import, 0 to add, 0 to change, 0 to destroy")
	p.Apply()
	p.PlanIsEmpty()
	harness.Equal(t, "writes", p.Azure.Record().Writes, 0)

	p.Write("generated.tf", regexp.MustCompile(`(?m)^(  instances += )3$`).ReplaceAllString(p.Read("generated.tf"), "${1}1"))
	p.Apply()
	harness.Equal(t, "capacity after the first edit", p.ScaleSet("web").Capacity, 1)
	harness.Equal(t, "extensions", len(p.ScaleSet("web").Model.Extensions), extensions)
}

func TestAQuerySaysWhatItLeavesOutOrCannotList(t *testing.T) {
	p := estate(t)
	p.Init()
	for body, want := range map[string]string{
		"limit = 1": "Only 1 of 2 are listed",
		`config { resource_group_name = "nowhere" }`: "ResourceGroupNotFound",
	} {
		p.Write("sets.tfquery.hcl", fmt.Sprintf("list \"azscale_linux_virtual_machine_scale_set\" \"all\" {\nprovider = azscale\n%s\n}\n", body))
		outcome := p.Exec(harness.Program(t, "terraform"), "query", "-no-color")
		harness.Contains(t, outcome.Stdout+outcome.Stderr, want)
	}
}
