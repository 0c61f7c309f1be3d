package delivery

import (
	"fmt"
	"slices"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
	"github.com/azscale/azscale/internal/words"
)

// Each goal begins its announcement with why instances are touched.

func (p Plan) updateCauses() (lines []string) {
	resumes := p.Change.Resumed
	for _, cause := range []struct {
		words   string
		effects []fields.Effect
	}{
		{"Needs a new OS disk", []fields.Effect{fields.NewImage, fields.Reimage}},
		{"Needs a restart", []fields.Effect{fields.Restart}},
		{"Reaches instances while they run", []fields.Effect{fields.Upgrade}},
	} {
		if changes := p.Changes.With(cause.effects...); len(changes) > 0 && !resumes {
			lines = append(lines, fmt.Sprintf("%s: %s.", cause.words, words.List(changes.Arguments())))
		}
	}
	if needs := p.Changes.Needs(); !resumes && p.Policy.Widen(needs) != needs {
		lines = append(lines, `Needs a new OS disk, since rollout.reimage is "always".`)
	}
	if !resumes && p.Changes.Touches("user_data", "user_data_base64", "boot_diagnostics") {
		lines = append(lines, "Azure does not promise that an instance takes new user data or boot diagnostics while it runs, so each may restart.")
	}
	if missed := p.Snapshot.IDs(lacksReimage(p.Change.DisksFrom)); len(missed) > 0 {
		lines = append(lines, "An earlier change needed a new OS disk, and has not reached "+words.Instances(missed)+".")
	}
	return append(lines, p.earlierChanges()...)
}

func (p Plan) earlierChanges() []string {
	switch resumes := p.Change.Resumed; {
	case resumes && p.ResumesCreation():
		return []string{"This finishes the set's creation."}
	case resumes && p.Change.Needs.Has(rollout.Reimage) && !p.Surges():
		return []string{"This finishes an earlier change. An instance is reimaged unless Azure shows that it has been already."}
	case resumes:
		return []string{"This finishes an earlier change."}
	case p.earlier.Needs != 0 && p.IsRevert:
		return []string{"This undoes an earlier change, which has not reached every instance."}
	case p.earlier.Needs != 0:
		return []string{"An earlier change has not reached every instance, and goes with this one."}
	case !p.IsNew && (p.scaledIn() > 0 || !p.countIsKnown()):
		return []string{"No instance that stays is touched."}
	case !p.IsNew:
		return []string{"No instance is touched."}
	case p.Snapshot.Model.Revision.Rollback && !p.Snapshot.Some(vmss.Instance.ShowsDifference):
		// A rollback leaves instances marked stale that never left the model to which it returned.
		return nil
	default:
		return p.staleAlready()
	}
}

func (p Plan) staleAlready() []string {
	replaced := p.Forecast().Replaced
	stale := slices.DeleteFunc(slices.Clone(p.Snapshot.Instances), func(i vmss.Instance) bool {
		return !i.Stale || !i.IsMovable() || (p.Surges() && !slices.Contains(replaced, i.ID))
	})
	if len(stale) == 0 {
		return nil
	}
	start := "An upgrade applies the whole model, and " + words.Instances(vmss.Snapshot{Instances: stale}.IDs(vmss.Instance.IsStale))
	first := slices.IndexFunc(stale, vmss.Instance.ShowsDifference)
	if first < 0 {
		return []string{start + " may get more than this change, being stale already, though no difference shows. If that is new user data, each may restart."}
	}
	return []string{start + " will get more than this change, being stale already in " + words.List(stale[first].Differs) + "."}
}

