package nodepool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rotation"
)

// maxUnanswered is how often a step may go without an answer, which spans about two minutes.
const maxUnanswered = 9

// attempt takes a step. If it came at the wrong moment, again says to choose one afresh: the
// autoscaler and others go on changing the pool while a write waits, and it may have no ETag to say so.
func (r *run) attempt(ctx context.Context, engine *rotation.Rotation, step rotation.Step) (again bool, outcome error) {
	outcome = r.afterRetirement(step, r.write(ctx, step))
	r.networks.keepOnly()
	wait, again := r.setbacks.After(outcome)
	if azure.IsUnanswered(outcome) {
		// The next look shows whether Azure took the write, and the step is chosen again only if it did not.
		r.unanswered[step.String()]++
		wait, again = lookInterval, r.unanswered[step.String()] < maxUnanswered
	}
	collided := isCollision(outcome) && r.collisions < len(collisionWaits)
	if collided {
		wait = collisionWaits[r.collisions]
		r.collisions++
	} else if outcome == nil && step.Action == rotation.Create {
		r.collisions = 0
	}
	if collided || errors.Is(outcome, errRetiredPatch) {
		if again = true; step.Action == rotation.Create {
			engine.Ended(step, rotation.ErrStillborn)
		}
	}
	if !again {
		return false, outcome
	}
	if err := waited(r.call.Azure.Clock().Sleep(ctx, wait), "Azure to take the write"); err != nil {
		return false, fmt.Errorf("%w. The last answer was to %w", err, outcome)
	}
	return true, nil
}

// write sends a step and waits for its operation.
func (r *run) write(ctx context.Context, step rotation.Step) error {
	r.publishStep(ctx, step)
	request, err := r.request(step)
	if err != nil {
		return err
	}
	if step.Begins() {
		r.interim = step.Pool
	}
	if step.Action == rotation.Delete || step.Action == rotation.Create {
		r.mayBeGone = true
		delete(r.seen, step.Pool)
	}
	operation, err := r.call.Azure.Begin(ctx, request)
	r.accepted = r.accepted || !azure.IsRefused(err)
	if !azure.IsRefused(err) && (step.Action == rotation.Settle || step.Action == rotation.Resize) {
		r.countAsked = &step.Shape.Count
	}
	switch {
	case err == nil:
		return r.await(ctx, step, operation)
	case step.Action == rotation.Delete && azure.IsNotFound(err):
		return nil
	case step.Action != rotation.Create && step.Action != rotation.Delete && azure.IsBeingDeleted(err):
		return fmt.Errorf("%w: %w", rotation.ErrDoomed, err)
	default:
		return err
	}
}

// await waits for a step's operation. AKS does not say what it does when a drain's time is up, so one
// that succeeds only after that is worth a word.
func (r *run) await(ctx context.Context, step rotation.Step, operation *azure.Operation) error {
	clock, minutes := r.call.Azure.Clock(), fields.PoolDrainMinutes(r.cluster.Documents[step.Pool])
	began := clock.Now()
	err := operation.Wait(ctx)
	if err == nil && step.Action == rotation.Drain && clock.Now().Sub(began) >= time.Duration(minutes)*time.Minute {
		r.call.Warn("Node pool "+step.Pool+" took longer to drain than its timeout",
			"AKS reported success after more than %d minutes. If it has removed nodes whose pods a disruption budget held back, those pods were stopped regardless.", minutes)
	}
	return err
}

// request builds a step's write from the latest look.
func (r *run) request(step rotation.Step) (request azure.Request, err error) {
	live := r.cluster.Documents[step.Pool]
	request = azure.Request{
		Method: http.MethodPut, Path: ID{r.id.Cluster, step.Pool}.path(), APIVersion: azure.AKSAPIVersion,
		Doing: "updating node pool", IfMatch: live.Text("properties.eTag"), FailIfBusy: true, SendOnce: true, ShowsOutcome: true,
	}
	var doc document.Object
	switch step.Action {
	case rotation.Delete:
		request.Method, request.Doing = http.MethodDelete, "deleting node pool"
		if step.Force {
			request.Query = url.Values{"ignore-pod-disruption-budget": {"true"}}
		}
		return request, nil
	case rotation.Create:
		request.IfNoneMatch, request.Doing = "*", "creating node pool"
		doc = r.newDocument()
	case rotation.Resize:
		doc, _ = fields.PatchPool(live, r.owned, r.wanted)
		doc.Copy(live, fields.PoolVersionPath)
	case rotation.Settle:
		doc, _ = fields.PatchPool(live, r.owned, r.wanted)
	case rotation.Hold:
		doc = fields.WritablePool(live)
		r.inherit(doc)
	default:
		doc = fields.WritablePool(live)
	}
	stamp(doc, step.Pool, step.Shape, step.Mark)
	fields.FitPoolPace(doc, r.wanted)
	if request.Body, err = json.Marshal(doc); err != nil {
		return request, fmt.Errorf("encoding node pool %s: %w", step.Pool, err)
	}
	return request, nil
}
