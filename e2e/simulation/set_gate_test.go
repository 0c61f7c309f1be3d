package simulation

import (
	"bytes"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

const (
	// linger is how long the sandbox may go on reporting an instance's old health.
	linger = 20 * time.Second
	// shelfLife is how long, on azscale's clock, what it has read may excuse what it does.
	shelfLife = time.Minute
)

// gate is what it takes to hold azscale's actions on instances to the budget and the canary.
type gate struct {
	// size is the most instances that the run may have seen.
	size int
	// felled holds who last took each instance out of service, and when.
	felled map[string]felling
	// touched are the instances that served when an action of this change named them, and harmed those of them
	// that have run broken software since. lost are those whose verdict no later run can see.
	touched, harmed, lost map[string]bool
	// downAtWrite are those that were not serving when the set was last written.
	downAtWrite map[string]bool
	sick        []string
}

type felling struct {
	by *owner
	at time.Time
}

// openGate begins a run. One that resumes a broken change shares its canaries with the runs before it.
func (s *setStory) openGate() {
	if s.gate.harmed == nil || !runsBroken(s.now.before.Model) {
		s.gate.touched, s.gate.harmed, s.gate.lost = map[string]bool{}, map[string]bool{}, map[string]bool{}
	}
	// Those that a stopped run left in mid-upgrade are held to that run's budget, since the set may have shrunk.
	s.judgeCanary(s.now.before)
	for id := range s.gate.touched {
		// Only the run that saw it recover knew it from a machine that is sick.
		s.gate.lost[id] = s.gate.lost[id] || s.gate.downAtWrite[id]
	}
	if s.gate.felled == nil {
		s.gate.felled = map[string]felling{}
	}
	s.gate.size = len(s.now.before.Live())
	if slices.Contains(s.now.owners, s.set) {
		s.capacity.open(s.set, s.gate.size)
	}
}

// watch sees one of an owner's requests.
func (s *setStory) watch(o *owner, seen request, body []byte, send func() int) {
	if !seen.writes() {
		s.watchRead(o, seen, send())
		return
	}
	before := s.record()
	s.judgeCanary(before)
	s.require(o != s.catchUp || seen.method == http.MethodPost, polite, "catching up has written the model")
	if send() >= http.StatusBadRequest {
		return
	}
	after := s.record()
	s.gate.size, s.now.triedBroken = max(s.gate.size, len(before.Live())), s.now.triedBroken || runsBroken(after.Model)
	if seen.method == http.MethodPost {
		s.watchAction(o, seen, body, before, after)
	} else {
		s.watchModelWrite(o, seen, body, before, after)
	}
	if o.wroteAt.IsZero() {
		o.wroteAt = seen.at
	}
}

func (s *setStory) watchRead(o *owner, seen request, status int) {
	switch {
	case status != http.StatusOK:
	case seen.path == setID:
		o.readAt, s.others.unread = seen.at, false
	case strings.HasSuffix(seen.path, "/virtualMachines") && !seen.nextPage:
		o.lookedAt = seen.at
	}
}

func (s *setStory) watchModelWrite(o *owner, seen request, body []byte, before, after record.ScaleSet) {
	if after.ModelWrites == before.ModelWrites {
		return // it was refused, and the answer was lost
	}
	if bytes.Contains(body, []byte("azscale-revision")) {
		s.capacity.surging = bytes.Contains(body, []byte(" surge="))
	}
	count, sent, alone := countIn(seen, body)
	if sent {
		s.noteCount(o, count, alone && s.capacity.surging, before, after)
	}
	if alone {
		s.now.acted = true
		s.judgeGrowth(o, after)
		s.judgeForeign(o, after, after.Instances[len(before.Instances):])
		return
	}
	if seen.path == setID {
		s.noteCrossing()
		s.gate.downAtWrite = map[string]bool{}
		for _, instance := range before.Live() {
			s.gate.downAtWrite[instance.ID] = instance.State != record.Serving
		}
	}
	if s.now.acted {
		// A rollback has begun, after which the same change is tried afresh.
		maps.Copy(s.gate.lost, s.gate.harmed)
	}
}

func (s *setStory) watchAction(o *owner, seen request, body []byte, before, after record.ScaleSet) {
	action, ids := path.Base(seen.path), namedIn(body)
	if instance := path.Dir(seen.path); path.Base(path.Dir(instance)) == "virtualMachines" {
		ids = []string{path.Base(instance)}
	}
	s.require(len(ids) > 0, bounded, "%s names no instance, which means all", action)
	s.now.acted = true
	if action == "delete" {
		for _, id := range ids {
			s.now.deleted[id] = true
		}
		s.judgeDeletion(before, after)
		return
	}
	named := slices.DeleteFunc(before.Live(), func(i record.Instance) bool { return !slices.Contains(ids, i.ID) })
	if action == "manualupgrade" {
		s.judgeForeign(o, after, named)
		for _, was := range named {
			if !was.State.Serves() && !isRebooting(was) && was.State != record.Booting {
				// Whoever took it down, it is now simply a broken instance, on which work costs nothing.
				delete(s.gate.felled, was.ID)
			}
		}
	}
	for _, was := range named {
		// One that is busy has the reimage queued.
		if action == "reimage" && (instanceOf(after, was.ID).DisksLost > was.DisksLost || isRebooting(was)) {
			s.now.reimages[was.ID]++
		}
	}
	s.judgeAction(o, named, after)
}

// atBest is the time of a read, or the oldest that a read may be.
func (s *setStory) atBest(read time.Time) time.Time {
	if oldest := s.azure.Now().Add(-shelfLife * s.pace); read.Before(oldest) {
		return oldest
	}
	return read
}

// judgeForeign requires that a rollout takes no change to instances that another has made under it. The set's own
// resource must never do so, since its configuration says otherwise.
func (s *setStory) judgeForeign(o *owner, set record.ScaleSet, reached []record.Instance) {
	model := s.traitsOf(s.set, set.Model)
	for _, f := range s.others.foreign {
		if underway := !o.wroteAt.IsZero() && f.at.After(o.wroteAt); model[f.trait] != f.value || len(reached) == 0 {
			continue
		} else if s.excused(sinceLastLook, !f.at.Before(s.atBest(o.readAt))) {
			for _, instance := range reached {
				s.now.raced[instance.ID] = true
			}
		} else {
			s.require(o != s.set && !underway, announced, "someone changed the %s under the rollout, which took it to instance %s", f.trait, reached[0].ID)
		}
	}
}

// judgeAction holds an upgrade or a reimage to the budget. An instance that serves needs room, whatever was done to it before.
func (s *setStory) judgeAction(o *owner, named []record.Instance, after record.ScaleSet) {
	var felled []record.Instance
	for _, was := range named {
		atLook := stateAt(was, s.atBest(o.lookedAt))
		s.require(!was.Protected, polite, "instance %s is protected, and was touched", was.ID)
		s.require(!isOff(was) || s.excused(sinceLastLook, !isOff(record.Instance{State: atLook})), polite, "instance %s is stopped, and was touched", was.ID)
		if !was.State.Serves() {
			continue
		}
		// The gate took this one for down, and no look has shown otherwise.
		if s.excused(sinceLastLook, !atLook.Serves() && s.health != "none") {
			delete(s.gate.felled, was.ID)
			continue
		}
		s.gate.touched[was.ID] = s.gate.touched[was.ID] || !runsBroken(was.Runs)
		if isRebooting(instanceOf(after, was.ID)) {
			felled, s.gate.felled[was.ID] = append(felled, was), felling{o, s.azure.Now()}
		}
	}
	if len(felled) > 0 {
		s.judgeBudget(o, felled[0], after)
	}
}

func (s *setStory) judgeBudget(o *owner, felled record.Instance, after record.ScaleSet) {
	var down, known []string
	for _, instance := range after.Live() {
		if instance.State.Serves() || isOff(instance) {
			continue
		}
		down = append(down, instance.ID)
		if s.isKnownDown(o, instance) {
			known = append(known, instance.ID)
		}
		if isRebooting(instance) && s.feller(instance) == o {
			s.require(instance.Zone == felled.Zone, bounded, "instances %s and %s were taken down together, in different zones", instance.ID, felled.ID)
		}
	}
	budget, why := o.wish.policy.budget(s.gate.size, s.shape), sinceLastLook
	if s.health == "none" {
		why = blindGate
	}
	s.require(len(down) <= budget || s.excused(why, len(known) <= budget), bounded, "the budget is %d, and taking down %s leaves %v out of service", budget, felled.ID, known)
}

// feller is who took an instance down that has been out of service ever since, if any.
func (s *setStory) feller(instance record.Instance) *owner {
	if f, ok := s.gate.felled[instance.ID]; ok && !downSince(instance).After(f.at) {
		return f.by
	}
	return nil
}

// isKnownDown reports whether an owner took an instance down itself, or its last look could have shown it down.
func (s *setStory) isKnownDown(o *owner, instance record.Instance) bool {
	shownBy := downSince(instance)
	if s.switches[switches.HealthyLingers] {
		shownBy = shownBy.Add(linger)
	}
	return !s.isUnseen(instance) && (s.feller(instance) == o || shownBy.Before(s.atBest(o.lookedAt)))
}

// isUnseen reports whether an instance is down in a way that only a health source would show, and the set has none.
func (s *setStory) isUnseen(instance record.Instance) bool {
	return s.health == "none" && (instance.State == record.Unhealthy || instance.State == record.Booting)
}

func stateAt(instance record.Instance, at time.Time) (state record.State) {
	for _, change := range instance.Timeline {
		if !change.Time.After(at) {
			state = change.State
		}
	}
	return state
}

func downSince(instance record.Instance) (since time.Time) {
	for _, change := range slices.Backward(instance.Timeline) {
		if change.State.Serves() {
			break
		}
		since = change.Time
	}
	return since
}

// judgeCanary requires that a broken change has cost no more serving instances than were to try it.
func (s *setStory) judgeCanary(set record.ScaleSet) {
	witnesses, before := 0, len(s.gate.harmed)
	for _, instance := range set.Instances {
		if s.gate.touched[instance.ID] && runsBroken(instance.Runs) {
			s.gate.harmed[instance.ID] = true
		}
		vanished := (instance.State == record.Deleting || instance.State == record.Deleted) && !s.now.deleted[instance.ID]
		if s.gate.harmed[instance.ID] && !vanished && !isOff(instance) && !s.gate.lost[instance.ID] {
			witnesses++
		}
	}
	if len(s.gate.harmed) == before {
		return // they were held to the budget of their time, and the set may have shrunk since
	}
	policy := s.now.owners[0].wish.policy
	allowed, harmed := policy.canary, slices.Sorted(maps.Keys(s.gate.harmed))
	if allowed == 0 {
		allowed = policy.budget(s.gate.size, s.shape)
	}
	s.require(len(harmed) <= allowed || s.excused(lostCanary, witnesses <= allowed), bounded,
		"a broken change was to stop after %d serving instances, and has reached %v", allowed, harmed)
}

func instanceOf(set record.ScaleSet, id string) record.Instance {
	if i := slices.IndexFunc(set.Instances, func(instance record.Instance) bool { return instance.ID == id }); i >= 0 {
		return set.Instances[i]
	}
	return record.Instance{State: record.Deleted}
}

func isOff(instance record.Instance) bool {
	return instance.State == record.Stopped || instance.State == record.Deallocated
}

func isRebooting(instance record.Instance) bool {
	return instance.State == record.Restarting || instance.State == record.Reimaging
}
