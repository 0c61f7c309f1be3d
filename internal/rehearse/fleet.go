package rehearse

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/explain/family"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/aks"
	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/compute"
)

const (
	setType     = "Microsoft.Compute/virtualMachineScaleSets"
	clusterType = "Microsoft.ContainerService/managedClusters"
	// bootTime is enough for the instances that an offline copy makes.
	bootTime = 10 * time.Minute
)

// fleet is the copy: what the parts touch, by ID in lower case.
type fleet struct {
	sets     map[string]setCopy
	clusters map[string]clusterCopy
	// time is Azure's when it was read, and zero offline.
	time time.Time
}

type setCopy struct {
	doc document.Object
	// machines are nil offline.
	machines []document.Object
}

type clusterCopy struct {
	doc   document.Object
	pools []document.Object
	// sets are by the pool's name in lower case.
	sets map[string]setCopy
}

// wanted is something to copy: a set, a cluster, or a resource group for its sets.
type wanted struct {
	id string
	by *part
	// required is false for what the plan may be about to create.
	required bool
}

func (w wanted) is(resourceType string) bool {
	return strings.Contains(strings.ToLower(w.id), strings.ToLower("/providers/"+resourceType+"/"))
}

func (p *part) groupID(values map[string]any) string {
	if name, _ := values["resource_group_name"].(string); name != "" {
		return azure.ScopeID(p.provider.subscription, name)
	}
	return ""
}

// hostID is the set or cluster that a part is or belongs to, or the group of a fleet extension. It is empty while unknown.
func (p *part) hostID(values map[string]any) string {
	text := document.Object(values).Text
	switch kind := family.Of(p.Type); {
	case kind != family.ScaleSet && kind != family.Cluster:
		return cmp.Or(text("virtual_machine_scale_set_id"), text("kubernetes_cluster_id"), p.groupID(values))
	case text("id") != "" || text("name") == "" || p.groupID(values) == "":
		return text("id")
	case kind == family.Cluster:
		return p.groupID(values) + "/providers/" + clusterType + "/" + text("name")
	default:
		return p.groupID(values) + "/providers/" + setType + "/" + text("name")
	}
}

func (s *script) wanted() (all []wanted) {
	seen := map[string]bool{"": true}
	for _, required := range []bool{true, false} {
		for _, p := range s.parts {
			id := p.hostID(p.after)
			if required {
				id = p.hostID(p.before)
			}
			if !seen[strings.ToLower(id)] {
				seen[strings.ToLower(id)], all = true, append(all, wanted{id, p, required})
			}
		}
	}
	return all
}

// load puts the copy in a sandbox, with the groups and subnets that the providers will ask for.
func (s *script) load(f fleet, azure *sandbox.Sandbox) error {
	// The times in the copy must not lie ahead.
	if ahead := f.time.Sub(azure.Now()); ahead > 0 {
		azure.Skip(ahead + time.Second)
	}
	ofPools := map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(f.clusters)) {
		cluster := f.clusters[id]
		copied := aks.Copy{Doc: forSandbox(cluster.doc)}
		for _, pool := range cluster.pools {
			set := cluster.sets[strings.ToLower(pool.Text("name"))]
			ofPools[strings.ToLower(set.doc.Text("id"))] = true
			copied.Pools = append(copied.Pools, aks.PoolCopy{Doc: forSandbox(pool), Set: set.forSandbox()})
			addSubnets(azure, pool.Text("properties.vnetSubnetID"), pool.Text("properties.podSubnetID"))
		}
		if err := azure.LoadCluster(copied); err != nil {
			return err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(f.sets)) {
		if ofPools[id] {
			continue
		}
		if err := azure.LoadSet(f.sets[id].forSandbox()); err != nil {
			return err
		}
	}
	for _, p := range s.parts {
		after := document.Object(p.after)
		if group := after.Text("resource_group_name"); group != "" {
			azure.AddGroup(p.provider.subscription, group, cmp.Or(after.Text("location"), "westeurope"))
		}
		for _, pool := range append(after.Objects("default_node_pool"), after) {
			addSubnets(azure, pool.Text("vnet_subnet_id"), pool.Text("pod_subnet_id"))
		}
	}
	for _, value := range s.pending {
		addSubnets(azure, fmt.Sprint(value))
	}
	if f.time.IsZero() {
		azure.Skip(bootTime)
	}
	return nil
}

// addSubnets is for azurerm, which waits for a new pool's subnet and network to be ready.
func addSubnets(azure *sandbox.Sandbox, ids ...string) {
	for _, id := range ids {
		parts := strings.Split(id, "/")
		if len(parts) != 11 || !strings.EqualFold(parts[9], "subnets") {
			continue
		}
		azure.AddGroup(parts[2], parts[4], "westeurope")
		if network := strings.Join(parts[:9], "/"); send(azure, http.MethodGet, network, "").Code != http.StatusOK {
			send(azure, http.MethodPut, network, `{"location": "westeurope", "properties": {"addressSpace": {"addressPrefixes": ["10.0.0.0/8"]}}}`)
		}
		send(azure, http.MethodPut, id, `{"properties": {"addressPrefix": "10.0.0.0/16"}}`)
	}
}

// send makes a request of the copy.
func send(to *sandbox.Sandbox, method, id, body string) *httptest.ResponseRecorder {
	target := url.URL{Scheme: "https", Host: "sandbox", Path: id, RawQuery: "api-version=" + azure.ComputeAPIVersion}
	request, answer := httptest.NewRequest(method, target.String(), strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+to.Token())
	request.Header.Set("Content-Type", "application/json")
	to.ServeHTTP(answer, request)
	return answer
}

func (c setCopy) forSandbox() compute.Copy {
	copied := compute.Copy{Doc: forSandbox(c.doc)}
	if c.machines != nil {
		copied.Machines = make([]arm.Doc, len(c.machines))
	}
	for i, machine := range c.machines {
		copied.Machines[i] = forSandbox(machine)
	}
	return copied
}

func forSandbox(doc document.Object) arm.Doc {
	encoded, _ := json.Marshal(doc)    // a document is JSON
	parsed, _ := arm.ParseDoc(encoded) // and nil is none
	return parsed
}
