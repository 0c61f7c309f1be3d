package rollouts_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
)

func TestImport(t *testing.T) {
	harness.EachTool(t, func(t *testing.T, setup harness.Setup) {
		p := web(t, setup, 2)
		id := p.ScaleSet("web").ID
		ways := []string{fmt.Sprintf("id = %q", strings.Replace(id, "resourceGroups", "resourcegroups", 1))}
		if p.AtLeast("1.12") {
			ways = append(ways, `identity = { resource_group_name = "sandbox", name = "web" }`)
		}
		for _, way := range ways {
			p.Run("state", "rm", address)
			p.Write("import.tf", "import {\nto = "+address+"\n"+way+"\n}")
			harness.Contains(t, p.Apply().Warnings, "taken to be as configured", "custom_data")
			harness.Contains(t, p.Read("terraform.tfstate"), `"`+id+`"`)
			p.PlanIsEmpty()
		}
		harness.Equal(t, "writes", p.Azure.Record().Writes, 0)

		p.Run("state", "rm", address)
		p.Write("import.tf", "import {\nto = "+address+"\nid = \"web\"\n}")
		p.ApplyFails("is not an ID of this resource type, which looks like /subscriptions/")
	})
}
