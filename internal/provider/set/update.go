package set

import (
	"cmp"
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/driver"
	"github.com/azscale/azscale/internal/rollout"
)

// Update writes the model and takes it to the instances. Its state says what Azure then holds.
func (s Resource) Update(ctx context.Context, call *lifecycle.Call, prior lifecycle.State, planned cty.Value) (lifecycle.State, error) {
	r, known, err := s.open(call, prior)
	if err != nil {
		return lifecycle.State{}, err
	}
	before, _ := s.inherit(prior.Value, planned, known)
	if err := startUnrefreshed(ctx, new(lifecycle.Call), r.Set, &known, prior.Value); err != nil {
		return lifecycle.State{}, err
	}
	goal, block := s.goal(before, planned, known), driver.BlockOf(call, s.Table, planned)
	goal.Stored = prior.Value
	request := s.request(block, goal, known)
	outcome, err := block.Run(ctx, r, request)
	if outcome.Kind == delivery.NotStarted {
		return lifecycle.State{}, err
	}
	if known.Arrival != "" && driver.StatusOf(before) == driver.Complete && known.Baseline != nil && !known.Baseline.Lagging {
		known.Proved = delivery.Fingerprint(s.Table, before)
	}
	wasHeld := known.Held != ""
	known = known.after(outcome, block.Policy)
	value := s.valueAfter(goal, outcome)
	switch isDelivered := outcome.Kind == delivery.Delivered; {
	case isDelivered && known.Held == "":
		known.Proved = delivery.Fingerprint(s.Table, value)
	case isDelivered && wasHeld && known.Pause == nil:
		// It may have reverted a change that was held back, and has proved nothing.
	case !request.IsRevert && known.Proved == delivery.Fingerprint(s.Table, planned):
		// It is putting back what had drifted. Going on with that is no revert.
		known.Proved = ""
	}
	if known.Attempted = ""; known.Pending != "" && outcome.Undo == nil {
		known.Attempted = delivery.Fingerprint(s.Table, planned)
	}
	state := known.state(driver.WithStatus(value, known.Pending != "", known.Pause.Holds(block.Policy)))
	if promised := planned.GetAttr(revisionAttribute); promised.IsKnown() && err == nil {
		// Terraform holds an apply to its plan. The next refresh corrects what that could not know.
		state.Value = fields.With(state.Value, revisionAttribute, promised)
	}
	return state, err
}

// after is the memory of a set on which a run has started.
func (m memory) after(outcome delivery.Outcome, policy rollout.Policy) memory {
	last := outcome.Last()
	m.Arrival, m.ByIdentity, m.Lost, m.Unsaved, m.Pause = "", false, nil, false, outcome.Pause()
	switch held := m.Held; outcome.Kind {
	case delivery.Delivered:
		m.Record = m.Finish(last.Plan.Completed(last.Model), last.Plan.IsHeld() || m.Pause != nil)
	case delivery.RolledBack:
		// Instances that were created with the failed change keep it until the settings allow a reimage.
		m.Record = m.Finish(last.Plan.Revision, last.Plan.IsHeld() && len(last.Report.Left()) > 0)
		m.Held = cmp.Or(m.Held, held)
	default:
		m.Record = m.Begin(last.Begun())
		m.Spared = last.Spared()
	}
	if m.HeldUnder = ""; m.Held != "" {
		m.HeldUnder = holdingSettings(policy)
	}
	m.Baseline = outcome.Baseline(m.Unfinished(last.Model.Revision))
	return m
}

func (s Resource) valueAfter(goal delivery.Update, outcome delivery.Outcome) cty.Value {
	last := outcome.Last()
	if outcome.IsWritten && (outcome.Undo == nil || !outcome.Undo.IsWritten) {
		// If a rollback's write has failed, either model may be in Azure. With the state on the failed one, reverting the configuration is a change.
		return s.Settle(last.Model.Doc, goal.After)
	}
	value := goal.Restored()
	switch capacity := outcome.Model.Capacity(); {
	case outcome.IsWritten || !goal.ChangesCount() || (!outcome.IsUnread && capacity == fields.Capacity(outcome.Plan.Future)):
	case !outcome.IsUnread && (outcome.OwesCount || capacity == outcome.Plan.Snapshot.Model.Capacity()):
		value = s.WithCountOf(value, goal.Before)
	default:
		// It may have been stored. With no count in the state, the next plan sends whichever is configured.
		value = s.WithoutCount(value)
	}
	if last.IsWritten {
		return s.Refresh(last.Model.Doc, value)
	}
	return value
}
