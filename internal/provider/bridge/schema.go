package bridge

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/azscale/azscale/internal/fields"
)

// Schema makes a resource's schema from its table.
func Schema(definition fields.Resource) schema.Schema {
	attributes, blocks := rows(definition.Table, fields.None)
	return schema.Schema{MarkdownDescription: definition.Description, Attributes: attributes, Blocks: blocks}
}

func rows(table fields.Table, blockEffect fields.Effect) (map[string]schema.Attribute, map[string]schema.Block) {
	attributes, blocks := map[string]schema.Attribute{}, map[string]schema.Block{}
	for _, f := range table {
		description := f.Describe(blockEffect)
		if f.IsBlock() {
			blocks[f.Name] = block(f, description, f.Within(blockEffect))
			continue
		}
		u := usageOf(f, description)
		attributes[f.Name] = u.attribute(f.Kind)
		if f.Alias != "" {
			u.description = fmt.Sprintf("Another spelling of `%s`. Give only one of the two.", f.Name)
			if f.AliasInverted {
				u.description = fmt.Sprintf("The opposite of `%s`. Give only one of the two.", f.Name)
			}
			attributes[f.Alias] = u.attribute(f.Kind)
		}
		if f.WriteOnly {
			attributes[f.WriteOnlyName()] = usage{
				optional: true, sensitive: true, writeOnly: true,
				description: fmt.Sprintf("`%s`, kept out of plans and state. It is sent when `%s` changes.", f.Name, f.VersionName()),
			}.attribute(f.Kind)
			attributes[f.VersionName()] = usage{
				optional: true, description: fmt.Sprintf("Change this number to send `%s` again. %s", f.WriteOnlyName(), f.DescribeChange(blockEffect)),
			}.attribute(fields.Int)
		}
	}
	return attributes, blocks
}

func block(f fields.Field, description string, effect fields.Effect) schema.Block {
	attributes, blocks := rows(f.Fields, effect)
	object := schema.NestedBlockObject{Attributes: attributes, Blocks: blocks}
	switch {
	case f.Kind == fields.Nested:
		return schema.SingleNestedBlock{MarkdownDescription: description, Attributes: attributes, Blocks: blocks}
	case f.IsSet():
		return schema.SetNestedBlock{MarkdownDescription: description, NestedObject: object}
	default:
		return schema.ListNestedBlock{MarkdownDescription: description, NestedObject: object}
	}
}

// usage is all that an attribute's schema says but its type.
type usage struct {
	required, optional, computed, sensitive, writeOnly bool
	description                                        string
}

func usageOf(f fields.Field, description string) usage {
	u := usage{sensitive: f.Sensitive, description: description}
	switch {
	case f.Mode == fields.ReadOnly:
		u.computed = true
	case f.Mode == fields.Required && f.Alias == "" && !f.WriteOnly:
		u.required = true
	default:
		// Only a computed attribute may be planned as its default, or as a prior value that means the same.
		u.optional, u.computed = true, !f.Local
	}
	return u
}

func (u usage) attribute(kind fields.Kind) schema.Attribute {
	switch kind {
	case fields.Int:
		return schema.Int64Attribute{Required: u.required, Optional: u.optional, Computed: u.computed, Sensitive: u.sensitive, MarkdownDescription: u.description}
	case fields.Float:
		return schema.NumberAttribute{Required: u.required, Optional: u.optional, Computed: u.computed, Sensitive: u.sensitive, MarkdownDescription: u.description}
	case fields.Bool:
		return schema.BoolAttribute{Required: u.required, Optional: u.optional, Computed: u.computed, Sensitive: u.sensitive, MarkdownDescription: u.description}
	case fields.StringList:
		return schema.ListAttribute{ElementType: types.StringType, Required: u.required, Optional: u.optional, Computed: u.computed, Sensitive: u.sensitive, MarkdownDescription: u.description}
	case fields.StringSet:
		return schema.SetAttribute{ElementType: types.StringType, Required: u.required, Optional: u.optional, Computed: u.computed, Sensitive: u.sensitive, MarkdownDescription: u.description}
	case fields.StringMap:
		return schema.MapAttribute{ElementType: types.StringType, Required: u.required, Optional: u.optional, Computed: u.computed, Sensitive: u.sensitive, MarkdownDescription: u.description}
	default:
		return schema.StringAttribute{Required: u.required, Optional: u.optional, Computed: u.computed, Sensitive: u.sensitive, WriteOnly: u.writeOnly, MarkdownDescription: u.description}
	}
}
