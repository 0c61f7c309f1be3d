package parity

import (
	"testing"

	"github.com/azscale/azscale/e2e/harness"
)

func TestClassicExamples(t *testing.T) {
	t.Parallel()
	for example, setup := range map[string]harness.Setup{"classic-managed-disks": harness.Terraform, "classic-unmanaged-disks": harness.OpenTofu} {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			p := harness.NewWithAzurerm(t, setup)
			p.Copy("../../examples/" + example)
			p.Apply()

			// That the size is all that this changes shows, too, that the first apply left an empty plan.
			p.Set("size", "Standard_F4")
			changes := p.Apply().Changes
			if len(changes) != 1 || changes["azscale_virtual_machine_scale_set.web"] != "update" {
				t.Errorf("changes: %v", changes)
			}
			set := p.ScaleSet("web")
			harness.Equal(t, "instances", len(set.Live()), 2)
			harness.Equal(t, "OS disks lost", set.DisksLost, 0)
			for _, instance := range set.Live() {
				harness.Equal(t, "size of instance "+instance.ID, instance.Runs.Size, "Standard_F4")
			}
		})
	}
}
