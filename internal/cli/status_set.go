package cli

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/azscale/azscale/internal/cli/display"
	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/revision"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/scaleset"
	"github.com/azscale/azscale/internal/vmss"
	"github.com/azscale/azscale/internal/words"
)

// setStatus is a scale set as status shows it.
type setStatus struct {
	ID            string `json:"id"`
	ResourceGroup string `json:"resource_group"`
	Name          string `json:"name"`
	Orchestration string `json:"orchestration"`
	UpgradeMode   string `json:"upgrade_mode"`
	Size          string `json:"size"`
	Image         string `json:"image"`
	HealthSource  bool   `json:"health_source"`
	// Inferred is true if Azure does not say which instances are current, so only visible differences count.
	Inferred  bool             `json:"inferred"`
	Serving   int              `json:"serving"`
	Stale     int              `json:"stale"`
	Instances []instanceStatus `json:"instances"`
	// Rollout is nil unless one is under way or unfinished.
	Rollout *rolloutStatus `json:"rollout,omitempty"`
	// Error is set if the instances could not be read.
	Error string `json:"error,omitempty"`

	source            *scaleset.Set
	revision          revision.Revision
	isChangedSinceTag bool
	isBySurge         bool
}

type instanceStatus struct {
	ID        string            `json:"id"`
	Zone      string            `json:"zone"`
	Health    rollout.Condition `json:"health"`
	Detail    string            `json:"detail"`
	Current   bool              `json:"current"`
	Differs   []string          `json:"differs"`
	Protected bool              `json:"protected"`
}

// statusOf describes a look at a set. wasRolling is true if the look before showed a rollout.
func statusOf(source *scaleset.Set, snapshot vmss.Snapshot, wasRolling bool) setStatus {
	id, model := source.ID, snapshot.Model
	set := setStatus{
		ID: id.String(), ResourceGroup: id.ResourceGroup, Name: id.Name,
		Orchestration: "Uniform", UpgradeMode: cmp.Or(model.Doc.Text(fields.UpgradeModePath), "Manual"),
		Size: model.Doc.Text(fields.SizePath), HealthSource: model.Traits().HealthSource,
		Inferred: snapshot.StalenessInferred, Instances: []instanceStatus{},
		source: source, revision: model.Revision, isChangedSinceTag: delivery.IsChangedSinceTag(model), isBySurge: bySurge(model),
	}
	if fields.IsFlexible(model.Doc) {
		set.Orchestration = "Flexible"
	}
	if image := model.Doc.Object(fields.ImagePath); image != nil {
		set.Image = vmss.ImageName(image)
	}
	// Azure calls an instance current between its upgrade and the reimage that new custom data needs.
	owed := delivery.Backlog(snapshot).Change
	for _, instance := range snapshot.Instances {
		status := instanceStatus{
			ID: instance.ID, Zone: instance.Zone, Health: instance.Condition, Detail: instance.Detail,
			Current: !instance.Stale, Differs: orEmpty(instance.Differs), Protected: instance.Protected,
		}
		if owed.Reimages(instance.Instance, rollout.Evidence{}) {
			status.Current, status.Differs = false, append(status.Differs, "OS disk (awaits a reimage)")
		}
		if !status.Current {
			set.Stale++
		}
		if instance.Condition.Serving() {
			set.Serving++
		}
		set.Instances = append(set.Instances, status)
	}
	set.Rollout = rolloutOf(set, snapshot, wasRolling)
	return set
}

func (s setStatus) show(screen display.Screen) {
	facts := slices.DeleteFunc([]string{s.Orchestration, s.UpgradeMode + " upgrades", s.Size, s.Image}, func(fact string) bool { return fact == "" })
	fmt.Fprintf(screen, "%s  %s\n", screen.Paint(display.Strong, s.ResourceGroup+"/"+s.Name), screen.Paint(display.Faint, strings.Join(facts, ", ")))
	all := len(s.Instances)
	switch {
	case s.Error != "":
		screen.Say(display.Bad, "  Its instances could not be read.")
		return
	case all == 0:
		screen.Say(display.Normal, "  No instances.")
		return
	}

	rows := make([][]display.Cell, all)
	for i, instance := range s.Instances {
		rows[i] = instance.row(s.HealthSource)
	}
	screen.Table([]string{"ID", "ZONE", "HEALTH", "MODEL", "NOTES"}, rows)
	screen.Say(display.Normal, "  %d of %d serving, %d stale.", s.Serving, all, s.Stale)
	switch span := s.revision.Span; {
	case s.Stale > 0 && s.isBySurge:
		screen.Say(display.Caution, "  The latest change goes by surge, from %s to at most %d and back.", words.Count(span.Start), span.Peak)
	case s.Stale > 0 && s.revision.Rollback && !s.isChangedSinceTag && s.Rollout == nil:
		screen.Say(display.Faint, "  The latest change was rolled back. Azure calls even those that it never reached stale.")
	}
	if s.Rollout != nil {
		s.Rollout.show(screen)
	}
	if !s.HealthSource {
		screen.Say(display.Faint, "  No probe or health extension: a running instance counts as serving.")
	}
	if s.Inferred {
		screen.Say(display.Faint, "  Azure does not say which are current: only differences that show count.")
	}
}

// bySurge reports whether what is left to deliver was to go with extra instances. A rollback has such a span too, but
// leaves instances stale that need nothing. After a later change, only an extra instance tells of the surge.
func bySurge(model vmss.Model) bool {
	tag, capacity := model.Revision, model.Capacity()
	return tag.HasSurged() && !tag.Rollback && (!delivery.IsChangedSinceTag(model) || (capacity > tag.Span.Start && tag.Span.Holds(capacity)))
}

// widestDetail keeps an extension's output from flooding the table. JSON has all of it.
const widestDetail = 120

func (i instanceStatus) row(healthSource bool) []display.Cell {
	health := display.Cell{Tone: display.Bad, Text: string(i.Health)}
	switch {
	case i.Health == rollout.Healthy && !healthSource:
		health = display.Cell{Text: "running"}
	case i.Health == rollout.Healthy:
		health.Tone = display.Good
	case i.Health != rollout.Unhealthy && i.Health != rollout.Failed:
		health.Tone = display.Caution
	}

	model, notes := display.Cell{Tone: display.Good, Text: "current"}, []string(nil)
	if !i.Current {
		model = display.Cell{Tone: display.Caution, Text: "stale"}
		notes = []string{"no difference that Azure shows"}
	}
	if !i.Current && len(i.Differs) > 0 {
		notes = []string{"differs in " + strings.Join(i.Differs, ", ")}
	}
	if i.Protected {
		notes = append(notes, "protected")
	}
	if repeatsHealth := strings.EqualFold(path.Base(i.Detail), string(i.Health)); i.Detail != "" && !repeatsHealth {
		notes = append(notes, fmt.Sprintf("%.*s", widestDetail, i.Detail))
	}
	return []display.Cell{{Text: i.ID}, {Text: cmp.Or(i.Zone, "-")}, health, model, {Text: strings.Join(notes, "; ")}}
}
