package stock

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
)

// Role definitions and diagnostic settings are left out, since azurerm waits on them in real time.
func TestNeighbours(t *testing.T) {
	t.Parallel()
	p := harness.NewWithAzurerm(t, harness.Terraform)
	p.Copy(filepath.Join("testdata", "neighbours"))
	p.Write("provider.tf", harness.AzurermOnly)
	p.Apply()
	p.PlanIsEmpty()
	harness.Equal(t, "the machine's address", p.Output("address"), "172.20.3.4")
	harness.Equal(t, "lookups", p.Output("lookups"), "West US 2, 1.0.0, 1.33.5, Reader")
	p.Destroy()
	harness.Equal(t, "resources left", len(p.Azure.List(subscription+"/resources")), 0)
	harness.Equal(t, "unmodelled types", strings.Join(p.Azure.Record().Unmodelled, " "), "")
}
