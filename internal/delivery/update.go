package delivery

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/revision"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
)

// Update takes a set that azscale manages from one Terraform state to another, and finishes any earlier change.
type Update struct {
	fields.Table
	Before, After cty.Value
	Record        revision.Record
	// Stored is the state as Terraform gave it, before a takeover has made Before of it. It may be null.
	Stored cty.Value
	// Proved is the [Fingerprint] of the last configuration that reached every instance, and Attempted that of an unfinished one.
	Proved, Attempted string
}

// IsExtensions matches the row that holds a set's extensions.
func IsExtensions(f fields.Field) bool { return f.Path == fields.ExtensionsPath }

// IsNotExtensions matches the others.
func IsNotExtensions(f fields.Field) bool { return !IsExtensions(f) }

func (u Update) plan(p *Plan, newID string) error {
	model := p.Snapshot.Model
	p.unfinished = u.Record.Unfinished(model.Revision)
	p.earlier, p.hasHeldChange, p.configured = p.unfinished, u.Record.Held != "", u.Encode(u.After)

	u.Before, u.After = u.Reveal(model.Doc, u.Before, u.After)
	stated := u.Before
	u.Before = u.doubtSecrets(p.earlier, model)
	p.Changes = u.Diff(u.Before, u.After)
	p.setPatch(u.patch(p.unfinished))
	traits := fields.Traits(p.Future)
	// Extensions that are not known yet may hold a health source, and with it comes the faster pace.
	traits.HealthSource = traits.HealthSource || !p.Future.Known(fields.ExtensionsPath)
	p.Policy = p.Policy.For(traits)
	p.asked = u.Diff(stated, u.After).Needs()
	p.missesStoppedRun = u.missesStoppedRun(model)
	p.contradicted = func() []string { return u.contradictions(model.Doc, p.Future, stated) }

	u.chooseRevision(p, stated, newID)
	if !p.IsNew && u.secretsAreWritten(p.earlier, model) {
		// Sending them again could mark instances stale that have them.
		u.Before = u.WithSecretsOf(u.Before, u.After, IsNotExtensions)
		p.setPatch(u.patch(p.unfinished))
	}
	if p.Revision.Exists() {
		u.recordWrites(p)
	}
	p.suspendPolicies()
	u.chooseChange(p)
	p.continuePause(p.IsNew)
	if err := u.claimExtensions(p); err != nil {
		return err
	}
	p.causes, p.notices = p.updateCauses(), p.updateNotices()
	return nil
}

func (u Update) patch(unfinished revision.Revision) func(document.Object) {
	wanted := u.Encode(u.After)
	return func(doc document.Object) {
		u.Patch(doc, u.Before, u.After)
		clearUnrecordedSecrets(doc, wanted, unfinished)
		if unfinished.RepairsSuspended && !wanted.Has(repairsOnPath) {
			doc.Set(repairsOnPath, true)
		}
	}
}

// contradictions finds what has changed in Azure since the state was refreshed, and would reach instances
// although the configuration says otherwise.
func (u Update) contradictions(live, future document.Object, stated cty.Value) []string {
	drift := u.Diff(u.Refresh(live, stated), stated).Arguments()
	if len(drift) == 0 {
		return nil
	}
	return slices.DeleteFunc(u.Diff(u.Refresh(future, u.After), u.After), func(change fields.Change) bool {
		return change.Effect.Need() == 0 || !slices.Contains(drift, change.Argument)
	}).Arguments()
}

