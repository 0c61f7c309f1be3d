// Package report presents the sandbox's record to people: as a summary, as a timeline for the
// terminal, and as a web page. Names come from clients, so each form keeps them as plain text.
package report

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/azscale/azscale/internal/sandbox/record"
)

// fleet is a scale set, a node pool together with the scale set that it runs on, or a cluster.
type fleet struct {
	record.ScaleSet
	// ownID is a pool's own, where ID is that of its scale set.
	ownID   string
	Title   string
	Figures []figure
}

// fleetsOf puts the clusters first, since each sums up its pools.
func fleetsOf(happened record.Record) []fleet {
	return append(clustersOf(happened), setsAndPools(happened)...)
}

func setsAndPools(happened record.Record) []fleet {
	fleets := make([]fleet, len(happened.ScaleSets))
	for i, set := range happened.ScaleSets {
		fleets[i] = fleet{ScaleSet: set, ownID: set.ID, Title: set.ResourceGroup + "/" + set.Name}
		fleets[i].Availability = set.Overall()
	}
	claimed := make([]bool, len(fleets))
	for _, pool := range happened.Pools {
		// A rotated pool comes back under its name, so pools and sets are paired in order.
		i := 0
		for i < len(claimed) && (claimed[i] || !strings.EqualFold(fleets[i].ID, pool.ScaleSet)) {
			i++
		}
		if i < len(claimed) {
			claimed[i] = true
		} else {
			i, fleets = len(fleets), append(fleets, fleet{})
		}
		fleets[i].Title = "pool " + path.Base(pool.Cluster) + "/" + pool.Name
		fleets[i].Availability, fleets[i].Replacement, fleets[i].Deleted = pool.Overall(), pool.Replacement, pool.Deleted
		fleets[i].ownID = pool.ID
		fleets[i].Requests += pool.Requests
		fleets[i].Throttles += pool.Throttles
	}
	names := namer{}
	for _, f := range fleets {
		names.add(f.Title, f.ownID)
	}
	for i := range fleets {
		if fleets[i].Title = names.of(fleets[i].Title, fleets[i].ownID); !fleets[i].Deleted.IsZero() {
			fleets[i].Title += " (deleted)"
		}
		fleets[i].Figures = fleets[i].figures()
	}
	return fleets
}

// figure is one number about a fleet.
type figure struct {
	Label, Value string
	// Alarming marks a value that the reader should not miss.
	Alarming bool
}

// figures returns the same labels in the same order for every set and pool.
func (f fleet) figures() []figure {
	return []figure{
		{"serving", fmt.Sprintf("%d of %d", f.Serving, f.Capacity), f.Measured && f.Serving < f.Capacity},
		{"fewest serving", f.fewest(), f.Measured && f.FewestServing == 0},
		{"outage", span(time.Duration(f.OutageSeconds * float64(time.Second))), f.OutageSeconds > 0},
		{"restarts", strconv.Itoa(f.Restarts), false},
		{"disks lost", strconv.Itoa(f.DisksLost), false},
		{"stale", strconv.Itoa(f.stale()), f.stale() > 0},
		{"requests", strconv.Itoa(f.Requests), false},
		{"throttled", strconv.Itoa(f.Throttles), f.Throttles > 0},
	}
}

// stale also counts what Azure's own flag hides, such as new custom data on an old disk.
func (f fleet) stale() int { return max(f.Stale, f.Outdated) }

func (f fleet) fewest() string {
	if !f.Measured {
		return "-"
	}
	return fmt.Sprintf("%d of %d", f.FewestServing, f.CapacityAtFewest)
}

// Below describes each scale set, pool or cluster that at some moment had less than percent of its
// instances serving. measured is false when none ran long enough to tell.
func Below(happened record.Record, percent float64) (shortfalls []string, measured bool) {
	fleets := slices.DeleteFunc(fleetsOf(happened), func(f fleet) bool { return !f.Measured })
	for _, f := range fleets {
		if f.FewestPercent() < percent {
			shortfalls = append(shortfalls, fmt.Sprintf("%s fell to %s serving", f.Title, f.fewest()))
		}
	}
	return shortfalls, len(fleets) > 0
}

// headline says how much the record covers.
func headline(happened record.Record) string {
	return fmt.Sprintf("%s of Azure time; requests: %d, writes: %d, polls: %d, throttled: %d",
		span(happened.End.Sub(happened.Start)), happened.Requests, happened.Writes, happened.Polls, happened.Throttles)
}

// notes lists what the figures should be read with.
func notes(happened record.Record) []string {
	lines := append(replacementNotes(happened), checkNotes(happened)...)
	if len(happened.Faults) > 0 {
		lines = append(lines, "Faults in force: "+Printable(strings.Join(happened.Faults, " ")))
	}
	if len(happened.Unmodelled) > 0 {
		lines = append(lines, "Stored but not simulated: "+Printable(strings.Join(happened.Unmodelled, ", ")))
	}
	return lines
}

// replacementNotes explain the figures that no lane accounts for.
func replacementNotes(happened record.Record) (lines []string) {
	replaced := slices.DeleteFunc(setsAndPools(happened), func(f fleet) bool { return f.Replacement == nil })
	for _, f := range worstOff(replaced) {
		gap, how := f.Replacement, "was destroyed and made again"
		if old := path.Base(gap.Of); !strings.EqualFold(old, path.Base(f.ownID)) {
			how = "is taken for the replacement of " + Printable(old)
		}
		lines = append(lines, fmt.Sprintf("%s %s: in the %s between them, as few as %d of %d served",
			f.Title, how, span(gap.Until.Sub(gap.From)), gap.FewestServing, gap.Expected))
	}
	return lines
}

// span rounds up, so that a short outage never reads as none.
func span(d time.Duration) string {
	return (d + time.Second - 1).Truncate(time.Second).String()
}

// Printable replaces the characters with which text could steer a terminal or reorder a line.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
