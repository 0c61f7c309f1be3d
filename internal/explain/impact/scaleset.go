package impact

import (
	"fmt"
	"slices"
	"strings"

	"github.com/azscale/azscale/internal/explain/finding"
	"github.com/azscale/azscale/internal/explain/plan"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rollout"
)

// countPath is where a set of either kind has its configured count.
func countPath(set *plan.Instance) plan.Path {
	if isClassic(set) {
		return plan.Path{"sku", "0", "capacity"}
	}
	return plan.Path{"instances"}
}

func isClassic(set *plan.Instance) bool {
	_, name, _ := strings.Cut(set.Type, "_")
	return name == fields.ClassicScaleSet.Name
}

// counted gives the machines of a set or a pool. azscale keeps the live count apart from the configured one.
func counted(instance *plan.Instance, configured plan.Path, live string) fleet {
	before, after := instance.Before.At(configured...), instance.After.At(configured...)
	if current := instance.Before.At(live); !current.Null() {
		if after.Is(before) {
			after = current
		}
		before = current
	}
	return fleetOf(before, after)
}

// upgradeMode is the mode that the set has once the plan is applied, in lower case.
func upgradeMode(set *plan.Instance) string {
	if isClassic(set) {
		return strings.ToLower(set.After.At("upgrade_policy_mode").Text())
	}
	return strings.ToLower(set.After.At("upgrade_mode").Text())
}

func (a *assessor) assessSet(s *Assessment) {
	set := s.Instance
	machines := counted(set, countPath(set), "current_instances")
	if s.decideWhole(machines) {
		return
	}
	table, _ := scaleSetTable(set.Type)
	rows, before, after := tableDiff(table, set)
	if byAzscale(set) && (set.Imported || strings.Contains(set.MovedFrom, "azurerm_")) {
		before, _ = rows.Disown(before, after)
	}
	if byAzscale(set) && set.Imported {
		before, _ = rows.Assume(before, after)
	}
	changes := rows.Diff(before, after)
	reaching := slices.DeleteFunc(slices.Clone(changes), func(c fields.Change) bool { return c.Effect.Need() == 0 })
	s.Arguments = tops(reaching)
	var needs rollout.Need
	for _, change := range reaching {
		needs |= change.Effect.Need()
	}

	var f fate
	if byAzscale(set) {
		f = s.rolledByAzscale(needs, machines, set, table)
	} else {
		f = a.rolledByAzurerm(s, needs)
		s.noteDroppedExtensions()
	}
	s.decide(machines, f)
	if machines.kept < machines.total {
		s.Arguments = append(s.Arguments, countPath(set)[0])
	}
	if stopping := changes.With(fields.Deallocate); len(stopping) > 0 && machines.kept != 0 {
		s.detail("Azure takes a change of %s only while every instance is deallocated.", finding.List(tops(stopping)))
	}
	if disks := len(set.Before.At("data_disk").Keys()) + len(set.Before.At("storage_profile_data_disk").Keys()); disks > 0 &&
		disks > len(set.After.At("data_disk").Keys())+len(set.After.At("storage_profile_data_disk").Keys()) {
		s.detail("A data disk is removed. Each instance loses the data on it when it is upgraded.")
	}
}

// rolledByAzure is what Azure itself does in Rolling or Automatic mode. It upgrades, and never reimages.
func rolledByAzure(needs rollout.Need, mode string) (fate, bool) {
	f := fate{work: needs &^ rollout.Reimage, stale: needs.Has(rollout.Reimage), how: "in Azure's own batches"}
	if mode == "automatic" {
		f.how = "as Azure chooses, possibly all at once and with no health check"
	}
	if f.work == 0 {
		f.how = "since this change needs a reimage, and Azure does none"
	}
	return f, mode == "automatic" || mode == "rolling"
}

// rolledByAzscale applies the resource's rollout block. The set is nil where it is not in the plan.
func (s *Assessment) rolledByAzscale(needs rollout.Need, machines fleet, set *plan.Instance, table fields.Table) fate {
	if s.Instance.Before.At("rollout_status").Text() == "pending" {
		s.detail("An earlier rollout is unfinished. The apply also finishes that, on the instances that it has not reached.")
		if needs == 0 {
			s.detail("The plan's JSON does not say what those need: azscale status does.")
			return fate{}
		}
	}
	if needs == 0 {
		return fate{}
	}
	var traits rollout.Traits
	if set != nil {
		if f, byAzure := rolledByAzure(needs, upgradeMode(set)); byAzure {
			return f
		}
		traits = traitsOf(set, table)
	}
	policy, known, err := fields.RolloutPolicy(stateIn(rowsNamed(fields.LinuxScaleSet.Table, "rollout"), s.present()))
	if !known || err != nil {
		s.detail("Part of the rollout block is not known yet. This assumes its default.")
	}
	policy = policy.For(traits)
	needs = policy.Widen(needs)
	task := rollout.Change{Needs: needs}.TaskFor(rollout.Instance{Stale: true, Cost: needs &^ rollout.Reimage}, policy)
	f := fate{work: task.Work, stale: task.Left != "", how: "since " + string(task.Left)}
	if task.Work == 0 {
		return f
	}
	f.how = "in a gated rollout"
	if set != nil && machines.kept != unknownCount {
		f.how = fmt.Sprintf("at most %d at a time, gated by health", min(machines.kept, policy.Budget(machines.kept)))
	}
	if set != nil && !traits.HealthSource {
		s.detail("The set has no health probe or health extension, so the gate sees only that an instance has booted.")
	}
	if f.stale {
		s.detail("They stay without part of the change: %s.", task.Left)
	}
	return f
}

// present is the state that holds the resource's settings.
func (s *Assessment) present() *plan.State {
	if s.Instance.Actions.Delete() {
		return &s.Instance.Before
	}
	return &s.Instance.After
}

func traitsOf(set *plan.Instance, table fields.Table) rollout.Traits {
	var names []string
	for _, name := range []string{"health_probe_id", "extension", "tags"} {
		if !set.After.At(name).Blank() {
			names = append(names, name)
		}
	}
	rows := rowsNamed(table, names...)
	return fields.Traits(rows.Encode(stateIn(rows, &set.After)))
}
