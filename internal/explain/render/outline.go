package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/azscale/azscale/internal/explain/finding"
)

// The limits that keep a report readable, and within the size of a comment on a pull request.
const (
	maxHeadlines = 10
	maxEntries   = 25
	maxLines     = 40
)

// section, entry and line are the shape that the formats for people share.
type (
	section struct {
		title   string
		entries []entry
	}
	entry struct {
		title string
		lines []line
	}
	line struct{ label, text string }
)

func headlines(report finding.Report) []string {
	switch all := report.Headlines; {
	case len(all) > maxHeadlines:
		return append(slices.Clone(all[:maxHeadlines]), rest(len(all)-maxHeadlines))
	case len(all) > 0:
		return all
	case report.Planned:
		return []string{"The plan replaces nothing, and no machine is disrupted or left stale."}
	default:
		return []string{"The configuration has no cycle. Give --plan to see what a change does to machines."}
	}
}

func rest(n int) string { return fmt.Sprintf("And %d more, which --format json lists.", n) }

func outline(report finding.Report) []section {
	sections := []section{
		{"Cycles", entries(report.Cycles, cycleEntry)},
		{"Impact", entries(alike(report.Impacts), impactEntry)},
		{"Causes", entries(report.Causes, causeEntry)},
		{"Hazards", entries(report.Hazards, hazardEntry)},
		{"Notes", entries(report.Notes, func(note string) entry { return entry{title: note} })},
	}
	return slices.DeleteFunc(sections, func(s section) bool { return len(s.entries) == 0 })
}

func entries[T any](findings []T, convert func(T) entry) []entry {
	var all []entry
	for _, found := range findings[:min(len(findings), maxEntries)] {
		all = append(all, convert(found))
	}
	if len(findings) > maxEntries {
		all = append(all, entry{title: rest(len(findings) - maxEntries)})
	}
	return all
}

func (e *entry) add(label, text string) { e.lines = append(e.lines, line{label, text}) }

// addAll keeps both ends of a chain that is too long to show.
func (e *entry) addAll(chain []line) {
	if len(chain) > maxLines {
		chain = slices.Concat(chain[:maxLines/2], []line{{"", rest(len(chain) - maxLines)}}, chain[len(chain)-maxLines/2:])
	}
	e.lines = append(e.lines, chain...)
}

func (e *entry) addFixes(fixes []finding.Fix) {
	for i, fix := range fixes {
		if i == 0 {
			e.add("", "Fix: "+fix.Summary)
		} else {
			e.add("", "Or: "+fix.Summary)
		}
	}
}

func cycleEntry(cycle finding.Cycle) entry {
	e := entry{title: "Through " + cycle.Links[0].From}
	var chain []line
	for _, link := range cycle.Links {
		chain = append(chain, line{link.String(), link.Text})
	}
	e.addAll(chain)
	e.addFixes(cycle.Fixes)
	return e
}

// alike groups the instances of one block to which the same thing happens.
func alike(impacts []finding.Impact) [][]finding.Impact {
	var groups [][]finding.Impact
	position := map[string]int{}
	for _, impact := range impacts {
		key := strings.Join(slices.Concat([]string{impact.String(), impact.Action, impact.Summary}, impact.Arguments, impact.Details), "\n")
		if _, found := position[key]; !found {
			position[key], groups = len(groups), append(groups, nil)
		}
		groups[position[key]] = append(groups[position[key]], impact)
	}
	return groups
}

func impactEntry(group []finding.Impact) entry {
	impact := group[0]
	e := entry{title: impact.Action + " " + addresses(addressesOf(group))}
	if impact.File != "" {
		e.title += " at " + impact.String()
	}
	if len(group) > 1 {
		e.add("", "In each: "+strings.ToLower(impact.Summary[:1])+impact.Summary[1:])
	} else {
		e.add("", impact.Summary)
	}
	if len(impact.Arguments) > 0 {
		e.add("", "Because of "+finding.List(impact.Arguments)+".")
	}
	for _, detail := range impact.Details {
		e.add("", detail)
	}
	return e
}

func addressesOf(impacts []finding.Impact) []string {
	names := make([]string, len(impacts))
	for i, impact := range impacts {
		names[i] = impact.Address
	}
	return names
}

// addresses lists instances, giving only the key of one whose resource is that of the first.
func addresses(names []string) string {
	names = slices.Clone(names)
	if bracket := strings.LastIndex(names[0], "["); bracket > 0 && strings.HasSuffix(names[0], "]") {
		for i := 1; i < len(names); i++ {
			if key, found := strings.CutPrefix(names[i], names[0][:bracket+1]); found {
				names[i] = "[" + key
			}
		}
	}
	return finding.List(names)
}

func causeEntry(cause finding.Cause) entry {
	e := entry{title: cause.Action + " " + cause.Resource}
	e.add("", cause.Summary)
	if len(cause.Dragged) > 0 || len(cause.Changed) > 1 || cause.Changed[0] != cause.Resource {
		if len(cause.Changed) > 0 {
			e.add("", "Really changed: "+addresses(cause.Changed))
		}
		if len(cause.Dragged) > 0 {
			e.add("", "Dragged along: "+addresses(cause.Dragged))
		}
	}
	var chain []line
	for _, step := range cause.Steps {
		chain = append(chain, line{step.String(), step.Text})
	}
	e.addAll(chain)
	for i, origin := range cause.Origins {
		switch {
		case origin.Certain:
			e.add(origin.String(), "first cause: "+origin.Text)
		case i == 0:
			e.add(origin.String(), "possible cause: "+origin.Text)
		default:
			e.add(origin.String(), "or: "+origin.Text)
		}
	}
	e.addFixes(cause.Fixes)
	return e
}

func hazardEntry(hazard finding.Hazard) entry {
	e := entry{title: hazard.Resource + " at " + hazard.String()}
	e.add("", hazard.Summary)
	e.addFixes(hazard.Fixes)
	return e
}
