package bridge

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/lifecycle"
)

// openAction is like open.
func (s *Server) openAction(typeName string) (lifecycle.Invocable, *wire) {
	action, found := s.actions[typeName]
	if !found {
		return nil, &wire{valueType: cty.EmptyObject, err: fmt.Errorf("there is no action %q", typeName)}
	}
	return action, &wire{valueType: action.Definition().Type()}
}

// ValidateActionConfig implements [tfprotov6.ActionServer].
func (s *Server) ValidateActionConfig(_ context.Context, req *tfprotov6.ValidateActionConfigRequest) (*tfprotov6.ValidateActionConfigResponse, error) {
	action, w := s.openAction(req.ActionType)
	config := w.decode(req.Config)
	if w.err != nil {
		return nil, w.err
	}
	return &tfprotov6.ValidateActionConfigResponse{Diagnostics: report(s.call(), "Invalid configuration", lifecycle.Validate(action, config))}, nil
}

// PlanAction implements [tfprotov6.ActionServer].
func (s *Server) PlanAction(ctx context.Context, req *tfprotov6.PlanActionRequest) (*tfprotov6.PlanActionResponse, error) {
	action, w := s.openAction(req.ActionType)
	call, config := s.call(), w.decode(req.Config)
	if w.err != nil {
		return nil, w.err
	}
	// Terraform validates an action only before variables have their values.
	err := lifecycle.Validate(action, config)
	if err == nil {
		err = action.Plan(ctx, call, config)
	}
	return &tfprotov6.PlanActionResponse{Diagnostics: report(call, "Could not plan "+req.ActionType, err)}, nil
}

// InvokeAction implements [tfprotov6.ActionServer].
func (s *Server) InvokeAction(ctx context.Context, req *tfprotov6.InvokeActionRequest) (*tfprotov6.InvokeActionServerStream, error) {
	action, w := s.openAction(req.ActionType)
	call, config := s.call(), w.decode(req.Config)
	if w.err != nil {
		return nil, w.err
	}
	if call.Azure == nil {
		return nil, errUnconfigured
	}
	return &tfprotov6.InvokeActionServerStream{Events: func(yield func(tfprotov6.InvokeActionEvent) bool) {
		ctx, release := s.untilTerminated(ctx)
		defer release()
		ctx, cancel := limit(ctx, call, config, "invoke")
		defer cancel()
		// The work ends by its context, so that it can restore what it has drained after Terraform has stopped listening.
		isHeard := true
		send := func(event tfprotov6.InvokeActionEventType) {
			isHeard = isHeard && yield(tfprotov6.InvokeActionEvent{Type: event})
		}
		stream := s.Progress.Telling(func(line string) { send(tfprotov6.ProgressInvokeActionEventType{Message: line}) })
		call.Progress = stream.Sink(call.Azure.Clock().Now)
		err := lifecycle.Validate(action, config)
		if err == nil {
			err = action.Invoke(ctx, call, config)
		}
		warnOfTrouble(call, stream)
		send(tfprotov6.CompletedInvokeActionEventType{Diagnostics: report(call, "Could not finish "+req.ActionType, err)})
	}}, nil
}