func (p Plan) updateNotices() (notices []Notice) {
	model := p.Snapshot.Model
	for _, change := range p.Changes {
		if change.Stuck {
			notices = append(notices, notice(model.Name+": "+change.Argument+" cannot be removed",
				"Azure keeps the value that it has, and so do the instances. Set another value to replace it."))
		}
	}
	if fields.ChangesImageSource(model.Doc, p.Future, p.Changes) {
		notices = append(notices, notice(model.Name+": Azure may refuse this change of image", "It has refused to move a set between a marketplace image and "+
			"a managed or gallery one (OperationNotAllowed). If it does, no instance is touched; replace the set with -replace, or make a new one beside it."))
	}
	running := p.Snapshot.IDs(func(i vmss.Instance) bool { return i.Condition != rollout.Stopped })
	if needy := p.Changes.With(fields.Deallocate); len(needy) > 0 && len(running) > 0 {
		notices = append(notices, notice(model.Name+": Azure will refuse this change while instances are running",
			"It takes a change of %s only when all are deallocated. Running now: %s.", words.List(needy.Arguments()), words.Instances(running)))
	}
	return notices
}

func (p Plan) extensionCauses() []string {
	if p.Forecast().Touched() == 0 {
		return []string{"No instance is touched."}
	}
	lines := []string{"The extension has not reached every instance."}
	if p.IsNew {
		lines = p.staleAlready()
	}
	// An instance may not show that it lacks such a change. The set's tag does.
	if p.Snapshot.Model.Revision.Held {
		lines = append(lines, "An earlier change that the set's rollout settings have held back goes with this one. If that is new user data, each may restart.")
	}
	return lines
}

func (p Plan) removalNotices() []Notice {
	down := p.Snapshot.IDs(vmss.Instance.IsDown)
	if len(down) < p.Policy.Budget(len(p.Snapshot.Instances)) {
		return nil
	}
	return []Notice{notice(fmt.Sprintf("%s: instances may keep extension %s", p.Snapshot.Model.Name, p.Removed),
		"Not serving, which uses up max_unavailable: %s. Unless that ends once the extension is removed there, no healthy instance "+
			"is touched, the destroy succeeds, and each loses the extension with its next upgrade.", words.Instances(down))}
}

// DeliverSecret follows the news that instances keep their disks, where Azure cannot show that they may.
const DeliverSecret = "Azure does not show custom data: if that has changed too, deliver it with `azscale upgrade --all --reimage always`."

func (p Plan) catchUpCauses() []string {
	lines := []string{"This counts from the set's model as it is now. If the same apply changes the model first, instances get that change too, " +
		"and a new size or image restarts them or replaces their OS disks."}
	if p.Reviewed != nil {
		lines[0] = "This counts from the set's model as it is now. If the same apply first changes it so that instances need more, " +
			"the rollout is refused until the next plan. With that change in triggers, one apply does both."
	}
	switch c, _ := p.Goal.(CatchUp); {
	case p.modelMayChange && c.OnlyOnChange:
		lines[0] = "This is the worst case, as the same apply may change the set's model. If it does not, as for a tag or a count, no instance is touched."
	case p.modelMayChange:
		lines[0] = "This is the worst case, as the triggers may stand for any change of the model. " +
			"Only a new image or a reimage replaces an OS disk, and only those or a new size restart an instance."
	case p.keepsDisks:
		lines = append(lines, "Only extensions have changed, and not in this apply, so no disk is replaced. "+DeliverSecret)
	}
	if p.modelMayChange && p.Policy.Enabled && p.gatedForecast().Touched() == 0 {
		// No count shows the kind of work, to which the apply is held.
		worst := "a new OS disk"
		if p.Policy.Reimage == rollout.ReimageNever {
			worst = "a restart"
		}
		lines = append(lines, "Needs "+worst+", at worst, on any instance that is added or comes within reach before the apply.")
	}
	if first := slices.IndexFunc(p.Snapshot.Instances, vmss.Instance.ShowsDifference); first >= 0 {
		instance := p.Snapshot.Instances[first]
		lines = append(lines, fmt.Sprintf("Instance %s differs in %s.", instance.ID, words.List(instance.Differs)))
	}
	return lines
}
