package bridge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
)

// resource is what all calls about one resource type share.
type resource struct {
	lifecycle.Resource
	definition fields.Resource
	valueType  func() cty.Type
}

func newResource(behaviour lifecycle.Resource) resource {
	definition := behaviour.Definition()
	return resource{Resource: behaviour, definition: definition, valueType: sync.OnceValue(definition.Type)}
}

// open starts a call about a resource type. If there is no such type, the wire holds the error.
func (s *Server) open(typeName string) (resource, *wire) {
	r, found := s.resources[typeName]
	if !found {
		return r, &wire{valueType: cty.EmptyObject, err: fmt.Errorf("there is no resource type %q", typeName)}
	}
	return r, &wire{valueType: r.valueType()}
}

// name is what a headline calls the resource.
func (r resource) name(value cty.Value) string {
	if _, named := r.definition.Row("name"); named && fields.Text(value, "name") != "" {
		return fields.Text(value, "name")
	}
	return typePrefix + r.definition.Name
}

// stored is a state's value as Terraform may keep it. One that comes with an error may still hold unknown values.
func (r resource) stored(state lifecycle.State) cty.Value {
	if !state.Exists() {
		return state.Value
	}
	value := r.definition.WithoutWriteOnly(state.Value)
	if value.IsWhollyKnown() {
		return value
	}
	return cty.UnknownAsNull(value)
}

// limit applies a value's timeouts block to an operation.
func limit(ctx context.Context, call *lifecycle.Call, value cty.Value, operation string) (context.Context, context.CancelFunc) {
	switch limit := fields.Timeout(value, operation); {
	case limit == 0:
		return ctx, func() {}
	case operation == "read":
		// A read is all requests and no waits, so a faster clock does not shorten it.
		return context.WithTimeout(ctx, limit)
	default:
		return call.Azure.Clock().WithTimeout(ctx, limit)
	}
}

var errNoWriteOnly = errors.New("arguments that end in _wo need Terraform or OpenTofu 1.11 or later; use the argument without that ending")

// ValidateResourceConfig implements [tfprotov6.ResourceServer].
func (s *Server) ValidateResourceConfig(_ context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	r, w := s.open(req.TypeName)
	config := w.decode(req.Config)
	if w.err != nil {
		return nil, w.err
	}
	err := lifecycle.Validate(r.Resource, config)
	takesWriteOnly := req.ClientCapabilities != nil && req.ClientCapabilities.WriteOnlyAttributesAllowed
	if err == nil && !takesWriteOnly && r.definition.HasWriteOnly(config) {
		err = errNoWriteOnly
	}
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: report(s.call(), "Invalid configuration", err)}, nil
}

// UpgradeResourceState implements [tfprotov6.ResourceServer]. Arguments that the state lacks are left unset.
func (s *Server) UpgradeResourceState(_ context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	r, w := s.open(req.TypeName)
	if w.err != nil || req.RawState == nil {
		return &tfprotov6.UpgradeResourceStateResponse{}, w.err
	}
	value, err := lifecycle.Decode(req.RawState.JSON, w.valueType)
	switch {
	case req.Version != schemaVersion:
		err = fmt.Errorf("a newer azscale wrote it (schema version %d); upgrade azscale", req.Version)
	case err != nil:
		err = fmt.Errorf("its attribute %w", err)
	default:
		return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: w.encode(r.stored(lifecycle.State{Value: value}))}, w.err
	}
	return &tfprotov6.UpgradeResourceStateResponse{Diagnostics: report(s.call(), "Could not read the state of "+req.TypeName, err)}, nil
}

// ReadResource implements [tfprotov6.ResourceServer].
func (s *Server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	r, w := s.open(req.TypeName)
	call, prior := s.call(), w.decodeState(req.CurrentState, req.Private)
	if w.err != nil {
		return nil, w.err
	}
	resp := &tfprotov6.ReadResourceResponse{NewState: req.CurrentState, Private: req.Private, NewIdentity: r.identity(w, prior.Value)}
	if call.Azure == nil {
		return resp, w.err
	}
	ctx, cancel := limit(ctx, call, prior.Value, "read")
	defer cancel()
	state, err := lifecycle.Refresh(ctx, r.Resource, call, prior)
	resp.Diagnostics = report(call, "Could not read "+r.name(prior.Value), err)
	if err == nil || state.Exists() {
		resp.NewState, resp.Private = w.encode(r.stored(state)), w.encodePrivate(state)
	}
	return resp, w.err
}

// PlanResourceChange implements [tfprotov6.ResourceServer]. It sets Terraform's proposal aside: the table
// knows better what a configuration means.
func (s *Server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	r, w := s.open(req.TypeName)
	call, prior := s.call(), w.decodeState(req.PriorState, req.PriorPrivate)
	if call.Config = w.decode(req.Config); w.err != nil {
		return nil, w.err
	}
	resp := &tfprotov6.PlanResourceChangeResponse{PlannedState: req.ProposedNewState, PlannedPrivate: req.PriorPrivate}
	if prior.Exists() {
		resp.PlannedIdentity = req.PriorIdentity
	}
	if call.Config.IsNull() {
		if warner, ok := r.Resource.(lifecycle.DestroyWarner); ok {
			warner.PlanDestroy(ctx, call, prior)
		}
		resp.Diagnostics = report(call, "", nil)
		return resp, nil
	}
	plan, err := lifecycle.PlanChange(ctx, r.Resource, call, prior)
	if resp.Diagnostics = report(call, "Could not plan "+r.name(call.Config), err); err == nil {
		r.show(w, plan, resp)
	}
	return resp, w.err
}

func topPaths(changes fields.Changes) (paths []*tftypes.AttributePath) {
	for _, change := range changes {
		if path := tftypes.NewAttributePath().WithAttributeName(change.Top); !slices.ContainsFunc(paths, path.Equal) {
			paths = append(paths, path)
		}
	}
	return paths
}

// ApplyResourceChange implements [tfprotov6.ResourceServer].
func (s *Server) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	r, w := s.open(req.TypeName)
	call, prior := s.call(), w.decodeState(req.PriorState, req.PlannedPrivate)
	planned, respelled := w.meant(req)
	if call.Config = w.decode(req.Config); w.err != nil {
		return nil, w.err
	}
	operation, subject := "update", r.definition.WithWriteOnly(planned, call.Config)
	if planned.IsNull() {
		operation, subject = "delete", prior.Value
	} else if !prior.Exists() {
		operation = "create"
	}
	ctx, release := s.untilTerminated(ctx)
	defer release()
	ctx, cancel := limit(ctx, call, subject, operation)
	defer cancel()
	if call.Azure != nil {
		call.Progress = s.Progress.Sink(call.Azure.Clock().Now)
	}

	var state lifecycle.State
	var err error
	if planned.IsNull() {
		err = r.Delete(ctx, call, prior)
	} else {
		state, err = lifecycle.ApplyChange(ctx, r.Resource, call, prior, subject)
	}
	if deleted := planned.IsNull() && err == nil; !state.Exists() && !deleted {
		state = prior
	}
	warnOfTrouble(call, s.Progress)
	// An interrupted creation is kept as pending, which the plan did not say. Terraform would taint it for that.
	cutShort := operation == "create" && lifecycle.Interrupted(ctx)
	return &tfprotov6.ApplyResourceChangeResponse{
		NewState: w.encode(r.stored(state)), Private: w.encodePrivate(state), NewIdentity: r.identity(w, state.Value),
		Diagnostics: report(call, "Could not "+operation+" "+r.name(subject), err), UnsafeToUseLegacyTypeSystem: respelled || cutShort,
	}, w.err
}
