package set

import (
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/driver"
	"github.com/azscale/azscale/internal/revision"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/scaleset"
	"github.com/azscale/azscale/internal/vmss"
	"github.com/azscale/azscale/internal/words"
)

// arrival is how a state came to azscale, until its first update.
type arrival string

const (
	// moved state may list extensions, tags and identities that are not ours.
	moved arrival = "moved"
	// imported state is like moved state, and lacks what Azure never returns.
	imported arrival = "imported"
)

// memory is a scale set's private state.
type memory struct {
	revision.Record
	Arrival arrival `json:"arrival,omitempty"`
	// ByIdentity is true if it came by an import block that gave its identity.
	ByIdentity bool `json:"by_identity,omitempty"`
	// Lost holds the keys of the secrets that a moved state may lack.
	Lost []string `json:"lost,omitempty"`
	driver.History
	// Proved is the fingerprint of the last configuration that reached every instance.
	Proved string `json:"proved,omitempty"`
	// Attempted is that of the configuration whose revision is pending.
	Attempted string `json:"attempted,omitempty"`
	// HeldUnder are the settings that held a change back. They may be the provider's, whose change makes no diff.
	HeldUnder string `json:"held_under,omitempty"`

	// wasDropped is true if the state came without its private part. Terraform drops that when the provider dies in an update.
	wasDropped bool
}

// The revision attribute repeats, where Terraform keeps it, what a dropped memory cannot do without:
// the finished revision, after adoptedPrefix until a set that has arrived has had its first update.
// The proved attribute does so for Proved. Only a refresh changes it, so that it shows in no plan.
const (
	revisionAttribute = "rollout_revision"
	provedAttribute   = "rollout_proved"
	adoptedPrefix     = "adopted:"
)

func recall(state lifecycle.State) (memory, error) {
	known, err := lifecycle.Recall[memory](state)
	known.wasDropped = known.Key == nil && known.Arrival == ""
	if known.wasDropped {
		known.Proved = fields.Text(state.Value, provedAttribute)
	}
	if known.wasDropped && strings.HasPrefix(fields.Text(state.Value, revisionAttribute), adoptedPrefix) {
		known.Arrival, known.Unsaved = imported, true
	}
	return known, err
}

func (m memory) state(value cty.Value) lifecycle.State {
	finished := m.Finished
	if m.Arrival != "" {
		finished = adoptedPrefix + finished
	}
	return lifecycle.State{Value: fields.With(value, revisionAttribute, cty.StringVal(finished)), Private: lifecycle.Remember(m)}
}

func holdingSettings(policy rollout.Policy) string {
	return fmt.Sprint(policy.Enabled, " ", policy.Reimage)
}

// start begins the memory of a set that has been imported or moved, or whose memory was dropped.
func (m *memory) start(call *lifecycle.Call, set *scaleset.Set, snapshot vmss.Snapshot, state cty.Value) {
	tag := snapshot.Model.Revision
	m.Key, m.Unsaved = revision.NewKey(), m.Arrival != ""
	if m.wasDropped {
		if m.Finished = strings.TrimPrefix(fields.Text(state, revisionAttribute), adoptedPrefix); m.Finished == tag.ID {
			m.Record = m.Finish(tag, tag.Held || driver.StatusOf(state) == driver.Paused)
		}
		if driver.StatusOf(state) == driver.Paused {
			m.Pause = &delivery.Pause{StopAt: tag.StopAt}
		}
		return
	}
	// This state did not begin the set's revision, unless an earlier try at this very takeover did and can be seen not to have ended.
	if isOurs := tag.First && delivery.IsSeenUnfinished(tag, snapshot); !isOurs || tag.Held {
		m.Record = m.Finish(tag, isOurs)
		warnOfBacklog(call, set, snapshot)
	}
}

// mendLostTag settles what is owed when nothing says any more what the last change needed.
func (m *memory) mendLostTag(call *lifecycle.Call, set *scaleset.Set, snapshot vmss.Snapshot) {
	m.Finished = ""
	outlook := "No instance is stale."
	switch stale := snapshot.IDs(func(i vmss.Instance) bool { return i.Stale && i.IsMovable() }); {
	case m.Held != "":
		// A revision that only upgrades would take its place, and lose what it needs.
		outlook = "The state still has the change that is paused or held back."
	case len(stale) > 0:
		m.Record = m.Begin(revision.Revision{ID: revision.NewID(), Time: snapshot.Model.Time, Needs: rollout.Upgrade})
		outlook = "The next apply upgrades " + words.Instances(stale) + "."
	}
	call.Warn(set.ID.Name+": the "+fields.RevisionTag+" tag has been removed",
		"It told azscale what an unfinished rollout still needed. %s None is reimaged on a guess: if a change of custom data, "+
			"a password or an SSH key was under way, run `azscale upgrade --reimage always %s`.", outlook, set.ID)
}
