package delivery

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
)

// Extension is one extension on a set that anyone may manage. Its goals never write the revision tag:
// the set may be another's, and which instances lack an extension can be observed.
type Extension struct {
	fields.Table
	// Value is the resource's state or plan.
	Value cty.Value
	// LackSecrets names the instances that were left out when its secrets were last sent, which none of them can show.
	LackSecrets []string
}

// EveryRow matches all of a table.
func EveryRow(fields.Field) bool { return true }

// Name is the extension's name.
func (e Extension) Name() string { return fields.Text(e.Value, "name") }

// In is the extension's entry in a set's document, or nil.
func (e Extension) In(set document.Object) document.Object {
	return vmss.Named(set.Objects(fields.ExtensionsPath), e.Name())
}

// HasSecrets reports whether a state has protected settings, or the version of write-only ones.
func (e Extension) HasSecrets(state cty.Value) bool {
	return e.Secrets(state, EveryRow) != e.Secrets(e.WithoutSecrets(state, EveryRow), EveryRow)
}

// Contradicts reports whether a model's entry is not as a state has it.
func (e Extension) Contradicts(model vmss.Model, state cty.Value) bool {
	return len(e.Diff(e.Refresh(e.In(model.Doc), state), state)) > 0
}

// lags matches the instances that do not have the extension as the model has it, or have it although the model does not.
// unproven is true if the run that wrote the model's entry may not have seen it through.
func (e Extension) lags(snapshot vmss.Snapshot, unproven bool) func(vmss.Instance) bool {
	live := e.In(snapshot.Model.Doc)
	return func(i vmss.Instance) bool {
		if live != nil {
			return i.MayLack(live) || e.mayLackSecrets(i) || (unproven && snapshot.StalenessInferred && !i.Shows(e.Name()))
		}
		return i.MayRun(e.Name()) && (i.Stale || snapshot.StalenessInferred)
	}
}

// mayLackSecrets matches a stale instance that was left out when they were sent, or on which the extension has failed with
// nothing else to tell it from the model. That is all that shows of a canary whose rollback was killed.
func (e Extension) mayLackSecrets(i vmss.Instance) bool {
	hasFailed := slices.Contains(i.FailedExtensions, e.Name()) && !i.ShowsDifference() && e.HasSecrets(e.Value)
	return i.Stale && (hasFailed || slices.Contains(e.LackSecrets, i.ID))
}

// IsBehind reports whether there are lagging instances that a rollout could reach, or that may be taking the
// extension now: Azure calls an instance current from the moment that its upgrade begins.
func (e Extension) IsBehind(snapshot vmss.Snapshot, policy rollout.Policy) bool {
	return e.isBehind(snapshot, extensionPolicy(policy, snapshot), false)
}

func (e Extension) isBehind(snapshot vmss.Snapshot, policy rollout.Policy, unproven bool) bool {
	isTaking := func(i vmss.Instance) bool {
		return i.IsUpdating() && (e.In(snapshot.Model.Doc) != nil || i.Runs(e.Name()))
	}
	if policy.Enabled && snapshot.Some(isTaking) {
		return true
	}
	change, lags := rollout.Change{Needs: rollout.Upgrade, Hidden: snapshot.StalenessInferred}, e.lags(snapshot, unproven)
	return snapshot.Some(func(i vmss.Instance) bool {
		return lags(i) && change.TaskFor(i.Instance, rollout.Evidence{}, policy).Work != 0
	})
}

// extensionPolicy never lets an extension cost an instance its disk.
func extensionPolicy(policy rollout.Policy, snapshot vmss.Snapshot) rollout.Policy {
	policy.Reimage = rollout.ReimageNever
	return policy.For(snapshot.Model.Traits())
}

// begin plans an upgrade of the instances that the model's next entry makes stale.
func (e Extension) begin(p *Plan) {
	p.Policy, p.asked = extensionPolicy(p.Policy, p.Snapshot), rollout.Upgrade
	p.Change = rollout.Change{Needs: rollout.Upgrade, Hidden: p.Snapshot.StalenessInferred, Extensions: []string{e.Name()}}
}

