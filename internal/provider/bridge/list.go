package bridge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/printable"
)

// openList is like open, with a wire for the list block.
func (s *Server) openList(typeName string) (lifecycle.Lister, *wire) {
	lister, lists := s.resources[typeName].Resource.(lifecycle.Lister)
	if !lists {
		return nil, &wire{valueType: cty.EmptyObject, err: fmt.Errorf("%q cannot be listed", typeName)}
	}
	return lister, &wire{valueType: lister.Filter().Type()}
}

// ValidateListResourceConfig implements [tfprotov6.ListResourceServer].
func (s *Server) ValidateListResourceConfig(_ context.Context, req *tfprotov6.ValidateListResourceConfigRequest) (*tfprotov6.ValidateListResourceConfigResponse, error) {
	lister, w := s.openList(req.TypeName)
	filter := w.decode(req.Config)
	if w.err != nil || filter.IsNull() {
		return &tfprotov6.ValidateListResourceConfigResponse{}, w.err
	}
	return &tfprotov6.ValidateListResourceConfigResponse{Diagnostics: report(s.call(), "", lifecycle.ValidateBlock(lister.Filter(), filter))}, nil
}

// ListResource implements [tfprotov6.ListResourceServer].
func (s *Server) ListResource(ctx context.Context, req *tfprotov6.ListResourceRequest) (*tfprotov6.ListResourceServerStream, error) {
	lister, w := s.openList(req.TypeName)
	call, filter := s.call(), w.decode(req.Config)
	if w.err != nil {
		return nil, w.err
	}
	ids, err := []string(nil), errUnconfigured
	if call.Azure != nil {
		ids, err = lister.List(ctx, call, filter)
	}
	if err != nil {
		failure := tfprotov6.ListResourceResult{Diagnostics: report(call, "Could not list "+req.TypeName, err)}
		return &tfprotov6.ListResourceServerStream{Results: slices.Values([]tfprotov6.ListResourceResult{failure})}, nil
	}
	if req.Limit > 0 && int64(len(ids)) > req.Limit {
		call.Warn(fmt.Sprintf("Only %d of %d are listed", req.Limit, len(ids)), "To see every %s, raise limit in the list block.", req.TypeName)
		ids = ids[:req.Limit]
	}
	return &tfprotov6.ListResourceServerStream{Results: func(yield func(tfprotov6.ListResourceResult) bool) {
		for _, id := range ids {
			result, err := s.listed(ctx, call, req, id)
			if azure.IsNotFound(err) {
				continue
			}
			result.Diagnostics, call.Warnings = report(call, "Could not read "+result.DisplayName, err), nil
			if !yield(result) {
				return
			}
		}
	}}, nil
}

// listed describes one result: by its identity, and as an import would find it if the query asks for that.
func (s *Server) listed(ctx context.Context, call *lifecycle.Call, req *tfprotov6.ListResourceRequest, id string) (tfprotov6.ListResourceResult, error) {
	r, w := s.open(req.TypeName)
	parts, err := r.pattern().split(id)
	if err != nil {
		return tfprotov6.ListResourceResult{DisplayName: id}, err
	}
	var names []string
	for _, name := range r.pattern().names() {
		if name != subscriptionPart {
			names = append(names, parts[name])
		}
	}
	result := tfprotov6.ListResourceResult{
		DisplayName: printable.Line(strings.Join(names, "/")),
		Identity:    r.identity(w, cty.ObjectVal(map[string]cty.Value{"id": cty.StringVal(id)})),
	}
	if req.IncludeResource {
		state, err := r.importState(ctx, call, &tfprotov6.ImportResourceStateRequest{TypeName: req.TypeName, ID: id})
		if err != nil {
			return result, err
		}
		result.Resource = w.encode(r.stored(state))
	}
	return result, w.err
}
