package nodepool

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rotation"
)

const markPath = fields.PoolTagsPath + "." + fields.RotationTag

// Cluster is one look at a cluster's pools.
type Cluster struct {
	// Pools are in the order of their names.
	Pools []rotation.Pool
	// Documents holds what Azure says of each, by name.
	Documents map[string]document.Object
	// Time is by Azure's clock, or the local one if Azure did not say.
	Time time.Time
}

// Clusters lists the clusters of a resource group, or of the subscription if group is empty, in the order of their IDs.
func Clusters(ctx context.Context, client *azure.Client, subscription, group string) ([]azure.ID, error) {
	scope := azure.ScopePath(subscription, group)
	items, err := client.List(ctx, azure.Request{Path: scope + "/providers/" + clusterType, APIVersion: azure.AKSAPIVersion, Doing: "listing"})
	if err != nil {
		return nil, err
	}
	ids := make([]azure.ID, len(items))
	for i, item := range items {
		doc, err := document.Parse(item)
		if err == nil {
			ids[i], err = ParseClusterID(doc.Text("id"))
		}
		if err != nil {
			return nil, fmt.Errorf("listing the clusters in %s: %w", scope, err)
		}
	}
	slices.SortFunc(ids, func(a, b azure.ID) int { return cmp.Compare(strings.ToLower(a.String()), strings.ToLower(b.String())) })
	return ids, nil
}

// Look lists a cluster's pools. Azure's list can lag behind, so each expected pool that it lacks is asked for by name.
func Look(ctx context.Context, client *azure.Client, id azure.ID, expected ...string) (Cluster, error) {
	listing, err := client.ListDated(ctx, azure.Request{Path: id.Path() + "/agentPools", APIVersion: azure.AKSAPIVersion, Doing: "listing the node pools"})
	if err != nil {
		return Cluster{}, err
	}
	cluster := Cluster{Documents: map[string]document.Object{}, Time: cmp.Or(listing.Date, time.Now())}
	for _, item := range listing.Items {
		if err := cluster.add(item); err != nil {
			return Cluster{}, fmt.Errorf("listing the node pools of %s: an entry is %w", id, err)
		}
	}
	for _, name := range slices.Compact(expected) {
		if cluster.Documents[name] != nil {
			continue
		}
		answer, err := client.Get(ctx, azure.Request{Path: ID{id, name}.path(), APIVersion: azure.AKSAPIVersion, Doing: "reading node pool"})
		if err == nil {
			err = azure.Explain(cluster.add(answer.Body), "reading node pool", ID{id, name}.String())
		}
		if err != nil && !azure.IsNotFound(err) {
			return Cluster{}, err
		}
	}
	slices.SortFunc(cluster.Pools, func(a, b rotation.Pool) int { return cmp.Compare(a.Name, b.Name) })
	return cluster, nil
}

// NodeResourceGroup names the resource group that holds a cluster's scale sets.
func NodeResourceGroup(ctx context.Context, client *azure.Client, id azure.ID) (string, error) {
	answer, err := client.Get(ctx, azure.Request{Path: id.Path(), APIVersion: azure.AKSAPIVersion, Doing: "reading cluster"})
	if err != nil {
		return "", err
	}
	cluster, err := document.Parse(answer.Body)
	return cluster.Text("properties.nodeResourceGroup"), azure.Explain(err, "reading cluster", id.String())
}

func (c *Cluster) add(body []byte) error {
	doc, err := document.Parse(body)
	if err != nil {
		return err
	}
	if pool := poolOf(doc); c.Documents[pool.Name] == nil {
		c.Pools, c.Documents[pool.Name] = append(c.Pools, pool), doc
	}
	return nil
}

func poolOf(doc document.Object) rotation.Pool {
	number := func(path string) int {
		value, _ := strconv.Atoi(doc.Text(path)) // Azure may leave a zero out
		return value
	}
	pool := rotation.Pool{
		Name: strings.ToLower(doc.Text("name")), State: rotation.Busy, Stopped: doc.Is("properties.powerState.code", "Stopped"),
		Shape: rotation.Shape{Count: number(fields.PoolCountPath), Auto: doc.Bool(fields.PoolAutoPath), System: doc.Is(fields.PoolModePath, "System")},
	}
	if pool.Auto {
		pool.Min, pool.Max = number(fields.PoolMinPath), number(fields.PoolMaxPath)
	}
	switch state := "properties.provisioningState"; {
	case doc.Is(state, "Succeeded", ""):
		pool.State = rotation.Ready
	case doc.Is(state, "Failed", "Canceled", "Cancelled"):
		pool.State = rotation.Failed
	}
	pool.Deleting = doc.Is("properties.provisioningState", "Deleting")
	pool.Mark = rotation.ParseMark(doc.Text(markPath), pool.Name)
	return pool
}

// stamp puts a shape and a mark, which may be nil, in the document of the pool with that name.
func stamp(doc document.Object, name string, shape rotation.Shape, mark *rotation.Mark) {
	number := func(value int) json.Number { return json.Number(strconv.Itoa(value)) }
	doc.Set(fields.PoolCountPath, number(shape.Count))
	doc.Set(fields.PoolAutoPath, shape.Auto)
	doc.Delete(fields.PoolMinPath)
	doc.Delete(fields.PoolMaxPath)
	if shape.Auto {
		doc.Set(fields.PoolMinPath, number(shape.Min))
		doc.Set(fields.PoolMaxPath, number(shape.Max))
	}
	doc.Set(fields.PoolModePath, "User")
	if shape.System {
		doc.Set(fields.PoolModePath, "System")
	}
	doc.Delete(markPath)
	if mark != nil {
		doc.Set(markPath, mark.Tag(name))
	}
}

// model is the document that stands for a pair: the original's, or else the interim pool's. It is nil if there is neither.
func (c Cluster) model(pair rotation.Pair) document.Object {
	if !pair.Exists() {
		return nil
	}
	return c.Documents[pair.Pools()[0].Name]
}

// view is a pool as its owner sees it: under its own name, and without what a rotation has bent for a while.
func (c Cluster) view(id ID) (document.Object, rotation.Pair) {
	pair := rotation.Find(c.Pools, id.Name)
	if !pair.Exists() {
		return nil, pair
	}
	doc := c.model(pair).Clone()
	doc.Set("id", id.String())
	doc.Set("name", id.Name)
	stamp(doc, id.Name, pair.Usual(), nil)
	return doc, pair
}
