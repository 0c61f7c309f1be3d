package runner

import (
	"context"
	"fmt"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/scaleset"
	"github.com/azscale/azscale/internal/vmss"
	"github.com/azscale/azscale/internal/words"
)

// writer makes writes to one set's model, each when Azure has finished with the one before.
type writer struct {
	set  *scaleset.Set
	plan delivery.Plan
	// current is the model as last read.
	current vmss.Model
	// movesInstances is true if, in Rolling and Automatic mode, the writes make Azure upgrade instances.
	movesInstances bool
	// oldFailures is true if an instance's failure, reported by a write, is from before it.
	oldFailures bool
	// correctsFailedChange keeps writing after Azure's upgrade has failed, since a later write may hold the fix.
	correctsFailedChange bool
	// reimagesNext is true if instances that are down need a reimage, for want of which Azure's own upgrade fails.
	reimagesNext bool
	// capacityFound is what the latest write to the set started from.
	capacityFound int
	// sent is true once Azure may have stored anything, and owesCount while the count waits for the extensions.
	sent, owesCount bool
}

func newWriter(set *scaleset.Set, plan delivery.Plan) *writer {
	model, reaches := plan.Snapshot.Model, plan.Change.Needs != 0
	// In Manual mode a write runs nothing, but Azure may repeat in its outcome what an instance had failed with.
	// It does so too while that instance is busy or stopped, and no longer shows as failed.
	mayRepeat := plan.IsUndo || plan.Snapshot.Some(func(i vmss.Instance) bool { return !i.Condition.Serving() })
	// An instance that an earlier run has only just broken is not down yet. Azure's upgrade is
	// not to blame for it if it brings nothing, or what has been proved.
	mayBeBroken := len(plan.Revision.Down) > 0 || plan.Change.Needs == rollout.Reimage || plan.IsRevert
	return &writer{
		set: set, plan: plan, current: model, movesInstances: reaches, correctsFailedChange: plan.Corrects(),
		// A write that adds instances does run things, so its failure is its own, unless the gate is to judge them.
		oldFailures:  mayRepeat && !fields.AzureUpgrades(model.Doc) && (reaches || !plan.Grows()),
		reimagesNext: mayBeBroken && plan.Change.Needs.Has(rollout.Reimage) && !plan.Revision.Held,
	}
}

// write makes an edit: the set with its tag first, so that a kill leaves nothing unannounced, then each extension.
func (w *writer) write(ctx context.Context, edit vmss.Edit) error {
	future := edit.Applied(w.current)
	extensions := edit.ExtensionWrites(w.current)
	// New instances are born with the extensions of the moment, so they wait for the right ones.
	if w.owesCount = len(extensions) > 0 && fields.Capacity(future) > w.current.Capacity(); w.owesCount {
		edit.Patch = keeping(edit.Patch, fields.CapacityPath)
	}
	err := w.writeSet(ctx, edit)
	for _, extension := range extensions {
		if err == nil || w.mayBeCorrected(err) {
			err = w.writeExtension(ctx, extension)
		}
	}
	if err != nil || !w.owesCount {
		return err
	}
	w.owesCount = false
	return w.writeSet(ctx, vmss.Edit{Patch: func(doc document.Object) { doc.Copy(future, fields.CapacityPath) }})
}

func (w *writer) writeSet(ctx context.Context, edit vmss.Edit) error {
	before := w.current
	edit = w.plan.Guarded(edit)
	edit.Basis = func(model vmss.Model) {
		// If the model has our revision already, an earlier try succeeded. Keep what was read before it.
		if id := model.Revision.ID; id != edit.Revision.ID || id == w.current.Revision.ID {
			before, w.capacityFound = model, model.Capacity()
		}
	}
	err := w.send(ctx, func() (bool, error) { return w.set.Write(ctx, w.current, edit) })
	if err != nil {
		return err
	}
	// A read that lags would hide a loss.
	model, err := w.set.AwaitModel(ctx, w.current, func(model vmss.Model) bool {
		return !edit.Revision.Exists() || model.Revision.ID == edit.Revision.ID
	})
	if err != nil {
		return err
	}
	w.current = model
	if lost := edit.Lost(before, model); len(lost) > 0 {
		return fmt.Errorf("scale set %s has lost %s: %w", w.set.ID, words.List(lost), delivery.ErrLost)
	}
	return nil
}

// keeping returns a patch that leaves a section as it is.
func keeping(patch func(document.Object), path string) func(document.Object) {
	return func(doc document.Object) {
		live := doc.Clone()
		patch(doc)
		doc.Copy(live, path)
	}
}

// mayBeCorrected reports whether a write was stored, and failed only in the upgrade that Azure runs after each.
func (w *writer) mayBeCorrected(err error) bool {
	return w.correctsFailedChange && fields.AzureUpgrades(w.current.Doc) && BlamesTheChange(err) && !azure.IsRefused(err)
}

func (w *writer) writeExtension(ctx context.Context, write vmss.ExtensionWrite) error {
	return w.send(ctx, func() (bool, error) {
		err := w.set.WriteExtension(ctx, write)
		return !azure.IsRefused(err), err
	})
}

func (w *writer) send(ctx context.Context, write func() (sent bool, err error)) error {
	earlier, err := w.set.AwaitIdle(ctx, w.current)
	if err != nil {
		return err
	}
	sent, err := write()
	w.sent = w.sent || sent
	if w.oldFailures && azure.IsInstanceFailure(err) {
		err = nil
	}
	if w.reimagesNext && w.mayBeCorrected(err) {
		return w.reread(ctx)
	}
	if err != nil || !sent {
		return err
	}
	if err := w.reread(ctx); err != nil || !w.movesInstances {
		return err
	}
	if err = w.set.Follow(ctx, w.current, earlier); w.reimagesNext && w.mayBeCorrected(err) {
		return nil
	}
	return err
}

func (w *writer) reread(ctx context.Context) error {
	model, err := w.set.Model(ctx)
	if err == nil {
		w.current = model
	}
	return err
}
