// Package set is what the four scale set resource types do at plan, apply and refresh.
package set

import (
	"context"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/driver"
	"github.com/azscale/azscale/internal/revision"
	"github.com/azscale/azscale/internal/runner"
	"github.com/azscale/azscale/internal/scaleset"
	"github.com/azscale/azscale/internal/vmss"
)

// Resource is a scale set resource type, of whichever kind its table describes.
type Resource struct {
	fields.Resource
}

// Definition implements [lifecycle.Resource].
func (s Resource) Definition() fields.Resource { return s.Resource }

func (s Resource) open(call *lifecycle.Call, state lifecycle.State) (runner.Runner, memory, error) {
	known, err := recall(state)
	if err != nil {
		return runner.Runner{}, known, err
	}
	r, err := driver.Open(call, fields.Text(state.Value, "id"))
	return r, known, err
}

// Create makes the set and gives its instances time to start serving.
func (s Resource) Create(ctx context.Context, call *lifecycle.Call, planned cty.Value) (lifecycle.State, error) {
	id, first := driver.ConfiguredID(call, planned), revision.Revision{ID: revision.NewID()}
	r := runner.Runner{Set: scaleset.Open(call.Azure, id)}
	sent, err := r.Set.Create(ctx, s.Document(planned), first)
	if errors.Is(err, scaleset.ErrExists) {
		return lifecycle.State{}, fmt.Errorf("scale set %s: %w\nTo manage it here, add an import block with that ID; otherwise choose another name", id, err)
	}
	if !sent {
		return lifecycle.State{}, err
	}
	var model vmss.Model
	if err == nil {
		model, err = r.Set.Model(ctx)
	}
	known, value := memory{Record: revision.Record{Key: revision.NewKey()}}, fields.With(planned, "id", cty.StringVal(id.String()))
	value = fields.With(value, provedAttribute, cty.NullVal(cty.String))
	if err != nil {
		known.Record = known.Begin(first)
		return known.state(value), stoppedCreation(ctx, call, id.Name, err)
	}
	known.Record, known.Baseline = known.Finish(first, false), delivery.NewBaseline(vmss.Snapshot{Model: model}, revision.Revision{})
	driver.Warn(call, r.AwaitNewcomers(ctx, model, driver.BlockOf(call, s.Table, planned).Policy, func(vmss.Instance) bool { return true })...)
	value = s.Settle(model.Doc, value)
	known.Proved = delivery.Fingerprint(s.Table, value)
	return known.state(value), nil
}

// stoppedCreation keeps a set that may yet come up from being destroyed by the next apply, as any error would have it.
func stoppedCreation(ctx context.Context, call *lifecycle.Call, name string, err error) error {
	switch {
	case lifecycle.Interrupted(ctx):
		call.Warn(name+": Azure goes on creating it", "The set is in the state. The next apply waits for it, and keeps it.")
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%w\n\nAzure goes on creating the set, and Terraform marks it as tainted. "+
			"To keep it, run `terraform untaint` on it first: otherwise the next apply destroys it", err)
	default:
		return err
	}
}

// Read costs one request, unless the set is new to this state or its instances may lag behind its image or size.
func (s Resource) Read(ctx context.Context, call *lifecycle.Call, prior lifecycle.State) (lifecycle.State, error) {
	r, known, err := s.open(call, prior)
	if err != nil {
		return lifecycle.State{}, err
	}
	model, err := r.Set.Model(ctx)
	if err != nil {
		return lifecycle.State{}, driver.UnlessGone(err)
	}
	if model.IsBeingDeleted() {
		call.Warn(model.Name+": Azure is deleting it", "That cannot be stopped. If the set is still configured, the apply waits until it has gone and creates it anew.")
		return lifecycle.State{}, nil
	}
	noteWhereabouts(call, r.Set.ID)
	snapshot := vmss.Snapshot{Model: model}
	if known.Key == nil || known.TagIsLost(model.Revision) || known.Unfinished(model.Revision).Needs != 0 || !known.Baseline.Covers(model) {
		if snapshot, err = r.Set.Snapshot(ctx, model); err != nil {
			return lifecycle.State{}, err
		}
	}
	if known.Unsaved = false; known.Key == nil {
		if why := s.Mismatch(model.Doc); why != "" {
			return lifecycle.State{}, fmt.Errorf("scale set %s cannot be managed as azscale_%s: %s", r.Set.ID, s.Name, why)
		}
		known.start(call, r.Set, snapshot, prior.Value)
	}
	if known.TagIsLost(model.Revision) {
		known.mendLostTag(call, r.Set, snapshot)
	}
	known.Baseline = delivery.NewBaseline(snapshot, known.Unfinished(model.Revision))
	status := driver.StatusOf(prior.Value)
	if known.Proved == "" && status == driver.Complete && known.Held == "" && known.Arrival == "" {
		known.Proved = delivery.Fingerprint(s.Table, prior.Value)
	}
	value := delivery.WithUnrecorded(s.Table, s.Refresh(model.Doc, prior.Value), model, known.Record)
	value = driver.WithStatus(value, known.Unfinished(model.Revision).Exists(), status == driver.Paused)
	proved := cty.NullVal(cty.String)
	if driver.StatusOf(value) != driver.Complete && known.Proved != "" {
		proved = cty.StringVal(known.Proved)
	}
	return known.state(fields.With(value, provedAttribute, proved)), nil
}

// Delete implements [lifecycle.Resource].
func (s Resource) Delete(ctx context.Context, call *lifecycle.Call, prior lifecycle.State) error {
	r, err := driver.Open(call, fields.Text(prior.Value, "id"))
	if err != nil {
		return err
	}
	return r.Set.Delete(ctx)
}
