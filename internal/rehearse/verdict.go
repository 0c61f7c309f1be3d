package rehearse

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/explain/family"
	"github.com/azscale/azscale/internal/sandbox/aks"
	"github.com/azscale/azscale/internal/sandbox/compute"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/report"
)

// Outcome is what comes of the apply.
type Outcome string

// The outcomes.
const (
	Succeeds  Outcome = "succeeds"
	Fails     Outcome = "fails"
	NoFleet   Outcome = "no_fleet"
	NoVerdict Outcome = "no_verdict"
)

// Verdict is the answer of a rehearsal.
type Verdict struct {
	Outcome Outcome `json:"outcome"`
	Offline bool    `json:"offline"`
	Broken  bool    `json:"what_if_broken"`
	Seconds float64 `json:"seconds"`
	Fleets  []Fleet `json:"fleets"`
	// Errors are the apply's, or the reasons for giving no verdict.
	Errors []string `json:"errors"`
	// Shortfalls are filled in by Gate.
	Shortfalls  []string `json:"below_min_serving"`
	LeftOut     []Remark `json:"left_out"`
	StandIns    []Remark `json:"stand_ins"`
	Assumptions []string `json:"assumptions"`

	happened record.Record
	hide     func(string) string
}

// Remark says something of one resource or provider block.
type Remark struct {
	Address string `json:"address"`
	What    string `json:"what"`
}

// Fleet is what happens to a scale set or a pool, together with any that it replaces under the same ID.
type Fleet struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Fate is kept, created, replaced, destroyed, or interim for a pool that only stands in for another.
	Fate string `json:"fate"`
	// Instances and ServingBefore are as copied, Capacity and Serving as the apply leaves them.
	Instances     int `json:"instances_before"`
	ServingBefore int `json:"serving_before"`
	Capacity      int `json:"instances_after"`
	Serving       int `json:"serving_after"`
	// FewestServing of Expected is the worst moment. Expected is 0 if there was nothing to measure.
	FewestServing int     `json:"fewest_serving"`
	Expected      int     `json:"expected_at_fewest"`
	OutageSeconds float64 `json:"outage_seconds"`
	Restarts      int     `json:"restarts"`
	// DisksLost counts the OS disks that were replaced, and Deleted the instances that went with theirs.
	DisksLost int     `json:"disks_lost"`
	Deleted   int     `json:"instances_deleted"`
	Stale     int     `json:"left_stale"`
	Seconds   float64 `json:"seconds"`
	// Bad is nil unless the change was taken to be broken.
	Bad *Bad `json:"bad_change,omitempty"`
}

// Bad is how far a broken change gets.
type Bad struct {
	Reached int `json:"reached"`
	Left    int `json:"left"`
	// Undone means that it reached an instance, and that neither any instance nor the model has it at the end.
	Undone  bool `json:"undone"`
	InModel bool `json:"in_model"`
}

func newVerdict(options Options) *Verdict {
	return &Verdict{
		Offline: options.Offline, Broken: options.Broken,
		Fleets: []Fleet{}, Errors: []string{}, Shortfalls: []string{}, LeftOut: []Remark{}, StandIns: []Remark{}, Assumptions: []string{},
	}
}

func (v *Verdict) leaveOut(address, what string) {
	v.LeftOut = append(v.LeftOut, Remark{address, what})
}

func (v *Verdict) standIn(address, argument, how string) {
	v.StandIns = append(v.StandIns, Remark{address, argument + " is " + how})
}

func (v *Verdict) assume(sentence string) { v.Assumptions = append(v.Assumptions, sentence) }

func (v *Verdict) finish(hide func(string) string) {
	v.hide = hide
	slices.SortFunc(v.LeftOut, func(a, b Remark) int { return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.What, b.What)) })
	v.LeftOut = slices.Compact(v.LeftOut)
	for i := range v.Fleets {
		v.Fleets[i].ID, v.Fleets[i].Name = hide(v.Fleets[i].ID), hide(v.Fleets[i].Name)
	}
	for i := range v.Assumptions {
		v.Assumptions[i] = hide(v.Assumptions[i])
	}
}

