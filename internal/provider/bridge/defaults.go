package bridge

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
)

// The provider block's rollout block is the resources' own, so the bridge serves it from the same rows,
// and the inner server sees only the connection settings.

func withDefaults(inner *tfprotov6.Schema) *tfprotov6.Schema {
	block := *inner.Block
	block.BlockTypes = slices.Concat(block.BlockTypes, resourceBlock(fields.ProviderDefaults.Table, "", fields.None).BlockTypes)
	return &tfprotov6.Schema{Version: inner.Version, Block: &block}
}

// splitConfig takes a provider block apart.
func (s *Server) splitConfig(ctx context.Context, config *tfprotov6.DynamicValue) (settings *tfprotov6.DynamicValue, defaults cty.Value, err error) {
	schemas, err := s.ProviderServer.GetProviderSchema(ctx, &tfprotov6.GetProviderSchemaRequest{})
	if err != nil || config == nil {
		return config, cty.NilVal, err
	}
	whole, err := config.Unmarshal(withDefaults(schemas.Provider).ValueType())
	var attributes map[string]tftypes.Value
	if err != nil || whole.IsNull() || whole.As(&attributes) != nil {
		return config, cty.NilVal, err
	}
	part := func(schema *tfprotov6.Schema) *tfprotov6.DynamicValue {
		of, members := schema.ValueType().(tftypes.Object), map[string]tftypes.Value{}
		for name := range of.AttributeTypes {
			members[name] = attributes[name]
		}
		encoded, failure := tfprotov6.NewDynamicValue(of, tftypes.NewValue(of, members))
		err = errors.Join(err, failure)
		return &encoded
	}
	w := wire{valueType: fields.ProviderDefaults.Type()}
	settings, defaults = part(schemas.Provider), w.decode(part(resourceSchema(fields.ProviderDefaults)))
	return settings, defaults, errors.Join(err, w.err)
}

func invalidDefaults(defaults cty.Value) []*tfprotov6.Diagnostic {
	if defaults.IsNull() {
		return nil
	}
	return report(new(lifecycle.Call), "Invalid configuration", lifecycle.ValidateBlock(fields.ProviderDefaults, defaults))
}

// ValidateProviderConfig implements [tfprotov6.ProviderServer].
func (s *Server) ValidateProviderConfig(ctx context.Context, req *tfprotov6.ValidateProviderConfigRequest) (*tfprotov6.ValidateProviderConfigResponse, error) {
	settings, defaults, err := s.splitConfig(ctx, req.Config)
	if err != nil {
		return nil, err
	}
	resp, err := s.ProviderServer.ValidateProviderConfig(ctx, &tfprotov6.ValidateProviderConfigRequest{Config: settings})
	if err == nil {
		resp.PreparedConfig, resp.Diagnostics = req.Config, append(resp.Diagnostics, invalidDefaults(defaults)...)
	}
	return resp, err
}
