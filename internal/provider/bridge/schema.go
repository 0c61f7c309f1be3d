package bridge

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/fields"
)

// schemaVersion is that of every resource's state.
const schemaVersion = 0

func resourceSchema(definition fields.Resource) *tfprotov6.Schema {
	return &tfprotov6.Schema{Version: schemaVersion, Block: resourceBlock(definition.Table, definition.Description, fields.None)}
}

func resourceBlock(table fields.Table, description string, effect fields.Effect) *tfprotov6.SchemaBlock {
	block := &tfprotov6.SchemaBlock{Description: description, DescriptionKind: tfprotov6.StringKindMarkdown}
	for _, f := range table {
		if f.IsBlock() {
			block.BlockTypes = append(block.BlockTypes, nested(f, resourceBlock(f.Fields, f.Describe(effect), f.Within(effect))))
		} else {
			block.Attributes = append(block.Attributes, spellings(f, effect)...)
		}
	}
	return block
}

// spellings gives an argument under each of its names.
func spellings(f fields.Field, effect fields.Effect) []*tfprotov6.SchemaAttribute {
	plain := attribute(f.Name, f.Type(), f.Describe(effect))
	plain.Sensitive = f.Sensitive
	switch {
	case f.Mode == fields.ReadOnly:
		plain.Computed = true
	case f.Mode == fields.Required && f.Alias == "" && !f.WriteOnly:
		plain.Required = true
	default:
		// Only a computed attribute may be planned as its default, or as a prior value that means the same.
		plain.Optional, plain.Computed = true, !f.Local
	}
	all := []*tfprotov6.SchemaAttribute{plain}
	if f.Alias != "" {
		alias, relation := *plain, "Another spelling"
		if f.AliasInverted {
			relation = "The opposite"
		}
		alias.Name, alias.Description = f.Alias, fmt.Sprintf("%s of `%s`. Give only one of the two.", relation, f.Name)
		all = append(all, &alias)
	}
	if f.WriteOnly {
		secret := attribute(f.WriteOnlyName(), f.Type(), fmt.Sprintf("`%s`, kept out of plans and state. It is sent when `%s` changes.", f.Name, f.VersionName()))
		version := attribute(f.VersionName(), cty.Number, fmt.Sprintf("Change this number to send `%s` again. %s", f.WriteOnlyName(), f.DescribeChange(effect)))
		secret.Optional, secret.Sensitive, secret.WriteOnly, version.Optional = true, true, true, true
		all = append(all, secret, version)
	}
	return all
}

func actionSchema(definition fields.Resource) *tfprotov6.ActionSchema {
	schema := resourceSchema(definition)
	hideSecrets(schema.Block)
	return &tfprotov6.ActionSchema{Schema: schema}
}

// hideSecrets makes sensitive arguments write-only, which is the only way that an action has to keep them out of a plan.
func hideSecrets(block *tfprotov6.SchemaBlock) {
	for _, a := range block.Attributes {
		a.WriteOnly, a.Sensitive = a.Sensitive, false
	}
	for _, inner := range block.BlockTypes {
		hideSecrets(inner.Block)
	}
}

func dataSourceSchema(definition fields.Resource) *tfprotov6.Schema {
	return &tfprotov6.Schema{Block: dataSourceBlock(definition.Table, definition.Description)}
}

func dataSourceBlock(table fields.Table, description string) *tfprotov6.SchemaBlock {
	block := &tfprotov6.SchemaBlock{Description: description, DescriptionKind: tfprotov6.StringKindMarkdown}
	for _, f := range table {
		if f.Kind == fields.Nested {
			block.BlockTypes = append(block.BlockTypes, nested(f, dataSourceBlock(f.Fields, f.Description)))
			continue
		}
		a := attribute(f.Name, f.Type(), f.Description)
		a.Required, a.Computed = f.Mode == fields.Required, f.Mode == fields.ReadOnly
		a.Optional = !a.Required && !a.Computed
		block.Attributes = append(block.Attributes, a)
	}
	return block
}

// nested leaves the limits on the number of blocks to the table's validation.
func nested(f fields.Field, inner *tfprotov6.SchemaBlock) *tfprotov6.SchemaNestedBlock {
	nesting := tfprotov6.SchemaNestedBlockNestingModeList
	if f.Kind == fields.Nested {
		nesting = tfprotov6.SchemaNestedBlockNestingModeSingle
	} else if f.IsSet() {
		nesting = tfprotov6.SchemaNestedBlockNestingModeSet
	}
	return &tfprotov6.SchemaNestedBlock{TypeName: f.Name, Nesting: nesting, Block: inner}
}

func attribute(name string, of cty.Type, description string) *tfprotov6.SchemaAttribute {
	return &tfprotov6.SchemaAttribute{Name: name, Type: protocolType(of), Description: description, DescriptionKind: tfprotov6.StringKindMarkdown}
}

func protocolType(of cty.Type) tftypes.Type {
	switch {
	case of == cty.String:
		return tftypes.String
	case of == cty.Bool:
		return tftypes.Bool
	case of == cty.Number:
		return tftypes.Number
	case of.IsListType():
		return tftypes.List{ElementType: protocolType(of.ElementType())}
	case of.IsSetType():
		return tftypes.Set{ElementType: protocolType(of.ElementType())}
	case of.IsMapType():
		return tftypes.Map{ElementType: protocolType(of.ElementType())}
	}
	attributes := map[string]tftypes.Type{}
	for name, inner := range of.AttributeTypes() {
		attributes[name] = protocolType(inner)
	}
	return tftypes.Object{AttributeTypes: attributes}
}
