package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/azscale/azscale/internal/azure"
)

// idParts are the parameters of scale_set_id, and the attributes that parse_scale_set_id returns.
var idParts = []function.Parameter{
	function.StringParameter{Name: "subscription_id", MarkdownDescription: "The subscription's GUID."},
	function.StringParameter{Name: "resource_group_name", MarkdownDescription: "The resource group."},
	function.StringParameter{Name: "name", MarkdownDescription: "The scale set's name."},
}

type scaleSetID struct{}

func (scaleSetID) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "scale_set_id"
}

func (scaleSetID) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary:             "The ID of a scale set, before it exists",
		MarkdownDescription: "Gives the ID that a scale set has or will have, so that its own extensions can name it without a cycle.",
		Parameters:          idParts,
		Return:              function.StringReturn{},
	}
}

func (scaleSetID) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var subscription, group, name string
	if resp.Error = req.Arguments.Get(ctx, &subscription, &group, &name); resp.Error != nil {
		return
	}
	for position, part := range []string{subscription, group, name} {
		if strings.Trim(part, ". ") == "" || strings.ContainsAny(part, `/\?#%`) || part != strings.TrimSpace(part) {
			resp.Error = function.NewArgumentFuncError(int64(position),
				fmt.Sprintf("%s must be a plain name, not %q", idParts[position].GetName(), part))
			return
		}
	}
	resp.Error = resp.Result.Set(ctx, azure.ScaleSetID(subscription, group, name).String())
}

type parseScaleSetID struct{}

func (parseScaleSetID) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "parse_scale_set_id"
}

func (parseScaleSetID) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	attributes := map[string]attr.Type{}
	for _, part := range idParts {
		attributes[part.GetName()] = types.StringType
	}
	resp.Definition = function.Definition{
		Summary:             "The parts of a scale set's ID",
		MarkdownDescription: "The inverse of `scale_set_id`: gives an object with `subscription_id`, `resource_group_name` and `name`.",
		Parameters:          []function.Parameter{function.StringParameter{Name: "id", MarkdownDescription: "The ID, whose fixed segments may be in any letter case."}},
		Return:              function.ObjectReturn{AttributeTypes: attributes},
	}
}

func (parseScaleSetID) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var text string
	if resp.Error = req.Arguments.Get(ctx, &text); resp.Error != nil {
		return
	}
	id, err := azure.ParseScaleSetID(text)
	if err != nil {
		resp.Error = function.NewArgumentFuncError(0, err.Error())
		return
	}
	resp.Error = resp.Result.Set(ctx, struct {
		Subscription string `tfsdk:"subscription_id"`
		Group        string `tfsdk:"resource_group_name"`
		Name         string `tfsdk:"name"`
	}{id.Subscription, id.ResourceGroup, id.Name})
}
