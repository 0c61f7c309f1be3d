// Package bridge serves resources, data sources, lists and actions over Terraform's plugin protocol.
//
// It speaks the protocol itself. The field table already plans and validates, and the walks that
// terraform-plugin-framework makes over each of a scale set's attributes made a plan of many sets three times as slow.
package bridge

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/progress"
)

const typePrefix = "azscale_"

// Server answers the calls about what it offers, and passes the others on.
type Server struct {
	tfprotov6.ProviderServer
	client      func() *azure.Client
	resources   map[string]resource
	dataSources map[string]lifecycle.DataSource
	actions     map[string]lifecycle.Invocable
	// common is what every call of one plan or apply starts from.
	common atomic.Pointer[lifecycle.Call]
	// SkipsChecks is passed to every call.
	SkipsChecks bool
	// running ends with terminate.
	running   context.Context
	terminate context.CancelFunc
	// Progress follows each apply. It may be nil.
	Progress *progress.Stream
}

// Offer is what a server adds to the provider block and the functions.
type Offer struct {
	Resources   []lifecycle.Resource
	DataSources []lifecycle.DataSource
	Actions     []lifecycle.Invocable
}

// New adds an offer to a server that has none. client gives nil until that server has
// been configured, and afterwards too if its settings are unknown.
func New(inner tfprotov6.ProviderServer, client func() *azure.Client, offer Offer) *Server {
	s := &Server{ProviderServer: inner, client: client, resources: map[string]resource{}, dataSources: byTypeName(offer.DataSources), actions: byTypeName(offer.Actions)}
	s.common.Store(lifecycle.Common(cty.NilVal))
	s.running, s.terminate = context.WithCancel(context.Background())
	for name, behaviour := range byTypeName(offer.Resources) {
		s.resources[name] = newResource(behaviour)
	}
	return s
}

func byTypeName[T lifecycle.Defined](offered []T) map[string]T {
	named := map[string]T{}
	for _, one := range offered {
		named[typePrefix+one.Definition().Name] = one
	}
	return named
}

// GetMetadata implements [tfprotov6.ProviderServer].
func (s *Server) GetMetadata(ctx context.Context, req *tfprotov6.GetMetadataRequest) (*tfprotov6.GetMetadataResponse, error) {
	resp, err := s.ProviderServer.GetMetadata(ctx, req)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(s.resources)) {
		resp.Resources = append(resp.Resources, tfprotov6.ResourceMetadata{TypeName: name})
		if _, lists := s.resources[name].Resource.(lifecycle.Lister); lists {
			resp.ListResources = append(resp.ListResources, tfprotov6.ListResourceMetadata{TypeName: name})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.actions)) {
		resp.Actions = append(resp.Actions, tfprotov6.ActionMetadata{TypeName: name})
	}
	for _, name := range slices.Sorted(maps.Keys(s.dataSources)) {
		resp.DataSources = append(resp.DataSources, tfprotov6.DataSourceMetadata{TypeName: name})
	}
	return resp, nil
}

// GetProviderSchema implements [tfprotov6.ProviderServer].
func (s *Server) GetProviderSchema(ctx context.Context, req *tfprotov6.GetProviderSchemaRequest) (*tfprotov6.GetProviderSchemaResponse, error) {
	resp, err := s.ProviderServer.GetProviderSchema(ctx, req)
	if err != nil {
		return nil, err
	}
	// The framework has this capability, and does not pass it on.
	resp.ServerCapabilities.GenerateResourceConfig = true
	resp.Provider = withDefaults(resp.Provider)
	resp.ResourceSchemas, resp.DataSourceSchemas = map[string]*tfprotov6.Schema{}, map[string]*tfprotov6.Schema{}
	resp.ListResourceSchemas, resp.ActionSchemas = map[string]*tfprotov6.Schema{}, map[string]*tfprotov6.ActionSchema{}
	for name, r := range s.resources {
		resp.ResourceSchemas[name] = resourceSchema(r.definition)
		if lister, lists := r.Resource.(lifecycle.Lister); lists {
			resp.ListResourceSchemas[name] = dataSourceSchema(lister.Filter())
		}
	}
	for name, action := range s.actions {
		resp.ActionSchemas[name] = actionSchema(action.Definition())
	}
	for name, source := range s.dataSources {
		resp.DataSourceSchemas[name] = dataSourceSchema(source.Definition())
	}
	return resp, nil
}

// ConfigureProvider implements [tfprotov6.ProviderServer]. Terraform calls it at the start of each plan and each apply.
func (s *Server) ConfigureProvider(ctx context.Context, req *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	settings, defaults, err := s.splitConfig(ctx, req.Config)
	if err != nil {
		return nil, err
	}
	if mistakes := invalidDefaults(defaults); len(mistakes) > 0 {
		return &tfprotov6.ConfigureProviderResponse{Diagnostics: mistakes}, nil
	}
	s.common.Store(lifecycle.Common(defaults))
	connection := *req
	connection.Config = settings
	resp, err := s.ProviderServer.ConfigureProvider(ctx, &connection)
	if err == nil {
		resp.Diagnostics = harmless(resp.Diagnostics)
	}
	return resp, err
}

// Terminate stops every change, under way or yet to come, although Terraform has not asked for that.
func (s *Server) Terminate() { s.terminate() }

// untilTerminated also ends a call's context on [Server.Terminate].
func (s *Server) untilTerminated(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	end := func() { cancel(lifecycle.ErrTerminated) }
	release := context.AfterFunc(s.running, end)
	if s.running.Err() != nil {
		// AfterFunc runs in the background, and a write could get ahead of it.
		end()
	}
	return ctx, func() { release(); cancel(nil) }
}

func (s *Server) call() *lifecycle.Call {
	call := *s.common.Load()
	call.Azure, call.SkipsChecks = s.client(), s.SkipsChecks
	return &call
}
