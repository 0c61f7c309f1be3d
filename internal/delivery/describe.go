package delivery

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
	"github.com/azscale/azscale/internal/words"
)

// Notice is a warning for the operator.
type Notice struct{ Summary, Detail string }

func notice(summary, format string, args ...any) Notice {
	return Notice{Summary: summary, Detail: fmt.Sprintf(format, args...)}
}

// wording holds the words in which goals differ.
type wording struct {
	// subject heads an announcement, and rollout an error.
	subject, rollout string
	// remedy follows a halt, for a goal that is never undone.
	remedy string
}

func (p Plan) wording() wording { return p.Goal.wording(p.Snapshot.Model.Name) }

// UnknownImpact stands in an announcement's headline where the instances cannot be counted.
const UnknownImpact = "the effect on instances is not known"

// UnknownPolicy stands for [Plan.Method] where [Plan.ImpactIsUnknown].
const UnknownPolicy = "The rollout settings that decide it are not known until apply. " +
	"Every instance may restart or lose its OS disk. With max_surge it is replaced, and loses its data disks too."

// ImpactIsUnknown reports whether there is something to deliver, under settings that are not known yet.
func (p Plan) ImpactIsUnknown() bool {
	return p.PolicyIsUnknown && (p.Change.Needs != 0 || p.hasHeldChange)
}

// Describe announces what the plan will do. The first notice has the numbers.
func (p Plan) Describe() []Notice {
	forecast := p.Forecast()
	impact, method := Impact(forecast), slices.Concat(p.Method(forecast), leftBehind(forecast.Left))
	if p.ImpactIsUnknown() {
		impact, method = UnknownImpact, []string{UnknownPolicy}
	}
	lines := slices.Concat(p.causes, p.surplusLines(), method, p.suspensionLines(), p.Caveats(forecast), p.countLines())
	notices := append([]Notice{{p.wording().subject + ": " + impact, strings.Join(lines, "\n")}}, p.notices...)

	name := p.Snapshot.Model.Name
	for _, extension := range p.Adopted {
		notices = append(notices, notice(fmt.Sprintf("%s: extension %q exists already, and is adopted", name, extension),
			"It has the same publisher and type. It gets the configured settings, and is removed when the configuration no longer names it."))
	}
	notices = append(notices, p.hookNotices(forecast)...)
	if least := 2*p.Policy.HealthyDeadline + p.bakeTime(forecast); p.Timeout > 0 && p.Timeout <= least && forecast.Touched() > 0 && !p.AzureMoves() {
		notices = append(notices, notice(name+": the timeout leaves no room for the gate and a rollback",
			"A broken instance has %s to become healthy, and as long again when it is rolled back, so a timeout of %s may end the apply "+
				"with that instance down. With any bakes, allow well over %s, or lower healthy_deadline.", p.Policy.HealthyDeadline, p.Timeout, least))
	}
	return notices
}

// Impact is a forecast in one line. An instance that loses its disk restarts too.
func Impact(f rollout.Forecast) string {
	impact := fmt.Sprintf("of %s, %d will restart, %d will lose their OS disk, %d will stay stale",
		words.Count(f.Total), len(f.Restarted)+len(f.Wiped), len(f.Wiped)+len(f.Replaced), f.Stale())
	if len(f.Replaced) > 0 {
		impact += fmt.Sprintf(", %d will be replaced", len(f.Replaced))
	}
	return impact
}

func leftBehind(left map[rollout.Reason][]string) (lines []string) {
	for _, reason := range slices.Sorted(maps.Keys(left)) {
		lines = append(lines, fmt.Sprintf("Left stale (%s): %s.", reason, words.Instances(left[reason])))
	}
	return lines
}

func leftStale(set string, left map[rollout.Reason][]string) []Notice {
	count := rollout.Forecast{Left: left}.Stale()
	if count == 0 {
		return nil
	}
	return []Notice{{fmt.Sprintf("%s: %s left stale", set, words.Count(count)), strings.Join(leftBehind(left), "\n")}}
}

// Method says who moves the instances, how fast, and what guards them.
func (p Plan) Method(forecast rollout.Forecast) []string {
	if forecast.Touched() == 0 {
		return nil
	}
	if p.AzureMoves() && p.IsNew {
		lines := []string{p.byAzure()}
		if p.Change.Needs.Has(rollout.Reimage) && p.Policy.Delivers(rollout.Reimage) && !p.AzureSurges() {
			lines = append(lines, "That does not reimage them, so azscale does afterwards. "+p.byGate(forecast.Total))
		}
		return lines
	}
	lines := []string{p.byGate(forecast.Total)}
	if p.Surges() {
		lines[0] = p.bySurge()
	}
	lines = append(lines, p.stageLines(forecast)...)
	if !fields.Traits(p.Future).HealthSource && len(p.Policy.InstanceChecks) == 0 && (p.Future.Known(fields.ExtensionsPath) || !p.Snapshot.Model.Traits().HealthSource) {
		lines = append(lines, "The set has no health source, so the gate sees only that an instance is running and its extensions succeeded. "+
			"Add a health probe or the application health extension.")
	}
	return lines
}

