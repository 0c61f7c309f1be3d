// Package settings is the provider block: azurerm's connection settings under the same names.
package settings

import (
	"context"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/azscale/azscale/internal/azure"
)

// Schema describes the provider block. Nothing in it is required.
func Schema() schema.Schema {
	attributes := map[string]schema.Attribute{}
	for _, argument := range azure.Arguments() {
		description := argument.Description + " Can also be set with `" + strings.Join(argument.Variables, "` or `") + "`."
		switch argument.Kind {
		case azure.Text:
			attributes[argument.Name] = schema.StringAttribute{Optional: true, Sensitive: argument.Sensitive, MarkdownDescription: description}
		case azure.Switch:
			attributes[argument.Name] = schema.BoolAttribute{Optional: true, MarkdownDescription: description}
		case azure.List:
			attributes[argument.Name] = schema.ListAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: description}
		}
	}
	return schema.Schema{
		MarkdownDescription: "Azure scale sets and AKS node pools whose changes reach the running instances. It connects with azurerm's settings.",
		Attributes:          attributes,
		Blocks: map[string]schema.Block{
			"features": schema.SingleNestedBlock{MarkdownDescription: "Accepted empty, so that azurerm's provider block can be copied."},
		},
	}
}

// Read takes the settings from the provider block, and those that it leaves out from their
// variables. Known is false, and the settings are empty, while any argument awaits an apply.
func Read(ctx context.Context, config tfsdk.Config, getenv func(string) string) (s azure.Settings, known bool, diags diag.Diagnostics) {
	if !config.Raw.IsFullyKnown() {
		return s, false, nil
	}
	given := map[string]string{}
	for _, argument := range azure.Arguments() {
		if text := readArgument(ctx, config, argument, &diags); text != nil {
			given[argument.Name] = *text
		}
	}
	s, err := azure.ReadSettings(given, getenv)
	if err != nil {
		diags.AddError("Invalid Azure connection setting", err.Error())
	}
	return s, true, diags
}

// readArgument returns an argument as its variable would spell it, or nil if it is not set.
func readArgument(ctx context.Context, config tfsdk.Config, argument azure.Argument, diags *diag.Diagnostics) (text *string) {
	at := path.Root(argument.Name)
	switch argument.Kind {
	case azure.Text:
		diags.Append(config.GetAttribute(ctx, at, &text)...)
	case azure.Switch:
		var on *bool
		if diags.Append(config.GetAttribute(ctx, at, &on)...); on != nil {
			text = new(strconv.FormatBool(*on))
		}
	case azure.List:
		var items []types.String
		if diags.Append(config.GetAttribute(ctx, at, &items)...); items != nil {
			texts := make([]string, len(items))
			for i, item := range items {
				texts[i] = item.ValueString()
			}
			text = new(strings.Join(texts, azure.ListSeparator))
		}
	}
	return text
}
