package extension

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/driver"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/scaleset"
)

// memory is the private state of an extension resource.
type memory struct {
	// Unfinished is true after an apply that stopped short. It may have changed only secrets, which no instance shows.
	Unfinished bool `json:"unfinished,omitempty"`
	// Arrived is true from an import or a move until the first update.
	Arrived bool `json:"arrived,omitempty"`
	// Imported is true until the first update, which takes the configured secrets to be those in Azure.
	Imported bool `json:"imported,omitempty"`
	// Moved is true while instances lack what its former manager put in the model. A move or an import touches no instance, so the first update delivers it.
	Moved bool `json:"moved,omitempty"`
	// Borrowed is true if a fleet's state has the secrets of a failed change only so that they can be removed.
	Borrowed bool `json:"borrowed,omitempty"`
	// Sets are the IDs of the sets on which a fleet's extension is ours.
	Sets []string `json:"sets,omitempty"`
	// Histories are by the ID of the set, in lower case.
	Histories map[string]driver.History `json:"histories,omitempty"`
	// Proved is the fingerprint of the last configuration that reached every instance.
	Proved string `json:"proved,omitempty"`
}

// recall takes a state without its private part for unfinished. Terraform drops that when the provider dies in an update.
func recall(state lifecycle.State) (memory, error) {
	known, err := lifecycle.Recall[memory](state)
	if state.Exists() && !lifecycle.Remembers(state) {
		known.Unfinished = true
		if state.Value.Type().HasAttribute(setsAttribute) {
			known.Sets = setsIn(state.Value)
		}
	}
	return known, err
}

func (m memory) state(value cty.Value, isBehind bool) lifecycle.State {
	return lifecycle.State{Value: driver.WithStatus(value, m.Unfinished || isBehind, m.isPaused()), Private: lifecycle.Remember(m)}
}

func (m memory) history(set *scaleset.Set) driver.History {
	return m.Histories[strings.ToLower(set.ID.String())]
}

func (m *memory) remember(id string, history driver.History) {
	if m.Histories == nil {
		m.Histories = map[string]driver.History{}
	}
	m.Histories[strings.ToLower(id)] = history
}

func (m *memory) forget(id string) {
	m.Sets = without(m.Sets, id)
	delete(m.Histories, strings.ToLower(id))
}

func (m memory) pauses() (pauses []*delivery.Pause) {
	for _, history := range m.Histories {
		if history.Pause != nil {
			pauses = append(pauses, history.Pause)
		}
	}
	return pauses
}

func (m memory) isPaused() bool { return m.pauses() != nil }

// staysPaused reports whether a policy keeps a paused change where it is on every set.
func (m memory) staysPaused(policy rollout.Policy) bool {
	return !slices.ContainsFunc(m.pauses(), func(pause *delivery.Pause) bool { return !pause.Holds(policy) })
}
