package nodepool

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/rotation"
)

// IDPattern names the parts of a pool's identity.
func (Resource) IDPattern() string {
	return ID{ClusterID("{subscription_id}", "{resource_group_name}", "{kubernetes_cluster_name}"), "{name}"}.String()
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
