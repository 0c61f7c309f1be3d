package pools

import (
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/install"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

func TestFourPoolsExample(t *testing.T) {
	t.Parallel()
	for _, setup := range []harness.Setup{harness.Terraform, {Tool: install.OpenTofu, Switches: switches.Settings{switches.PoolDeleteDrains: false}}} {
		t.Run(string(setup.Tool), func(t *testing.T) {
			t.Parallel()
			cluster := strings.Replace(sandboxtest.ClusterID("shop"), "/test/", "/shop/", 1)
			p := harness.NewWithAzurerm(t, setup)
			p.Copy("../../examples/node-pools")
			p.Apply()
			p.Azure.Fault("autoscaler=4,on=bluez1", "autoscaler=3,on=greenz2")
			p.Azure.Skip(10 * time.Minute)
			p.Azure.Reset()

			p.Set("disk_gb", 128)
			harness.Contains(t, p.Apply().Warnings, "Node pool bluez1 will rotate", "Node pool greenz2 will rotate", "os_disk_size_gb", "4 nodes")
			requireSafe(t, p, "shop")
			harness.Equal(t, "pools", poolNames(p, cluster), "bluez1 bluez2 greenz1 greenz2 system")
			for name, count := range map[string]int{"bluez1": 4, "bluez2": 1, "greenz1": 1, "greenz2": 3} {
				harness.Equal(t, "disk of "+name, pool(p, cluster, name).Int("osDiskSizeGB"), 128)
				harness.Equal(t, "nodes of "+name, pool(p, cluster, name).Int("count"), count)
			}

			p.Azure.Reset()
			p.Set("fixed_counts", map[string]int{"bluez1": 2})
			harness.Equal(t, "planned changes", len(p.Apply().Changes), 1)
			harness.Equal(t, "written", written(p), "bluez1")
			harness.Equal(t, "nodes", pool(p, cluster, "bluez1").Int("count"), 2)
		})
	}
}
