package resources

import (
	"context"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/scaleset"
)

var errSurgeNeedsManualMode = errors.New(`rollout.max_surge must be "0" unless the upgrade mode is Manual: in the other modes Azure moves the instances. ` +
	"Rolling mode has a surge of its own, rolling_upgrade_policy.maximum_surge_instances_enabled")

// earlierSpan is that of a surge which was stopped on the way, or zero.
func (i *intent) earlierSpan() rollout.Span { return i.known.unfinished(i.model).Span }

// continuesSurge reports whether an earlier surge can go on as it was begun.
func (i *intent) continuesSurge() bool {
	sameCount := i.WithCountOf(i.before, i.after).RawEquals(i.before)
	return i.earlierSpan() != rollout.Span{} && i.resumes() && i.policy.Surges(i.revision.Needs) && sameCount
}

// abandonsSurge reports whether the set may still hold the extra instances of a surge that will not go on.
func (i *intent) abandonsSurge() bool {
	return !i.continuesSurge() && i.earlierSpan().Holds(i.model.Capacity())
}

// chooseSpan puts in the revision what a later run needs to bring the capacity back.
func (i *intent) chooseSpan() {
	switch {
	case i.continuesSurge():
	case !i.policy.Surges(i.revision.Needs):
		i.revision.Span = rollout.Span{}
	default:
		i.revision.Span = i.policy.Span(fields.Capacity(i.future))
	}
}

// afterTrimming returns the set to the capacity at which the abandoned surge began, and surveys it again.
func (i *intent) afterTrimming(ctx context.Context, set *scaleset.Set, before cty.Value) (*intent, error) {
	if err := set.Trim(ctx, i.earlierSpan(), i.policy); err != nil {
		return nil, fmt.Errorf("scale set %s: deleting the extra instances of an earlier surge: %w", set.ID, err)
	}
	return i.survey(ctx, set, i.known, before, i.after)
}

// keepsSpan reports whether a surge that ended with this error may have left extra instances.
func keepsSpan(err error) bool {
	failure, ok := errors.AsType[*rollout.Failure](err)
	return !ok || failure.Surplus
}

func (i *intent) trimming() []string {
	if extra := i.model.Capacity() - i.earlierSpan().Start; i.abandonsSurge() && extra > 0 {
		return []string{fmt.Sprintf("An unfinished surge has left %s too many, to be deleted first.", scaleset.Count(extra))}
	}
	return nil
}

func bySurge(policy rollout.Policy, span rollout.Span) string {
	pace := "Instances are replaced"
	if extra := min(span.Peak, policy.Span(span.Start).Peak) - span.Start; extra > 0 {
		pace += fmt.Sprintf(", with at most %d extra at a time", extra)
	}
	return fmt.Sprintf("%s: an old one is deleted when a new one has stayed healthy for %s. "+
		"They get new names and addresses, and lose their data disks.", pace, policy.MinHealthyTime)
}