// Gate notes each fleet that at some moment had less than percent serving, and reports whether there is none.
func (v *Verdict) Gate(percent float64) bool {
	shortfalls, _ := report.Below(v.happened, percent)
	for _, shortfall := range shortfalls {
		v.Shortfalls = append(v.Shortfalls, v.hide(shortfall))
	}
	return len(shortfalls) == 0
}

// MetBadChange reports whether a change that was taken to be broken reached any instance.
func (v *Verdict) MetBadChange() bool {
	return slices.ContainsFunc(v.Fleets, func(f Fleet) bool { return f.Bad != nil && f.Bad.Reached > 0 })
}

// judge takes the figures from the sandbox's record.
func (r *rehearsal) judge(happened record.Record, clock *timekeeper, spreads map[string]compute.Spread) {
	clock.mu.Lock()
	defer clock.mu.Unlock()
	v := r.verdict
	v.happened, v.Seconds = r.touched(happened), clock.spans[""].seconds()
	positions := map[string]int{}
	for _, life := range livesOf(v.happened) {
		id := strings.ToLower(life.id)
		if _, seen := positions[id]; !seen {
			positions[id], v.Fleets = len(v.Fleets), append(v.Fleets, Fleet{ID: life.id, Name: life.name})
		}
		f := &v.Fleets[positions[id]]
		f.add(life, happened)
		worked := clock.spans[id]
		if !worked.from.IsZero() && life.set.Deleted.After(worked.until) {
			// A deletion is watched through its operation alone.
			worked.until = life.set.Deleted
		}
		f.Seconds = max(f.Seconds, worked.seconds(), clock.spans[strings.ToLower(life.set.ID)].seconds(), life.working)
		if spread := spreads[strings.ToLower(life.set.ID)]; r.Broken {
			f.Bad = &Bad{Reached: spread.Reached, Left: spread.Left, InModel: spread.InModel, Undone: spread.Reached > 0 && spread.Left == 0 && !spread.InModel}
		}
	}
	names := map[string]int{}
	for _, f := range v.Fleets {
		names[strings.ToLower(f.Name)]++
	}
	for i, f := range v.Fleets {
		if names[strings.ToLower(f.Name)] > 1 {
			v.Fleets[i].Name += " in subscription " + azure.SubscriptionOf(f.ID)
		}
	}
	r.noteAssumptions()
}

// touched leaves out the pools and sets that were copied only because they lie beside those that the plan changes.
func (r *rehearsal) touched(happened record.Record) record.Record {
	named := map[string]bool{}
	for _, p := range r.parts {
		for _, values := range []map[string]any{p.before, p.after} {
			id := p.hostID(values)
			if name, _ := values["name"].(string); family.Of(p.Type) == family.Pool {
				id += "/agentPools/" + name
			}
			named[strings.ToLower(id)] = true
		}
	}
	sets := map[string]bool{}
	for _, set := range happened.ScaleSets {
		sets[strings.ToLower(set.ID)] = named[strings.ToLower(set.ID)] || set.Writes > 0 || set.Created.After(happened.Start) || !set.Deleted.IsZero()
	}
	happened.Pools = slices.DeleteFunc(happened.Pools, func(pool record.Pool) bool {
		id := strings.ToLower(pool.ScaleSet)
		sets[id] = sets[id] || named[strings.ToLower(pool.ID)] || named[strings.ToLower(pool.Cluster)] || len(pool.Operations) > 0
		return !sets[id]
	})
	happened.ScaleSets = slices.DeleteFunc(happened.ScaleSets, func(set record.ScaleSet) bool { return !sets[strings.ToLower(set.ID)] })
	happened.Log = nil
	return happened
}

