package simulation

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/azscale/azscale/internal/provider/providertest"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

// plan is what a user reads in a plan's warnings. With none, it has announced that nothing happens.
type plan struct {
	total, restarts, disks, stale int
	left                          map[string]bool
	// surplus counts the extra instances of an earlier surge, scaledIn those that a lower count deletes, and destroys
	// those that go with the set.
	surplus, scaledIn, destroys int
	// mayRestart is true if it allows for a restart that it cannot foresee, or carries an earlier change that may.
	mayRestart bool
	// needsDisk and needsRestart are what it says that the change takes, even if it has no instance to take it to.
	needsDisk, needsRestart bool
	// anything is true if it says that at worst every instance loses its disk, and mayScaleIn if some may be deleted.
	anything, mayScaleIn bool
	// dropsEvicted is true if it says that a surge deletes a new instance that is evicted.
	dropsEvicted bool
	// maySpare is true if it resumes a reimage, and says that it spares those which turn out to have had it.
	maySpare bool
}

var (
	impactLine     = regexp.MustCompile(`of (\d+) instances?, (\d+) will restart, (\d+) will lose their OS disk, (\d+) will stay stale`)
	surplusLine    = regexp.MustCompile(`has left (\d+) instances? too many`)
	scaleInLine    = regexp.MustCompile(`Azure deletes (\d+) instance`)
	destroyLine    = regexp.MustCompile(`Instances to be destroyed: (\d+)`)
	mayRestartLine = regexp.MustCompile(`each may restart|earlier change|will get more than this change`)
	worstCaseLine  = regexp.MustCompile(`Every instance may restart or lose its OS disk`)
	leftLine       = regexp.MustCompile(`Left stale \(.+\): instances? (.+)\.`)
)

// readPlan heeds a worst case only if the plan was veiled, since any other can count.
func readPlan(warnings string, veiled bool) plan {
	said := plan{
		left: map[string]bool{}, mayRestart: mayRestartLine.MatchString(warnings),
		needsDisk: strings.Contains(warnings, "Needs a new OS disk"), needsRestart: strings.Contains(warnings, "Needs a restart"),
		anything: veiled && worstCaseLine.MatchString(warnings), mayScaleIn: veiled && strings.Contains(warnings, "Azure deletes some"),
		dropsEvicted: strings.Contains(warnings, "A new one that is evicted first is deleted too"),
		maySpare:     strings.Contains(warnings, "unless Azure shows that it has been already"),
	}
	read := func(line *regexp.Regexp, figures ...*int) {
		for i, digits := range line.FindStringSubmatch(warnings) {
			if i > 0 {
				*figures[i-1], _ = strconv.Atoi(digits)
			}
		}
	}
	read(impactLine, &said.total, &said.restarts, &said.disks, &said.stale)
	read(surplusLine, &said.surplus)
	read(scaleInLine, &said.scaledIn)
	read(destroyLine, &said.destroys)
	for _, found := range leftLine.FindAllStringSubmatch(warnings, -1) {
		for id := range strings.SplitSeq(found[1], ", ") {
			said.left[id] = true
		}
	}
	return said
}

// retell puts the output of upgrade --json in the words of a plan's and an apply's warnings.
func retell(output []byte) (plan, warnings string) {
	var result struct {
		Plan struct {
			Restart []string
			Disks   []string `json:"new_os_disk"`
			Left    []string `json:"left_stale"`
		}
		Instances []struct{ ID, Left string }
	}
	_ = json.Unmarshal(output, &result) // with no output it has announced nothing
	p := result.Plan
	plan = fmt.Sprintf("of %d instances, %d will restart, %d will lose their OS disk, %d will stay stale\n", len(result.Instances), len(p.Restart)+len(p.Disks), len(p.Disks), len(p.Left))
	if len(p.Left) > 0 {
		plan += "Left stale (planned): instances " + strings.Join(p.Left, ", ") + ".\n"
	}
	for _, instance := range result.Instances {
		if instance.Left != "" {
			warnings += fmt.Sprintf("Left stale (%s): instance %s.\n", instance.Left, instance.ID)
		}
	}
	return plan, warnings
}

// announcement adds up the plans of a run.
func (s *setStory) announcement() (all plan) {
	all.left = map[string]bool{}
	for _, o := range s.now.owners {
		said := readPlan(o.plan, s.now.veiled)
		s.require(len(said.left) == said.stale || said.total == 0, announced, "the plan counts %d instances that stay stale, and names %d", said.stale, len(said.left))
		all.total, all.restarts, all.disks = said.total, all.restarts+said.restarts, all.disks+said.disks
		all.surplus, all.scaledIn = all.surplus+said.surplus, all.scaledIn+said.scaledIn
		all.mayRestart, all.anything, all.mayScaleIn = all.mayRestart || said.mayRestart, all.anything || said.anything, all.mayScaleIn || said.mayScaleIn
		all.needsDisk, all.needsRestart = all.needsDisk || said.needsDisk, all.needsRestart || said.needsRestart
		all.dropsEvicted, all.maySpare = all.dropsEvicted || said.dropsEvicted, all.maySpare || said.maySpare
		maps.Copy(all.left, said.left)
	}
	return all
}

