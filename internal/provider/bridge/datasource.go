package bridge

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
)

// DataSource returns the framework's constructor for a data source.
func DataSource(behaviour lifecycle.DataSource) func() datasource.DataSource {
	return func() datasource.DataSource { return &reader{behaviour: behaviour, definition: behaviour.Definition()} }
}

type reader struct {
	behaviour  lifecycle.DataSource
	definition fields.Resource
	client     *azure.Client
}

func (r *reader) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + r.definition.Name
}

func (r *reader) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{MarkdownDescription: r.definition.Description}
	resp.Schema.Attributes, resp.Schema.Blocks = readerRows(r.definition.Table)
}

func readerRows(table fields.Table) (map[string]schema.Attribute, map[string]schema.Block) {
	attributes, blocks := map[string]schema.Attribute{}, map[string]schema.Block{}
	for _, f := range table {
		switch required, computed := f.Mode == fields.Required, f.Mode == fields.ReadOnly; f.Kind {
		case fields.Nested:
			inner, _ := readerRows(f.Fields)
			blocks[f.Name] = schema.SingleNestedBlock{MarkdownDescription: f.Description, Attributes: inner}
		case fields.List:
			attributes[f.Name] = schema.ListAttribute{Computed: true, ElementType: attributeType(f.Fields.Type()), MarkdownDescription: f.Description}
		case fields.Int:
			attributes[f.Name] = schema.Int64Attribute{Computed: true, MarkdownDescription: f.Description}
		default:
			attributes[f.Name] = schema.StringAttribute{Required: required, Computed: computed, Optional: !required && !computed, MarkdownDescription: f.Description}
		}
	}
	return attributes, blocks
}

func attributeType(of cty.Type) attr.Type {
	switch {
	case of == cty.String:
		return types.StringType
	case of == cty.Bool:
		return types.BoolType
	case of == cty.Number:
		return types.NumberType
	case of.IsListType():
		return types.ListType{ElemType: attributeType(of.ElementType())}
	}
	attributes := map[string]attr.Type{}
	for name, inner := range of.AttributeTypes() {
		attributes[name] = attributeType(inner)
	}
	return types.ObjectType{AttrTypes: attributes}
}

func (r *reader) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	r.client, _ = req.ProviderData.(*azure.Client)
}

func (r *reader) ValidateConfig(_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	problems := r.definition.Validate(Value(req.Config.Raw, r.definition.Type()))
	resp.Diagnostics.Append(Report(&lifecycle.Call{}, "", lifecycle.Refuse(problems))...)
}

func (r *reader) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	call, config := &lifecycle.Call{Azure: r.client}, Value(req.Config.Raw, r.definition.Type())
	if limit := fields.Timeout(config, "read"); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	value, err := config, errors.New("the provider block has values that are not known until apply; add a depends_on to this data source, so that it is read then")
	if r.client != nil {
		value, err = r.behaviour.Read(ctx, call, config)
	}
	resp.Diagnostics.Append(Report(call, "Could not read "+fields.Text(config, "name"), err)...)
	if err == nil {
		resp.State.Raw = Raw(value, req.Config.Raw.Type())
	}
}