// chooseRevision makes a new revision if instances have anything new to take, and otherwise resumes the earlier one.
func (u Update) chooseRevision(p *Plan, stated cty.Value, newID string) {
	model, outstanding := p.Snapshot.Model, p.Changes
	if p.earlier.Exists() {
		// Part or all of the difference may be in the model already.
		outstanding = u.Diff(u.Refresh(model.Doc, u.Before), u.After)
	}
	var ownSecrets []string
	var extensionSecrets, isVisiblyNew bool
	for _, change := range outstanding {
		isAnnounced := false
		if row, _ := u.Row(change.Top); change.Secret && IsExtensions(row) {
			// A rollback stands only for the secrets that it restores, and spares instances that would lack others.
			isOvertaken := p.earlier.Rollback && u.Secrets(stated, IsExtensions) != u.Secrets(u.After, IsExtensions)
			extensionSecrets, isAnnounced = true, p.earlier.ExtensionSecrets && !isOvertaken
		} else if change.Secret {
			ownSecrets = append(ownSecrets, strings.TrimSuffix(path.Ext("." + change.Argument)[1:], "_wo"))
			isAnnounced = u.secretsAreWritten(p.earlier, model)
		}
		p.IsNew = p.IsNew || (change.Effect.Need() != 0 && !isAnnounced)
		isVisiblyNew = isVisiblyNew || (change.Effect.Need() != 0 && !change.Secret)
	}
	if held := u.Record.HeldRevision(); !p.earlier.Exists() && held.Exists() && p.releases(held) {
		p.earlier, p.asked = held.Released(newID), p.asked|held.Needs
		p.earlier.Held = !p.IsNew && !p.Policy.Delivers(held.Needs)
	}
	if !p.IsNew {
		p.Revision = p.earlier
		return
	}
	needs := p.Policy.Widen(outstanding.Needs()) | p.earlier.Needs
	p.felled = u.felled(*p, isVisiblyNew)
	p.Revision = revision.Revision{
		ID: newID, Time: model.Time, Needs: needs, Held: !p.Policy.Delivers(needs), First: u.Record.Unsaved,
		ExtensionSecrets: extensionSecrets || p.earlier.ExtensionSecrets, MissedReimage: missedReimage(p.Snapshot),
		Down: p.Snapshot.IDs(func(i vmss.Instance) bool { return i.IsDown() && !slices.Contains(p.felled, i.ID) }),
	}
	if p.IsRevert && p.Pause != nil && !p.unfinished.Exists() {
		// As after a rollback, the instances that never had the change are owed nothing.
		p.Revision.Rollback, p.Revision.MissedReimage = true, p.earlier.MissedReimage
	}
	if ownSecrets != nil || p.earlier.Secrets != "" {
		p.Revision.SendSecrets(u.digest(u.After, IsNotExtensions), p.earlier, ownSecrets)
	}
}

// felled lists the instances that went down in an earlier try of this configuration. Putting back what another has
// changed since makes a new revision, which earns no new canary. Nor do secrets that may be those of a run which left no record.
func (u Update) felled(p Plan, isVisiblyNew bool) []string {
	mayBeRetry := u.Attempted == "" && !isVisiblyNew && !p.IsRevert && !p.unfinished.Rollback
	if p.unfinished.Needs == 0 || (u.Attempted != Fingerprint(u.Table, u.After) && !mayBeRetry) {
		return nil
	}
	return p.Snapshot.IDs(func(i vmss.Instance) bool { return i.IsDown() && !slices.Contains(p.unfinished.Down, i.ID) })
}

// releases reports whether a change that was held back or paused goes on: with a new one, or since the settings now let it.
func (p Plan) releases(held revision.Revision) bool {
	if p.Pause != nil {
		return p.IsNew || (p.Policy.Enabled && !p.Pause.Holds(p.Policy))
	}
	return p.IsNew || p.Policy.Delivers(held.Needs)
}

func (u Update) chooseChange(p *Plan) {
	change := p.Revision.Change()
	change.Resumed = p.Revision.Exists() && !p.IsNew
	change.Released = change.Resumed && !p.unfinished.Exists()
	change.Overtakes = p.IsNew && p.unfinished.Needs.Interrupts()
	change.MayBeDrained = p.unfinished.Needs != 0
	if pending := u.Record.PendingRevision(); change.Resumed && p.Revision.ID == pending.ID {
		change = change.With(rollout.Exempt, u.Record.Spared...)
		if change.Complete.IsZero() && !p.Revision.ExtensionSecrets {
			change.Complete = pending.Complete
		}
	}
	change.Hidden = change.Hidden || p.Snapshot.StalenessInferred
	change.ChecksSizes = p.earlier.Exists() || vmss.GrowsDataDisks(p.Snapshot.Model.Doc, p.Future)
	for _, extension := range slices.Concat(p.Future.Objects(fields.ExtensionsPath), p.Snapshot.Model.Extensions()) {
		if name := extension.Text("name"); p.Revision.Names(name) && !slices.Contains(change.Extensions, name) {
			change.Extensions = append(change.Extensions, name)
		}
	}
	if missed := p.Revision.MissedReimage; !change.Needs.Has(rollout.Reimage) && !p.Revision.Rollback && reimagesShow(p.Snapshot, missed) {
		change.DisksFrom = missed
	}
	ours := slices.DeleteFunc(p.Future.Objects(fields.ExtensionsPath), func(entry document.Object) bool {
		return vmss.Named(p.configured.Objects(fields.ExtensionsPath), entry.Text("name")) == nil
	})
	lacksOurs := func(i vmss.Instance) bool { return slices.ContainsFunc(ours, i.Lacks) }
	if p.Policy.Surges(change.Needs) {
		// Someone else's extension is no reason to replace an instance.
		change = p.marking(change, rollout.Behind, lacksOurs)
	}
	if p.unfinished.Exists() && (change.Resumed || !slices.ContainsFunc(p.Changes, func(c fields.Change) bool { return c.Secret })) {
		change = p.marking(change, rollout.Tried, func(i vmss.Instance) bool { return !lacksOurs(i) })
	}
	p.Change = change.With(rollout.Felled, p.felled...)
}

