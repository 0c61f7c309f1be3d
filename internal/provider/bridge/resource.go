// Package bridge serves a lifecycle.Resource through terraform-plugin-framework.
package bridge

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
)

// privateKey is where a resource's private state is kept.
const privateKey = "azscale"

// Resource returns the framework's constructor for a resource type. The provider's data must be an
// *azure.Client, or nil while its settings are unknown.
func Resource(behaviour lifecycle.Resource) func() resource.Resource {
	definition := behaviour.Definition()
	kind := &kind{
		behaviour: behaviour, definition: definition, valueType: definition.Type(),
		schema: sync.OnceValue(func() schema.Schema { return Schema(definition) }),
	}
	return func() resource.Resource {
		plain := &adapter{kind: kind}
		if adopter, ok := behaviour.(lifecycle.Adopter); ok {
			return &adopting{adapter: plain, adopter: adopter}
		}
		return plain
	}
}

// kind is what all requests for one resource type share.
type kind struct {
	behaviour  lifecycle.Resource
	definition fields.Resource
	valueType  cty.Type
	schema     func() schema.Schema
}

// adapter serves one request.
type adapter struct {
	*kind
	client *azure.Client
}

func (a *adapter) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + a.definition.Name
}

func (a *adapter) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = a.schema()
}

func (a *adapter) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	a.client, _ = req.ProviderData.(*azure.Client)
}

func (a *adapter) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	resp.Diagnostics.Append(Report(a.call(), "", lifecycle.Validate(a.behaviour, a.value(req.Config.Raw)))...)
}

// ModifyPlan sets the framework's own plan aside: the table knows better what a configuration means.
func (a *adapter) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	call, prior := a.call(), a.state(ctx, req.State.Raw, req.Private)
	if req.Plan.Raw.IsNull() {
		if warner, ok := a.behaviour.(lifecycle.DestroyWarner); ok {
			warner.PlanDestroy(ctx, call, prior)
		}
		resp.Diagnostics.Append(Report(call, "", nil)...)
		return
	}
	call.Config = a.value(req.Config.Raw)
	planned := a.definition.WithWriteOnly(a.definition.Plan(call.Config, prior.Value), call.Config)
	plan, err := a.behaviour.Plan(ctx, call, prior, planned)
	resp.Diagnostics.Append(Report(call, "Could not plan "+a.name(planned), err)...)
	if err != nil {
		return
	}
	resp.Plan.Raw = a.raw(plan.Value, req.Plan.Raw)
	for _, change := range plan.Replace {
		resp.RequiresReplace.Append(path.Root(change.Top))
	}
}

func (a *adapter) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	call := &lifecycle.Call{Azure: a.client, Config: a.value(req.Config.Raw)}
	planned := a.definition.WithWriteOnly(a.value(req.Plan.Raw), call.Config)
	limited, cancel := a.limit(ctx, planned, "create")
	defer cancel()
	state, err := a.behaviour.Create(limited, call, planned)
	resp.Diagnostics.Append(Report(call, "Could not create "+a.name(planned), err)...)
	resp.Diagnostics.Append(a.save(ctx, state, &resp.State.Raw, resp.Private)...)
}

func (a *adapter) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if a.client == nil {
		return
	}
	call, prior := a.call(), a.state(ctx, req.State.Raw, req.Private)
	limited, cancel := a.limit(ctx, prior.Value, "read")
	defer cancel()
	state, err := a.behaviour.Read(limited, call, prior)
	resp.Diagnostics.Append(Report(call, "Could not read "+a.name(prior.Value), err)...)
	if err == nil && !state.Exists() {
		resp.State.RemoveResource(ctx)
	}
	resp.Diagnostics.Append(a.save(ctx, state, &resp.State.Raw, resp.Private)...)
}

func (a *adapter) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	call := &lifecycle.Call{Azure: a.client, Config: a.value(req.Config.Raw)}
	planned := a.definition.WithWriteOnly(a.value(req.Plan.Raw), call.Config)
	limited, cancel := a.limit(ctx, planned, "update")
	defer cancel()
	state, err := a.behaviour.Update(limited, call, a.state(ctx, req.State.Raw, req.Private), planned)
	resp.Diagnostics.Append(Report(call, "Could not update "+a.name(planned), err)...)
	resp.Diagnostics.Append(a.save(ctx, state, &resp.State.Raw, resp.Private)...)
}

func (a *adapter) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	call, prior := a.call(), a.state(ctx, req.State.Raw, req.Private)
	limited, cancel := a.limit(ctx, prior.Value, "delete")
	defer cancel()
	err := a.behaviour.Delete(limited, call, prior)
	resp.Diagnostics.Append(Report(call, "Could not delete "+a.name(prior.Value), err)...)
}

func (a *adapter) call() *lifecycle.Call { return &lifecycle.Call{Azure: a.client} }

// name is what a headline calls the resource.
func (a *adapter) name(value cty.Value) string {
	if _, named := a.definition.Row("name"); named && fields.Text(value, "name") != "" {
		return fields.Text(value, "name")
	}
	return "azscale_" + a.definition.Name
}

func (a *adapter) limit(ctx context.Context, value cty.Value, operation string) (context.Context, context.CancelFunc) {
	switch limit := fields.Timeout(value, operation); {
	case limit == 0:
		return ctx, func() {}
	case operation == "read":
		// A read is all requests and no waits, so a faster clock does not shorten it.
		return context.WithTimeout(ctx, limit)
	default:
		return a.client.Clock().WithTimeout(ctx, limit)
	}
}

// privateState is the framework's type, which it does not export.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

func (a *adapter) value(raw tftypes.Value) cty.Value { return Value(raw, a.valueType) }

func (a *adapter) state(ctx context.Context, raw tftypes.Value, private privateState) lifecycle.State {
	memory, _ := private.GetKey(ctx, privateKey) // fails only for a reserved key
	return lifecycle.State{Value: a.value(raw), Private: json.RawMessage(memory)}
}

// save stores a state unless it is null. One that comes with an error may still hold unknown values.
func (a *adapter) save(ctx context.Context, state lifecycle.State, raw *tftypes.Value, private privateState) diag.Diagnostics {
	if !state.Exists() {
		return nil
	}
	*raw = a.raw(cty.UnknownAsNull(state.Value), *raw)
	return private.SetKey(ctx, privateKey, state.Private)
}

// raw converts a value to the type of like, without its write-only arguments.
func (a *adapter) raw(value cty.Value, like tftypes.Value) tftypes.Value {
	return Raw(a.definition.WithoutWriteOnly(value), like.Type())
}
