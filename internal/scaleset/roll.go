package scaleset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
	"github.com/azscale/azscale/internal/words"
)

const (
	// tick is how often a rollout asks whether anything is due. Operations and buckets keep their own time.
	tick = time.Second
	// closeLook is the time between looks while instances are proving themselves.
	closeLook = 5 * time.Second
	// idleLook is that time while only operations are running, which saves up looks for when they count.
	idleLook = 30 * time.Second
	// maxUnanswered is how often one step may go unanswered before the run ends with that error.
	maxUnanswered = 8
)

// Roll takes a change that is in the model to the instances. The policy must have been through
// [rollout.Policy.For]. If the gate stopped it, the error is the report's Failure.
func (s *Set) Roll(ctx context.Context, model vmss.Model, change rollout.Change, policy rollout.Policy) (rollout.Report, error) {
	if policy.Surges(change.Needs) {
		return s.surge(ctx, model, change, policy)
	}
	return s.drive(ctx, &run{base: model, model: model, change: change, policy: policy, engine: rollout.New(change, policy)})
}

func (s *Set) drive(ctx context.Context, r *run) (rollout.Report, error) {
	r.Set, r.mustLook, r.unanswered = s, true, map[string]int{}
	if r.change.Needs == 0 {
		r.policy = r.policy.Hurried()
	}
	if err := r.prepareChecks(); err != nil {
		return r.report, err
	}
	switch err := r.loop(ctx); {
	case err != nil:
		return r.report, r.restoreInParting(ctx, r.withUnhealthy(err))
	case r.report.Failure != nil:
		r.nameImageMoves()
		return r.report, r.report.Failure
	default:
		return r.report, nil
	}
}

// loop returns when the engine has finished or the run is cut short, with no check or hook left running.
func (r *run) loop(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer r.background.jobs.Wait()
	defer cancel()
	for {
		if err := r.advance(ctx); err != nil || r.report.Finished {
			return err
		}
		if err := r.ask(ctx); err != nil {
			return err
		}
		if err := r.pause(ctx, tick); err != nil {
			return err
		}
	}
}

// withUnhealthy adds to the error of a run that was cut short the instances that the change may have broken.
func (r *run) withUnhealthy(err error) error {
	if unhealthy := r.report.Unhealthy(); len(unhealthy) > 0 {
		return fmt.Errorf("%w\nThese were taking the change and were not healthy, so it may be broken:\n%s", err, unhealthy)
	}
	return err
}

// run drives the engine: look, decide, act, look again.
type run struct {
	*Set
	// base is the model that is being rolled out, and model the one that instances are compared with.
	base, model vmss.Model
	// others is what has happened to the model since.
	others vmss.ModelChange
	change rollout.Change
	policy rollout.Policy
	engine rollout.Engine
	// followsCapacity has the model read again with every look.
	followsCapacity bool
	report          rollout.Report

	running  []started
	lookedAt time.Time
	// first and latest are the run's looks, and listed is what the latest was made from.
	first, latest vmss.Snapshot
	listed        listing
	// mustLook is set when something has happened that the latest look cannot show.
	mustLook bool
	// unanswered counts the lost answers of each step, and unansweredAt is the time of the last.
	unanswered   map[string]int
	unansweredAt time.Time
	// heldUntil is when to go on after Azure was too busy for a step.
	heldUntil time.Time
	setbacks  azure.Setbacks

	background background
	// hooks counts those that are running.
	hooks int
	asking
	addressBook
}

type started struct {
	step      rollout.Step
	operation *azure.Operation
}