// life is a set, or a pool with its set, from its creation to its deletion.
type life struct {
	id, name     string
	set          record.ScaleSet
	availability record.Availability
	// working is how long a pool's operations took, which a cluster's request may have begun.
	working float64
}

func livesOf(happened record.Record) (lives []life) {
	sets := slices.Clone(happened.ScaleSets)
	for _, pool := range happened.Pools {
		l := life{id: pool.ID, name: "pool " + path.Base(pool.Cluster) + "/" + pool.Name, availability: pool.Overall()}
		if i := slices.IndexFunc(sets, func(set record.ScaleSet) bool { return strings.EqualFold(set.ID, pool.ScaleSet) }); i >= 0 {
			l.set = sets[i]
			sets = slices.Delete(sets, i, i+1)
		}
		l.set.Created, l.set.Deleted = pool.Created, pool.Deleted
		if n := len(pool.Operations); n > 0 {
			l.working = span{pool.Operations[0].Start, cmp.Or(pool.Operations[n-1].End, happened.End)}.seconds()
		}
		lives = append(lives, l)
	}
	for _, set := range sets {
		lives = append(lives, life{id: set.ID, name: set.ResourceGroup + "/" + set.Name, set: set, availability: set.Overall()})
	}
	return lives
}

func (f *Fleet) add(l life, happened record.Record) {
	a, isNew, isGone := l.availability, l.set.Created.After(happened.Start), !l.set.Deleted.IsZero()
	switch {
	case f.Fate == "destroyed" || f.Fate == "replaced":
		f.Fate = "replaced"
	case isNew && isGone:
		f.Fate = "interim"
	case isNew:
		f.Fate = "created"
	case isGone:
		f.Fate = "destroyed"
	default:
		f.Fate = "kept"
	}
	if !isNew && len(a.Timeline) > 0 {
		f.Instances, f.ServingBefore = a.Timeline[0].Capacity, a.Timeline[0].Serving
	}
	if a.Measured && (f.Expected == 0 || a.FewestServing*f.Expected < f.FewestServing*a.CapacityAtFewest) {
		f.FewestServing, f.Expected = a.FewestServing, a.CapacityAtFewest
	}
	f.Capacity, f.Serving, f.Stale = a.Capacity, a.Serving, max(l.set.Stale, l.set.Outdated)
	f.OutageSeconds += a.OutageSeconds
	f.Restarts += l.set.Restarts
	f.DisksLost += l.set.DisksLost
	f.Deleted += len(l.set.Instances) - len(l.set.Live())
}

func (r *rehearsal) noteAssumptions() {
	v := r.verdict
	slices.Sort(v.Assumptions)
	if r.Offline {
		v.assume("Offline: the fleet is as the state describes it, all healthy and current.")
	}
	if slices.ContainsFunc(v.Fleets, func(f Fleet) bool { return f.ServingBefore < f.Instances }) {
		v.assume("An unhealthy instance stays so. If no instance on its image is healthy, another image or other custom data cures it.")
	}
	if slices.ContainsFunc(v.LeftOut, func(left Remark) bool { return reachesOutside(left.What) }) {
		v.assume("The checks and hooks that are left out pass, and take no time.")
	}
	if os.Getenv("AZSCALE_SKIP_CHECKS") != "" {
		v.assume("AZSCALE_SKIP_CHECKS is set, here as in the apply.")
	}
	if len(v.happened.Faults) > 0 {
		v.assume("Faults in force: " + strings.Join(v.happened.Faults, " "))
	}
	v.assume("This is the sandbox's model of Azure, not Azure. " + compute.Durations() +
		" Applications serve as soon as they boot, unless --fault slow-boot=DURATION says otherwise.")
	if len(v.happened.Pools) > 0 {
		v.assume(aks.Durations() + " No disruption budget holds a drain up, unless --fault blocked-drain says so.")
	}
}
