package scaleset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/rollout"
)

// maxUnanswered is how often one step may go unanswered before the run ends with that error.
const maxUnanswered = 8

type started struct {
	step      rollout.Step
	operation *azure.Operation
}

func (r *run) readyIn(step rollout.Step) time.Duration {
	if held := r.heldUntil.Sub(r.client.Clock().Now()); held > 0 {
		return held
	}
	if step.Action.SetsCapacity() {
		return r.client.ReadyIn(http.MethodPatch, r.ID.Path())
	}
	return r.client.ReadyIn(http.MethodPost, r.ID.Path()+actionRoute(step))
}

func (r *run) start(ctx context.Context, step rollout.Step) error {
	if step.Action.IsHook() {
		return r.startHook(ctx, step)
	}
	operation, err := r.begin(ctx, step)
	if wait, again := r.setbacks.After(err); again && !step.Action.SetsCapacity() {
		// By then the model or the budget may be another, so the step is chosen afresh.
		r.heldUntil = r.client.Clock().Now().Add(wait)
		return nil
	}
	r.engine.Started(step)
	switch {
	case err == nil:
		r.running = append(r.running, started{step, operation})
	case azure.IsUnanswered(err) && !step.Action.SetsCapacity():
		// Azure may be carrying it out. The engine offers it again only if the next looks show otherwise.
		r.end(step, err, false)
		key := string(step.Action) + " " + step.IDs[0]
		if r.unanswered[key], r.unansweredAt = r.unanswered[key]+1, r.client.Clock().Now(); r.unanswered[key] > maxUnanswered {
			return err
		}
	case azure.IsPreconditionFailed(err), errors.Is(err, errOverwritten):
		// Someone else has written the set, or an earlier try of this request has. The next look tells.
		r.end(step, err, azure.IsRefused(err) || errors.Is(err, errOverwritten))
	case azure.IsRejection(err) || azure.IsNotFound(err):
		// Such as a size over quota, or an instance that has vanished. The gate judges those.
		r.end(step, err, azure.IsRefused(err))
	default:
		return err
	}
	return nil
}

func (r *run) begin(ctx context.Context, step rollout.Step) (_ *azure.Operation, err error) {
	if step.Action.SetsCapacity() {
		return r.setCapacity(ctx, step)
	}
	doing, known := actionWords[step.Action]
	if !known || len(step.IDs) == 0 {
		return nil, fmt.Errorf("scale set %s: refusing to send the action %q for the instances %q", r.ID, step.Action, step.IDs)
	}
	body := document.Object{}
	if step.Action != rollout.ReimageOne {
		body["instanceIds"] = step.IDs
	}
	// A plain reimage only resets an ephemeral disk to what it first held.
	if (step.Action == rollout.ReimageOSDisk || step.Action == rollout.ReimageOne) && r.model.HasEphemeralDisks() {
		body["forceUpdateOSDiskForEphemeral"] = true
	}
	request := r.request(doing, actionRoute(step))
	request.Method, request.SendOnce, request.FailIfBusy = http.MethodPost, true, true
	if request.Body, err = json.Marshal(body); err != nil {
		return nil, err
	}
	return r.client.Begin(ctx, request)
}

var actionWords = map[rollout.Action]string{
	rollout.ManualUpgrade: "upgrading instances of", rollout.ReimageOSDisk: "reimaging instances of",
	rollout.ReimageOne: "reimaging", rollout.Delete: "deleting instances of",
}

// actionRoute sends a single reimage through the set too, which has the custom data and the password.
// The action of the machine itself would have to be sent them.
func actionRoute(step rollout.Step) string {
	if step.Action == rollout.ReimageOne {
		return instanceRoute(step.IDs[0]) + "/reimage"
	}
	return "/" + string(step.Action)
}

// collect tells the engine of the operations, hooks and checks that have ended.
func (r *run) collect(ctx context.Context) error {
	// What an interrupt has cut off says nothing about an instance.
	if ctx.Err() == nil && r.background.collect() {
		r.report = r.engine.Report()
		r.report.Finished = false // a verdict waits for a look
	}
	var running []started
	for _, s := range r.running {
		done, err := s.operation.Poll(ctx)
		switch {
		case !done && err != nil:
			return err
		case !done:
			running = append(running, s)
		default:
			r.end(s.step, err, false)
		}
	}
	r.running = running
	return nil
}

func (r *run) end(step rollout.Step, err error, refused bool) {
	result := rollout.Result{Refused: refused, Unanswered: azure.IsUnanswered(err), InExtension: azure.IsExtensionFailure(err)}
	if err != nil {
		result.Failure = causeOf(err)
	}
	r.engine.Ended(step, result)
	r.forgetAddresses(step.IDs)
	r.mustLook = true
}

// causeOf is Azure's own account of a failure, to stand beside an instance's ID.
func causeOf(err error) string {
	failure, ok := errors.AsType[*azure.Error](err)
	if !ok || failure.Message == "" {
		return err.Error()
	}
	cause := failure.Message
	if failure.Code != "" {
		cause += " (" + failure.Code + ")"
	}
	if len(failure.Details) > 0 {
		cause += ": " + failure.Details[0].Message
	}
	return cause
}