func (r *run) advance(ctx context.Context) error {
	if err := r.collect(ctx); err != nil {
		return err
	}
	if !r.lookIsDue() {
		return r.restoreBetweenLooks(ctx)
	}
	if err := r.look(ctx); err != nil {
		return err
	}
	if r.report.Instances == nil && r.latest.MayLag() {
		return nil
	}
	fleet := r.latest.Fleet(r.change.Needs)
	fleet.IgnoredExtensions = slices.Concat(r.model.SuppressedExtensions(), r.others.Extensions)
	r.engine.Observe(fleet, r.lookedAt)
	// A step that must wait for its bucket is offered again later, with every slot that is free by then.
	mustWait := func(step rollout.Step) bool {
		if step.Action.IsHook() {
			return r.hooks >= maxHooks
		}
		return r.readyIn(step) > 0
	}
	steps := slices.DeleteFunc(r.engine.Next(), mustWait)
	defer r.publish()
	if slices.ContainsFunc(steps, func(step rollout.Step) bool { return step.Action != rollout.Restore }) || r.engine.Report().Finished {
		if halted, err := r.checkModel(ctx); halted || err != nil {
			return err
		}
	}
	for _, step := range steps {
		if mustWait(step) {
			continue
		}
		if holds, err := r.confirm(ctx, step); err != nil || !holds {
			r.mustLook = true
			return err
		}
		if err := r.clearScripts(ctx, step); err != nil {
			return err
		}
		step.Delay = r.client.Clock().Now().Sub(r.lookedAt)
		if err := r.start(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

// checkModel halts the engine if someone else has changed the model. It comes before each step, as an upgrade applies
// whatever the model holds by then, and before the verdict, which may be owed to the other change.
func (r *run) checkModel(ctx context.Context) (halted bool, err error) {
	if r.base.Doc == nil || len(r.others.Conflicts) > 0 {
		return false, nil
	}
	current := r.model
	if !r.followsCapacity {
		if current, err = r.Model(ctx); err != nil {
			return false, err
		}
	}
	r.others = current.ChangeSince(r.base, r.change)
	if len(r.others.Conflicts) == 0 && len(r.others.Extensions) > 0 {
		// An upgrade brings those along, and a Flexible machine that has them must not be taken to differ from the model.
		r.model = current
	}
	for _, conflict := range r.others.Conflicts {
		r.engine.Halt(rollout.ModelChanged, conflict)
	}
	return len(r.others.Conflicts) > 0, nil
}

// look reads the instances, and those on trial closely.
func (r *run) look(ctx context.Context) (err error) {
	clock := r.client.Clock()
	r.lookedAt, r.mustLook = clock.Now(), false
	// A look that fails leaves the one before in place, for the hooks that run in parting.
	if r.followsCapacity {
		model, err := r.Model(ctx)
		if err != nil {
			return err
		}
		r.model = model
	}
	listed, err := r.machines(ctx, r.model)
	if err != nil {
		return err
	}
	listedAt, onTrial := clock.Now(), map[string]bool{}
	for _, progress := range r.report.Instances {
		onTrial[progress.ID] = progress.Phase.OnTrial() || progress.Drained || (progress.Phase == rollout.Done && r.bakeHasEnded())
	}
	latest, err := r.lookAt(ctx, r.model, listed, attention{views: onTrial})
	if err != nil {
		return err
	}
	r.latest, r.listed = latest, listed
	// The look counts as taken when its last view was read, so that no health is timed from before it was seen.
	took := clock.Now().Sub(listedAt)
	if r.lookedAt = r.lookedAt.Add(took); !r.latest.Time.IsZero() {
		r.latest.Time = r.latest.Time.Add(took)
	}
	if r.first.Instances == nil {
		r.first = r.latest
	}
	if r.listedAt.IsZero() && r.needsAddresses() {
		err = r.listAddresses(ctx)
	}
	r.forgetAddresses(nil)
	return err
}

// bakeHasEnded reports whether the next look is the first since the end of a bake.
func (r *run) bakeHasEnded() bool {
	ends := r.report.Stage.BakeEnds
	return !ends.IsZero() && !ends.After(r.client.Clock().Now())
}

// confirm asks the instances that a step would take down for what their list does not show. It reports
// whether they are still as the engine took them to be.
func (r *run) confirm(ctx context.Context, step rollout.Step) (bool, error) {
	if step.Action.SetsCapacity() || step.Action == rollout.Restore {
		return true, nil
	}
	named := map[string]bool{}
	for _, id := range step.IDs {
		named[id] = true
	}
	listed := r.listed
	listed.docs = slices.DeleteFunc(slices.Clone(listed.docs), func(doc document.Object) bool { return !named[vmss.InstanceID(doc)] })
	var closely attention
	// One that was last seen to serve needs a slot whatever it would say now, and one in trouble is asked in any case.
	if len(named) <= viewsInTurn {
		closely.views = named
	}
	if step.Action == rollout.ManualUpgrade || step.Action == rollout.Delete || step.Action == rollout.Drain {
		closely.protections = named
	}
	now, err := r.lookAt(ctx, r.model, listed, closely)
	before := slices.DeleteFunc(slices.Clone(r.latest.Instances), func(i vmss.Instance) bool { return !named[i.ID] })
	return slices.EqualFunc(before, now.Instances, func(a, b vmss.Instance) bool {
		return a.Condition == b.Condition && a.Health == b.Health && a.Protected == b.Protected && a.Pinned == b.Pinned
	}), err
}

// nameImageMoves adds to a failure that its instances got a newer image along with the change.
func (r *run) nameImageMoves() {
	failure := r.report.Failure
	var culprits []rollout.Instance
	for _, culprit := range failure.Culprits {
		culprits = append(culprits, rollout.Instance{ID: culprit.ID, ImageVersion: culprit.ImageVersion})
	}
	if moves := r.first.ImageMoves(culprits); len(moves) > 0 {
		failure.Notes = append(failure.Notes, "the set follows its image's latest version, which may be the cause: "+words.List(moves))
	}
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

func (r *run) publish() {
	if r.report = r.engine.Report(); r.Watch != nil {
		r.Watch(r.report)
	}
}

// lookIsDue spends Azure's bucket where it counts. It allows a set of a thousand about five looks for each
// wave, so the less a look can change, the more must be left over after it.
func (r *run) lookIsDue() bool {
	now := r.client.Clock().Now()
	affords := func(looks int) bool {
		return r.client.Affords(http.MethodGet, r.listRequest(r.model).Path, looks*r.listed.pages)
	}
	some := func(matches func(rollout.Progress) bool) bool {
		return slices.ContainsFunc(r.report.Instances, matches)
	}
	switch waited := now.Sub(r.lookedAt); {
	case r.mustLook, r.bakeHasEnded(), r.heldUntil.After(r.lookedAt) && !r.heldUntil.After(now):
		return affords(1)
	case waited < closeLook:
		return false
	case some(func(p rollout.Progress) bool { return p.PassesAt.After(r.lookedAt) && !p.PassesAt.After(now) }):
		return affords(1)
	case r.report.Stage.Awaits == rollout.ForBake:
		return affords(5) || (waited >= 2*idleLook && affords(2))
	case len(r.running)+r.hooks == 0 || now.Sub(r.unansweredAt) < rollout.TraceWait || some(func(p rollout.Progress) bool { return p.Phase == rollout.Proving }):
		return affords(2)
	default:
		return waited >= idleLook && affords(5)
	}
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