// claimExtensions checks the extensions that the configuration names for the first time.
func (u Update) claimExtensions(p *Plan) error {
	owned := u.Encode(u.Before).Objects(fields.ExtensionsPath)
	isOwned := func(entry document.Object) bool { return vmss.Named(owned, entry.Text("name")) != nil }
	others := slices.DeleteFunc(p.Snapshot.Model.Extensions(), isOwned)
	for _, entry := range p.configured.Objects(fields.ExtensionsPath) {
		if isOwned(entry) || !entry.Known("name") || !entry.Known("properties.publisher") || !entry.Known("properties.type") {
			continue
		}
		adopted, err := vmss.Claim(others, entry)
		if err != nil {
			return err
		}
		// After an unfinished revision it is most likely our own, written by a run that saved no state.
		if adopted && !p.earlier.Exists() {
			p.Adopted = append(p.Adopted, entry.Text("name"))
		}
	}
	return nil
}

// ChangesCount reports whether the configured count is another than the state's.
func (u Update) ChangesCount() bool { return !u.WithCountOf(u.Before, u.After).RawEquals(u.Before) }

// Restored is the state to go back to. The count stays: instances may have been added for a reason.
func (u Update) Restored() cty.Value {
	return u.WithWriteOnlyOf(u.WithCountOf(u.Before, u.After), u.After)
}

func (u Update) undo(failed Plan, exposed []string, p *Plan, newID string) (obstacle string) {
	restored, was := u.Restored(), failed.Revision
	// A rollback's tag vouches for the model only if no extension had to be written after it.
	wasRestored := failed.earlier.Rollback && len(failed.earlier.Extensions) == 0
	// A change that was held back does not count if it still is, or has been reverted.
	wasNeverTried := !failed.unfinished.Exists() && (!failed.Policy.Delivers(failed.earlier.Needs) || u.Proved == Fingerprint(u.Table, u.Before))
	// An extension that the change removed has to be written whole, with its secrets.
	reversal := slices.Concat(u.Diff(u.After, restored), u.Diff(u.WithoutSecrets(restored, IsExtensions), restored))
	if obstacle = cmp.Or(failed.obstacle(failed.earlier.Exists() && !wasRestored && !wasNeverTried), irreversible(reversal)); obstacle != "" {
		return obstacle
	}

	p.Revision = revision.Revision{
		ID: newID, Time: p.Snapshot.Model.Time, Needs: was.Needs, Rollback: true, MissedReimage: was.MissedReimage,
		ExtensionSecrets: was.ExtensionSecrets, Extensions: was.Extensions, Count: was.Count, First: was.First, RepairsSuspended: was.RepairsSuspended,
		Down: slices.DeleteFunc(slices.Clone(was.Down), func(id string) bool { return slices.Contains(exposed, id) }),
	}
	if was.Secrets != "" {
		p.Revision.SendSecrets(u.digest(restored, IsNotExtensions), was, nil)
	}
	p.configured, p.extensionDigest = u.Encode(restored), u.digest(restored, IsExtensions)
	p.setPatch(func(doc document.Object) {
		u.Patch(doc, u.After, restored)
		failed.suspended.lift(doc, failed.Snapshot.Model.Doc)
	})
	p.suspended = suspensionFor(p.Snapshot.Model, p.edit())
	return ""
}

// unheld leaves out the count, as an autoscaler may have moved it since.
func (u Update) unheld(read, wanted document.Object) fields.Changes {
	return unheld(u.Table, read, wanted)
}

// unheld compares two documents by the table's meaning of a change.
func unheld(table fields.Table, read, wanted document.Object) fields.Changes {
	want, have := table.Import(wanted), table.Import(read)
	changes := table.Diff(table.Refresh(read, want), want)
	// A refresh does not show the entries of a shared row that were to be removed.
	for _, change := range table.Diff(table.Refresh(wanted, have), have) {
		if row, _ := table.Row(change.Top); row.Shared && !slices.Contains(changes, change) {
			changes = append(changes, change)
		}
	}
	return changes
}

func (Update) wording(set string) wording {
	return wording{subject: set, rollout: "The rollout on " + set}
}
