package simulation

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/azscale/azscale/internal/sandbox/fault"
	"github.com/azscale/azscale/internal/sandbox/record"
)

// owner is a resource, or the command, that puts software on the set's instances.
type owner struct {
	managed
	configure func(wish) object
	// names are those of the extensions that it may have.
	names []string
	// wish is what its configuration says now, and settled what it said when the last chapter ended.
	wish, settled wish
	// unfinished is true from a run that wrote and then was stopped or failed, until one succeeds or rolls back.
	unfinished bool
	// hasFailed is true if its run before the latest did, even if nothing was left to undo.
	hasFailed bool
	// killed is true if a run has been killed in this chapter, or its provider has died.
	killed bool
	// named are the instances that it has said stay stale, and abandoned those on which a destroy gave up.
	// An instance leaves both once it is seen to have the software.
	named, abandoned map[string]bool
	// lookedAt is when it last began to list the instances, and readAt when it last read the model.
	lookedAt, readAt time.Time
	// wroteAt is the time of its first write in the latest run, if any.
	wroteAt time.Time
}

func newOwner(m managed, configure func(wish) object, names ...string) *owner {
	return &owner{managed: m, configure: configure, names: names, named: map[string]bool{}, abandoned: map[string]bool{}}
}

// setStory is the life of one scale set and of what acts on it.
type setStory struct {
	*world
	shape
	habits      habits
	bootsSlowly bool
	// catchUp is azscale_rollout or the upgrade command, in a story that has one.
	set, agent, catchUp *owner
	serial              int
	// passwords holds, for the digest of each write-only password that was made, the wish's name for it.
	passwords map[string]string
	// rekeyed is true once a run in this chapter has been given another password.
	rekeyed bool

	others   others
	capacity capacity
	gate     gate
	now      trial
}

// trial is what the judge knows of the latest run.
type trial struct {
	*run
	owners []*owner
	// before is the set when the run began, atPlan as the plan could see it, and atApply when the apply began.
	before, atPlan, atApply record.ScaleSet
	// deleted are the instances that it has deleted by name, and scaledIn counts those that a lower count has.
	deleted  map[string]bool
	scaledIn int
	reimages map[string]int
	// acted is true once it has acted on an instance or surged, and triedBroken once the model has held broken software.
	acted, triedBroken bool
	// rescaled is true once an autoscaler has acted.
	rescaled bool
	// roused is true once another's write has set Azure moving instances to the model by itself.
	roused  bool
	evicted string
	// raced are the instances that got another's change before azscale could know of it.
	raced map[string]bool
}

func newSetStory(w *world, leanings ...func(*setStory)) *setStory {
	s := &setStory{world: w, shape: w.pickShape(), habits: w.pickHabits(), bootsSlowly: w.chance(25), passwords: map[string]string{}}
	for _, lean := range append(leanings, w.sabotage.favour) {
		if lean != nil {
			lean(s)
		}
	}
	s.tell("set: %+v", s.shape)
	s.azure.Fault(standingFaults...)
	if s.bootsSlowly {
		s.inject("slow-boot=%ds", s.between(10, 60))
	}
	s.set = newOwner(manage("web", setKinds[s.kind]), s.setConfig, inlineNames...)
	start := wish{
		software: software{image: "1.0.0", size: "Standard_F2", customData: "data-0", password: "Not-a-real-0"},
		policy:   s.policy(s.mode == "Manual"), instances: pick(s.dice, 1, 2, 3, 3, 4, 5, 6, 8, 10), team: "team-0", admin: "ops",
	}
	if s.kind != "classic" {
		start.userData = "user-0"
	}
	if s.chance(50) {
		start.software = s.changeExtension(start.software, inlineNames[0])
	}
	s.want(s.set, start)
	s.set.settled, s.capacity.span = start, span{start.instances, start.instances}
	return s
}

func (s *setStory) create() {
	creation := &run{world: s.world, witness: func(_ *managed, _ request, _ []byte, send func() int) { send() }}
	if creation.apply(&s.set.managed); s.set.err != nil {
		s.t.Fatalf("%v\n%s", s.set.err, &s.story)
	}
	time.Sleep(5 * time.Minute)
}

