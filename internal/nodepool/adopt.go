package nodepool

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/rotation"
)

// IDPattern names the parts of a pool's identity.
func (Resource) IDPattern() string {
	return ID{ClusterID("{subscription_id}", "{resource_group_name}", "{kubernetes_cluster_name}"), "{name}"}.String()
}

// Filter implements [lifecycle.Lister].
func (Resource) Filter() fields.Resource { return fields.NodePoolFilter }

// List finds the pools that can be imported.
func (Resource) List(ctx context.Context, call *lifecycle.Call, filter cty.Value) (ids []string, err error) {
	clusters, err := selectClusters(ctx, call.Azure, fields.Text(filter, "resource_group_name"), fields.Text(filter, "kubernetes_cluster_id"))
	if err != nil {
		return nil, err
	}
	for _, id := range clusters {
		cluster, err := Look(ctx, call.Azure, id)
		if err != nil {
			return nil, err
		}
		for _, pool := range cluster.Pools {
			own := ID{id, pool.Name}
			if doc, _ := cluster.view(own); doc == nil {
				own.Name = pool.Mark.Of
			}
			if doc, pair := cluster.view(own); !pair.Vanishing() && fields.NodePool.Mismatch(doc) == "" && !slices.Contains(ids, own.String()) {
				ids = append(ids, own.String())
			}
		}
	}
	return ids, nil
}

func selectClusters(ctx context.Context, client *azure.Client, group, only string) ([]azure.ID, error) {
	if only == "" {
		return Clusters(ctx, client, client.SubscriptionID(), group)
	}
	id, err := ParseClusterID(only)
	if err == nil && group != "" && !strings.EqualFold(id.ResourceGroup, group) {
		err = fmt.Errorf("the cluster %s is not in the resource group %s", id.Name, group)
	}
	return []azure.ID{id}, err
}

// Import takes over a pool, even one in the middle of a rotation.
func (Resource) Import(ctx context.Context, call *lifecycle.Call, text string) (lifecycle.State, error) {
	id, err := ParseID(text)
	if err != nil {
		return lifecycle.State{}, err
	}
	cluster, err := Look(ctx, call.Azure, id.Cluster, id.Name)
	if err != nil {
		return lifecycle.State{}, err
	}
	doc, pair := cluster.view(id)
	if !pair.Exists() {
		for _, pool := range cluster.Pools {
			if pool.Name == id.Name {
				return lifecycle.State{}, fmt.Errorf("%s is only the interim pool of a rotation. Import %s instead", id.Name, pool.Mark.Of)
			}
		}
		return lifecycle.State{}, fmt.Errorf("the cluster %s has no pool named %s", id.Cluster.Name, id.Name)
	}
	if reason := fields.NodePool.Mismatch(doc); reason != "" {
		return lifecycle.State{}, fmt.Errorf("azscale cannot manage the pool %s, as %s", id.Name, reason)
	}
	return adopted(fields.With(fields.NodePool.Import(doc), "id", cty.StringVal(id.String())), pair), nil
}

// Move takes over the state of azurerm's node pool.
func (Resource) Move(sourceType string, source json.RawMessage) (lifecycle.State, error) {
	if sourceType != "azurerm_"+fields.NodePool.Name {
		return lifecycle.State{}, nil
	}
	state, err := lifecycle.Decode(source, fields.NodePool.Type())
	if err != nil {
		return lifecycle.State{}, err
	}
	id, err := ParseID(fields.Text(state, "id"))
	if err != nil {
		return lifecycle.State{}, err
	}
	state = fields.With(state, "id", cty.StringVal(id.String()))
	state = fields.With(state, "current_node_count", state.GetAttr("node_count"))
	return adopted(fields.PoolFromAzurerm(state), rotation.Pair{}), nil
}

func adopted(state cty.Value, pair rotation.Pair) lifecycle.State {
	return lifecycle.State{Value: withStatus(state, pair.Unfinished()), Private: lifecycle.Remember(memory{Adopted: true})}
}
