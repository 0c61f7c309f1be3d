package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
)

// ImportResourceState implements [tfprotov6.ResourceServer].
func (s *Server) ImportResourceState(ctx context.Context, req *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	r, w := s.open(req.TypeName)
	if w.err != nil {
		return nil, w.err
	}
	call := s.call()
	state, err := r.importState(ctx, call, req)
	resp := &tfprotov6.ImportResourceStateResponse{Diagnostics: report(call, "Could not import", err)}
	if err == nil {
		resp.ImportedResources = []*tfprotov6.ImportedResource{{
			TypeName: req.TypeName, State: w.encode(r.stored(state)), Private: w.encodePrivate(state), Identity: r.identity(w, state.Value),
		}}
	}
	return resp, w.err
}

var errUnconfigured = errors.New("the provider block has values that are not known until apply")

func (r resource) importState(ctx context.Context, call *lifecycle.Call, req *tfprotov6.ImportResourceStateRequest) (lifecycle.State, error) {
	adopter, adopts := r.Resource.(lifecycle.Adopter)
	if !adopts {
		return lifecycle.State{}, fmt.Errorf("%s cannot be imported, and need not be: apply it, and it takes over what is there", req.TypeName)
	}
	if call.Azure == nil {
		return lifecycle.State{}, errUnconfigured
	}
	id, pattern := req.ID, r.pattern()
	if call.ByIdentity = id == "" && req.Identity != nil; call.ByIdentity {
		w := wire{valueType: pattern.valueType()}
		identity, parts := w.decode(req.Identity.IdentityData), map[string]string{}
		if w.err != nil {
			return lifecycle.State{}, w.err
		}
		for _, name := range pattern.names() {
			parts[name] = fields.Text(identity, name)
		}
		parts[subscriptionPart] = cmp.Or(parts[subscriptionPart], call.Azure.SubscriptionID())
		id = pattern.join(parts)
	}
	parts, err := pattern.split(id)
	if err != nil {
		return lifecycle.State{}, err
	}
	// Joining the parts again spells the ID as the pattern is.
	return adopter.Import(ctx, call, pattern.join(parts))
}

// MoveResourceState implements [tfprotov6.ResourceServer]. The source's provider address is not looked at:
// some OpenTofu versions send only its last part.
func (s *Server) MoveResourceState(_ context.Context, req *tfprotov6.MoveResourceStateRequest) (*tfprotov6.MoveResourceStateResponse, error) {
	r, w := s.open(req.TargetTypeName)
	if w.err != nil {
		return nil, w.err
	}
	var state lifecycle.State
	var err error
	if adopter, ok := r.Resource.(lifecycle.Adopter); ok && req.SourceState != nil {
		state, err = adopter.Move(req.SourceTypeName, req.SourceState.JSON)
	}
	if err == nil && !state.Exists() {
		err = fmt.Errorf("a moved block cannot turn it into %s", req.TargetTypeName)
	}
	if err != nil {
		return &tfprotov6.MoveResourceStateResponse{Diagnostics: report(s.call(), "Could not move the state of "+req.SourceTypeName, err)}, nil
	}
	return &tfprotov6.MoveResourceStateResponse{
		TargetState: w.encode(r.stored(state)), TargetPrivate: w.encodePrivate(state), TargetIdentity: r.identity(w, state.Value),
	}, w.err
}

// GenerateResourceConfig implements [tfprotov6.ResourceServer], for `terraform plan -generate-config-out`.
func (s *Server) GenerateResourceConfig(_ context.Context, req *tfprotov6.GenerateResourceConfigRequest) (*tfprotov6.GenerateResourceConfigResponse, error) {
	r, w := s.open(req.TypeName)
	state := w.decode(req.State)
	return &tfprotov6.GenerateResourceConfigResponse{Config: w.encode(configurable(r.definition.Table, state))}, w.err
}

// configurable leaves out of a state what a configuration may not say: attributes, and second spellings.
func configurable(table fields.Table, state cty.Value) cty.Value {
	if state.IsNull() {
		return state
	}
	values := state.AsValueMap()
	for _, f := range table {
		switch value := values[f.Name]; {
		case f.Mode == fields.ReadOnly, value.RawEquals(cty.StringVal("")):
			values[f.Name] = cty.NullVal(f.Type())
		case f.IsBlock() && f.Kind != fields.Nested && !value.IsNull():
			blocks := value.AsValueSlice()
			for i, block := range blocks {
				blocks[i] = configurable(f.Fields, block)
			}
			values[f.Name] = fields.Collection(f.Type(), blocks)
		}
		if f.Alias != "" {
			values[f.Alias] = cty.NullVal(f.Type())
		}
	}
	return cty.ObjectVal(values)
}
