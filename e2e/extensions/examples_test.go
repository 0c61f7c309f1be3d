// Package extensions_test applies the extension examples with real Terraform and OpenTofu, and judges by the sandbox's record.
package extensions_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/sandbox/record"
)

func TestMain(m *testing.M) { harness.Main(m) }

// everyInstanceRuns requires a set to have instances that all serve and run a sound extension, and returns that.
func everyInstanceRuns(t *testing.T, set record.ScaleSet, name string) (extension record.Extension) {
	t.Helper()
	harness.Equal(t, set.Name+" has instances", len(set.Live()) > 0, true)
	harness.Equal(t, set.Name+": outdated instances", set.Outdated, 0)
	for _, instance := range set.Live() {
		i := slices.IndexFunc(instance.Runs.Extensions, func(e record.Extension) bool { return e.Name == name && !e.Failed })
		if i < 0 || instance.State != record.Serving {
			t.Fatalf("%s is %s with %+v, want it serving with %s", instance.Name, instance.State, instance.Runs.Extensions, name)
		}
		extension = instance.Runs.Extensions[i]
	}
	return extension
}

func TestAgentOnANewClustersPools(t *testing.T) {
	harness.EachTool(t, func(t *testing.T, setup harness.Setup) {
		const fleet = "azscale_fleet_extension.monitor"
		p := harness.NewWithAzurerm(t, setup)
		onEveryNode := func(pools int) {
			t.Helper()
			sets := p.Azure.Record().ScaleSets
			harness.Equal(t, "scale sets", len(sets), pools)
			for _, set := range sets {
				everyInstanceRuns(t, set, "AzureMonitorLinuxAgent")
				harness.Equal(t, set.Name+": restarts", set.Restarts, 0)
			}
		}
		p.Copy("../../examples/aks-agent")
		harness.Contains(t, p.Apply().Warnings, "Microsoft does not support", "drop extensions")
		onEveryNode(2)

		p.Set("pools", []string{"work", "batch"})
		p.Apply()
		onEveryNode(3)

		pool, _ := p.Azure.Record().Pool("work")
		p.Azure.Must(http.MethodPut, path.Dir(pool.ID)+"/byhand?api-version=2025-10-01", `{"properties":{"count":1,"vmSize":"Standard_D2s_v5","mode":"User"}}`)
		p.Azure.Must(http.MethodPost, pool.ID+"/upgradeNodeImageVersion?api-version=2025-10-01", nil)
		p.Azure.Reset()
		repaired := p.Apply()
		harness.Equal(t, "the fleet's plan with a pool from outside, and one that lost the agent", repaired.Changes[fleet], "update")
		harness.Contains(t, repaired.Warnings, "AKS owns the scale set")
		onEveryNode(4)
		p.PlanIsEmpty()
	})
}

func TestDomainJoinBesideAPolicysAgent(t *testing.T) {
	harness.EachSetup(t, func(t *testing.T, setup harness.Setup) {
		p := harness.New(t, setup)
		agentSurvives := func() {
			t.Helper()
			agent := everyInstanceRuns(t, p.ScaleSet("office"), "AzureMonitorWindowsAgent")
			harness.Equal(t, "the agent's secrets", agent.ProtectedSettings, record.Digest(`{"key":"policy-secret"}`))
		}
		p.Copy("../../examples/domain-join")
		p.Apply()
		p.Azure.Fault("policy")
		p.PlanIsEmpty()
		before := everyInstanceRuns(t, withModelApplied(p), "domain-join")

		p.Azure.Reset()
		p.Set("ou_path", "OU=Sales,DC=example,DC=com")
		shown := p.Run("plan", "-no-color").Stdout
		harness.Contains(t, shown, `"OU=Office,DC=example,DC=com" -> "OU=Sales,DC=example,DC=com"`)
		p.Apply()
		after := everyInstanceRuns(t, p.ScaleSet("office"), "domain-join")
		harness.Equal(t, "the settings changed", after.Settings != before.Settings, true)
		harness.Equal(t, "the password", after.ProtectedSettings, record.Digest(`{"Password":"Sandbox-join-1"}`))
		agentSurvives()

		p.Set("join_password", "Sandbox-join-2")
		applied := p.Apply()
		harness.Equal(t, "the new password", everyInstanceRuns(t, p.ScaleSet("office"), "domain-join").ProtectedSettings, record.Digest(`{"Password":"Sandbox-join-2"}`))
		harness.Equal(t, "a password was printed", strings.Contains(shown+applied.Stdout+applied.Stderr, "Sandbox-join"), false)

		p.Set("ou_path", nil)
		p.Apply()
		agentSurvives()
		set := p.ScaleSet("office")
		harness.Equal(t, "extensions left", len(set.Model.Extensions), 1)
		harness.Equal(t, "disks lost", set.DisksLost, 0)
		p.PlanIsEmpty()
	})
}

// withModelApplied does what the policy's remediation would.
func withModelApplied(p *harness.Project) record.ScaleSet {
	p.Azure.Must(http.MethodPost, p.ScaleSet("office").ID+"/manualupgrade", `{"instanceIds":["*"]}`)
	return p.ScaleSet("office")
}

func TestWriteOnlyPasswordIsRotatedInPlace(t *testing.T) {
	harness.EachTool(t, func(t *testing.T, setup harness.Setup) {
		p := harness.New(t, setup)
		p.Copy("../../examples/domain-join")
		p.Apply()
		p.Set("admin_password", "Sandbox-admin-2")
		p.PlanIsEmpty()

		p.Set("admin_password_version", 2)
		planned := p.Plan("-out=saved")
		harness.Equal(t, "the plan", planned.Changes["azscale_windows_virtual_machine_scale_set.office"], "update")
		p.Apply("saved")
		for _, instance := range p.ScaleSet("office").Live() {
			harness.Equal(t, "the password on "+instance.Name, instance.Runs.Password, record.Digest("Sandbox-admin-2"))
		}
		harness.Equal(t, "the password is in the state", strings.Contains(p.Read("terraform.tfstate"), "Sandbox-admin"), false)
	})
}

func TestDiagnosticsNameTheirOwnSet(t *testing.T) {
	for _, inline := range []bool{true, false} {
		t.Run(fmt.Sprintf("inline %t", inline), func(t *testing.T) {
			harness.EachTool(t, func(t *testing.T, setup harness.Setup) {
				p := harness.NewWithAzurerm(t, setup)
				p.Copy("../../examples/service-fabric")
				p.Set("inline_diagnostics", inline)
				p.Apply()

				set := p.ScaleSet("main")
				everyInstanceRuns(t, set, "node")
				everyInstanceRuns(t, set, "diagnostics")
				config, err := base64.StdEncoding.DecodeString(p.Azure.Get(set.ID + "/extensions/diagnostics").String("properties.settings.xmlCfg"))
				if err != nil {
					t.Fatal(err)
				}
				harness.Contains(t, string(config), `resourceId="`+set.ID+`"`)
				p.PlanIsEmpty()
			})
		})
	}
}
