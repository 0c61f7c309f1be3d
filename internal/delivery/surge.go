package delivery

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/revision"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
)

// Surges reports whether azscale delivers the change by replacing instances.
func (p Plan) Surges() bool { return p.Revision.Exists() && p.Policy.Surges(p.Change.Needs) }

// Surging returns the plan with what a later run needs in the tag to bring the capacity back, and to tell new
// instances from old. Neither is known until the model holds all of the change, as written does.
func (p Plan) Surging(written vmss.Model) Plan {
	if p.Change.Resumed {
		// Azure may mark every instance stale when the tag is written, which is no reason to delete one that has the change.
		var spared []string
		for _, instance := range p.Snapshot.Fleet(p.Change.Needs).Instances {
			if p.Change.TaskFor(instance, rollout.Evidence{}, p.Policy) == (rollout.Task{}) {
				spared = append(spared, instance.ID)
			}
		}
		p.Change = p.Change.With(rollout.Current, spared...)
	}
	p.Revision, p.Change.SpanIsNew = p.Completed(written), !p.Revision.HasSurged()
	p.Revision.Span = cmp.Or(p.Revision.Span, p.Policy.Span(written.Capacity()))
	p.Change.Span, p.Change.Complete = p.Revision.Span, p.Revision.Complete
	return p
}

// Completed is the plan's revision, with the time from which a new instance is known to have all of it.
func (p Plan) Completed(written vmss.Model) revision.Revision {
	r := p.Revision
	if r.Complete.IsZero() {
		if r.Complete = written.Time; r.ExtensionSecrets {
			r.ExtensionDigest = p.extensionDigest
		}
	}
	return r
}

// AwaitsCapacity reports whether a stopped run has left Azure creating instances, so that the capacity cannot be trusted yet.
func (p Plan) AwaitsCapacity() bool {
	model := p.Snapshot.Model
	return (p.unfinished.HasSurged() && model.HasSpares()) || (p.ResumesCreation() && model.IsChanging())
}

// AbandonedSurge is the revision of a surge that will not go on, if the set may still hold its extra instances.
func (p Plan) AbandonedSurge() (revision.Revision, bool) {
	return p.unfinished, !p.Revision.HasSurged() && p.unfinished.Span.Holds(p.Snapshot.Model.Capacity())
}

// surplus counts the extra instances that are deleted before anything else is done.
func (p Plan) surplus() int {
	if surge, isAbandoned := p.AbandonedSurge(); isAbandoned {
		return p.Snapshot.Model.Capacity() - surge.Span.Start
	}
	return 0
}

// idleExtras counts those of a surge that goes on, where someone else has upgraded the instances that they were to replace.
func (p Plan) idleExtras() int {
	capacity, span := p.Snapshot.Model.Capacity(), p.unfinished.Span
	if p.surplus() > 0 || !span.Holds(capacity) {
		return 0
	}
	return max(0, capacity-span.Start-len(p.Forecast().Replaced))
}

// trimmed names the surplus, if it can be told yet.
func (p Plan) trimmed() (ids []string) {
	if p.surplus() == 0 {
		return nil
	}
	engine := rollout.NewSurge(p.unfinished.Trimming(), p.Policy)
	engine.Observe(p.Snapshot.Fleet(0), p.Snapshot.Time)
	for _, step := range engine.Next() {
		ids = append(ids, step.IDs...)
	}
	return ids
}

func (p Plan) countIsKnown() bool { return p.Future.Known(fields.CapacityPath) }

// capacities are the set's before and after the write, without the surplus of an abandoned surge.
func (p Plan) capacities() (from, to int) {
	from = p.Snapshot.Model.Capacity() - p.surplus()
	if p.patch == nil || !p.countIsKnown() {
		return from, from
	}
	doc := p.Snapshot.Model.Doc.Clone()
	doc.Set(fields.CapacityPath, json.Number(strconv.Itoa(from)))
	p.patch(doc)
	return from, fields.Capacity(doc)
}

// scaledIn counts the instances that a lower capacity removes.
func (p Plan) scaledIn() int {
	from, to := p.capacities()
	return max(0, from-to)
}
