package rollout

import (
	"maps"
	"time"
)

// WriteTime is how long after [Change.Written] the change's writes are taken to go on.
const WriteTime = 5 * time.Minute

// Change describes what has been written to a set's model and must now reach its instances.
type Change struct {
	Needs Need
	// Hidden is true when Azure may call an instance current that lacks the change, as it may for secrets.
	Hidden bool
	// Resumed is true when an earlier run may have done part of the work.
	Resumed bool
	// Released is true when that run ended as its settings asked, so that what happened since is no failure of this one.
	Released bool
	// Overtakes is true when a run for an earlier change may only just have restarted instances.
	Overtakes bool
	// MayBeDrained is true when an earlier run may have been stopped between an instance's two hooks.
	MayBeDrained bool
	// ChecksSizes fails a rollout that leaves an instance with a smaller data disk than the model's.
	ChecksSizes bool
	// Written is Azure's time just before the model was written, zero when unknown.
	Written time.Time
	// Complete is Azure's time at which the model was seen to hold all of the change, zero when unknown.
	// A [Surge] tells by it which instances an earlier run has added.
	Complete time.Time
	// DisksFrom, if set, is Azure's time from which an OS disk holds what only a reimage delivers.
	DisksFrom time.Time
	OnUnknown OnUnknown
	// Extensions names those that the change writes. Their failure fails the gate, even if they failed before.
	Extensions []string
	// Span is for a [Surge]. SpanIsNew is true if this run has stored it, so that no earlier one has added to its start.
	Span      Span
	SpanIsNew bool

	facts map[string]Fact
}

// OnUnknown says what becomes of an instance of which Azure does not show whether it has been reimaged.
type OnUnknown int

const (
	// Redo reimages it. That is for a run which knows that the change is unfinished.
	Redo OnUnknown = iota
	// RedoStale reimages it if it is stale, unless its upgrade brings a new disk anyway.
	RedoStale
	// KeepDisks never wipes a disk on a guess.
	KeepDisks
)

// Fact is something that was known of an instance before the rollout began, and that a later look cannot show.
type Fact uint8

const (
	// WasDown was not serving before the model was written.
	WasDown Fact = 1 << iota
	// Born was created from the new model.
	Born
	// Current has the change, although a later write may mark it stale.
	Current
	// Behind lacks something else that is configured, as after an earlier change.
	Behind
	// Tried has the extensions as the model is to have them, from an earlier run.
	Tried
	// Exempt is no concern of the change: in a rollback, one that never took the failed model.
	Exempt
	// Paused lies beyond stop_at.
	Paused
	// Felled went down while an earlier run was delivering this same configuration.
	Felled
)

// With returns the change with a fact recorded of those instances.
func (c Change) With(fact Fact, ids ...string) Change {
	facts := make(map[string]Fact, len(c.facts)+len(ids))
	maps.Copy(facts, c.facts)
	for _, id := range ids {
		facts[id] |= fact
	}
	c.facts = facts
	return c
}

// Without returns the change with a fact recorded of no instance.
func (c Change) Without(fact Fact) Change {
	c.facts = maps.Clone(c.facts)
	for id := range c.facts {
		c.facts[id] &^= fact
	}
	return c
}

// Knows reports whether any of the facts is recorded of an instance.
func (c Change) Knows(id string, facts Fact) bool { return c.facts[id]&facts != 0 }

// IsOlder reports whether Azure's stamps show that an instance was there before the model was written.
func (c Change) IsOlder(instance Instance) bool {
	earlier := func(stamp time.Time) bool { return !stamp.IsZero() && stamp.Before(c.Written) }
	return earlier(instance.Created) || earlier(instance.DiskTime)
}

// mayHaveCrossedWrite reports whether an instance was created so near the write that it may have the old model, which Azure would not show.
func (c Change) mayHaveCrossedWrite(instance Instance) bool {
	return c.Hidden && !instance.Created.Before(c.Written) && instance.Created.Before(c.Written.Add(WriteTime))
}

// bornSince reports whether Azure's stamps show that an instance was created with all of the change.
func (c Change) bornSince(instance Instance) bool {
	return !c.Complete.IsZero() && instance.Created.After(c.Complete)
}
