package main

import (
	"context"
	"fmt"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/provider"
)

const providerName = "azscale"

// describeProvider gives what `terraform providers schema -json` would, and adds what only the field
// table knows: which blocks are required, how many may be given, and what a data source's lists hold.
func describeProvider(ctx context.Context) (*tfjson.ProviderSchemas, error) {
	server := provider.Server(azure.Options{Getenv: func(string) string { return "" }})
	served, err := server.GetProviderSchema(ctx, &tfprotov6.GetProviderSchemaRequest{})
	if err != nil {
		return nil, err
	}
	if len(served.Diagnostics) > 0 {
		return nil, fmt.Errorf("the provider's schema is invalid: %s", served.Diagnostics[0].Detail)
	}
	identities, err := server.GetResourceIdentitySchemas(ctx, &tfprotov6.GetResourceIdentitySchemasRequest{})
	if err != nil {
		return nil, err
	}

	described := &tfjson.ProviderSchema{
		ConfigSchema:    &tfjson.Schema{Block: describeBlock(served.Provider.Block, nil)},
		ResourceSchemas: map[string]*tfjson.Schema{}, DataSourceSchemas: map[string]*tfjson.Schema{},
		ResourceIdentitySchemas: map[string]*tfjson.IdentitySchema{}, Functions: map[string]*tfjson.FunctionSignature{},
		ListResourceSchemas: map[string]*tfjson.Schema{}, ActionSchemas: map[string]*tfjson.ActionSchema{},
	}
	for name, list := range served.ListResourceSchemas {
		described.ListResourceSchemas[name] = &tfjson.Schema{Block: describeBlock(list.Block, nil)}
	}
	for _, action := range provider.Actions() {
		name := providerName + "_" + action.Definition().Name
		described.ActionSchemas[name] = &tfjson.ActionSchema{Block: describeBlock(served.ActionSchemas[name].Schema.Block, action.Definition().Table)}
	}
	for _, resource := range provider.Resources() {
		name := providerName + "_" + resource.Definition().Name
		described.ResourceSchemas[name] = &tfjson.Schema{Block: describeBlock(served.ResourceSchemas[name].Block, resource.Definition().Table)}
	}
	for _, source := range provider.DataSources() {
		name := providerName + "_" + source.Definition().Name
		described.DataSourceSchemas[name] = &tfjson.Schema{Block: describeBlock(served.DataSourceSchemas[name].Block, source.Definition().Table)}
	}
	for name, identity := range identities.IdentitySchemas {
		described.ResourceIdentitySchemas[name] = describeIdentity(identity)
	}
	for name, function := range served.Functions {
		described.Functions[name] = describeFunction(function)
	}
	return &tfjson.ProviderSchemas{FormatVersion: "1.0", Schemas: map[string]*tfjson.ProviderSchema{providerName: described}}, nil
}

var nestingModes = map[tfprotov6.SchemaNestedBlockNestingMode]tfjson.SchemaNestingMode{
	tfprotov6.SchemaNestedBlockNestingModeSingle: tfjson.SchemaNestingModeSingle,
	tfprotov6.SchemaNestedBlockNestingModeList:   tfjson.SchemaNestingModeList,
	tfprotov6.SchemaNestedBlockNestingModeSet:    tfjson.SchemaNestingModeSet,
}

func describeBlock(served *tfprotov6.SchemaBlock, table fields.Table) *tfjson.SchemaBlock {
	block := &tfjson.SchemaBlock{
		Description: served.Description,
		Attributes:  map[string]*tfjson.SchemaAttribute{}, NestedBlocks: map[string]*tfjson.SchemaBlockType{},
	}
	for _, attribute := range served.Attributes {
		if row, _ := table.Row(attribute.Name); row.IsBlock() {
			block.Attributes[attribute.Name] = describeExported(row)
			continue
		}
		block.Attributes[attribute.Name] = &tfjson.SchemaAttribute{
			AttributeType: typeOf(attribute.Type), Description: attribute.Description,
			Required: attribute.Required, Optional: attribute.Optional, Computed: attribute.Computed,
			Sensitive: attribute.Sensitive, WriteOnly: attribute.WriteOnly,
		}
	}
	for _, nested := range served.BlockTypes {
		row, _ := table.Row(nested.TypeName)
		inner := &tfjson.SchemaBlockType{NestingMode: nestingModes[nested.Nesting], Block: describeBlock(nested.Block, row.Fields), MaxItems: uint64(row.Max)}
		if row.Kind == fields.Single {
			inner.MaxItems = 1
		}
		if row.Mode == fields.Required {
			inner.MinItems = 1
		}
		block.NestedBlocks[nested.TypeName] = inner
	}
	return block
}

// describeExported describes a read-only row. The protocol has no place for the descriptions inside a list of objects.
func describeExported(row fields.Field) *tfjson.SchemaAttribute {
	attribute := &tfjson.SchemaAttribute{Computed: true, Description: row.Description}
	if !row.IsBlock() {
		attribute.AttributeType = row.Type()
		return attribute
	}
	inner := map[string]*tfjson.SchemaAttribute{}
	for _, f := range row.Fields {
		inner[f.Name] = describeExported(f)
		if f.Alias != "" {
			inner[f.Alias] = &tfjson.SchemaAttribute{Computed: true, AttributeType: f.Type(), Description: fmt.Sprintf("The same as `%s`.", f.Name)}
		}
	}
	attribute.AttributeNestedType = &tfjson.SchemaNestedAttributeType{NestingMode: tfjson.SchemaNestingModeList, Attributes: inner}
	return attribute
}

func describeIdentity(served *tfprotov6.ResourceIdentitySchema) *tfjson.IdentitySchema {
	attributes := map[string]*tfjson.IdentityAttribute{}
	for _, part := range served.IdentityAttributes {
		attributes[part.Name] = &tfjson.IdentityAttribute{
			IdentityType: typeOf(part.Type), Description: part.Description,
			RequiredForImport: part.RequiredForImport, OptionalForImport: part.OptionalForImport,
		}
	}
	return &tfjson.IdentitySchema{Attributes: attributes}
}

func describeFunction(served *tfprotov6.Function) *tfjson.FunctionSignature {
	signature := &tfjson.FunctionSignature{Summary: served.Summary, Description: served.Description, ReturnType: typeOf(served.Return.Type)}
	for _, parameter := range served.Parameters {
		signature.Parameters = append(signature.Parameters,
			&tfjson.FunctionParameter{Name: parameter.Name, Description: parameter.Description, Type: typeOf(parameter.Type)})
	}
	return signature
}

func typeOf(served tftypes.Type) cty.Type {
	switch served := served.(type) {
	case tftypes.List:
		return cty.List(typeOf(served.ElementType))
	case tftypes.Set:
		return cty.Set(typeOf(served.ElementType))
	case tftypes.Map:
		return cty.Map(typeOf(served.ElementType))
	case tftypes.Object:
		attributes := map[string]cty.Type{}
		for name, inner := range served.AttributeTypes {
			attributes[name] = typeOf(inner)
		}
		return cty.Object(attributes)
	}
	switch {
	case served.Is(tftypes.Bool):
		return cty.Bool
	case served.Is(tftypes.Number):
		return cty.Number
	default:
		return cty.String
	}
}