// harm counts the instances that a run has restarted, and those whose OS disk it has replaced or deleted.
func (s *setStory) harm(said plan, among []record.Instance, set record.ScaleSet) (restarts, disks int) {
	for _, instance := range among {
		was, now := instanceOf(s.now.atApply, instance.ID), instanceOf(set, instance.ID)
		if s.now.raced[now.ID] {
			continue
		}
		if now.Restarts > was.Restarts && (now.DisksLost > was.DisksLost || !said.mayRestart || !s.switches[switches.UserDataRestarts]) {
			restarts++
		}
		if now.DisksLost > was.DisksLost || s.now.deleted[now.ID] {
			disks++
		}
	}
	return restarts, disks
}

const happened = "the plan said that %d would restart and %d lose their disk; %d and %d did"

// judgeAnnounced compares the plan with what then happened. No run does work of a kind that it did not announce.
// None does more to the instances that it saw, unless another has since given them more of the same to catch up on.
// And one that began and ended in peace does just what it said.
func (s *setStory) judgeAnnounced(set record.ScaleSet) {
	r, said := s.now, s.announcement()
	s.require(r.scaledIn <= said.scaledIn || said.mayScaleIn || (said.scaledIn > 0 && r.rescaled), announced,
		"the plan said that a lower count would delete %d instances, and it has deleted %d", said.scaledIn, r.scaledIn)
	// In Rolling and Automatic mode another's write has Azure move instances, which a run that has sent no write cannot have done.
	isBystander := r.roused && !slices.ContainsFunc(r.owners, func(o *owner) bool { return !o.wroteAt.IsZero() })
	if s.judgeRepeats(); said.anything || isBystander {
		return
	}
	// What a surge adds and takes away again costs the user nothing.
	newcomers := slices.DeleteFunc(slices.Clone(set.Instances), func(i record.Instance) bool { return r.deleted[i.ID] || instanceOf(r.atPlan, i.ID).ID != "" })
	restarts, disks := s.harm(said, newcomers, set)
	mayRestart, mayWipe := said.restarts > 0, said.disks+said.surplus > 0
	kept := (restarts == 0 || mayRestart || said.needsRestart || said.needsDisk) && (disks == 0 || mayWipe || said.needsDisk)
	s.require(kept || (disks == 0 && s.isUnreviewed()), announced, happened+", which came later", said.restarts, said.disks, restarts, disks)

	restarts, disks = s.harm(said, r.atPlan.Live(), set)
	allowed := said.disks + said.surplus
	if victim := instanceOf(r.atPlan, r.evicted); said.dropsEvicted && r.deleted[victim.ID] && victim.LatestModel {
		allowed++
	}
	kept = restarts <= said.restarts && disks <= allowed
	if len(s.others.foreign) > 0 || r.roused {
		kept = (restarts == 0 || mayRestart) && (disks == 0 || mayWipe)
	}
	s.require(kept || (disks <= said.disks && s.isUnreviewed()), announced, happened, said.restarts, said.disks, restarts, disks)
	s.judgeExactness(said, set, restarts, disks)
}

func (s *setStory) judgeExactness(said plan, set record.ScaleSet, restarts, disks int) {
	r, o := s.now, s.now.owners[0]
	// While an overprovisioned set grows, Azure lists spare instances that the record leaves out.
	sameFleet := s.capacity.leaving == 0 && len(s.capacity.counts) == 0 && said.total == len(r.atPlan.Live())
	if o.err != nil || o.unfinished || (o.hasFailed && said.maySpare) || !r.isPeaceful() || len(r.owners) > 1 || !sameFleet || r.veiled || o.wish.trigger != o.settled.trigger && o.Type != "" {
		return
	}
	// Azure is still at work on another's write, and how far it gets is not the plan's to know.
	if s.mode != "Manual" && slices.ContainsFunc(r.atPlan.Live(), func(i record.Instance) bool { return i.State == record.Updating }) {
		return
	}
	// An upgrade to another image is announced as a lost disk. So is the way back for an instance whose disk never got it.
	for _, was := range r.atPlan.Live() {
		now := instanceOf(set, was.ID)
		if disks < said.disks && was.LatestModel && was.Runs.Image != r.atPlan.Model.Image && was.Runs.Image == set.Model.Image && now.DisksLost == was.DisksLost {
			restarts, disks = min(restarts+1, said.restarts), disks+1
		}
	}
	exact := (max(restarts, disks-len(r.deleted)) == said.restarts || said.mayRestart) && disks == said.disks
	s.require(exact, announced, happened, said.restarts, said.disks, restarts, disks)
}

// isUnreviewed excuses a new extension resource for a size that another gave the model after the plan. Terraform
// carries nothing from the plan of a creation to its apply.
func (s *setStory) isUnreviewed() bool {
	resized := s.foreignTraits()["size"] != "" || (s.now.apart != 0 && s.record().Model.Size != s.now.atPlan.Model.Size)
	return s.excused(unreviewedCreation, slices.Contains(s.now.owners, s.agent) && s.agent.saved.Action == providertest.Create && resized)
}

// judgeRepeats requires that a run which succeeded reimaged no instance twice.
func (s *setStory) judgeRepeats() {
	for _, id := range slices.Sorted(maps.Keys(s.now.reimages)) {
		// Azure reports a reimage as not done if an eviction has overtaken it.
		preempted := s.now.evicted == id && s.switches[switches.OverlapPreempts]
		s.require(s.now.reimages[id] <= len(s.now.owners) || s.now.owners[0].err != nil || s.excused(obstacle, preempted), announced, "instance %s was reimaged %d times", id, s.now.reimages[id])
	}
}
