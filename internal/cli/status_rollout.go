package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/azscale/azscale/internal/cli/display"
	"github.com/azscale/azscale/internal/progress"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
	"github.com/azscale/azscale/internal/words"
)

// lately is how long an operation on an instance counts as the sign of a rollout, where no tag tells of one.
const lately = 15 * time.Minute

// lull is how long a watch waits after the last operation. Azure can call an instance current between two.
const lull = 2 * time.Minute

// longestRollout is how long after its tag an operation on a set with no stale instance is taken for its last.
const longestRollout = 24 * time.Hour

// rolloutState is as much as Azure shows. A run keeps its stages and bakes to itself.
type rolloutState string

const (
	// working has Azure changing instances now.
	working rolloutState = "working"
	// waiting has work left and none going on: a run is proving or baking, or there is no run.
	waiting rolloutState = "waiting"
	// paused has reached its stop_at.
	paused rolloutState = "paused"
)

// rolloutStatus is a change that has not reached all of a set.
type rolloutStatus struct {
	State    rolloutState `json:"state"`
	Rollback bool         `json:"rollback"`
	// Done of Total have the change. Protected and stopped instances that lack it count in neither.
	Done     int      `json:"done"`
	Total    int      `json:"total"`
	Changing []string `json:"changing"`
	// Down have the change and do not serve.
	Down []string `json:"not_serving"`
	// Revision, Started and StopAt are from the set's tag, if that stands for the change.
	Revision     string    `json:"revision,omitempty"`
	Started      time.Time `json:"started,omitzero"`
	StopAt       string    `json:"stop_at,omitempty"`
	LastActivity time.Time `json:"last_activity,omitzero"`

	quietFor time.Duration
}

// rolloutOf finds a rollout in a look at a set, or returns nil. wasSeen is true if the look before showed one.
func rolloutOf(set setStatus, snapshot vmss.Snapshot, wasSeen bool) *rolloutStatus {
	r, tag := &rolloutStatus{Changing: []string{}, Down: []string{}}, snapshot.Model.Revision
	isTagged := tag.Needs != 0 && !tag.Held && !set.isChangedSinceTag
	if isTagged {
		r.Revision, r.Started, r.LastActivity, r.Rollback, r.StopAt = tag.ID, tag.Time, tag.Time, tag.Rollback, tag.StopAt
	}
	r.count(set, snapshot)
	r.quietFor = snapshot.Time.Sub(r.LastActivity)
	lacking, isRecent := r.Total-r.Done, !r.LastActivity.IsZero() && r.quietFor < lately
	isSurging := isTagged && tag.HasSurged() && len(set.Instances)+snapshot.Leaving > tag.Span.Start && tag.Span.Holds(snapshot.Model.Capacity())
	if isTagged && set.isBySurge && (isSurging || lacking > 0) {
		r.Total = min(r.Total, tag.Span.Start)
		r.Done = min(r.Done, r.Total)
	}
	// Without these, an operation on an instance is as likely a restart or a repair.
	isExpected := wasSeen || (isTagged && snapshot.Time.Sub(tag.Time) < longestRollout)
	isEnding := isExpected && isRecent
	switch {
	case len(r.Changing) > 0 && (isExpected || lacking > len(r.Changing)), isSurging && snapshot.Model.IsChanging():
		r.State = working
	case lacking > 0 && r.hasReachedStop(cmp.Or(tag.Span.Start, len(set.Instances))) && !isSurging:
		r.State = paused
	case lacking > 0 && (isTagged || wasSeen || isRecent), isEnding && (len(r.Down) > 0 || isSurging || (wasSeen && r.quietFor < lull)):
		r.State = waiting
	default:
		return nil
	}
	return r
}

func (r *rolloutStatus) count(set setStatus, snapshot vmss.Snapshot) {
	for i, instance := range snapshot.Instances {
		// A rollback leaves those stale that the failed change never reached.
		has := set.Instances[i].Current || (r.Rollback && len(set.Instances[i].Differs) == 0)
		if !has && !instance.IsMovable() {
			continue
		}
		r.Total++
		if instance.IsUpdating() || (instance.Condition == rollout.Busy && r.Revision != "" && set.revision.HasSurged()) {
			r.Changing = append(r.Changing, instance.ID)
			continue
		}
		if has {
			r.Done++
		}
		if !set.Instances[i].Current {
			continue
		}
		if instance.IsDown() {
			r.Down = append(r.Down, instance.ID)
		}
		// An autoscaler's newcomer is no sign of a rollout.
		isNewcomer := r.Revision == "" && instance.Created.After(snapshot.Model.ProfileTime())
		if at := instance.ProvisionedAt; at.After(r.LastActivity) && !isNewcomer {
			r.LastActivity = at
		}
	}
}

func (r *rolloutStatus) hasReachedStop(size int) bool {
	stop, err := rollout.ParseShare(r.StopAt)
	return err == nil && !r.Rollback && r.Done >= stop.Size(size) && len(r.Down) == 0
}

// String is the rollout in one line.
func (r *rolloutStatus) String() string {
	noun := "Rollout"
	if r.Rollback {
		noun = "Rollback"
	}
	text := fmt.Sprintf("%d of %d have the change", r.Done, r.Total)
	if r.Rollback {
		text = fmt.Sprintf("%d of %d are on the previous model", r.Done, r.Total)
	}
	if len(r.Changing) > 0 {
		text += "; Azure is changing " + words.Instances(r.Changing)
	}
	if len(r.Down) > 0 {
		text += "; not serving on it: " + words.Instances(r.Down)
	}
	switch r.State {
	case working:
		return fmt.Sprintf("%s under way: %s.", noun, text)
	case paused:
		return fmt.Sprintf("%s at its stop_at of %s: %s.", noun, r.StopAt, text)
	default:
		return fmt.Sprintf("%s unfinished: %s.", noun, text)
	}
}

func (r *rolloutStatus) show(screen display.Screen) {
	screen.Say(display.Caution, "  %s", r)
	switch r.State {
	case working:
	case paused:
		screen.Say(display.Faint, "  It is paused, or in its last bake. To go on, raise or remove stop_at and apply.")
	case waiting:
		if !r.LastActivity.IsZero() {
			screen.Say(display.Faint, "  Nothing has been changed for %s.", progress.Seconds(max(0, r.quietFor.Seconds())))
		}
		screen.Say(display.Faint, "  Azure does not show whether a run is waiting for health, a bake or a hook, or has stopped.")
		if r.Revision != "" {
			screen.Say(display.Faint, "  If no apply is running, the next one goes on from there.")
		} else {
			screen.Say(display.Faint, "  If no apply or upgrade is running, run it again to go on.")
		}
	}
}
