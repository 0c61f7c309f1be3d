package delivery

import (
	"fmt"
	"slices"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
	"github.com/azscale/azscale/internal/words"
)

// CatchUp brings instances to a model that this run does not write. With no state to say whether the
// last change was finished, a reimage takes evidence that it was not.
type CatchUp struct {
	// Forced has every instance upgraded, and with reimage = "always" reimaged, whatever Azure says of it.
	Forced bool
	// Only, if set, names the instances that are concerned.
	Only []string
	// ModelMayChange is true in a Terraform plan whose apply may write anything to the model first.
	ModelMayChange bool
	// MayBeUnfinished is true if an earlier run may have been stopped in a bake or between an instance's hooks.
	MayBeUnfinished bool
	// DatesByModel has reimage = "always" renew the disks that are older than someone else's change of the model.
	DatesByModel bool
	// Last is the last model that was seen through, if that is on record. Restores puts it back after a failed gate.
	Last     *LastModel
	Restores bool
	// OnlyOnChange has reimage = "always" renew every disk when the model is no longer Last. With no Last, it starts from the set as it is.
	OnlyOnChange bool
	// FoundByRefresh is the [ModelKey] of a model that differed from Last before the apply began.
	FoundByRefresh string
}

// Upgrade is the catch-up of a run that keeps no state: of the stale instances, of all, or of those that are named.
func Upgrade(all bool, only []string) CatchUp {
	// Nothing says that an earlier run has ended its last bake or hook.
	return CatchUp{Forced: all || only != nil, Only: only, DatesByModel: true, MayBeUnfinished: true}
}

// ModelKey tells one of a set's models from another.
func ModelKey(model vmss.Model) string {
	return fmt.Sprint(model.Machine(), " ", model.ProfileTime().Unix(), " ", model.Revision.ID)
}

func (c CatchUp) plan(p *Plan, _ string) error {
	snapshot := p.Snapshot
	if unknown := slices.DeleteFunc(slices.Clone(c.Only), snapshot.Lists); len(unknown) > 0 {
		return fmt.Errorf("scale set %s has no %s", snapshot.Model.Name, words.Instances(unknown))
	}
	p.Policy, p.modelMayChange, p.IsNew = p.Policy.For(snapshot.Model.Traits()), c.ModelMayChange, c.ModelMayChange
	c = c.following(p)
	p.Change = c.upgrade(*p)
	if disks, inQuestion := c.withDisks(p.Change, snapshot, p.Policy); inQuestion {
		p.DisksInDoubt = snapshot.Some(func(i vmss.Instance) bool {
			isKept := !disks.Reimages(i.Instance, rollout.Evidence{}) && !i.Cost.LosesDisk()
			return isKept && disks.Assess(i.Instance, rollout.Evidence{}).Disk == rollout.Unknown
		})
		if snapshot.Some(func(i vmss.Instance) bool { return disks.Reimages(i.Instance, rollout.Evidence{}) }) {
			p.Change = disks
		}
	}
	p.asked, p.owed = rollout.Upgrade, p.Change.Needs&rollout.Reimage
	// A stale instance that was left drained is restored after its upgrade.
	p.Change.MayBeDrained = c.MayBeUnfinished && snapshot.Some(func(i vmss.Instance) bool { return i.IsMovable() && (!i.Stale || i.IsDown()) })
	// The model may have changed again since a pause.
	p.Pause = p.Pause.without(snapshot.IDs(func(i vmss.Instance) bool { return i.Stale && i.IsMovable() }))
	p.continuePause(c.Forced)
	if p.Stops() {
		*p = p.StoppingIn(p.afterWrite())
	}
	hasWork := p.gatedForecast().Touched() > 0 || p.isUnderWay() || (c.MayBeUnfinished && p.Policy.Watches())
	p.IsIdle = p.IsIdle || !hasWork
	p.causes = p.catchUpCauses()
	return nil
}

// following holds the model against the last one, and returns the catch-up that this calls for.
func (c CatchUp) following(p *Plan) CatchUp {
	snapshot := p.Snapshot
	if c.OnlyOnChange && c.Last == nil {
		c.Last = c.Last.Settled(snapshot, true)
	}
	if p.news = c.Last.compare(snapshot); !c.OnlyOnChange || p.news <= retagged {
		return c
	}
	// A policy or another team can add an extension at any time, which is no reason to wipe a disk.
	isOthers := p.news == newExtensions && c.FoundByRefresh == ModelKey(snapshot.Model) && !c.Last.OwesDisks && !c.Forced && !c.ModelMayChange &&
		!reimagesShow(snapshot, snapshot.Model.ProfileTime())
	if isOthers && p.Policy.Reimage == rollout.ReimageAlways {
		p.Policy.Reimage, p.keepsDisks = rollout.ReimageAuto, true
	}
	c.DatesByModel, p.isChanged = true, true
	return c
}

