package progress

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/azscale/azscale/internal/rollout"
)

// Entry is what is told of an event, and one line of the progress file. docs/guides/json.md describes its fields.
// It leaves out errors and what instances and hooks have printed, which may hold anything.
type Entry struct {
	// Time is the computer's. Every span is by the driver's clock, which runs faster against a sandbox.
	Time     time.Time `json:"time"`
	Kind     Kind      `json:"event"`
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Rollback bool      `json:"rollback,omitempty"`
	Stage    int       `json:"stage,omitempty"`
	Stages   int       `json:"stages,omitempty"`
	Done     int       `json:"done"`
	Total    int       `json:"total"`
	// Instances lists those that are under way or have failed.
	Instances map[rollout.Phase][]string `json:"instances,omitempty"`
	Awaits    rollout.Wait               `json:"waits_for,omitempty"`
	Detail    string                     `json:"detail,omitempty"`
	Checks    []Check                    `json:"checks,omitempty"`
	Failed    bool                       `json:"failed,omitempty"`
	Outcome   Outcome                    `json:"outcome,omitempty"`
	Times
}

// Times are the parts of an entry that change although nothing happens.
type Times struct {
	Elapsed  Seconds `json:"elapsed_seconds"`
	BakeLeft Seconds `json:"bake_seconds_left,omitempty"`
	// Left is an estimate, and zero while there is none. LeastLeft is what the bakes alone will take.
	Left      Seconds `json:"seconds_left,omitempty"`
	LeastLeft Seconds `json:"least_seconds_left,omitempty"`
}

// Check is the latest answer of one of the user's checks.
type Check struct {
	Name    string          `json:"name"`
	Finding rollout.Finding `json:"finding"`
	Detail  string          `json:"detail,omitempty"`
}

func (c Check) String() string {
	verb := map[rollout.Finding]string{rollout.Passes: "passes", rollout.Fails: "fails"}[c.Finding]
	return strings.TrimSuffix(fmt.Sprintf("%s %s: %s", c.Name, cmp.Or(verb, string(c.Finding)), c.Detail), ": ")
}

// concerns are the checks that hold the run up. One that cannot tell is usual early in a stage, and does so only at its end.
func (e Entry) concerns() []Check {
	return slices.DeleteFunc(slices.Clone(e.Checks), func(c Check) bool {
		return c.Finding == rollout.Passes || (c.Finding == rollout.CannotTell && e.Awaits != rollout.ForChecks && !e.Failed)
	})
}

// Verdicts remembers what has been told of a run's checks.
type Verdicts map[string]rollout.Finding

// News lists the entry's checks that pass or hold the run up, unless that was the last thing told of them.
func (v Verdicts) News(e Entry) (news []Check) {
	for _, check := range e.Checks {
		if v[check.Name] != check.Finding && (check.Finding == rollout.Passes || slices.Contains(e.concerns(), check)) {
			v[check.Name], news = check.Finding, append(news, check)
		}
	}
	return news
}

// Seconds is a span of time.
type Seconds int

func secondsOf(span time.Duration) Seconds {
	return Seconds(max(0, span.Round(time.Second)/time.Second))
}

// String is in whole minutes from two on, since a finer figure would claim too much.
func (s Seconds) String() string {
	switch minutes := int(s+30) / 60; {
	case s < 120:
		return fmt.Sprintf("%ds", int(s))
	case minutes < 60:
		return fmt.Sprintf("%dm", minutes)
	default:
		return fmt.Sprintf("%dh%02dm", minutes/60, minutes%60)
	}
}

// String is the entry in one short line, without its name.
func (e Entry) String() string {
	var count, concern string
	if e.Total > 0 && e.Outcome != RolledBack {
		count = fmt.Sprintf("%d of %d done", e.Done, e.Total)
	}
	if e.Kind == Ended {
		return join(fmt.Sprintf("%s after %s", e.Outcome, e.Elapsed), count)
	}
	if concerns := e.concerns(); len(concerns) > 0 {
		concern = "; " + concerns[0].String()
	}
	return join(e.Place(), count, e.Activity(), e.Outlook()) + concern
}

// Place words the stage. It is empty if there is none.
func (e Entry) Place() string {
	var back, stage string
	if e.Rollback {
		back = "rolling back"
	}
	if e.Stage > 0 {
		stage = fmt.Sprintf("stage %d of %d", e.Stage, e.Stages)
	}
	return join(back, stage)
}

// Activity words what the run is waiting for.
func (e Entry) Activity() string {
	switch {
	case e.Failed:
		return "failed"
	case e.Awaits == rollout.ForBake:
		return "baking for " + e.BakeLeft.String() + " more"
	case e.Awaits == rollout.ForHook:
		return "waiting for a hook"
	case e.Awaits == ForPool && e.Kind == Progressed, e.Awaits == "":
		return e.Detail
	default:
		return "waiting for " + cmp.Or(e.Detail, string(e.Awaits))
	}
}

// Outlook words the time left. It is empty if nothing is known.
func (e Entry) Outlook() string {
	switch {
	case e.Left > 0:
		return "about " + e.Left.String() + " left"
	case e.LeastLeft > 0:
		return "at least " + e.LeastLeft.String() + " left"
	default:
		return ""
	}
}

// Milestone is equal for entries that differ only in how far a stage has got.
func (e Entry) Milestone() string {
	awaits := e.Awaits
	if awaits == rollout.ForHook {
		awaits = rollout.ForInstances
	}
	milestone := fmt.Sprintln(e.Kind, e.Rollback, e.Stage, awaits, e.Detail, e.Failed)
	for _, check := range e.concerns() {
		milestone += fmt.Sprintln(check.Name, check.Finding)
	}
	return milestone
}

func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}