// write has the plan put an entry in the model, or with nil take the extension out.
func (e Extension) write(p *Plan, entry document.Object) {
	p.IsNew = true
	p.setPatch(func(doc document.Object) {
		doc.Set(fields.ExtensionsPath, vmss.ExtensionWrite{Name: e.Name(), Entry: entry}.Applied(doc.Objects(fields.ExtensionsPath)))
	})
}

// rewritten changes an entry from one state to another. It carries the secrets even if they are the same,
// since Azure does not promise to keep those that a write leaves out.
func (e Extension) rewritten(live document.Object, before, after cty.Value) document.Object {
	entry := live.Clone()
	e.Patch(entry, before, after)
	e.Patch(entry, e.WithoutSecrets(after, EveryRow), after)
	return entry
}

func (e Extension) unheld(read, wanted document.Object) fields.Changes {
	switch has, wants := e.In(read), e.In(wanted); {
	case (has == nil) != (wants == nil):
		return fields.Changes{{Argument: "the change of extension " + e.Name()}}
	case has == nil:
		return nil
	default:
		return unheld(e.Table, document.Object{"properties": has["properties"]}, document.Object{"properties": wants["properties"]})
	}
}

func (e Extension) wording(set string) wording {
	return wording{subject: set + ", extension " + e.Name(), rollout: fmt.Sprintf("The rollout of extension %s on %s", e.Name(), set)}
}

// Install puts an extension on a set's instances.
type Install struct {
	Extension
	// Prior is the extension's state on this set. It is null if the extension is not ours there yet.
	Prior cty.Value
	// SecretsInDoubt is true if an earlier run may have left other secrets than Prior has.
	SecretsInDoubt bool
	// SecretsAreUnproved is true if those of Prior were never seen through, and so are none to roll back to.
	SecretsAreUnproved bool
}

func (in Install) plan(p *Plan, _ string) error {
	in.begin(p)
	model, wanted := p.Snapshot.Model, in.Encode(in.Value)
	live := in.In(model.Doc)
	if in.Prior.IsNull() || live == nil || !vmss.SameHandler(live, wanted) {
		if adopted, err := vmss.Claim(model.Extensions(), wanted); err != nil {
			return fmt.Errorf("scale set %s: %w", model.Name, err)
		} else if adopted {
			p.Adopted = []string{in.Name()}
		}
	}
	if live == nil {
		in.write(p, wanted)
	} else {
		in.planOver(p, live)
	}
	if !p.Change.Resumed {
		p.Change = p.marking(p.Change, rollout.WasDown, vmss.Instance.IsDown)
	}
	p.Change = p.marking(p.Change, rollout.Tried, func(i vmss.Instance) bool { return p.Change.Resumed && !i.Lacks(in.In(p.Future)) })
	p.Change.MayBeDrained = p.Change.Resumed && p.Pause == nil
	p.continuePause(p.IsNew)
	p.causes = p.extensionCauses()
	return nil
}

// planOver is for an extension that the model has already.
func (in Install) planOver(p *Plan, live document.Object) {
	snapshot, before := p.Snapshot, in.Prior
	if before.IsNull() {
		before = in.WithoutSecrets(in.Value, EveryRow)
	}
	before = in.Refresh(live, before)
	changes := in.Diff(before, in.Value)
	plain := slices.DeleteFunc(slices.Clone(changes), func(change fields.Change) bool { return change.Secret })
	sendsSecrets := len(plain) < len(changes) || (in.SecretsInDoubt && in.Encode(in.Value).Has(fields.ProtectedSettingsPath))
	if len(plain) > 0 || sendsSecrets {
		in.write(p, in.rewritten(live, before, in.Value))
		p.Change.Hidden = p.Change.Hidden || sendsSecrets
		// The model may have this very change, from a run that ended while its canary was failing.
		p.Change.Resumed = p.Adopted != nil || (len(plain) == 0 && (in.SecretsInDoubt || in.isBehind(snapshot, p.Policy, false)))
		return
	}

	unproven := in.SecretsInDoubt || in.Prior.IsNull() || in.Contradicts(snapshot.Model, in.Prior)
	lags := in.lags(snapshot, unproven)
	// Those that are stale for other reasons stay so.
	p.Change = p.marking(p.Change, rollout.Exempt, func(i vmss.Instance) bool { return !lags(i) && (i.Stale || snapshot.StalenessInferred) && !i.IsDown() })
	p.Change.Resumed = true
	// One that is down may be the only instance, and the canary of a run that was killed.
	awaitsProof := unproven && (snapshot.Some(vmss.Instance.IsDown) || p.Policy.Watches())
	p.IsIdle = !in.isBehind(snapshot, p.Policy, unproven) && !in.SecretsInDoubt && !awaitsProof
}

