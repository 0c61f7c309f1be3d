package rollout_test

import (
	"slices"

	"github.com/azscale/azscale/internal/rollout"
)

func (w *witness) seeSurgeRequest(step rollout.Step) {
	if step.From != w.capacity() {
		w.object("capacity", "%s is sent for a capacity of %d, which is %d", step.Action, step.From, w.capacity())
	}
	switch step.Action {
	case rollout.Grow:
		w.seeGrowth(step)
	case rollout.Delete:
		w.seeDeletion(step)
	default:
		w.object("no fallback", "a surge sends %s", step.Action)
	}
}

func (w *witness) seeGrowth(step rollout.Step) {
	limit := w.policy.MaxSurge.Value
	if w.policy.MaxSurge.Percent {
		limit = (w.instances*limit + 99) / 100
	}
	if step.To <= step.From || step.To > w.instances+limit {
		w.object("max_surge", "the capacity goes from %d to %d", step.From, step.To)
	}
	if slices.ContainsFunc(w.operations, func(op *operation) bool { return op.step.Action == rollout.Delete }) {
		w.object("capacity", "it is written during a deletion")
	}
	w.added += step.To - step.From
	if w.effect != "" && w.policy.Canary > 0 && w.surgeCanTell() && !w.rescaled && step.To > w.instances+w.policy.Canary {
		w.object("canary", "a bad change is tried on %d new instances", step.To-w.instances)
	}
	if w.added > w.instances && w.surgeCanTell() && len(w.events) == w.kills() && w.effect == "" && !w.anyInstanceIs("sick", "stuck", "failed") {
		w.object("replaced once", "%d instances have been added to replace %d", w.added, w.instances)
	}
}

// surgeCanTell is false where a resumed run cannot see which instances are new, or any run which are bad.
func (w *witness) surgeCanTell() bool {
	hidden := w.needs.Has(rollout.Reimage) || w.quirks["secret-is-unflagged"]
	blindToAge := hidden && w.quirks["no-creation-times"] && w.has("kill")
	return !blindToAge && (w.effect != "flaps" || w.policy.MinHealthyTime >= flapTime)
}

func (w *witness) seeDeletion(step rollout.Step) {
	if len(step.IDs) == 0 {
		w.object("never an empty list", "delete names no instance")
	}
	// One that is down through no fault of the surge still counts towards the starting capacity.
	standing := w.count(func(m *machine) bool {
		excused := m.is["sick"] || m.is["stopped"] || m.is["stuck"] || m.is["failed"] || !w.hasChange(m)
		return !m.leaving && !slices.Contains(step.IDs, m.id) && (w.serving(m) || excused)
	})
	for _, id := range step.IDs {
		m := w.find(id)
		old := !w.hasChange(m)
		if m.is["protected"] || m.is["pinned"] || (old && m.is["stopped"]) {
			w.object("left alone", "instance %s is deleted", id)
		}
		undisturbed := !w.rescaled && !w.quirks["automatic-repairs"] && !w.anyInstanceIs("protected", "pinned") && !w.has("protect")
		if old && w.serving(m) && w.effect != "" && w.surgeCanTell() && undisturbed {
			w.object("a bad change costs nothing", "instance %s is deleted", id)
		}
		if old && w.serving(m) && standing < w.instances && w.surgeCanTell() && undisturbed {
			w.object("capacity never dips", "deleting instance %s leaves %d of %d", id, standing, w.instances)
		}
		passedOver := func(m *machine) bool {
			return !w.hasChange(m) && !w.serving(m) && w.eligible(m) && !slices.Contains(step.IDs, m.id)
		}
		if old && w.serving(m) && w.count(passedOver) > 0 {
			w.object("unhealthy first", "instance %s is deleted while one that is down stays", id)
		}
	}
}

func (w *witness) seeSurgeEnd(report rollout.Report) {
	failure := report.Failure
	if !w.rescaled && w.capacity() != w.instances && (failure == nil || !failure.Surplus) {
		w.object("ends at the starting capacity", "it ends at %d", w.capacity())
	}
	if failure != nil {
		w.seeSurgeFailure(report)
		return
	}
	for _, progress := range report.Instances {
		w.seeDelivered(w.find(progress.ID), progress)
	}
	if len(report.Instances) != len(w.machines) {
		w.object("delivered", "%d of %d instances are reported", len(report.Instances), len(w.machines))
	}
	if sizes := w.zoneSizes(); len(w.traits) == 0 && len(w.events) == 0 && w.zones > 0 && !w.quirks["overprovisions"] &&
		slices.Max(sizes)-slices.Min(sizes) > 1 {
		w.object("zones stay level", "they end with %v instances", sizes)
	}
	if w.effect != "" && w.added > 0 && w.count(w.hasChange) > 0 && w.surgeCanTell() && !w.has("stop") && !w.anyInstanceIs("stopped") {
		w.object("canary", "a bad change succeeded")
	}
}

func (w *witness) seeSurgeFailure(report rollout.Report) {
	if report.Failure.Kind == rollout.CapacityChanged && !w.rescaled {
		w.object("convergence", "nobody changed the capacity: %v", report.Failure)
	}
	troubled := w.anyInstanceIs("sick", "failed", "stuck") || w.has("sicken", "stop", "refuse", "protect") || w.rescaled || w.quota > 0
	if w.effect == "" && !troubled {
		w.object("convergence", "a good change failed: %v", report.Failure)
	}
	for _, progress := range report.Instances {
		if m := w.find(progress.ID); m != nil && w.hasChange(m) && !progress.Exposed && !w.rescaled {
			w.object("rollback", "instance %s has the model and is not reported as exposed", m.id)
		}
	}
}
