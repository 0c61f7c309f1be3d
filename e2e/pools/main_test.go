// Package pools tries the node pool resource under Terraform and OpenTofu, and beside stock azurerm.
package pools

import (
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { harness.Main(m) }

const poolType = "azscale_kubernetes_cluster_node_pool"

var clusterID = sandboxtest.ClusterID("k")

// withCluster makes a project whose sandbox has a cluster, without the seconds that azurerm takes to start.
func withCluster(t *testing.T, setup harness.Setup, config string) *harness.Project {
	t.Helper()
	p := harness.New(t, setup)
	p.Azure.Must(http.MethodPut, clusterID, sandboxtest.ClusterBody())
	p.Write("main.tf", harness.Providers+`locals { cluster = "`+clusterID+`" }`+"\n"+config)
	return p
}

func pool(p *harness.Project, cluster, name string) arm.Doc {
	return p.Azure.Get(cluster + "/agentPools/" + name).Doc("properties")
}

func poolNames(p *harness.Project, cluster string) string {
	var names []string
	for _, pool := range p.Azure.List(cluster + "/agentPools") {
		names = append(names, pool.String("name"))
	}
	return strings.Join(names, " ")
}

// written names the resources that have been changed since the record began. azurerm reads credentials by POST.
func written(p *harness.Project) string {
	var names []string
	for _, request := range p.Azure.Record().Log {
		if request.Method != http.MethodGet && request.Method != http.MethodPost {
			names = append(names, path.Base(request.Path))
		}
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " ")
}

// requireSafe holds the record to the promise: no dip in ready nodes, none lost with pods on it, one interim pool at a time.
func requireSafe(t *testing.T, p *harness.Project, name string) {
	t.Helper()
	cluster, _ := p.Azure.Record().Cluster(name)
	harness.Equal(t, "fewest ready nodes", cluster.FewestReady, cluster.ReadyAtStart)
	harness.Equal(t, "nodes lost undrained", cluster.LostUndrained, 0)
	harness.Equal(t, "most pools", cluster.MostPools, len(cluster.Timeline[0].Ready)+1)
}