// upgrade is the change as far as upgrades deliver it.
func (c CatchUp) upgrade(p Plan) rollout.Change {
	snapshot, tag := p.Snapshot, p.Snapshot.Model.Revision
	change := rollout.Change{
		Needs: rollout.Upgrade, Hidden: c.Forced || (tag.Held && tag.ExtensionSecrets), Resumed: true, ChecksSizes: true, OnUnknown: rollout.KeepDisks,
	}
	// One that is down on the model may be an earlier run's failed canary, and must not be excused. A later write
	// makes such a one stale again, but it still has the image or size that others lack. A reimage need leave no such sign.
	var lacked rollout.Need
	for _, instance := range snapshot.Instances {
		lacked |= instance.Cost
	}
	mayBeReimaged := c.Forced && p.Policy.Reimage == rollout.ReimageAlways
	isUntried := func(i vmss.Instance) bool {
		servesSince := func(other vmss.Instance) bool {
			return !other.IsDown() && !other.DiskTime.Before(i.DiskTime) && !other.ProvisionedAt.Before(i.ProvisionedAt)
		}
		return i.Stale && i.Cost == lacked && (!mayBeReimaged || (lacked != 0 && snapshot.Some(servesSince)))
	}
	change = p.marking(change, rollout.WasDown, func(i vmss.Instance) bool { return i.IsDown() && (isUntried(i) || slices.Contains(tag.Down, i.ID)) })
	change = p.marking(change, rollout.Exempt, func(i vmss.Instance) bool { return c.Only != nil && !slices.Contains(c.Only, i.ID) })
	if !c.Forced && !c.ModelMayChange {
		change = p.marking(change, rollout.Exempt, func(i vmss.Instance) bool { return i.Stale && c.Last.spares(i.ID, p.news) })
	}
	if tag.Needs.Has(rollout.NewImage) || snapshot.Some(func(i vmss.Instance) bool { return i.Cost.Has(rollout.NewImage) || i.RunsOtherVersion() }) {
		// So that an upgrade which does not install the image is followed by a reimage.
		change.Needs |= rollout.NewImage
	}
	return change
}

// Backlog is the plan of a catch-up with the default policy, for those who only ask what instances lack.
func Backlog(snapshot vmss.Snapshot) Plan {
	plan, _ := NewPlan(snapshot, Request{Goal: CatchUp{}, Policy: rollout.DefaultPolicy()}, "") // it names no instance and no surge
	return plan
}

// withDisks adds to a change the reimages that may be owed, and reports whether any may.
func (c CatchUp) withDisks(change rollout.Change, snapshot vmss.Snapshot, policy rollout.Policy) (rollout.Change, bool) {
	model, always := snapshot.Model, policy.Reimage == rollout.ReimageAlways
	since, isOwed := model.Revision.LastReimage()
	isForeign := c.DatesByModel && IsChangedSinceTag(model)
	change.Needs |= rollout.Reimage
	switch {
	case always && c.Forced:
		change.OnUnknown = rollout.Redo
	case always && isForeign:
		change.OnUnknown, change.DisksFrom = rollout.RedoStale, model.ProfileTime()
	case always && isOwed:
		change.OnUnknown, change.DisksFrom = rollout.Redo, since
	case always:
		change.OnUnknown = rollout.RedoStale
	case isOwed && (model.Revision.Held || snapshot.Some(renewedSince(since))):
		// Without a newer one beside it, an old time may only mean that a reimage does not move the time.
		change.DisksFrom = since
	}
	return change, isOwed || always
}

// IsBehind reports whether a catch-up has work that it can be seen to finish. A doubt about disks would be work for ever.
func (p Plan) IsBehind() bool {
	forecast := p.gatedForecast()
	since, _ := p.Snapshot.Model.Revision.LastReimage()
	reached := slices.Concat(forecast.InPlace, forecast.Restarted, forecast.Wiped)
	return p.isUnderWay() || p.Snapshot.Some(func(i vmss.Instance) bool { return (i.Stale || i.RunsOtherVersion()) && slices.Contains(reached, i.ID) }) ||
		(len(forecast.Wiped) > 0 && (p.isChanged || reimagesShow(p.Snapshot, since)))
}

// DoubtsTags reports whether a new tag may be all that has made instances stale. Only a try can tell.
func (p Plan) DoubtsTags() bool { return p.isChanged && p.news == retaggedOrSecret && !p.AzureMoves() }

// MayHideSecret reports whether instances are spared although a new secret could not be told from a new tag.
func (p Plan) MayHideSecret() bool { return p.news == retagged }

// Restores reports whether the model holds a change that is to be taken out again unless it is delivered.
func (p Plan) Restores() bool {
	c, isCatchUp := p.Goal.(CatchUp)
	return isCatchUp && c.Restores
}

// isUnderWay reports whether an instance may be taking the model now, from Azure or a run that was stopped. Azure calls it
// current from the start, so it has yet to pass the gate.
func (p Plan) isUnderWay() bool {
	return p.Snapshot.Some(func(i vmss.Instance) bool {
		return i.IsUpdating() && (fields.AzureUpgrades(p.Future) || (p.Policy.Enabled && i.IsMovable() && !i.Stale && !p.Change.Knows(i.ID, rollout.Exempt)))
	})
}

// Unreachable names the instances that the plan must leave stale.
func (p Plan) Unreachable() []Notice { return leftStale(p.Snapshot.Model.Name, p.gatedForecast().Left) }

func (c CatchUp) undo(failed Plan, _ []string, p *Plan, _ string) string {
	if !c.Restores {
		return "Azure does not keep the previous model"
	}
	return c.Last.restore(failed, p)
}

func (CatchUp) unheld(read, wanted document.Object) fields.Changes {
	return unheld(fields.TableFor(read), read, wanted)
}

func (c CatchUp) wording(set string) wording {
	words := wording{subject: set + ", catching up", rollout: "The rollout on " + set}
	if !c.Restores {
		words.remedy = "The model is not this resource's to restore. Correct it where it is managed, and apply again."
	}
	return words
}

// IsChangedSinceTag reports whether the model is seen to hold a later change than the one that its tag stands for.
func IsChangedSinceTag(model vmss.Model) bool {
	return model.ProfileTime().After(model.Revision.Time.Add(rollout.WriteTime))
}