// playSet is the story of a set that changes, and of an extension resource on it.
func playSet(w *world) {
	s := newSetStory(w)
	s.create()
	fleet := s.chance(30)
	s.agent = newOwner(manage(agentName, "virtual_machine_scale_set_extension"), func(w wish) object { return s.agentConfig(w, fleet) }, agentName)
	if fleet {
		s.agent.managed = manage("fleet "+agentName, "fleet_extension")
	}
	s.agent.settled.policy = s.policy(false)
	s.agent.settled.policy.reimages = "auto"
	s.agent.wish = s.agent.settled
	if s.chance(25) {
		s.want(s.agent, s.changeAgent(s.agent.settled))
		s.settle(s.agent)
	}
	s.setAside()
	for chapter := pick(s.dice, 1, 1, 2, 2, 3); chapter > 0 && s.breach == nil; chapter-- {
		switch {
		case s.chance(s.habits.takeoverChance) && s.record().Outdated == 0:
			s.playTakeover()
		case s.chance(s.habits.togetherChance) && s.mode == "Manual":
			s.playTogether()
		default:
			s.playChapter(pick(s.dice, s.set, s.set, s.set, s.agent))
		}
	}
}

// setAside may protect or stop an instance.
func (s *setStory) setAside() {
	if !s.chance(20) {
		return
	}
	id := s.anyInstance()
	if s.chance(50) {
		s.tell("someone protects instance %s", id)
		s.outsider().Must(http.MethodPut, setID+"/virtualMachines/"+id, `{"properties":{"protectionPolicy":{"protectFromScaleSetActions":true}}}`)
	} else {
		s.tell("someone deallocates instance %s", id)
		s.outsider().Must(http.MethodPost, setID+"/deallocate", fmt.Sprintf(`{"instanceIds":[%q]}`, id))
	}
}

func (s *setStory) want(o *owner, w wish) {
	s.tell("CONFIGURE %s: %+v", o.name, w)
	if o.wish, o.Config, s.gate.harmed = w, o.configure(w), nil; o.Config == nil {
		// A destroy goes by the state's policy.
		o.wish.policy.enabled = w.policy.enabled && o.settled.policy.enabled
	}
}

func (s *setStory) playChapter(o *owner) {
	s.want(o, s.change(o, o.settled))
	s.struggle(o, s.rethink)
	s.settle(o)
}

// struggle applies a change through mishaps, with second thoughts. It ends on a wish that works.
func (s *setStory) struggle(o *owner, rethink func(*owner)) {
	for runs := s.between(1, 3); runs > 0 && s.breach == nil; runs-- {
		if s.chance(15) {
			pick(s.dice, s.sicken, s.autoscale, s.applyPolicy)(&run{world: s.world})
			s.pause()
		}
		if s.try(s.troubled(o), o); o.err == nil {
			break
		}
		if s.pause(); s.chance(s.habits.rethinkChance) {
			rethink(o)
		}
	}
	if o.wish.isBroken() {
		rethink(o)
	} else if cured := s.curing(o.wish); o.err != nil && cured.policy != o.wish.policy {
		// An autoscaler has added instances on a broken model since the wish was made.
		s.want(o, cured)
	}
}

// troubled prepares a run that meets mishaps, and may have a saved plan, unknown values or no refresh.
func (s *setStory) troubled(o *owner) *run {
	own := []func(*run){s.sicken, s.vanish, s.autoscale, s.applyPolicy, s.retag, s.ration}
	if s.mode == "Manual" {
		own = append(own, s.meddle)
	}
	if s.eviction != "" {
		own = append(own, s.evict, s.evict, s.evict, s.evict)
	}
	if s.habits.trouble != nil {
		own = []func(*run){s.habits.trouble}
	}
	r := &run{world: s.world, mishaps: s.pickMishaps(own...)}
	if s.chance(s.habits.savedChance) && o.Type != "" {
		r.meanwhile = pick(s.dice, append(own, s.autoscale, own[len(own)-1])...)
	}
	if s.chance(s.habits.unknownChance) && o.Type != "" && o.Config != nil {
		r.veiled = true
		s.veil(o.Config)
	}
	if o.NoRefresh = o == s.set && o.State.Exists() && s.chance(8); o.NoRefresh {
		s.tell("-refresh=false")
	}
	return r
}

// rethink reverts the configuration, or goes on to another that works.
func (s *setStory) rethink(o *owner) {
	next := o.settled
	for forward := s.chance(40); forward || next.isBroken() || s.excused(untracedExtension, s.leavesNoTrace(o, next)); forward = false {
		next = s.change(o, o.settled)
	}
	s.want(o, s.curing(next))
}

// curing gives a wish a policy that lets it reach broken instances, which another would rightly leave broken.
func (s *setStory) curing(w wish) wish {
	if slices.ContainsFunc(s.record().Live(), func(i record.Instance) bool { return runsBroken(i.Runs) || isRebooting(i) }) {
		w.policy = w.policy.reachingAll()
	}
	return w
}

