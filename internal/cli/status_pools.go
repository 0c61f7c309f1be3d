package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/cli/display"
	"github.com/azscale/azscale/internal/nodepool"
	"github.com/azscale/azscale/internal/rotation"
)

// clusterStatus is an AKS cluster as status shows it.
type clusterStatus struct {
	ID            string           `json:"id"`
	ResourceGroup string           `json:"resource_group"`
	Name          string           `json:"name"`
	Pools         []poolStatus     `json:"pools"`
	Unfinished    []unfinishedWork `json:"unfinished"`
	// Error is set if the pools could not be read.
	Error string `json:"error,omitempty"`

	source azure.ID
}

type poolStatus struct {
	Name        string `json:"name"`
	Mode        string `json:"mode"`
	Size        string `json:"size"`
	Nodes       int    `json:"nodes"`
	AutoScaling bool   `json:"auto_scaling"`
	MinCount    int    `json:"min_count"`
	MaxCount    int    `json:"max_count"`
	State       string `json:"state"`
	Stopped     bool   `json:"stopped"`

	tone display.Tone
	note string
}

type unfinishedWork struct {
	Pool        string `json:"pool"`
	InterimPool string `json:"interim_pool"`
	Progress    string `json:"progress"`
}

// clusterIn takes the name out of a cluster's or a pool's ID, and leaves its resource group's ID as the argument.
func clusterIn(args []string) (name string, rest []string) {
	text := "/" + strings.Trim(strings.TrimSpace(strings.Join(args, "")), "/")
	id, err := nodepool.ParseClusterID(text)
	if pool, notAPool := nodepool.ParseID(text); notAPool == nil {
		id = pool.Cluster
	} else if err != nil {
		return "", args
	}
	return id.Name, []string{azure.ScopeID(id.Subscription, id.ResourceGroup)}
}

// surveyClusters looks at the named cluster, or else at those in the target. One that cannot be read does not hide the others.
func (o *statusOptions) surveyClusters(ctx context.Context, client *azure.Client, named *azure.ID) ([]clusterStatus, error) {
	var ids []azure.ID
	var unread error
	if named != nil {
		ids = []azure.ID{*named}
	} else if o.target.name == "" {
		ids, unread = nodepool.Clusters(ctx, client, o.target.subscription, o.target.group)
		if refusal, ok := errors.AsType[*azure.Error](unread); ok && (refusal.Status == http.StatusNotFound || refusal.Code == "MissingSubscriptionRegistration") {
			unread = nil // AKS has never been used here
		}
	}
	clusters := make([]clusterStatus, len(ids))
	for i, id := range ids {
		look, err := nodepool.Look(ctx, client, id)
		if clusters[i] = clusterStatusOf(id, look); err != nil {
			clusters[i].Error, unread = err.Error(), errors.Join(unread, err)
		}
	}
	return clusters, unread
}

func clusterStatusOf(id azure.ID, look nodepool.Cluster) clusterStatus {
	cluster := clusterStatus{ID: id.String(), ResourceGroup: id.ResourceGroup, Name: id.Name, Pools: []poolStatus{}, Unfinished: []unfinishedWork{}, source: id}
	tones := map[rotation.State]display.Tone{rotation.Ready: display.Good, rotation.Busy: display.Caution, rotation.Failed: display.Bad}
	for _, pool := range look.Pools {
		doc := look.Documents[pool.Name]
		status := poolStatus{
			Name: pool.Name, Mode: cmp.Or(doc.Text("properties.mode"), "User"), Size: doc.Text("properties.vmSize"), Nodes: pool.Count,
			AutoScaling: pool.Auto, MinCount: pool.Min, MaxCount: pool.Max,
			State: doc.Text("properties.provisioningState"), Stopped: pool.Stopped, tone: tones[pool.State],
		}
		switch {
		case pool.IsInterim():
			status.note = "interim pool of " + pool.Mark.Of
		case pool.Mark != nil && pool.Mark.Usual != pool.Shape:
			status.note = "usually " + pool.Mark.Usual.String()
		case pool.Stopped:
			status.note = "stopped"
		}
		cluster.Pools = append(cluster.Pools, status)

		if pool.Mark == nil || slices.ContainsFunc(cluster.Unfinished, func(work unfinishedWork) bool { return work.Pool == pool.Mark.Of }) {
			continue
		}
		pair := rotation.Find(look.Pools, pool.Mark.Of)
		work := unfinishedWork{Pool: pool.Mark.Of, Progress: pair.Progress()}
		if pair.Interim != nil {
			work.InterimPool = pair.Interim.Name
		}
		cluster.Unfinished = append(cluster.Unfinished, work)
	}
	return cluster
}

func (c clusterStatus) show(screen display.Screen) {
	fmt.Fprintf(screen, "%s  %s\n", screen.Paint(display.Strong, c.ResourceGroup+"/"+c.Name), screen.Paint(display.Faint, "AKS cluster"))
	if c.Error != "" {
		screen.Say(display.Bad, "  Its pools could not be read.")
		return
	}
	rows := make([][]display.Cell, len(c.Pools))
	for i, pool := range c.Pools {
		autoscaler := "off"
		if pool.AutoScaling {
			autoscaler = fmt.Sprintf("%d to %d", pool.MinCount, pool.MaxCount)
		}
		rows[i] = []display.Cell{
			{Text: pool.Name}, {Text: pool.Mode}, {Text: pool.Size}, {Text: strconv.Itoa(pool.Nodes)}, {Text: autoscaler},
			{Tone: pool.tone, Text: pool.State}, {Text: pool.note},
		}
	}
	screen.Table([]string{"POOL", "MODE", "SIZE", "NODES", "AUTOSCALER", "STATE", "NOTES"}, rows)
	for _, work := range c.Unfinished {
		screen.Say(display.Caution, "  Unfinished: %s.", work.Progress)
	}
	if len(c.Unfinished) > 0 {
		screen.Say(display.Faint, "  If no apply is running, the next one goes on from there.")
	}
}
