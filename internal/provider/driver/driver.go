// Package driver holds what the scale set resources share in turning Terraform's values into requests for
// package runner, and its outcomes into diagnostics.
package driver

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/runner"
	"github.com/azscale/azscale/internal/scaleset"
	"github.com/azscale/azscale/internal/words"
)

// SetArgument names the set that a resource acts on.
const SetArgument = "virtual_machine_scale_set_id"

// SetsPattern is the ID of a set, without its name.
const SetsPattern = "/subscriptions/{subscription_id}/resourceGroups/{resource_group_name}/providers/Microsoft.Compute/virtualMachineScaleSets"

// Open makes a runner for the set with that ID. It sends no request.
func Open(call *lifecycle.Call, id string) (runner.Runner, error) {
	parsed, err := azure.ParseScaleSetID(id)
	return runner.Runner{Set: scaleset.Open(call.Azure, parsed), Coordinator: call.Coordinator, Handover: call.Handover, Progress: call.Progress}, err
}

// ConfiguredID is the ID of the set that a configuration names.
func ConfiguredID(call *lifecycle.Call, value cty.Value) azure.ID {
	return azure.ScaleSetID(call.Azure.SubscriptionID(), fields.Text(value, "resource_group_name"), fields.Text(value, "name"))
}

// Operation is what an apply will do with a resource that has that prior state.
func Operation(prior cty.Value) string {
	if prior.IsNull() {
		return "create"
	}
	return "update"
}

// Warn passes notices on to the user.
func Warn(call *lifecycle.Call, notices ...delivery.Notice) {
	for _, notice := range notices {
		call.Warn(notice.Summary, "%s", notice.Detail)
	}
}

// report warns of what a run has left, and returns its error: the set, the cause and where that leaves things.
func report(call *lifecycle.Call, set *scaleset.Set, outcome delivery.Outcome) error {
	Warn(call, outcome.Notices...)
	if outcome.Kind == delivery.Delivered || outcome.Undo != nil {
		Warn(call, outcome.Remainder()...)
	}
	cause := outcome.Cause
	switch {
	case errors.Is(cause, delivery.ErrOutdatedPlan):
		return &lifecycle.Failure{Summary: set.ID.Name + " has changed since the plan was made", Err: cause}
	case errors.Is(cause, runner.ErrGroupFailed), errors.Is(cause, runner.ErrCheckRefused):
		return &lifecycle.Failure{Summary: "The rollout on " + set.ID.Name + " was not started", Err: cause}
	case cause == nil || outcome.Kind == delivery.NotStarted || (outcome.Plan.Change.Needs == 0 && outcome.Kind != delivery.Delivered):
		return cause
	}
	summary, aftermath := outcome.Verdict()
	// The ID is long, so it comes after what a reader looks for.
	if !strings.Contains(cause.Error(), set.ID.String()) {
		cause, aftermath = fmt.Errorf("%s: %w", set.ID.Name, cause), aftermath+"\n\nScale set: "+set.ID.String()
	}
	return &lifecycle.Failure{Summary: summary, Err: fmt.Errorf("%w\n\n%s", cause, aftermath)}
}

// UnlessGone drops the error for a set that does not exist.
func UnlessGone(err error) error {
	if azure.IsNotFound(err) {
		return nil
	}
	return err
}

// AreKnown reports whether all of the named arguments are known.
func AreKnown(value cty.Value, names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !value.GetAttr(name).IsWhollyKnown() })
}

// WarnOfAssumed names the secrets that an import or a move takes on trust.
func WarnOfAssumed(call *lifecycle.Call, name string, assumed []string) {
	if len(assumed) > 0 {
		call.Warn(name+": values that Azure does not return are taken to be as configured",
			"These go into the state and are not sent to Azure: %s. To send one, change it after this apply.", words.List(assumed))
	}
}
