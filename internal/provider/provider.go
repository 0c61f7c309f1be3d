// Package provider is the Terraform plugin: the provider block, and the list of what it serves.
package provider

import (
	"context"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	framework "github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/nodepool"
	"github.com/azscale/azscale/internal/progress"
	"github.com/azscale/azscale/internal/provider/bridge"
	"github.com/azscale/azscale/internal/provider/catchup"
	"github.com/azscale/azscale/internal/provider/extension"
	"github.com/azscale/azscale/internal/provider/lookup"
	"github.com/azscale/azscale/internal/provider/set"
	"github.com/azscale/azscale/internal/provider/settings"
	"github.com/azscale/azscale/internal/release"
	"github.com/azscale/azscale/internal/rolloutblock"
)

// Resources lists every resource type.
func Resources() []lifecycle.Resource {
	return []lifecycle.Resource{
		set.Resource{Resource: fields.LinuxScaleSet},
		set.Resource{Resource: fields.WindowsScaleSet},
		set.Resource{Resource: fields.OrchestratedScaleSet},
		set.Resource{Resource: fields.ClassicScaleSet},
		extension.Resource{},
		extension.Fleet{},
		catchup.Resource{},
		nodepool.Resource{},
	}
}

// DataSources lists every data source.
func DataSources() []lifecycle.DataSource {
	return []lifecycle.DataSource{
		lookup.DataSource{Resource: fields.ScaleSetLookup},
		lookup.DataSource{Resource: fields.OrchestratedLookup},
	}
}

// Actions lists every action.
func Actions() []lifecycle.Invocable { return []lifecycle.Invocable{catchup.Upgrade{}} }

// Server returns the provider as the plugin protocol sees it. The options must have a Getenv.
func Server(options azure.Options) tfprotov6.ProviderServer {
	server := newServer(options)
	server.Progress = progress.NewStream(options.Getenv, nil)
	return server
}

func newServer(options azure.Options) *bridge.Server {
	p := plugin{options: options, client: new(atomic.Pointer[azure.Client])}
	server := bridge.New(providerserver.NewProtocol6(p)(), p.client.Load, bridge.Offer{Resources: Resources(), DataSources: DataSources(), Actions: Actions()})
	server.SkipsChecks = rolloutblock.SkipsChecks(options.Getenv)
	return server
}

// plugin is the part that the framework serves: the provider block and the functions.
type plugin struct {
	options azure.Options
	client  *atomic.Pointer[azure.Client]
}

func (plugin) Metadata(_ context.Context, _ framework.MetadataRequest, resp *framework.MetadataResponse) {
	resp.TypeName, resp.Version = "azscale", release.Version
}

func (plugin) Schema(_ context.Context, _ framework.SchemaRequest, resp *framework.SchemaResponse) {
	resp.Schema = settings.Schema()
}

func (p plugin) Configure(ctx context.Context, req framework.ConfigureRequest, resp *framework.ConfigureResponse) {
	given, known, diags := settings.Read(ctx, req.Config, p.options.Getenv)
	if resp.Diagnostics.Append(diags...); !known || diags.HasError() {
		return
	}
	client, err := azure.Connect(ctx, given, p.options)
	if err == nil {
		err = client.SignIn(ctx)
	}
	if err != nil {
		resp.Diagnostics.AddError("Could not connect to Azure", err.Error())
		return
	}
	p.client.Store(client)
}

func (plugin) Resources(context.Context) []func() resource.Resource { return nil }

func (plugin) DataSources(context.Context) []func() datasource.DataSource { return nil }

func (plugin) Functions(context.Context) []func() function.Function {
	return []func() function.Function{
		func() function.Function { return scaleSetID{} },
		func() function.Function { return parseScaleSetID{} },
	}
}
