package simulation

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/azscale/azscale/internal/sandbox/fault"
	"github.com/azscale/azscale/internal/sandbox/record"
)

// span is a range of numbers of instances.
type span struct{ least, most int }

func (s span) with(other span) span { return span{min(s.least, other.least), max(s.most, other.most)} }

// capacity is how many instances the set is meant to have. It is one number, unless others have moved it at a
// moment when azscale cannot tell their move from its own.
type capacity struct {
	span
	// leaving counts the instances that are due to vanish or to be evicted, at any moment until the chapter ends.
	leaving int
	// surges are the policies that have surged since the last success, and counts the numbers that the configuration
	// has changed to. sent is the last of those that azscale has sent, and found the last that was in place already.
	surges      []policy
	counts      []int
	sent, found int
	// untraced is true if a run that saved no state has sent a count with no rollout.
	untraced bool
	// moved is true if others have moved the capacity under a surge, for which one apply may halt.
	moved bool
	// surging is true while the tag that this run has written speaks of a surge.
	surging bool
}

func (c *capacity) set(count int) { c.span = span{count - c.leaving, count} }

// open begins a run.
func (c *capacity) open(o *owner, live int) {
	if c.surging = false; o.wish.policy.surge != "0" {
		c.surges = append(c.surges, o.wish.policy)
	}
	if o.wish.instances != o.settled.instances || len(c.counts) > 0 {
		c.counts = append(c.counts, o.wish.instances)
	}
	c.find(live)
}

// find notes a set that has the configured count already, whoever gave it that.
func (c *capacity) find(live int) {
	if len(c.counts) > 0 && live == c.counts[len(c.counts)-1] {
		c.found, c.span = live, c.with(span{live - c.leaving, live})
	}
}

// extra is how many instances a surge may have added.
func (c *capacity) extra() (most int) {
	for _, p := range c.surges {
		most = max(most, p.extra(c.most))
	}
	return most
}

func (s *setStory) autoscale(r *run) {
	count, c := s.between(1, 8), &s.capacity
	s.inject("autoscaler=%d", count)
	// One that has found no room does not try again.
	s.azure.ClearFaults(fault.Autoscaler)
	count = len(s.record().Live())
	s.others.unread, s.others.rescaled, s.now.rescaled = true, true, true
	if len(c.surges) > 0 {
		// The surge may take the new number for its own, or be about to delete what it added.
		c.span, c.moved = c.with(span{count - c.extra() - c.leaving, count}), true
	} else {
		c.set(count)
	}
	// A count that the plan was to raise the set to, or to leave it at, does not take back what the autoscaler has added.
	if c.find(count); len(c.counts) > 0 && count > s.set.wish.instances && r.sent > 0 && readPlan(s.set.plan, false).scaledIn == 0 {
		c.found = s.set.wish.instances
	}
}

func (s *setStory) vanish(*run) {
	if len(s.record().Live()) > 1+s.capacity.leaving {
		s.inject("vanishing-instance=%s", s.anyInstance())
		s.expectLoss()
	}
}

// evict prefers an instance that is being worked on.
func (s *setStory) evict(*run) {
	live := s.record().Live()
	if len(live) <= 1+s.capacity.leaving {
		return
	}
	victim := pick(s.dice, live...)
	if busy := slices.IndexFunc(live, func(i record.Instance) bool { return !i.State.Serves() && !isOff(i) }); busy >= 0 {
		victim = live[busy]
	}
	s.inject("spot-eviction=%s", victim.ID)
	s.now.evicted = victim.ID
	s.expectLoss()
}

func (s *setStory) expectLoss() {
	c := &s.capacity
	c.least, c.leaving = c.least-1, c.leaving+1
	if len(c.surges) > 0 {
		// The surge halts where it is, and the next apply starts from there.
		c.most, c.moved = max(c.most, c.most+c.extra()-1), true
	}
}

// countIn is the capacity that a write to the set sends, if any.
func countIn(seen request, body []byte) (count int, sent, alone bool) {
	var sections map[string]json.RawMessage
	var sku struct{ Capacity *int }
	if seen.path != setID || json.Unmarshal(body, &sections) != nil || json.Unmarshal(sections["sku"], &sku) != nil || sku.Capacity == nil {
		return 0, false, false
	}
	return *sku.Capacity, true, len(sections) == 1 && seen.method == http.MethodPatch
}

// noteCount follows a write that has sent a capacity. A surge's step may reach the configured count by chance.
func (s *setStory) noteCount(o *owner, count int, isSurgeStep bool, before, after record.ScaleSet) {
	c, gone := &s.capacity, max(0, len(before.Live())-len(after.Live()))
	if s.others.unread && s.excused(crossedWrite, !s.hasETag(true)) {
		c.span, gone = c.with(span{count - c.leaving, count}), 0
		s.cross(o, before)
	}
	if count == o.wish.instances && len(c.counts) > 0 && !isSurgeStep {
		if c.sent, c.found = count, 0; c.moved {
			c.span = c.with(span{count - c.leaving, count})
		} else {
			c.set(count)
		}
	}
	s.now.scaledIn += gone
}

func (s *setStory) judgeGrowth(o *owner, after record.ScaleSet) {
	start := s.capacity.most
	most := start + o.wish.policy.extra(start)
	s.require(len(after.Live()) <= most, bounded, "a surge from %d may reach %d instances, and has reached %d", start, most, len(after.Live()))
}

// judgeDeletion requires that a surge deletes a serving instance only when another serves in its place.
func (s *setStory) judgeDeletion(before, after record.ScaleSet) {
	for _, was := range before.Live() {
		s.require(!was.Protected || instanceOf(after, was.ID).State != record.Deleting, polite, "instance %s is protected, and was deleted", was.ID)
	}
	// Those that were down before the surge, or that a fault has struck, have never been its to keep serving.
	needed := s.capacity.least
	for _, instance := range after.Live() {
		if !instance.State.Serves() && (isOff(instance) || s.isUnseen(instance) || slices.Contains(s.gate.sick, instance.ID) || !instance.LatestModel) {
			needed--
		}
	}
	s.require(after.Serving >= min(needed, before.Serving), bounded, "a surge has deleted serving instances, leaving %d where %d must serve", after.Serving, needed)
}

// judgeCount follows a success of the set's own resource.
func (s *setStory) judgeCount(promise promise, set record.ScaleSet) {
	o, c, live := s.set, &s.capacity, len(set.Live())
	s.require(c.least <= live && live <= c.most, polite, "the set should have %d to %d instances, and has %d", c.least, c.most, live)
	// Once the configured count has been sent or found in place, what others do to it stands.
	owed := c.sent != o.wish.instances && c.found != o.wish.instances && live != o.wish.instances && (c.sent != 0 || o.wish.instances != o.settled.instances)
	s.require(!owed || s.excused(untracedCount, c.untraced && o.wish.instances == o.settled.instances), promise, "the set has %d instances, not the configured %d", live, o.wish.instances)
	*c = capacity{leaving: c.leaving}
	c.set(live)
	o.settled.instances = o.wish.instances
}
