package bridge

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
)

const subscriptionPart = "subscription_id"

// GetResourceIdentitySchemas implements [tfprotov6.ProviderServer].
func (s *Server) GetResourceIdentitySchemas(context.Context, *tfprotov6.GetResourceIdentitySchemasRequest) (*tfprotov6.GetResourceIdentitySchemasResponse, error) {
	schemas := map[string]*tfprotov6.ResourceIdentitySchema{}
	for typeName, r := range s.resources {
		var parts []*tfprotov6.ResourceIdentitySchemaAttribute
		for _, name := range r.pattern().names() {
			part := &tfprotov6.ResourceIdentitySchemaAttribute{Name: name, Type: tftypes.String, RequiredForImport: true}
			if name == subscriptionPart {
				part.RequiredForImport, part.OptionalForImport, part.Description = false, true, "Defaults to the provider's."
			}
			parts = append(parts, part)
		}
		if parts != nil {
			schemas[typeName] = &tfprotov6.ResourceIdentitySchema{IdentityAttributes: parts}
		}
	}
	return &tfprotov6.GetResourceIdentitySchemasResponse{IdentitySchemas: schemas}, nil
}

// UpgradeResourceIdentity implements [tfprotov6.ResourceServer].
func (s *Server) UpgradeResourceIdentity(_ context.Context, req *tfprotov6.UpgradeResourceIdentityRequest) (*tfprotov6.UpgradeResourceIdentityResponse, error) {
	r, w := s.open(req.TypeName)
	if w.err != nil || req.RawIdentity == nil {
		return &tfprotov6.UpgradeResourceIdentityResponse{}, w.err
	}
	w.valueType = r.pattern().valueType()
	identity, err := lifecycle.Decode(req.RawIdentity.JSON, w.valueType)
	if err != nil {
		return nil, fmt.Errorf("the identity in the state %w", err)
	}
	return &tfprotov6.UpgradeResourceIdentityResponse{UpgradedIdentity: &tfprotov6.ResourceIdentityData{IdentityData: w.encode(identity)}}, w.err
}

// pattern is empty for a resource that cannot be imported, which has no identity.
func (r resource) pattern() idPattern {
	if adopter, ok := r.Resource.(lifecycle.Adopter); ok {
		return idPattern(adopter.IDPattern())
	}
	return ""
}

// identity is derived from the ID in a state, which never changes. It is nil if there is none.
func (r resource) identity(w *wire, state cty.Value) *tfprotov6.ResourceIdentityData {
	pattern := r.pattern()
	parts, err := pattern.split(fields.Text(state, "id"))
	if pattern == "" || err != nil {
		return nil
	}
	values := map[string]cty.Value{}
	for name, part := range parts {
		values[name] = cty.StringVal(part)
	}
	inner := wire{valueType: pattern.valueType()}
	encoded := inner.encode(cty.ObjectVal(values))
	w.fail(inner.err)
	return &tfprotov6.ResourceIdentityData{IdentityData: encoded}
}

// idPattern is a resource ID in which each part of the resource's identity is a {name}.
type idPattern string

func (p idPattern) segments() []string { return strings.Split(string(p), "/") }

func partName(segment string) (string, bool) {
	return strings.Trim(segment, "{}"), strings.HasPrefix(segment, "{")
}

func (p idPattern) names() []string {
	var names []string
	for _, segment := range p.segments() {
		if name, ok := partName(segment); ok {
			names = append(names, name)
		}
	}
	return names
}

func (p idPattern) valueType() cty.Type {
	types := map[string]cty.Type{}
	for _, name := range p.names() {
		types[name] = cty.String
	}
	return cty.Object(types)
}

// split takes an ID apart. Its fixed segments may be in any letter case, as they are in Azure's answers.
func (p idPattern) split(id string) (map[string]string, error) {
	wanted, given := p.segments(), strings.Split("/"+strings.Trim(strings.TrimSpace(id), "/"), "/")
	parts, fits := map[string]string{}, len(wanted) == len(given)
	for i := 0; fits && i < len(wanted); i++ {
		if name, ok := partName(wanted[i]); ok {
			parts[name], fits = given[i], given[i] != ""
		} else {
			fits = strings.EqualFold(wanted[i], given[i])
		}
	}
	if !fits {
		return nil, fmt.Errorf("%q is not an ID of this resource type, which looks like %s", id, p)
	}
	return parts, nil
}

func (p idPattern) join(parts map[string]string) string {
	segments := p.segments()
	for i, segment := range segments {
		if name, ok := partName(segment); ok {
			segments[i] = parts[name]
		}
	}
	return strings.Join(segments, "/")
}