// leavesNoTrace reports whether an extension resource could not know that this wish needs any work. It
// writes no tag, so nothing tells of a run that saved no state and created it, or changed only its secrets.
func (s *setStory) leavesNoTrace(o *owner, next wish) bool {
	set := s.record()
	live := extensionOf(set.Model, agentName)
	wanted, exists := next.extensions[agentName]
	switch {
	case o != s.agent:
		return false
	case live == nil:
		return !exists && !o.State.Exists() && slices.ContainsFunc(set.Live(), func(i record.Instance) bool { return extensionOf(i.Runs, agentName) != nil })
	}
	otherSecrets := live.ProtectedSettings != record.Digest(wanted.secrets)
	if !o.State.Exists() {
		return !exists || (otherSecrets && wanted.secrets == "")
	}
	unwritten := wanted.secrets == "" || live.Settings == record.Digest(wanted.settings)
	return o.killed && exists && otherSecrets && unwritten && wanted.secrets == o.settled.extensions[agentName].secrets
}

// settle ends a chapter: with nothing in its way, one apply of each owner must finish the work.
func (s *setStory) settle(owners ...*owner) {
	s.azure.ClearFaults(fault.UnhealthyInstance, fault.VanishingInstance, fault.Quota)
	s.gate.sick, s.others.rationed = nil, false
	if s.others.drifted && s.catchUp == nil && !slices.Contains(owners, s.set) {
		// The set puts its model right, and the extension can then reach the instances that it had to leave.
		owners = []*owner{s.agent, s.set, s.agent}
	}
	for _, o := range owners {
		// The first may halt a surge whose capacity has moved.
		for tries := 0; s.breach == nil && (tries == 0 || (tries == 1 && o.err != nil)); tries++ {
			s.try(&run{world: s.world}, o)
		}
		s.require(o.err == nil, resumable, "two applies in peace have not finished the work")
		o.settled, o.killed = o.wish, false
	}
	time.Sleep(5 * time.Minute)
	s.capacity.leaving, s.others.drifted, s.others.rescaled, s.rekeyed = 0, false, false, false
	s.capacity.set(len(s.record().Live()))
	if s.catchUp != nil {
		s.requireEmptyPlans(&s.catchUp.managed)
	} else {
		s.requireEmptyPlans(&s.set.managed, &s.agent.managed)
	}
}

// try plays a run and judges it.
func (s *setStory) try(r *run, owners ...*owner) {
	before := s.record()
	s.now = trial{run: r, owners: owners, before: before, atApply: before, deleted: map[string]bool{}, raced: map[string]bool{}, reimages: map[string]int{}}
	r.upset = r.upset || len(s.gate.sick) > 0 || s.others.rationed
	s.others.foreign = nil
	var resources []*managed
	for _, o := range owners {
		resources, o.wroteAt = append(resources, &o.managed), time.Time{}
	}
	r.planned = s.betweenPlanAndApply
	r.witness = func(by *managed, seen request, body []byte, send func() int) {
		s.watch(owners[slices.Index(resources, by)], seen, body, send)
	}
	s.openGate()
	if owners[0].Type == "" {
		s.now.atPlan = before
		r.command(resources[0])
	} else {
		r.apply(resources...)
	}
	s.tell("now: %s", describe(s.record()))
	s.judge()
	for _, o := range owners {
		o.Config, o.NoRefresh, o.killed = o.configure(o.wish), false, o.killed || r.killed || r.died
		o.hasFailed = o.err != nil
	}
}

func (s *setStory) betweenPlanAndApply() {
	s.now.atPlan = s.record()
	s.now.atPlan.Instances = slices.DeleteFunc(s.now.atPlan.Instances, func(i record.Instance) bool { return !i.Timeline[0].Time.Before(s.now.owners[0].lookedAt) })
	if s.now.meanwhile != nil {
		s.tell("the plan is saved")
		s.now.meanwhile(s.now.run)
		s.pause()
	}
	s.now.atApply = s.record()
}

func (w *world) record() record.ScaleSet { return w.azure.ScaleSet("web") }

func (s *setStory) anyInstance() string {
	live := s.record().Live()
	if len(live) == 0 {
		return "none"
	}
	return pick(s.dice, live...).ID
}

func describe(set record.ScaleSet) (text string) {
	for _, instance := range set.Live() {
		text += fmt.Sprintf("%s %s", instance.ID, instance.State)
		if !instance.LatestModel {
			text += " (stale)"
		}
		text += ", "
	}
	return text + fmt.Sprintf("%d behind the model", set.Outdated)
}

func extensionOf(runs record.Software, name string) *record.Extension {
	if i := slices.IndexFunc(runs.Extensions, func(e record.Extension) bool { return e.Name == name }); i >= 0 {
		return &runs.Extensions[i]
	}
	return nil
}
