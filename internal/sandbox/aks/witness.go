package aks

import (
	"maps"
	"slices"

	"github.com/azscale/azscale/internal/sandbox/record"
)

// observe takes a census of the pool's nodes.
func (p *pool) observe() {
	var census record.Census
	if p.set != nil {
		census = p.set.Census()
	}
	p.ready = census.Serving
	// Surge nodes, and those on their way out, are not capacity that could be missed.
	limit := max(p.goal(), p.ready)
	switch {
	case p.doomed:
		limit = p.ready
	case p.state == upgrading || p.state == upgradingImage || len(p.outdated) > 0:
		limit = p.goal()
	}
	p.gauge.Observe(p.cloud.Clock.Now(), record.Census{
		Capacity: min(census.Capacity, limit), Booted: min(census.Booted, limit), Serving: min(census.Serving, limit),
	})
	p.cluster.observe()
}

// observe adds to the cluster's timeline. Of several samples at one instant only the last counts.
func (c *cluster) observe() {
	if !c.watched {
		return
	}
	sample := record.ClusterSample{Time: c.cloud.Clock.Now(), Ready: map[string]int{}}
	for _, pool := range c.pools {
		sample.Ready[pool.name] = pool.ready
	}
	// The first sample stays: it is how things stood before anything in the record.
	if n := len(c.timeline); n > 1 && c.timeline[n-1].Time.Equal(sample.Time) {
		c.timeline = c.timeline[:n-1]
	}
	if n := len(c.timeline); n == 0 || !maps.Equal(c.timeline[n-1].Ready, sample.Ready) {
		c.timeline = append(c.timeline, sample)
	}
}

// Testify implements arm.Witness.
func (p *provider) Testify(rec *record.Record) {
	evictions := map[*cluster]record.Evictions{}
	for _, pool := range p.pools {
		history := pool.history
		history.Availability = pool.gauge.Read(p.cloud.Clock.Now())
		history.Operations = append([]record.PoolOperation{}, history.Operations...)
		if !pool.gone() {
			history.Traffic = p.cloud.Traffic(pool.id)
		}
		rec.Pools = append(rec.Pools, history)
		sum := evictions[pool.cluster]
		evictions[pool.cluster] = record.Evictions{Drained: sum.Drained + history.Drained, LostUndrained: sum.LostUndrained + history.LostUndrained}
	}
	rec.Clusters = make([]record.Cluster, len(p.clusters))
	for i, c := range p.clusters {
		rec.Clusters[i] = c.testimony(evictions[c])
	}
}

func (c *cluster) testimony(evictions record.Evictions) record.Cluster {
	history := record.Cluster{ID: c.id, Name: c.name, Evictions: evictions, Timeline: append([]record.ClusterSample{}, c.timeline...)}
	for i, sample := range c.timeline {
		history.Ready = sample.Total()
		if i == 0 {
			history.ReadyAtStart, history.FewestReady = history.Ready, history.Ready
		}
		history.FewestReady = min(history.FewestReady, history.Ready)
		history.MostPools = max(history.MostPools, len(sample.Ready))
	}
	return history
}

// Reset implements arm.Witness.
func (p *provider) Reset() {
	p.pools = slices.DeleteFunc(p.pools, (*pool).gone)
	p.clusters = slices.DeleteFunc(p.clusters, func(c *cluster) bool { return c.deleted })
	for _, pool := range p.pools {
		pool.gauge.Reset(p.cloud.Clock.Now())
		pool.history.Evictions = record.Evictions{}
		pool.history.Operations = slices.DeleteFunc(pool.history.Operations, func(op record.PoolOperation) bool { return op.Outcome != "" })
	}
	for _, c := range p.clusters {
		c.timeline = nil
		c.observe()
	}
}
