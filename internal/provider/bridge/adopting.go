package bridge

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
)

// adopting adds import, moved blocks and a resource identity to an adapter.
type adopting struct {
	*adapter
	adopter lifecycle.Adopter
}

func (a *adopting) pattern() idPattern { return idPattern(a.adopter.IDPattern()) }

func (a *adopting) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	attributes := map[string]identityschema.Attribute{}
	for _, name := range a.pattern().names() {
		attributes[name] = identityschema.StringAttribute{RequiredForImport: name != subscriptionPart, OptionalForImport: name == subscriptionPart}
	}
	resp.IdentitySchema = identityschema.Schema{Attributes: attributes}
}

// identify derives the identity from the ID in a state, which never changes.
func (a *adopting) identify(ctx context.Context, identity *tfsdk.ResourceIdentity, state tftypes.Value) {
	parts, err := a.pattern().split(fields.Text(a.value(state), "id"))
	if identity == nil || err != nil {
		return
	}
	values := map[string]tftypes.Value{}
	for name, part := range parts {
		values[name] = tftypes.NewValue(tftypes.String, part)
	}
	identity.Raw = tftypes.NewValue(identity.Schema.Type().TerraformType(ctx), values)
}

func (a *adopting) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	a.adapter.Create(ctx, req, resp)
	a.identify(ctx, resp.Identity, resp.State.Raw)
}

func (a *adopting) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	a.adapter.Read(ctx, req, resp)
	a.identify(ctx, resp.Identity, req.State.Raw)
}

func (a *adopting) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	a.adapter.Update(ctx, req, resp)
	a.identify(ctx, resp.Identity, req.State.Raw)
}

func (a *adopting) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	call := a.call()
	if a.client == nil {
		resp.Diagnostics.AddError("Could not import", "The provider block has values that are not known until apply.")
		return
	}
	id, err := a.importID(req)
	var state lifecycle.State
	if err == nil {
		state, err = a.adopter.Import(ctx, call, id)
	}
	resp.Diagnostics.Append(Report(call, "Could not import", err)...)
	resp.Diagnostics.Append(a.save(ctx, state, &resp.State.Raw, resp.Private)...)
	a.identify(ctx, resp.Identity, resp.State.Raw)
}

// importID is the ID that an import names, directly or by its identity, spelled as the pattern is.
func (a *adopting) importID(req resource.ImportStateRequest) (string, error) {
	id := req.ID
	if id == "" && req.Identity != nil && !req.Identity.Raw.IsNull() {
		parts := map[string]string{subscriptionPart: a.client.SubscriptionID()}
		for name, part := range as[map[string]tftypes.Value](req.Identity.Raw) {
			if !part.IsNull() {
				parts[name] = as[string](part)
			}
		}
		id = a.pattern().join(parts)
	}
	parts, err := a.pattern().split(id)
	return a.pattern().join(parts), err
}

func (a *adopting) MoveState(context.Context) []resource.StateMover {
	// The source's provider address is not looked at: some OpenTofu versions send only its last part.
	move := func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		state, err := a.adopter.Move(req.SourceTypeName, req.SourceRawState.JSON)
		resp.Diagnostics.Append(Report(a.call(), "Could not move the state of "+req.SourceTypeName, err)...)
		if err == nil {
			resp.Diagnostics.Append(a.save(ctx, state, &resp.TargetState.Raw, resp.TargetPrivate)...)
			a.identify(ctx, resp.TargetIdentity, resp.TargetState.Raw)
		}
	}
	return []resource.StateMover{{StateMover: move}}
}
