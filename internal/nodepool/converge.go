package nodepool

import (
	"cmp"
	"context"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/rotation"
)

// lookInterval keeps ten waiting pools inside AKS's one read a second.
const lookInterval = 15 * time.Second

// run carries out the steps that take one pool to its goal.
type run struct {
	call *lifecycle.Call
	id   ID
	goal rotation.Goal
	// owned says which tags and labels are not others', and wanted is the state to reach. Both are null in a destroy.
	owned, wanted cty.Value
	// mayRotate is false if the plan did not say that the pool would.
	mayRotate bool
	// recounts is true if the pool may have more nodes than its count: it shrinks, or an earlier apply stopped short.
	recounts bool
	// countAsked is the count that went with a write which may have ended in a failed upgrade, or nil.
	countAsked *int
	// expect says why the run must not begin on the pair that it finds. A destroy has none.
	expect func(rotation.Pair) error
	// mayBeGone is true if finding no pool is no surprise: the plan said so, or this run has created or deleted one.
	mayBeGone bool
	// mayShrink is true if the plan could not count the nodes that go, and said so.
	mayShrink bool
	// seen holds each pool of the pair as the plan or the run first saw it.
	seen map[string]cty.Value

	// cluster is the latest look, and accepted is true once Azure may have taken a write.
	cluster  Cluster
	accepted bool
	setbacks azure.Setbacks
	// turn holds the cluster while the pool rotates, and networks the virtual networks of the next write.
	turn, networks locks
	// collisions counts the writes in a row that found a network busy regardless.
	collisions int
	// unanswered counts, by step, the writes whose answers were lost.
	unanswered map[string]int
	// patchRetired is true once AKS has refused a new pool the patch version that it inherited.
	patchRetired bool
	// interim names the latest interim pool that this run has asked for.
	interim string
	// stage is the step of a rotation that the latest write belongs to, counted from 1.
	stage int
	// judging is the state of the checks.
	judging judging
	// model is what a new pool inherits from: the original as last seen, or else its interim pool.
	model document.Object
}

// converge returns once the pool is what the goal says, or cannot be made so in this apply.
func (r *run) converge(ctx context.Context) error {
	defer r.turn.keepOnly()
	defer r.networks.keepOnly()
	r.unanswered = map[string]int{}
	err := r.follow(ctx)
	if err != nil && r.turn.holds(r.id.Cluster) {
		r.call.Coordinator.Fail(r.id.Cluster.String(), r.id.Name)
	}
	r.publishEnd(ctx, err)
	return r.explain(err)
}

func (r *run) follow(ctx context.Context) error {
	engine, clock := rotation.New(r.goal), r.call.Azure.Clock()
	var writeFailure error
	for {
		if err := r.look(ctx); err != nil {
			return cmp.Or(writeFailure, err)
		}
		step, err := engine.Next(r.cluster.Pools, clock.Now())
		networks := r.networksOf(step)
		r.networks.keepOnly(networks...)
		failedPool := r.call.Coordinator.FirstFailure(r.id.Cluster.String())
		switch {
		case step.Rotating && !r.turn.holds(r.id.Cluster):
			// The look will be old by the time that the turn comes, so the step is chosen again.
			r.networks.keepOnly()
			r.publishTurn(ctx)
			err = r.turn.take(ctx, r.call.Coordinator, "another pool to finish rotating in the cluster", r.id.Cluster)
		case err != nil || step.Action == rotation.Done:
			return err
		case step.Begins() && !r.mayRotate:
			return stalePlan("it would now need new nodes")
		case step.Begins() && failedPool != "":
			return notStarted{after: failedPool}
		case step.Action == rotation.Queue:
			// The rotation ahead may be one that this apply has yet to resume.
			r.turn.keepOnly()
			err = r.pause(ctx, "the end of the rotation with the interim pool "+step.Pool)
		case step.Action == rotation.Wait:
			err = r.pause(ctx, "the end of an operation on "+step.Pool)
		case step.Action == rotation.Watch:
			err = r.watch(ctx, engine.Trial())
		case r.needsPreflight(step):
			err = r.preflight(ctx)
		case !r.networks.holds(networks...):
			err = r.networks.take(ctx, r.call.Coordinator, "another pool to be created on the virtual network", networks...)
		default:
			if again, outcome := r.attempt(ctx, engine, step); !again {
				engine.Ended(step, outcome)
				if outcome != nil && writeFailure == nil {
					writeFailure = &rotation.StepError{Step: step, Cause: outcome}
				}
			}
		}
		if err != nil {
			return cmp.Or(writeFailure, err)
		}
	}
}

// pause waits until the next look.
func (r *run) pause(ctx context.Context, forWhat string) error {
	r.publishWait(ctx, forWhat)
	return waited(r.call.Azure.Clock().Sleep(ctx, lookInterval), forWhat)
}

// look lists the pools, and holds ours against the wanted state.
func (r *run) look(ctx context.Context) error {
	cluster, err := Look(ctx, r.call.Azure, r.id.Cluster, r.id.Name, cmp.Or(r.interim, r.id.Name))
	if err != nil && (!r.goal.Gone || !azure.IsNotFound(err)) {
		return err
	}
	r.cluster = cluster
	pair := rotation.Find(cluster.Pools, r.id.Name)
	for _, pool := range pair.Pools() {
		leaving := pool.Count == 0 && (r.goal.Gone || pair.Interim != nil)
		if !r.goal.Force && leaving || r.recounts && pair.Interim == nil {
			if err := findLingering(ctx, r.call.Azure, r.id.Cluster, pool, cluster.Documents[pool.Name]); err != nil {
				return err
			}
		}
	}
	if r.goal.Gone {
		return nil
	}
	r.discountSurge(pair)
	if !r.accepted {
		if err := r.expect(pair); err != nil {
			return err
		}
	}
	if err := r.checkUndisturbed(pair); err != nil {
		return err
	}
	if (pair.Original != nil || r.model == nil) && !pair.Vanishing() {
		r.model = cluster.model(pair)
	}
	r.compare(pair)
	return nil
}

// discountSurge takes a failed upgrade's extra nodes off the pool's count. Sent back, they would stay, and each try would add more.
func (r *run) discountSurge(pair rotation.Pair) {
	pool, asked := pair.Original, r.countAsked
	if asked == nil || pool == nil {
		return
	}
	// A drain that is blocked may end the failure, and keep the nodes.
	keepsThem := pool.State == rotation.Failed || pool.At(rotation.Draining)
	if keepsThem && isWithinSurge(r.cluster.Documents[pool.Name], *asked, pool.Count) {
		pool.Count = *asked
	}
}

// compare notes on each pool of the pair how it differs from the wanted state.
func (r *run) compare(pair rotation.Pair) {
	for _, pool := range pair.Pools() {
		doc := r.cluster.Documents[pool.Name]
		pool.Behind = pool == pair.Interim && r.inherit(doc.Clone())
		changes := fields.PoolChanges(fields.NodePool.Refresh(doc, r.owned), r.wanted)
		pool.Outdated = len(changes.With(fields.Rotate)) > 0
		patched, differs := fields.PatchPool(doc, r.owned, r.wanted)
		pool.Differs, pool.Upgrades = differs, patched.Text(fields.PoolVersionPath) != doc.Text(fields.PoolVersionPath)
		pool.Reimages = differs && len(changes.With(fields.NewImage)) > 0
		if r.accepted {
			unmet := fields.UnmetByPool(doc, r.owned, r.wanted)
			pool.Unmet, pool.Unbuilt = unmet.Arguments(), unmet.With(fields.Rotate).Arguments()
		}
	}
}
