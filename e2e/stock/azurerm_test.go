package stock

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/report"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	subscription = "/subscriptions/" + arm.SubscriptionID
	// slowNodes makes work on pools outlast the gaps between requests on a busy machine.
	slowNodes = "slow-boot=30m"
)

// applied returns a project in which a folder of e2e/testdata has been applied. Starting azurerm is
// slow, so each test uses one of the two tools.
func applied(t *testing.T, setup harness.Setup, folder string) *harness.Project {
	t.Helper()
	t.Parallel()
	p := harness.NewWithAzurerm(t, setup)
	p.Copy(filepath.Join("..", "testdata", folder))
	p.Write("provider.tf", harness.AzurermOnly)
	p.Apply()
	return p
}

func cluster(p *harness.Project) record.Cluster {
	found, _ := p.Azure.Record().Cluster("k")
	return found
}

func TestAllResources(t *testing.T) {
	p := applied(t, harness.Terraform, "all-resources")
	p.PlanIsEmpty()
	harness.Equal(t, "sets found in the node resource group", p.Output("node_sets"), "2")
	harness.Equal(t, "host in the kubeconfig", p.Output("kubernetes_host"), "https://k.hcp.westus2.sandbox.test:443")

	p.Set("rev", 2)
	for address, action := range p.Apply().Changes {
		if !strings.HasPrefix(address, "data.") {
			harness.Equal(t, address, action, "update")
		}
	}
	p.PlanIsEmpty()
	harness.Equal(t, "ready nodes", cluster(p).Ready, 3)

	p.Destroy()
	harness.Equal(t, "resources left", len(p.Azure.List(subscription+"/resources")), 0)
	harness.Equal(t, "unmodelled types", strings.Join(p.Azure.Record().Unmodelled, " "), "")
}

func TestBrokenImageTakesEveryInstanceDown(t *testing.T) {
	p := applied(t, harness.OpenTofu, "roll")
	p.Azure.Fault("broken-image=2.0.0")
	p.Set("image", "2.0.0")
	p.Apply()

	set := p.ScaleSet("s0")
	harness.Equal(t, "instances", set.Capacity, 10)
	harness.Equal(t, "serving after a successful apply", set.Serving, 0)
	harness.Equal(t, "outage", set.OutageSeconds > 0, true)
	shortfalls, _ := report.Below(p.Azure.Record(), 50)
	harness.Contains(t, strings.Join(shortfalls, "\n"), "g/s0 fell to 0 of 10 serving")
}

func TestExtensionLeavesEveryInstanceStale(t *testing.T) {
	p := applied(t, harness.OpenTofu, "extension-stale")
	p.PlanIsEmpty()

	set := p.ScaleSet("s")
	harness.Equal(t, "extensions in the model", len(set.Model.Extensions), 1)
	harness.Equal(t, "stale", set.Stale, 3)
	for _, instance := range set.Live() {
		harness.Equal(t, "extensions on "+instance.Name, len(instance.Runs.Extensions), 0)
	}
}

func TestForeignExtensionIsDropped(t *testing.T) {
	p := applied(t, harness.Terraform, "foreign-extension")
	id := p.ScaleSet("s").ID
	p.Azure.Must(http.MethodPut, id+"/extensions/agent",
		`{"properties":{"publisher":"Microsoft.Azure.Monitor","type":"AzureMonitorWindowsAgent","typeHandlerVersion":"1.0"}}`)
	p.Azure.Must(http.MethodPost, id+"/manualupgrade", `{"instanceIds":["*"]}`)
	harness.Equal(t, "extensions before", len(p.ScaleSet("s").Live()[0].Runs.Extensions), 2)

	p.Apply()
	for _, instance := range p.ScaleSet("s").Live() {
		harness.Equal(t, "extensions on "+instance.Name, len(instance.Runs.Extensions), 1)
		harness.Equal(t, "the one left", instance.Runs.Extensions[0].Name, "join")
	}
}

func TestFourPoolsRotateAtOnce(t *testing.T) {
	p := applied(t, harness.Terraform, "pool-changes")
	p.Azure.Reset()
	p.Azure.Fault(slowNodes)
	p.Set("disk", 128)
	p.Set("rotate", true)
	p.Apply()

	harness.Equal(t, "most pools: the system pool, four others and four temporary ones", cluster(p).MostPools, 9)
	harness.Contains(t, report.Summary(p.Azure.Record()), "most pools at once: 9")
}

func TestSharedTriggerReplacesFourPoolsAtOnce(t *testing.T) {
	p := applied(t, harness.OpenTofu, "null-type-pools")
	p.Azure.Reset()
	p.Azure.Fault(slowNodes)
	p.Set("manual", true)
	p.Apply()

	harness.Equal(t, "fewest ready: the system pool's", cluster(p).FewestReady, 2)
	harness.Contains(t, report.Summary(p.Azure.Record()), "ready nodes fell at most from 6 to 2")
}
