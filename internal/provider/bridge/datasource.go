package bridge

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
)

// openDataSource is like open.
func (s *Server) openDataSource(typeName string) (lifecycle.DataSource, *wire) {
	source, found := s.dataSources[typeName]
	if !found {
		return nil, &wire{valueType: cty.EmptyObject, err: fmt.Errorf("there is no data source %q", typeName)}
	}
	return source, &wire{valueType: source.Definition().Type()}
}

// ValidateDataResourceConfig implements [tfprotov6.DataSourceServer].
func (s *Server) ValidateDataResourceConfig(_ context.Context, req *tfprotov6.ValidateDataResourceConfigRequest) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	source, w := s.openDataSource(req.TypeName)
	config := w.decode(req.Config)
	if w.err != nil {
		return nil, w.err
	}
	err := lifecycle.Refuse(source.Definition().Validate(config))
	return &tfprotov6.ValidateDataResourceConfigResponse{Diagnostics: report(s.call(), "", err)}, nil
}

var errUnknownProvider = fmt.Errorf("%w; add a depends_on to this data source, so that it is read then", errUnconfigured)

// ReadDataSource implements [tfprotov6.DataSourceServer].
func (s *Server) ReadDataSource(ctx context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	source, w := s.openDataSource(req.TypeName)
	call, config := s.call(), w.decode(req.Config)
	if w.err != nil {
		return nil, w.err
	}
	ctx, cancel := limit(ctx, call, config, "read")
	defer cancel()
	value, err := config, errUnknownProvider
	if call.Azure != nil {
		value, err = source.Read(ctx, call, config)
	}
	if err != nil {
		value = config
	}
	return &tfprotov6.ReadDataSourceResponse{State: w.encode(value), Diagnostics: report(call, "Could not read "+fields.Text(config, "name"), err)}, w.err
}
