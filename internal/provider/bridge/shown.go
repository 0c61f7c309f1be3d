package bridge

import (
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/lifecycle"
)

// Terraform takes a plan that is spelled otherwise than the configuration only with the flag that azurerm's SDK
// sets on every answer. The flag turns its checks into log lines, so it goes only with such a plan and its apply.

// meantKey is where the private state of such a plan carries the value that is to be applied. No state keeps it.
const meantKey = "azscale-meant"

// show puts a plan in the answer.
func (r resource) show(w *wire, plan lifecycle.Plan, resp *tfprotov6.PlanResourceChangeResponse) {
	resp.PlannedState, resp.RequiresReplace = w.encode(plan.Shown), topPaths(plan.Replace)
	if plan.Private != nil {
		resp.PlannedPrivate = w.encodePrivate(lifecycle.State{Private: plan.Private})
	}
	if !plan.Respell {
		return
	}
	meant := r.definition.WithoutWriteOnly(plan.Value)
	if plan.Shown.RawEquals(meant) {
		return
	}
	keys := privateKeys(resp.PlannedPrivate)
	keys[meantKey] = w.encode(meant).MsgPack
	private, err := json.Marshal(keys)
	w.fail(err)
	resp.PlannedPrivate = private
	resp.UnsafeToUseLegacyTypeSystem = true //nolint:staticcheck // See above.
}

// meant is the planned state to apply, and whether Terraform was shown another.
func (w *wire) meant(req *tfprotov6.ApplyResourceChangeRequest) (planned cty.Value, respelled bool) {
	planned = w.decode(req.PlannedState)
	// Under -replace, the private state of the update that Terraform set aside comes with the deletion.
	if meant, found := privateKeys(req.PlannedPrivate)[meantKey]; found && !planned.IsNull() {
		return w.decode(&tfprotov6.DynamicValue{MsgPack: meant}), true
	}
	return planned, false
}
