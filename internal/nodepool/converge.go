package nodepool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rotation"
)

const (
	// lookInterval keeps ten waiting pools inside AKS's one read a second.
	lookInterval = 15 * time.Second
	// maxRaces is how many writes in a row may find that the pool has changed since it was read.
	maxRaces = 10
)

// run carries out the steps that take one pool to its goal.
type run struct {
	client *azure.Client
	id     ID
	goal   rotation.Goal
	// owned says which tags and labels are not others', and wanted is the state to reach. Both are null in a destroy.
	owned, wanted cty.Value
	// mayRotate is false if the plan did not say that the pool would.
	mayRotate bool
	// expect says why the run must not begin on the pair that it finds. A destroy has none.
	expect func(rotation.Pair) error

	// cluster is the latest look, and accepted is true once Azure may have taken a write.
	cluster  Cluster
	accepted bool
	races    int
	// interims names the interim pools that this run has asked for.
	interims []string
}

// converge returns once the pool is what the goal says, or cannot be made so in this apply.
func (r *run) converge(ctx context.Context) error {
	turn := turn{turns: turnsOf(r.client, r.id.Cluster)}
	defer turn.release()
	err := r.follow(ctx, &turn)
	if err != nil && turn.ours {
		turn.failed = cmp.Or(turn.failed, r.id.Name)
	}
	return r.explain(err)
}

func (r *run) follow(ctx context.Context, turn *turn) error {
	engine, clock := rotation.New(r.goal), r.client.Clock()
	var writeFailure error
	for {
		if err := r.look(ctx); err != nil {
			return cmp.Or(writeFailure, err)
		}
		step, err := engine.Next(r.cluster.Pools, clock.Now())
		switch {
		case step.Rotating && !turn.ours:
			// The look will be old by the time that the turn comes, so the step is chosen again.
			err = waited(turn.take(ctx), "another pool of the cluster to finish rotating")
		case err != nil || step.Action == rotation.Done:
			return err
		case step.Begins() && !r.mayRotate:
			return errors.New("the pool has changed since the plan was made, and would now need new nodes. Plan again to see why")
		case step.Begins() && turn.failed != "":
			return notStarted{after: turn.failed}
		case step.Action == rotation.Queue:
			// The rotation ahead may be one that this apply has yet to resume.
			turn.release()
			err = waited(clock.Sleep(ctx, lookInterval), "the end of the rotation with the interim pool "+step.Pool)
		case step.Action == rotation.Wait:
			err = waited(clock.Sleep(ctx, lookInterval), "the end of an operation on "+step.Pool)
		default:
			if outcome := r.write(ctx, step); !r.lostRace(outcome) {
				engine.Ended(step, outcome)
				if outcome != nil && writeFailure == nil {
					writeFailure = &rotation.StepError{Step: step, Cause: outcome}
				}
			}
		}
		if err != nil {
			return err
		}
	}
}

// lostRace reports whether a write found the pool changed, and is worth choosing afresh.
func (r *run) lostRace(outcome error) bool {
	r.races++
	if !azure.IsPreconditionFailed(outcome) {
		r.races = 0
	}
	return r.races > 0 && r.races <= maxRaces
}

// look lists the pools, and holds ours against the wanted state.
func (r *run) look(ctx context.Context) error {
	cluster, err := Look(ctx, r.client, r.id.Cluster, append([]string{r.id.Name}, r.interims...)...)
	if err != nil && (!r.goal.Gone || !azure.IsNotFound(err)) {
		return err
	}
	r.cluster = cluster
	if r.goal.Gone {
		return nil
	}
	pair := rotation.Find(cluster.Pools, r.id.Name)
	if !r.accepted {
		if err := r.expect(pair); err != nil {
			return err
		}
	}
	for _, pool := range pair.Pools() {
		doc := cluster.Documents[pool.Name]
		pool.Outdated = len(fields.PoolChanges(fields.NodePool.Refresh(doc, r.owned), r.wanted).With(fields.Rotate)) > 0
		_, pool.Differs = fields.PatchPool(doc, r.owned, r.wanted)
	}
	return nil
}

// write takes a step and waits for its operation.
func (r *run) write(ctx context.Context, step rotation.Step) error {
	tflog.Info(ctx, "Changing a node pool", map[string]any{"pool": r.id.Name, "step": step.String()})
	live := r.cluster.Documents[step.Pool]
	request := azure.Request{
		Method: http.MethodPut, Path: ID{r.id.Cluster, step.Pool}.path(), APIVersion: apiVersion,
		Doing: "updating node pool", IfMatch: live.Text("properties.eTag"),
	}
	var doc document.Object
	switch step.Action {
	case rotation.Delete:
		request.Method, request.Doing = http.MethodDelete, "deleting node pool"
		if step.Force {
			request.Query = url.Values{"ignore-pod-disruption-budget": {"true"}}
		}
	case rotation.Create:
		request.IfNoneMatch, request.Doing = "*", "creating node pool"
		if step.Begins() {
			r.interims = append(r.interims, step.Pool)
		}
		doc = fields.NewPoolDocument(r.cluster.model(rotation.Find(r.cluster.Pools, r.id.Name)), r.owned, r.wanted)
	case rotation.Settle:
		doc, _ = fields.PatchPool(live, r.owned, r.wanted)
	default:
		doc = fields.WritablePool(live)
	}
	if doc != nil {
		stamp(doc, step.Pool, step.Shape, step.Mark)
		var err error
		if request.Body, err = json.Marshal(doc); err != nil {
			return fmt.Errorf("encoding node pool %s: %w", step.Pool, err)
		}
	}
	operation, err := r.client.Begin(ctx, request)
	r.accepted = r.accepted || !azure.IsRefused(err)
	switch {
	case err == nil:
		return operation.Wait(ctx)
	case step.Action == rotation.Delete && azure.IsNotFound(err):
		return nil
	case live != nil && step.Action != rotation.Delete && isDoomed(err):
		return fmt.Errorf("%w: %w", rotation.ErrDoomed, err)
	default:
		return err
	}
}

var doomedWords = regexp.MustCompile(`(?i)delet(ed|ing|ion)`)

// isDoomed reports whether Azure refused a write because the pool's deletion has begun. Only the words say so.
func isDoomed(err error) bool {
	refusal, ok := errors.AsType[*azure.Error](err)
	return ok && azure.IsRefused(err) && refusal.Status != http.StatusNotFound && doomedWords.MatchString(refusal.Message)
}
