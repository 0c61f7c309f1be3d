package stock

import (
	"net/http"
	"strings"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

func TestAzureCLI(t *testing.T) {
	t.Parallel()
	program := harness.Program(t, "az")
	p := harness.New(t, harness.Terraform)
	az := func(command string, args ...string) string {
		t.Helper()
		outcome := p.Exec(program, append(strings.Fields(command), args...)...)
		if outcome.Status != 0 {
			t.Fatalf("az %s exited with %d:\n%s", command, outcome.Status, outcome.Stderr)
		}
		return strings.Join(strings.Fields(outcome.Stdout), " ")
	}
	p.Azure.CreateSet("web", sandboxtest.SetBody(2))
	p.Azure.Must(http.MethodPut, sandboxtest.ClusterID("k"), sandboxtest.ClusterBody())

	az("account clear")
	signedIn := az("login --service-principal --query [].id -o tsv",
		"-u", p.Azure.ClientID, "-p", p.Azure.ClientSecret, "--tenant", p.Azure.TenantID)
	harness.Equal(t, "subscription", signedIn, p.Azure.SubscriptionID)

	az("vmss extension set -g test --vmss-name web --publisher Microsoft.Azure.Extensions --name CustomScript --version 2.1")
	az("vmss extension set -g test --vmss-name web --publisher Microsoft.Azure.Monitor --name AzureMonitorLinuxAgent")
	harness.Equal(t, "extensions in the model", len(p.ScaleSet("web").Model.Extensions), 2)
	harness.Equal(t, "latestModelApplied", az("vmss list-instances -g test -n web --query [].latestModelApplied -o json"), "[ false, false ]")

	az("vmss update-instances -g test -n web --instance-ids *")
	harness.Equal(t, "stale", p.ScaleSet("web").Stale, 0)
	harness.Equal(t, "disks lost", p.ScaleSet("web").DisksLost, 0)

	az("vmss update -g test -n web --set upgradePolicy.mode=Automatic")
	harness.Equal(t, "upgrade mode", p.ScaleSet("web").UpgradeMode, "Automatic")

	harness.Equal(t, "pools", az("aks nodepool list -g test --cluster-name k --query [].[name,count] -o tsv"), "system 1")
}