func (p Plan) byAzure() string {
	const automatic = "has no health gate: Azure may change every instance at once, and nothing is rolled back."
	switch {
	case !p.Future.Known(fields.UpgradeModePath) && p.AzureSurges():
		return "The upgrade mode is not known until apply. Rolling mode with surge replaces every instance, data disks included. Automatic mode " + automatic
	case !p.Future.Known(fields.UpgradeModePath):
		return "The upgrade mode is not known until apply. Automatic mode " + automatic
	case p.Future.Is(fields.UpgradeModePath, "Automatic"):
		return "The set is in Automatic mode, which " + automatic
	case p.AzureSurges():
		return "The set is in Rolling mode with surge: Azure makes new instances and deletes the old, data disks included, " +
			"and the apply waits for the outcome. Nothing is rolled back."
	default:
		return "The set is in Rolling mode: Azure moves the instances in its own batches, and the apply waits for the outcome. Nothing is rolled back."
	}
}

func (p Plan) byGate(size int) string {
	pace := fmt.Sprintf("At most %s at a time", words.Count(p.Policy.Budget(size)))
	if p.Policy.Canary > 0 {
		pace = fmt.Sprintf("A canary of %d goes first, then at most %s at a time", p.Policy.Canary, words.Count(p.Policy.Budget(size)))
	}
	return fmt.Sprintf("%s; each must stay healthy for %s.", pace, p.Policy.MinHealthyTime)
}

func (p Plan) bySurge() string {
	_, capacity := p.capacities()
	span := cmp.Or(p.Revision.Span, p.Policy.Span(capacity))
	pace := "Instances are replaced"
	if extra := min(span.Peak, p.Policy.Span(span.Start).Peak) - span.Start; extra > 0 {
		pace += fmt.Sprintf(", with at most %d extra at a time", extra)
	}
	pace += fmt.Sprintf(": an old one is deleted when a new one has stayed healthy for %s. They get new names and addresses, and lose their data disks.", p.Policy.MinHealthyTime)
	if p.Snapshot.Some(func(i vmss.Instance) bool { return i.Spot }) {
		pace += " A new one that is evicted first is deleted too."
	}
	return pace
}

// Caveats says what a forecast cannot count.
func (p Plan) Caveats(f rollout.Forecast) (lines []string) {
	if fields.FloatingImage(p.Future) && len(f.Wiped)+len(f.Replaced) > 0 {
		lines = append(lines, "The set follows its image's latest version, so each new OS disk gets the newest, which may not be the one that runs now. "+
			"A rollback cannot bring the older one back.")
	}
	if p.mayKeepImage() {
		lines = append(lines, "The image is not known until apply. If it is another, the reimage setting leaves every instance stale instead.")
	}
	if p.Snapshot.HidesProtection && f.Touched() > 0 {
		lines = append(lines, "Azure does not offer these machines as instances of the set, where protection is kept, so none is taken to be protected.")
	}
	if vmss.GrowsDataDisks(p.Snapshot.Model.Doc, p.Future) && f.Touched() > len(f.Replaced) {
		lines = append(lines, "Azure does not promise that an upgrade grows a data disk. The apply reads the sizes back, and fails if one has not grown.")
	}
	return lines
}

func (p Plan) surplusLines() []string {
	if idle := p.idleExtras(); idle > 0 {
		return []string{fmt.Sprintf("An unfinished surge has left %s too many, with no old one to replace. As many are deleted.", words.Count(idle))}
	}
	if p.surplus() == 0 {
		return nil
	}
	line := fmt.Sprintf("An unfinished surge has left %s too many, to be deleted first", words.Count(p.surplus()))
	if ids := p.trimmed(); len(ids) > 0 {
		line += ": as things stand, " + words.Instances(ids)
	}
	return []string{line + "."}
}

func (p Plan) countLines() (lines []string) {
	from, to := p.capacities()
	if !p.countIsKnown() {
		lines = append(lines, "The number of instances is not known until apply. If it is lower, Azure deletes some, disks included, with no health gate.")
	}
	if from != to {
		lines = append(lines, fmt.Sprintf("The number of instances goes from %d to %d.", from, to))
	}
	if to < from {
		lines = append(lines, fmt.Sprintf("Azure deletes %s, disks included, chosen by the scale-in policy and with no health gate.", words.Count(from-to)))
	}
	return lines
}

// Destruction says what the end of a set costs. fate is such as "will be replaced".
func Destruction(set, fate, instances, why string) Notice {
	return notice(set+" "+fate+": every instance goes at once, with its disks",
		"%s, so there is no rollout and no health gate. Instances to be destroyed: %s.", why, instances)
}
