package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/cli/display"
	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
	"github.com/azscale/azscale/internal/words"
)

func showPlan(screen display.Screen, set azure.ID, p delivery.Plan) {
	f, name := p.Forecast(), screen.Paint(display.Strong, set.ResourceGroup+"/"+set.Name)
	if f.Touched() == 0 {
		fmt.Fprintf(screen, "%s: nothing to upgrade; %d of %s on the model.\n", name, f.Total-f.Stale(), words.Count(f.Total))
	} else {
		fmt.Fprintf(screen, "%s: %s.\n", name, delivery.Impact(f))
	}
	listInstances(screen, display.Normal, "upgrade in place", f.InPlace)
	listInstances(screen, display.Caution, "restart", f.Restarted)
	listInstances(screen, display.Caution, "new OS disk", f.Wiped)
	listLeft(screen, f.Left)
	listInstances(screen, display.Bad, "not serving now", p.Snapshot.IDs(vmss.Instance.IsDown))

	for _, line := range p.Method(f) {
		screen.Say(display.Normal, "%s", line)
	}
	for _, caveat := range slices.Concat(p.Caveats(f), upgradeCaveats(p, f)) {
		screen.Say(display.Caution, "%s", caveat)
	}
}

func upgradeCaveats(p delivery.Plan, f rollout.Forecast) (lines []string) {
	if f.Touched() > 0 && bySurge(p.Snapshot.Model) {
		lines = append(lines, "The latest change was to go by surge. This works in place, and deletes no extra instance: an apply does.")
	}
	switch {
	case !p.DisksInDoubt:
	case p.Policy.Reimage == rollout.ReimageAlways:
		lines = append(lines, "Azure does not show whether the instances that it calls current have had a reimage since the model last changed.",
			"Their disks are kept. To reimage them all the same, add --all or --instance ID.")
	default:
		lines = append(lines, "The latest change needs a reimage, and Azure does not show whether instances had one.",
			"Their disks are kept. To deliver it, apply with Terraform or add --reimage always.")
	}
	if p.Snapshot.StalenessInferred {
		lines = append(lines, "Azure does not say which instances are current, so only differences that show count.")
	}
	return lines
}

func listInstances(screen display.Screen, tone display.Tone, what string, ids []string) {
	if len(ids) > 0 {
		screen.Say(tone, "  %s (%d): %s", what, len(ids), words.List(ids))
	}
}

func listLeft(screen display.Screen, left map[rollout.Reason][]string) {
	for _, reason := range slices.Sorted(maps.Keys(left)) {
		listInstances(screen, display.Caution, "left stale, "+string(reason), left[reason])
	}
}

func showOutcome(screen display.Screen, report rollout.Report, took time.Duration) {
	touched := report.IDs(func(p rollout.Progress) bool { return p.Touched })
	screen.Say(display.Good, "Upgraded %s in %s.", words.Count(len(touched)), took.Round(time.Second))
	listLeft(screen, report.Left())
	listInstances(screen, display.Bad, "still not healthy", report.IDs(func(p rollout.Progress) bool { return p.Phase == rollout.StillDown }))
	listInstances(screen, display.Caution, "reimaged, perhaps for the second time", report.IDs(func(p rollout.Progress) bool { return p.Repeated }))
	listInstances(screen, display.Caution, "not seen to be reimaged, as Azure's answer was lost", report.IDs(func(p rollout.Progress) bool { return p.Unconfirmed }))
}

// upgradeResult is the output of upgrade --json.
type upgradeResult struct {
	ID string `json:"id"`
	// Outcome is planned, complete, halted (by the gate) or stopped (by anything else).
	Outcome   string           `json:"outcome"`
	Error     string           `json:"error,omitempty"`
	Plan      plannedWork      `json:"plan"`
	Instances []instanceResult `json:"instances"`
}

type plannedWork struct {
	MaxUnavailable int      `json:"max_unavailable"`
	InPlace        []string `json:"in_place"`
	Restart        []string `json:"restart"`
	NewOSDisk      []string `json:"new_os_disk"`
	LeftStale      []string `json:"left_stale"`
}

type instanceResult struct {
	ID      string            `json:"id"`
	Zone    string            `json:"zone"`
	Health  rollout.Condition `json:"health"`
	Phase   rollout.Phase     `json:"phase"`
	Touched bool              `json:"touched"`
	Left    rollout.Reason    `json:"left,omitempty"`
	Cause   string            `json:"cause,omitempty"`
}

func upgradeResultOf(set azure.ID, outcome delivery.Outcome, dryRun bool, err error) upgradeResult {
	f := outcome.Plan.Forecast()
	left := slices.Concat(slices.Collect(maps.Values(f.Left))...)
	slices.SortFunc(left, rollout.CompareIDs)
	result := upgradeResult{
		ID: set.String(), Outcome: "complete", Instances: []instanceResult{},
		Plan: plannedWork{outcome.Plan.Policy.Budget(f.Total), orEmpty(f.InPlace), orEmpty(f.Restarted), orEmpty(f.Wiped), orEmpty(left)},
	}
	switch _, halted := errors.AsType[*rollout.Failure](err); {
	case halted:
		result.Outcome, result.Error = "halted", err.Error()
	case err != nil:
		result.Outcome, result.Error = "stopped", err.Error()
	case dryRun:
		result.Outcome = "planned"
	}
	for _, p := range outcome.Report.Instances {
		result.Instances = append(result.Instances, instanceResult{p.ID, p.Zone, p.Condition, p.Phase, p.Touched, p.Left, p.Cause})
	}
	return result
}
