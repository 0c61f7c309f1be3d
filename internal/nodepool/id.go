package nodepool

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/azscale/azscale/internal/azure"
)

const clusterType = "Microsoft.ContainerService/managedClusters"

// ClusterID names an AKS cluster.
func ClusterID(subscription, group, name string) azure.ID {
	return azure.ID{Subscription: subscription, ResourceGroup: group, Type: clusterType, Name: name}
}

// ParseClusterID reads a cluster's ID, whose fixed segments may be in any letter case.
func ParseClusterID(text string) (azure.ID, error) {
	if parts := strings.Split(text, "/"); len(parts) == 9 {
		if id := ClusterID(parts[2], parts[4], parts[8]); strings.EqualFold(id.String(), text) {
			return id, nil
		}
	}
	return azure.ID{}, fmt.Errorf("%q is not the ID of a cluster, which looks like %s", text, ClusterID("SUBSCRIPTION", "GROUP", "NAME"))
}

// ID names a pool.
type ID struct {
	Cluster azure.ID
	Name    string
}

// ParseID reads a pool's ID.
func ParseID(text string) (ID, error) {
	if parts := strings.Split(text, "/"); len(parts) == 11 && strings.EqualFold(parts[9], "agentPools") && parts[10] != "" {
		if cluster, err := ParseClusterID(strings.Join(parts[:9], "/")); err == nil {
			return ID{cluster, strings.ToLower(parts[10])}, nil
		}
	}
	return ID{}, fmt.Errorf("%q is not the ID of a node pool, which looks like %s", text, ID{ClusterID("SUBSCRIPTION", "GROUP", "CLUSTER"), "NAME"})
}

func (id ID) String() string { return id.Cluster.String() + "/agentPools/" + id.Name }

func (id ID) path() string { return id.Cluster.Path() + "/agentPools/" + url.PathEscape(id.Name) }