func (in Install) undo(failed Plan, _ []string, p *Plan, _ string) (obstacle string) {
	prior, live := in.Prior, in.In(failed.Snapshot.Model.Doc)
	switch {
	case live == nil && prior.IsNull():
		// With no state to hold it, a new extension must not stay, whatever on_failure says.
	case prior.IsNull():
		return "the extension was there already, and what it held before is not known"
	case live == nil:
		obstacle = failed.obstacle(false)
	default:
		return in.restore(failed, p, live)
	}
	in.write(p, nil)
	p.Removed = in.Name()
	return obstacle
}

func (in Install) restore(failed Plan, p *Plan, live document.Object) (obstacle string) {
	prior := in.Prior
	if in.SecretsAreUnproved {
		prior = in.WithoutSecrets(prior, EveryRow)
	}
	previous := in.Refresh(live, prior)
	if in.Contradicts(failed.Snapshot.Model, prior) && (in.HasSecrets(prior) || in.HasSecrets(in.Value)) {
		obstacle = "the set has settings that the state does not, and the secrets that go with them are not known"
	}
	in.write(p, in.rewritten(in.In(failed.Future), in.Value, in.WithWriteOnlyOf(previous, in.Value)))
	return cmp.Or(failed.obstacle(in.isBehind(failed.Snapshot, failed.Policy, false)), obstacle, irreversible(in.Diff(in.Value, previous)))
}

// LackSecrets is [Extension.LackSecrets] after an installation.
func (o Outcome) LackSecrets() []string {
	in, _ := o.Plan.Goal.(Install)
	if o.Kind != Delivered || o.Plan.IsIdle {
		return in.LackSecrets
	}
	areNew := o.Plan.IsNew && o.Plan.Change.Hidden && in.HasSecrets(in.Value)
	return o.Report.IDs(func(i rollout.Progress) bool {
		return i.Left != "" && i.Left != rollout.IsPaused && !i.Touched && (areNew || slices.Contains(in.LackSecrets, i.ID))
	})
}

// Remove takes an extension off a set's instances.
type Remove struct{ Extension }

func (r Remove) plan(p *Plan, _ string) error { //nolint:unparam // Other goals can fail.
	r.begin(p)
	// A destroy must not depend on what the extension itself may have fed.
	p.Policy = p.Policy.Hurried()
	snapshot := p.Snapshot
	switch live := r.In(snapshot.Model.Doc); {
	case live == nil:
		p.IsIdle = !r.isBehind(snapshot, p.Policy, false)
	case vmss.SameHandler(live, r.Encode(r.Value)):
		r.write(p, nil)
	default:
		// Someone has put another extension in its place.
		p.IsIdle, p.Change.Needs = true, 0
	}
	p.Removed = r.Name()
	p.Change = p.marking(p.Change, rollout.WasDown, vmss.Instance.IsDown)
	p.Change = p.marking(p.Change, rollout.Exempt, func(i vmss.Instance) bool {
		return (i.Stale || snapshot.StalenessInferred) && i.Condition.Serving() && !i.MayRun(r.Name())
	})
	p.causes, p.notices = p.extensionCauses(), p.removalNotices()
	return nil
}

func (Remove) undo(Plan, []string, *Plan, string) string { return "the extension is to go" }

func (r Remove) wording(set string) wording {
	w := r.Extension.wording(set)
	w.rollout, w.remedy = fmt.Sprintf("The removal of extension %s from %s", r.Name(), set), "The extension has left the model. The next apply goes on from here."
	return w
}
