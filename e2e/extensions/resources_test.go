package extensions_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"syscall"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

func agent(provider, more string) string {
	return fmt.Sprintf(`
resource "%s_virtual_machine_scale_set_extension" "agent" {
  virtual_machine_scale_set_id = %q
  name                         = "agent"
  publisher                    = "Example"
  type                         = "Agent"
  type_handler_version         = "1.0"
  settings                     = jsonencode({ level = 1 })
  %s
}`, provider, sandboxtest.SetID("web"), more)
}

const (
	agentAddress = "azscale_virtual_machine_scale_set_extension.agent"
	secret       = `protected_settings = jsonencode({ key = "one" })`
)

func TestExtensionIsKilledRotatedAndDestroyed(t *testing.T) {
	harness.EachSetup(t, func(t *testing.T, setup harness.Setup) {
		p := harness.New(t, setup)
		p.Azure.CreateSet("web", sandboxtest.SetBody(3))
		writeOnly := func(version int) {
			p.Write("main.tf", harness.Providers+agent("azscale",
				fmt.Sprintf("protected_settings_wo = jsonencode({ key = %d })\nprotected_settings_wo_version = %[1]d", version)))
		}
		for version := 1; version <= 2; version++ {
			writeOnly(version)
			_, stopped := p.ApplyUntil(syscall.SIGKILL, harness.AtWrite(2))
			harness.Equal(t, "killed", stopped, true)
			p.Apply()
			harness.Equal(t, "secrets", everyInstanceRuns(t, p.ScaleSet("web"), "agent").ProtectedSettings, record.Digest(fmt.Sprintf(`{"key":%d}`, version)))
		}
		p.PlanIsEmpty()

		harness.Contains(t, p.Destroy().Warnings, "web, extension agent: of 3 instances, 0 will restart")
		set := p.ScaleSet("web")
		harness.Equal(t, "extensions on the last instance", len(set.Live()[2].Runs.Extensions), 0)
		harness.Equal(t, "restarts", set.Restarts, 0)
	})
}

func TestAzurermsExtensionIsDeliveredMovedAndImported(t *testing.T) {
	harness.EachTool(t, func(t *testing.T, setup harness.Setup) {
		p := harness.NewWithAzurerm(t, setup)
		p.Azure.CreateSet("web", sandboxtest.SetBody(2))
		p.Write("providers.tf", harness.BothProviders)
		p.Write("main.tf", agent("azurerm", secret)+`
resource "azscale_rollout" "web" {
  virtual_machine_scale_set_id = azurerm_virtual_machine_scale_set_extension.agent.virtual_machine_scale_set_id
  triggers                     = { settings = azurerm_virtual_machine_scale_set_extension.agent.settings }
}`)
		p.Apply()
		everyInstanceRuns(t, p.ScaleSet("web"), "agent")

		p.Azure.Reset()
		p.Write("main.tf", agent("azscale", secret)+"\nmoved {\nfrom = azurerm_virtual_machine_scale_set_extension.agent\nto = "+agentAddress+"\n}")
		harness.Equal(t, "the plan", p.Apply().Changes[agentAddress], "move")
		p.PlanIsEmpty()

		p.Run("state", "rm", agentAddress)
		p.Write("main.tf", agent("azscale", secret)+fmt.Sprintf("\nimport {\nto = %s\nid = %q\n}", agentAddress, sandboxtest.SetID("web")+"/extensions/agent"))
		harness.Contains(t, p.Apply().Warnings, "taken to be as configured")
		p.PlanIsEmpty()
		harness.Equal(t, "writes", p.Azure.Record().Writes, 0)
	})
}

func TestUnknownSecretDoesNotHideAPlainChange(t *testing.T) {
	harness.EachTool(t, func(t *testing.T, setup harness.Setup) {
		p := harness.New(t, setup)
		p.Copy("../../examples/web")
		p.Set("instances", 2)
		p.Write("token.tf", `resource "terraform_data" "token" { input = var.health_path }`)
		p.Edit("main.tf", "  # Optional", `
  extension {
    name                 = "secret"
    publisher            = "Example"
    type                 = "Secret"
    type_handler_version = "1.0"
    protected_settings   = jsonencode({ token = terraform_data.token.output })
  }
  extension {
    name                 = "third"
    publisher            = "Example"
    type                 = "Third"
    type_handler_version = "1.0"
  }
  # Optional`)
		p.Apply()
		p.Set("health_path", "/ready")
		harness.Contains(t, p.Run("plan", "-no-color").Stdout, `requestPath = "/health" -> "/ready"`, `extension["health"].settings`)
		p.Apply()
		harness.Equal(t, "the secret", everyInstanceRuns(t, p.ScaleSet("web"), "secret").ProtectedSettings, record.Digest(`{"token":"/ready"}`))
		p.PlanIsEmpty()
	})
}

func TestFunctionsAndDataSources(t *testing.T) {
	harness.EachTool(t, func(t *testing.T, setup harness.Setup) {
		p := harness.New(t, setup)
		id := p.Azure.CreateSet("web", sandboxtest.SetBody(2))
		p.Azure.Must(http.MethodPatch, id, `{"sku":{"name":"Standard_F4"}}`)
		p.Azure.Must(http.MethodPost, id+"/manualupgrade", `{"instanceIds":["0"]}`)
		p.Azure.Fault("unhealthy-instance=1")
		p.Write("main.tf", harness.Providers+fmt.Sprintf(`
locals { parts = provider::azscale::parse_scale_set_id(%q) }
data "azscale_virtual_machine_scale_set" "web" {
  name                = local.parts.name
  resource_group_name = local.parts.resource_group_name
}
output "id" { value = provider::azscale::scale_set_id(local.parts.subscription_id, local.parts.resource_group_name, local.parts.name) }
output "web" { value = jsonencode(data.azscale_virtual_machine_scale_set.web) }`, id))
		p.Apply()
		harness.Equal(t, "the ID, taken apart and put together", p.Output("id"), id)

		var web struct {
			Stale     int `json:"stale_instances"`
			Instances []struct {
				Health      string
				Stale       bool
				Differences []string
				Address     string `json:"private_ip_address"`
				Power       string `json:"power_state"`
			}
			Cards []struct{ Name string } `json:"network_interface"`
		}
		if err := json.Unmarshal([]byte(p.Output("web")), &web); err != nil {
			t.Fatal(err)
		}
		harness.Equal(t, "stale instances", web.Stale, 1)
		harness.Equal(t, "the interface", web.Cards[0].Name, "nic")
		for i, want := range []string{"healthy false [] running", "unhealthy true [size (Standard_F2, not Standard_F4)] running"} {
			instance := web.Instances[i]
			harness.Equal(t, "the instance", fmt.Sprintln(instance.Health, instance.Stale, instance.Differences, instance.Power), want+"\n")
			harness.Contains(t, instance.Address, "10.")
		}

		p.Write("bad.tf", `output "bad" { value = provider::azscale::scale_set_id("s", "a/b", "web") }`)
		p.ApplyFails("resource_group_name must be a plain name")
	})
}
