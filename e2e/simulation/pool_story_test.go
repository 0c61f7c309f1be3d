package simulation

import (
	"fmt"
	"net/http"
	"time"

	"github.com/azscale/azscale/internal/sandbox/fault"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

// scarceSize is one for which the sandbox has no hardware.
const scarceSize = "Standard_D16s_v5"

var clusterID = sandboxtest.ClusterID("k")

// poolWish is the part of a pool's configuration that a story changes.
type poolWish struct {
	size        string
	disk, count int
	autoscaled  bool
	mode, team  string
	version     string
}

// pool is a node pool that azscale manages.
type pool struct {
	managed
	wish, settled poolWish
	unfinished    bool
	// counts are the numbers of nodes that anyone has asked for since the pool was last at rest.
	counts   []int
	restedAt time.Time
	// marked is true once someone else has given it a tag and a label.
	marked bool
	// scaled is true once an autoscaler may have acted on it, and rescaled if that was in the latest run.
	scaled, rescaled bool
}

// poolStory is the life of a cluster's pools.
type poolStory struct {
	*world
	pools []*pool
	// theirs are the pools that azscale does not manage.
	theirs []string
	serial int
	// blocked is true while a fault may keep a rotation from finishing.
	blocked bool
}

func playPools(w *world) {
	s := &poolStory{world: w, theirs: []string{"system"}}
	s.azure.Must(http.MethodPut, clusterID, sandboxtest.ClusterBody())
	s.azure.Fault("allocation-failure=" + scarceSize)
	if s.chance(30) {
		s.tell("someone else has a pool named bluetmp")
		s.theirs = append(s.theirs, "bluetmp")
		s.azure.Must(http.MethodPut, clusterID+"/agentPools/bluetmp", `{"properties":{"mode":"User","count":1,"vmSize":"Standard_D2s_v5"}}`)
	}
	for _, name := range []string{"blue", "green", "red"}[:pick(s.dice, 1, 1, 2, 3)] {
		p := &pool{managed: manage(name, "kubernetes_cluster_node_pool")}
		s.want(p, poolWish{"Standard_D2s_v5", 64, s.between(1, 4), s.chance(40), pick(s.dice, "User", "User", "System"), "team-0", "1.32"})
		s.pools = append(s.pools, p)
	}
	s.settle()
	for chapter := s.between(1, 2); chapter > 0 && s.breach == nil; chapter-- {
		s.playChapter()
	}
	if s.breach == nil && s.chance(30) {
		s.playRemoval(pick(s.dice, s.pools...))
	}
}

// playRemoval takes a pool out of the configuration, perhaps in the middle of a rotation.
func (s *poolStory) playRemoval(p *pool) {
	next := p.wish
	next.disk++
	s.want(p, next)
	s.applyPools([]mishap{s.sometime(kill)})
	s.tell("REMOVE %s", p.name)
	p.Config, p.counts = nil, []int{0}
	s.pause()
	s.applyPools(s.pickMishaps(s.block, s.occupy))
	s.pause()
	s.settle()
}

func (s *poolStory) want(p *pool, w poolWish) {
	s.tell("CONFIGURE %s: %+v", p.name, w)
	if !w.autoscaled && (w.count != p.wish.count || p.wish.autoscaled) || p.Config == nil {
		p.counts = append(p.counts, w.count)
	}
	p.wish, p.Config = w, object{
		"name": p.name, "kubernetes_cluster_id": clusterID, "vm_size": w.size, "os_disk_size_gb": w.disk, "node_count": w.count,
		"mode": w.mode, "tags": object{"team": w.team}, "node_labels": object{"team": w.team},
		"orchestrator_version": w.version, "vnet_subnet_id": sandboxtest.Group + "/providers/Microsoft.Network/virtualNetworks/net/subnets/" + p.name,
	}
	if w.autoscaled {
		p.Config["auto_scaling_enabled"], p.Config["min_count"], p.Config["max_count"] = true, 1, 6
	}
}

func (s *poolStory) change(w poolWish) poolWish {
	for range pick(s.dice, 1, 1, 2) {
		s.serial++
		switch pick(s.dice, "disk", "disk", "size", "count", "autoscaler", "team", "version") {
		case "disk":
			w.disk = 64 + s.serial
		case "size":
			w.size = pick(s.dice, "Standard_D2s_v5", "Standard_D4s_v5", "Standard_D8s_v5")
		case "count":
			w.count = s.between(1, 4)
		case "autoscaler":
			w.autoscaled = !w.autoscaled
		case "version":
			w.version = pick(s.dice, "1.32", "1.33")
		case "team":
			w.team = fmt.Sprint("team-", s.serial)
		}
	}
	return w
}

func (s *poolStory) playChapter() {
	for i, p := range s.pools {
		if s.chance(30) {
			s.mark(p)
		}
		if i == 0 || s.chance(60) {
			next := s.change(p.settled)
			if s.chance(15) {
				next.size = scarceSize
			}
			s.want(p, next)
		}
	}
	for runs := s.between(1, 3); runs > 0 && s.breach == nil; runs-- {
		if s.chance(25) {
			s.autoscale(nil)
			time.Sleep(10 * time.Minute)
		}
		if s.applyPools(s.pickMishaps(s.block, s.occupy, s.autoscale)) {
			break
		}
		s.pause()
		if s.chance(30) {
			s.rethink(pick(s.dice, s.pools...))
		}
	}
	for _, p := range s.pools {
		if p.wish.size == scarceSize {
			s.rethink(p)
		}
	}
	s.settle()
}

func (s *poolStory) rethink(p *pool) { s.want(p, pick(s.dice, p.settled, s.change(p.settled))) }

// settle ends a chapter: with nothing in its way, one apply must finish the work.
func (s *poolStory) settle() {
	if s.breach != nil {
		return
	}
	s.azure.ClearFaults(fault.BlockedDrain, fault.FailedPoolCreation, fault.Autoscaler)
	s.blocked = false
	s.applyPools(nil)
	for _, p := range s.pools {
		p.settled = p.wish
		s.requireEmptyPlans(&p.managed)
	}
}

func (s *poolStory) applyPools(mishaps []mishap) (succeeded bool) {
	before := s.azure.Record()
	r := &run{world: s.world, mishaps: mishaps, witness: s.watchPools}
	var resources []*managed
	for _, p := range s.pools {
		resources, p.rescaled = append(resources, &p.managed), false
	}
	r.apply(resources...)
	return s.judge(r, before)
}

func (s *poolStory) block(*run) {
	s.inject("%s", pick(s.dice, fault.BlockedDrain, fault.FailedPoolCreation))
	s.blocked = true
}

func (s *poolStory) occupy(*run) { s.inject("busy-cluster,for=%dm", s.between(1, 8)) }

func (s *poolStory) autoscale(*run) {
	if p := pick(s.dice, s.pools...); p.wish.autoscaled || p.settled.autoscaled {
		count := s.between(1, 6)
		s.inject("autoscaler=%d,on=%s,for=1s", count, p.name)
		p.counts, p.scaled, p.rescaled = append(p.counts, count), true, true
	}
}

// mark has someone else give a pool at rest a tag and a label.
func (s *poolStory) mark(p *pool) {
	s.tell("someone tags and labels %s", p.name)
	s.azure.ClearFaults(fault.BusyCluster)
	id := clusterID + "/agentPools/" + p.name
	properties := s.outsider().Get(id).Doc("properties")
	properties.Set("tags.audit", "seen")
	properties.Set("nodeLabels.audit", "seen")
	s.azure.Must(http.MethodPut, id, object{"properties": properties})
	p.marked = true
}
