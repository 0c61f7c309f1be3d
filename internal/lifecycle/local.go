package lifecycle

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/coord"
	"github.com/azscale/azscale/internal/progress"
	"github.com/azscale/azscale/internal/scaleset"
)

// Action is what a plan does with a resource.
type Action string

// The actions.
const (
	NoChange Action = "no change"
	Create   Action = "create"
	Update   Action = "update"
	Replace  Action = "replace"
)

// Local takes one resource through refresh, plan and apply as Terraform would, with the state in memory.
// Its configurations are in Terraform's JSON syntax, with each block as a list of objects.
type Local struct {
	Resource Resource
	Azure    *azure.Client
	State    State
	// Coordinator is shared by resources that are applied together. It may be nil.
	Coordinator *coord.Coordinator
	// Progress follows each apply. It may be nil.
	Progress progress.Sink
	// Warnings are those of the latest plan, apply or destroy.
	Warnings []Warning
	// Before and After are the two sides that the latest plan shows.
	Before, After cty.Value
}

// Plan refreshes and plans, and saves nothing.
func (l *Local) Plan(ctx context.Context, config string) (Action, error) {
	call := &Call{Azure: l.Azure, Coordinator: l.Coordinator}
	action, _, _, err := l.plan(ctx, call, config)
	l.Warnings = call.Warnings
	return action, err
}

// Apply refreshes, plans and applies.
func (l *Local) Apply(ctx context.Context, config string) error {
	call := &Call{Azure: l.Azure, Coordinator: l.Coordinator, Handover: new(scaleset.Handover), Progress: l.Progress}
	defer func() { l.Warnings = call.Warnings }()
	action, prior, planned, err := l.plan(ctx, call, config)
	if err != nil {
		return err
	}
	l.State = prior
	var state State
	switch action {
	case NoChange:
	case Create, Update:
		state, err = ApplyChange(ctx, l.Resource, call, prior, planned)
		if err == nil && action == Create && Interrupted(ctx) {
			err = ctx.Err()
		}
	case Replace:
		if err := l.Resource.Delete(ctx, call, prior); err != nil {
			return err
		}
		l.State = State{}
		return l.Apply(ctx, config)
	}
	if state.Exists() {
		l.State = State{Value: cty.UnknownAsNull(l.Resource.Definition().WithoutWriteOnly(state.Value)), Private: state.Private}
	}
	return err
}

// Destroy refreshes and deletes.
func (l *Local) Destroy(ctx context.Context) error {
	call := &Call{Azure: l.Azure, Coordinator: l.Coordinator, Progress: l.Progress}
	defer func() { l.Warnings = call.Warnings }()
	prior, err := l.refresh(ctx, call)
	if err == nil && prior.Exists() {
		if warner, ok := l.Resource.(DestroyWarner); ok {
			warner.PlanDestroy(ctx, call, prior)
		}
		err = l.Resource.Delete(ctx, call, prior)
	}
	if err == nil {
		l.State = State{}
	}
	return err
}

func (l *Local) refresh(ctx context.Context, call *Call) (State, error) {
	if !l.State.Exists() {
		return State{}, nil
	}
	return Refresh(ctx, l.Resource, call, l.State)
}

func (l *Local) plan(ctx context.Context, call *Call, text string) (action Action, prior State, planned cty.Value, err error) {
	definition := l.Resource.Definition()
	config, err := Decode(json.RawMessage(text), definition.Type())
	if err != nil {
		return "", prior, planned, fmt.Errorf("the configuration %w", err)
	}
	call.Config = config
	if err = Validate(l.Resource, config); err == nil {
		prior, err = l.refresh(ctx, call)
	}
	if err != nil {
		return "", prior, planned, err
	}
	if !prior.Exists() {
		prior.Value = cty.NullVal(definition.Type())
	}
	plan, err := PlanChange(ctx, l.Resource, call, prior)
	switch l.Before, l.After = prior.Value, plan.Shown; {
	case err != nil:
	case !prior.Exists():
		action = Create
	case len(plan.Replace) > 0:
		action = Replace
	case plan.Shown.RawEquals(prior.Value):
		action = NoChange
	default:
		action = Update
	}
	return action, prior, plan.Value, err
}
