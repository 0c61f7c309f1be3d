package set

import (
	"fmt"
	"strings"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/coord"
	"github.com/azscale/azscale/internal/lifecycle"
)

// A set is read, changed and deleted by the ID in its state, and created in the provider's subscription.
// Where the two differ, a replacement would move it.

// isElsewhere reports whether a state's set is outside the provider's subscription.
func isElsewhere(call *lifecycle.Call, id azure.ID) bool {
	return call.Azure != nil && !strings.EqualFold(id.Subscription, call.Azure.SubscriptionID())
}

// noteWhereabouts keeps the ID of a set that is elsewhere for the plan of a creation, which is how Terraform
// asks about a set that is tainted or named in -replace.
func noteWhereabouts(call *lifecycle.Call, id azure.ID) {
	if isElsewhere(call, id) {
		call.Coordinator.Note(azure.ScaleSetID(call.Azure.SubscriptionID(), id.ResourceGroup, id.Name).String(), coord.StateID, id.String())
	}
}

func warnOfSubscription(call *lifecycle.Call, id azure.ID) {
	call.Warn(id.Name+" is not in the provider's subscription",
		"The state has it in %s, and the provider is set to %s. It is changed where it is, and cannot be replaced until the provider's subscription_id agrees.",
		id.Subscription, call.Azure.SubscriptionID())
}

func refuseToMove(call *lifecycle.Call, id azure.ID) error {
	return &lifecycle.Failure{Summary: id.Name + " would move to another subscription", Err: fmt.Errorf(
		"the state has it in %s, and the provider is set to %s, so replacing it would delete it in the first and create it in the second. "+
			"Correct the provider's subscription_id. To move the set on purpose, destroy it in one apply and create it in the next",
		id.Subscription, call.Azure.SubscriptionID())}
}
