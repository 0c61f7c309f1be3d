// Package extension holds the resources that put an extension on scale sets which anyone may manage: on one, or on a fleet.
package extension

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/driver"
	"github.com/azscale/azscale/internal/revision"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/scaleset"
	"github.com/azscale/azscale/internal/vmss"
)

// installer puts a resource's extension on sets, and takes it off them.
type installer struct {
	delivery.Extension
	block driver.Block
	call  *lifecycle.Call
	known *memory
	// isRevert is true if the value leads back from a change that is unfinished or paused.
	isRevert bool
}

func newInstaller(call *lifecycle.Call, table fields.Table, value cty.Value, known *memory) installer {
	return installer{
		Extension: delivery.Extension{Table: table, Value: value}, block: driver.BlockOf(call, table, value), call: call, known: known,
		isRevert: (known.Unfinished || known.isPaused()) && known.Proved == delivery.Fingerprint(table, value),
	}
}

// installation is the request for one set. prior is null if the extension is not ours there yet.
func (in installer) installation(set *scaleset.Set, prior cty.Value) delivery.Request {
	in.LackSecrets = in.known.history(set).LackSecrets
	goal := delivery.Install{Extension: in.Extension, Prior: prior, SecretsInDoubt: in.known.Unfinished, SecretsAreUnproved: in.known.Borrowed}
	request := in.block.Request(goal, driver.Operation(prior), in.known.history(set))
	request.IsRevert = in.isRevert && !prior.IsNull()
	return request
}

func (in installer) removal(set *scaleset.Set) delivery.Request {
	return in.block.Request(delivery.Remove{Extension: in.Extension}, "delete", driver.History{Baseline: in.known.history(set).Baseline})
}

// reading is a set as a refresh finds it.
type reading struct {
	vmss.Snapshot
	set *scaleset.Set
	// live is the extension's entry in the model, or nil.
	live document.Object
	// isRewritten is true if that is not as the state has it, and isBehind if instances lack it without being paused.
	isRewritten, isBehind bool
}

// read takes a snapshot of a set, and remembers its baseline.
func (in installer) read(ctx context.Context, id string) (reading, error) {
	r, err := driver.Open(in.call, id)
	if err != nil {
		return reading{}, err
	}
	snapshot, err := r.Set.Read(ctx)
	if err != nil {
		return reading{}, err
	}
	found, history := reading{Snapshot: snapshot, set: r.Set, live: in.In(snapshot.Model.Doc)}, in.known.history(r.Set)
	// One that has been upgraded since has them, even if it goes stale again.
	history.LackSecrets = snapshot.IDs(func(i vmss.Instance) bool { return i.Stale && slices.Contains(history.LackSecrets, i.ID) })
	in.LackSecrets = history.LackSecrets
	if found.isRewritten = found.live == nil || in.Contradicts(snapshot.Model, in.Value); found.isRewritten {
		history.Pause = nil
	}
	found.isBehind, history.Baseline = history.Pause == nil && in.IsBehind(snapshot, in.block.Policy), delivery.NewBaseline(snapshot, revision.Revision{})
	in.known.remember(r.Set.ID.String(), history)
	return found, nil
}

// recallProved takes a complete state to be the last that reached every instance, if private state names none.
func (in installer) recallProved() {
	if in.known.Proved == "" && driver.StatusOf(in.Value) == driver.Complete && !in.known.Arrived && !in.known.Moved {
		in.known.Proved = delivery.Fingerprint(in.Table, in.Value)
	}
}

// finish records that every set has the value, as far as stop_at lets it.
func (in installer) finish() {
	*in.known = memory{Sets: in.known.Sets, Histories: in.known.Histories, Proved: in.known.Proved}
	if !in.known.isPaused() {
		in.known.Proved = delivery.Fingerprint(in.Table, in.Value)
	}
}

// plan works out an installation. A clash with another extension is also a warning, for callers
// that let it pass: what is in the way may be removed earlier in the same apply, as when the resource is replaced.
func (in installer) plan(ctx context.Context, id string, prior cty.Value) (delivery.Plan, error) {
	r, err := driver.Open(in.call, id)
	if err != nil {
		return delivery.Plan{}, err
	}
	plan, err := r.Plan(ctx, in.installation(r.Set, prior))
	if errors.Is(err, vmss.ErrClash) {
		in.call.Warn(fmt.Sprintf("%s: extension %s clashes with one that the set has now", r.Set.ID.Name, in.Name()),
			"Unless this apply removes that one first, it will fail: %v", err)
	}
	return plan, err
}

// install returns once the set's instances run the extension.
func (in installer) install(ctx context.Context, id string, prior cty.Value) (delivery.Outcome, error) {
	r, err := driver.Open(in.call, id)
	if err != nil {
		return delivery.Outcome{}, err
	}
	request := in.installation(r.Set, prior)
	if !request.IsRevert && in.known.Proved == delivery.Fingerprint(in.Table, in.Value) {
		// The value is going to a set that is new or has drifted. Going on with that is no revert.
		in.known.Proved = ""
	}
	outcome, err := in.block.Run(ctx, r, request)
	if outcome.Kind != delivery.NotStarted {
		history := driver.History{Baseline: outcome.Baseline(revision.Revision{}), Pause: outcome.Pause(), LackSecrets: outcome.LackSecrets()}
		if err != nil || !history.Pause.Holds(in.block.Policy) {
			history.Pause = nil
		}
		in.known.remember(r.Set.ID.String(), history)
	}
	return outcome, err
}

// hasLeftNothing reports whether a set is as it was: nothing was written, or all of it was undone.
func hasLeftNothing(outcome delivery.Outcome) bool {
	return outcome.Kind == delivery.NotStarted || outcome.Kind == delivery.RolledBack
}

// remove returns once no instance that a rollout can reach runs the extension. A set that is gone has none.
func (in installer) remove(ctx context.Context, id string) error {
	r, err := driver.Open(in.call, id)
	if err != nil {
		return err
	}
	outcome, err := in.block.Run(ctx, r, in.removal(r.Set))
	if failure, ok := errors.AsType[*rollout.Failure](outcome.Cause); ok && (failure.Kind == rollout.OutOfBudget || failure.Kind == rollout.NothingProved) {
		// A set that was unhealthy before must not keep a destroy from ever finishing.
		in.call.Warn(fmt.Sprintf("%s: instances may still run extension %s", r.Set.ID.Name, in.Name()),
			"It has left the model, but %v\nEach loses it with its next upgrade.", failure)
		return nil
	}
	return driver.UnlessGone(err)
}

// announceRemoval says what it can. A destroy must be plannable whatever state the set is in.
func (in installer) announceRemoval(ctx context.Context, id string) {
	if r, err := driver.Open(in.call, id); err == nil && in.call.Azure != nil {
		if plan, err := r.Plan(ctx, in.removal(r.Set)); err == nil {
			driver.Warn(in.call, plan.Describe()...)
		}
	}
}

// withAnySecrets is the state to save when Azure may hold the secrets of either value. One with none
// would never have them taken away.
func (in installer) withAnySecrets(value, other cty.Value) cty.Value {
	if in.HasSecrets(value) {
		return value
	}
	return in.WithSecretsOf(value, other, delivery.EveryRow)
}

func warnOfAKS(call *lifecycle.Call, subject string) {
	call.Warn(subject+": AKS owns the scale set",
		"Microsoft does not support changes to the scale sets of AKS, and upgrades of a node pool drop extensions that were added to them. "+
			"The next plan then shows the loss, and the next apply puts the extension back. A DaemonSet is the supported way to run an agent on each node.")
}
