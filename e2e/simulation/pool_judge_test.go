package simulation

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/record"
)

func (s *poolStory) watchPools(_ *managed, seen request, _ []byte, send func() int) {
	name := path.Base(seen.path)
	s.require(!seen.writes() || !slices.Contains(s.theirs, name), polite, "pool %s is someone else's, and was written to", name)
	send()
}

// judge holds a run that has ended to the promises, and reports whether every pool was applied.
func (s *poolStory) judge(r *run, before record.Record) bool {
	now := s.azure.Record()
	cluster, _ := now.Cluster("k")
	s.tell("ready now: %v", cluster.Timeline[len(cluster.Timeline)-1].Ready)
	s.require(cluster.LostUndrained == 0, bounded, "%d nodes were deleted with pods on them", cluster.LostUndrained)
	s.require(cluster.MostPools <= len(s.pools)+len(s.theirs)+1, bounded, "the cluster has had %d pools, so more than one rotation at a time", cluster.MostPools)

	mayFail := r.stopped || slices.ContainsFunc(s.pools, func(p *pool) bool { return p.wish.size == scarceSize })
	for _, p := range s.pools {
		s.judgeCapacity(p, cluster)
		s.judgeAnnounced(p, r, before, now)
		was, _ := before.Pool(p.name)
		is, _ := now.Pool(p.name)
		unwritten := was.ID == is.ID && len(was.Operations) == len(is.Operations)
		// A plan that an autoscaler has overtaken may be refused before any write.
		s.require(p.err == nil || mayFail || (p.rescaled && unwritten) || s.excused(obstacle, s.blocked), resumable, "nothing stood in the way of a good change to %s, and the apply failed", p.name)
		if p.err == nil {
			s.judgeSuccess(p, now)
		}
		p.unfinished = p.err != nil
	}
	return !slices.ContainsFunc(s.pools, func(p *pool) bool { return p.unfinished })
}

// listPools waits for AKS's limit on reads, which the run may have used up.
func (s *poolStory) listPools() (pools []arm.Doc) {
	for next := clusterID + "/agentPools"; next != ""; {
		if page := s.outsider().Send(http.MethodGet, next, nil); page.Status == http.StatusTooManyRequests {
			time.Sleep(time.Second)
		} else {
			pools, next = append(pools, page.Body.Docs("value")...), page.Body.String("nextLink")
		}
	}
	return pools
}

// standsFor reports whether a pool in the cluster is this one or its interim pool.
func (s *poolStory) standsFor(p *pool, name string) bool {
	return strings.HasPrefix(name, p.name) && !slices.Contains(s.theirs, name)
}

// judgeCapacity requires that a pool and its interim pool never had fewer nodes ready than anyone asked for.
func (s *poolStory) judgeCapacity(p *pool, cluster record.Cluster) {
	for _, sample := range cluster.Timeline {
		if p.restedAt.IsZero() || sample.Time.Before(p.restedAt) {
			continue
		}
		ready := 0
		for name, nodes := range sample.Ready {
			if s.standsFor(p, name) {
				ready += nodes
			}
		}
		s.require(ready >= slices.Min(p.counts), bounded, "at %s, %s had %d nodes ready, having been asked for %v", sample.Time.Sub(s.began), p.name, ready, p.counts)
	}
}

func (s *poolStory) judgeAnnounced(p *pool, r *run, before, now record.Record) {
	was, existed := before.Pool(p.name)
	rotates, resumes := strings.Contains(p.plan, "will rotate"), strings.Contains(p.plan, "unfinished work")
	var created bool
	for _, made := range now.Pools[len(before.Pools):] {
		created = created || s.standsFor(p, made.Name)
	}
	s.require(!existed || !created || rotates || resumes, announced, "%s got new nodes, and the plan did not say so", p.name)
	if p.err != nil || p.unfinished || !rotates {
		return
	}
	s.require(created, announced, "the plan said that %s would rotate, and it did not", p.name)
	if len(r.mishaps) == 0 {
		s.require(strings.Contains(p.plan, fmt.Sprintf("The pods on %d node", was.Capacity)), announced, "the plan miscounts the %d nodes of %s", was.Capacity, p.name)
	}
}

func (s *poolStory) judgeSuccess(p *pool, now record.Record) {
	promise := delivered
	if p.unfinished {
		promise = resumable
	}
	var live arm.Doc
	for _, listed := range s.listPools() {
		if name := listed.String("name"); name == p.name && p.Config != nil {
			live = listed.Doc("properties")
		} else {
			s.require(!s.standsFor(p, name), promise, "pool %s is still there", name)
		}
	}
	if p.Config == nil {
		return
	}
	has := poolWish{live.String("vmSize"), live.Int("osDiskSizeGB"), p.wish.count, live.Bool("enableAutoScaling"), live.String("mode"), live.String("tags.team"), live.String("orchestratorVersion")}
	s.require(has == p.wish && live.String("nodeLabels.team") == p.wish.team, promise, "%s is %+v", p.name, has)
	s.require(!p.wish.autoscaled || (live.Int("minCount") == 1 && live.Int("maxCount") == 6), promise, "%s has the bounds %d and %d", p.name, live.Int("minCount"), live.Int("maxCount"))
	s.require(live.String("provisioningState") == "Succeeded" && !live.Has("tags.azscale-rotation"), promise, "%s is unfinished", p.name)
	s.require(!p.marked || (live.Has("tags.audit") && live.Has("nodeLabels.audit")), polite, "%s has lost someone else's tag or label", p.name)

	recorded, _ := now.Pool(p.name)
	set, _ := now.ScaleSet(recorded.ScaleSet)
	nodes := set.Live()
	for _, node := range nodes {
		s.require(node.Runs.Size == p.wish.size, promise, "node %s is a %s", node.Name, node.Runs.Size)
	}
	// A count that a killed run sent, and that the configuration then took back, is as one set from outside.
	if p.wish.autoscaled || p.wish.count == p.settled.count {
		s.excused(untracedCount, !p.wish.autoscaled && !p.scaled && len(nodes) != p.wish.count)
		s.require(slices.Contains(p.counts, len(nodes)), polite, "%s has %d nodes, having been asked for %v", p.name, len(nodes), p.counts)
	} else {
		s.require(len(nodes) == p.wish.count, promise, "%s has %d nodes", p.name, len(nodes))
	}
	p.counts, p.restedAt = []int{len(nodes)}, s.azure.Now()
	if recorded.Serving < len(nodes) {
		p.counts = append(p.counts, recorded.Serving)
	}
}
