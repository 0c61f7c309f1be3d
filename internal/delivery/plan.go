// Package delivery works out how a change reaches a scale set's instances, what can be undone if it fails,
// and what to tell the operator. It sends nothing and reads no clock: package runner carries out its plans.
package delivery

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/revision"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
)

// Request is what a resource or a command asks of one set.
type Request struct {
	Goal Goal
	// Policy is as configured, without the defaults that depend on the set.
	Policy rollout.Policy
	// PolicyIsUnknown is true in a Terraform plan that lacks the settings which decide what becomes of an instance.
	PolicyIsUnknown bool
	// PolicyIsPartial is true if it lacks any setting, such as a stage or a check.
	PolicyIsPartial bool
	// Timeout limits the whole run. Zero is none.
	Timeout time.Duration
	// Reviewed is the set as it was when the operator was told what would happen, or nil.
	Reviewed *Baseline
	// Pause is set if stop_at has paused the last change.
	Pause *Pause
	// IsRevert is true if the goal leads back from a change that is halted or paused to the last one that reached every instance.
	IsRevert bool
	// SkipsChecks is true in an emergency. Like a revert, the change then waits for no bake and no check of the whole set.
	SkipsChecks bool
}

// Goal is an [Update], an [Install], a [Remove] or a [CatchUp].
type Goal interface {
	// plan fills in the edit and the change. newID is for a revision.
	plan(p *Plan, newID string) error
	// undo fills in the edit that puts back what a failed plan changed, or says why there is none.
	undo(failed Plan, exposed []string, p *Plan, newID string) (obstacle string)
	// unheld lists what a set's document lacks of the one that was written.
	unheld(read, wanted document.Object) fields.Changes
	wording(set string) wording
}

// Plan is what a request comes to for a set as it is now. Terraform's plan describes it and the apply runs it.
type Plan struct {
	Request
	Snapshot vmss.Snapshot
	// Future is the model as it will be.
	Future document.Object
	// Changes are the arguments that differ from the state.
	Changes fields.Changes
	// Change is what the instances must go through. Its Needs are zero if nothing.
	Change rollout.Change
	// IsNew is true if the model has yet to get the change, and false if only instances lack it.
	IsNew bool
	// IsIdle is true if there is nothing to write and nothing to wait for.
	IsIdle bool
	// IsUndo is true for a plan from [Plan.Undo].
	IsUndo bool
	// Revision stands for the change in the set's tag. Only an [Update] has one.
	Revision revision.Revision
	// Adopted names the extensions that others made and that become ours, and Removed one that goes.
	Adopted []string
	Removed string
	// DisksInDoubt is true if instances may lack a reimage, and keep their disks since Azure does not show it.
	DisksInDoubt bool

	patch      func(document.Object)
	configured document.Object
	suspended  suspension
	// unfinished is a revision that a run began and did not see through. earlier is that, or a held one that is released.
	unfinished, earlier revision.Revision
	// felled names the instances that are [rollout.Felled].
	felled []string
	// extensionDigest stands for the protected settings that the model is to hold.
	extensionDigest string
	// asked is what the request itself needs of instances, and owed the reimage that a catch-up finds they have missed.
	asked, owed rollout.Need
	// hasHeldChange is true if the rollout settings have kept an earlier change from instances.
	hasHeldChange bool
	// contradicted names the arguments in which the model has left the state, and will not be as configured.
	contradicted func() []string
	// missesStoppedRun is true if the state was not refreshed since a run wrote what only a refresh can bring into it.
	missesStoppedRun bool
	// modelMayChange is true if something else may write anything to the model between the plan and the run.
	modelMayChange bool
	// news is how a catch-up's model stands to the last one, and isChanged is true if that is why it has work.
	// keepsDisks is true if it then spares the disks, whatever the reimage setting says.
	news                  news
	isChanged, keepsDisks bool
	// causes and notices are for [Plan.Describe].
	causes  []string
	notices []Notice
}

var errSurgeNeedsManualMode = errors.New(`rollout.max_surge must be "0" unless the upgrade mode is Manual: in the other modes Azure moves the instances. ` +
	"Rolling mode has a surge of its own, rolling_upgrade_policy.maximum_surge_instances_enabled")

// NewPlan plans a request. newID is used if a revision has to be written.
func NewPlan(snapshot vmss.Snapshot, request Request, newID string) (Plan, error) {
	p := Plan{Request: request, Snapshot: snapshot, Future: snapshot.Model.Doc, contradicted: func() []string { return nil }}
	if p.IsRevert {
		p.Policy.StopAt = rollout.Amount{}
	}
	if p.IsRevert || p.SkipsChecks {
		p.Policy = p.Policy.Hurried()
	}
	if err := request.Goal.plan(&p, newID); err != nil {
		return p, err
	}
	stopErr := p.applyStop()
	return p, cmp.Or(stopErr, CheckPolicy(p.Policy, p.Future))
}

// CheckPolicy refuses rollout settings that a set with that document cannot have.
func CheckPolicy(policy rollout.Policy, set document.Object) error {
	if policy.MaxSurge.Value > 0 && fields.AzureUpgrades(set) {
		return errSurgeNeedsManualMode
	}
	return nil
}

func (p *Plan) setPatch(patch func(document.Object)) {
	p.patch = patch
	p.Future = p.edit().Applied(p.Snapshot.Model)
}

func (p Plan) edit() vmss.Edit {
	return vmss.Edit{Patch: p.patch, Revision: p.Revision, Configured: p.configured}
}

// Edit is the write to the model, with Azure's own policies suspended where they must be. It is false if there is none.
func (p Plan) Edit() (vmss.Edit, bool) { return p.suspended.during(p.edit()), p.patch != nil }

// Unheld lists what a model that was read back lacks of an edit.
func (p Plan) Unheld(edit vmss.Edit, read vmss.Model) fields.Changes {
	return p.Goal.unheld(read.Doc, edit.Applied(read))
}

// Overwritten is the failure for a model that, read back, has another image or size than the plan was to give it. Otherwise it is nil.
func (p Plan) Overwritten(read vmss.Model) error {
	if meant := (vmss.Model{Doc: p.Future}).Machine(); !strings.EqualFold(read.Machine(), meant) {
		return &rollout.Failure{Kind: rollout.ModelChanged, Notes: []string{"it is now " + read.Machine() + ", not " + meant}}
	}
	return nil
}

// AzureMoves reports whether Azure, not azscale, takes the change to the instances.
func (p Plan) AzureMoves() bool {
	mayStayAzures := fields.AzureUpgrades(p.Future) || !p.Future.Known(fields.UpgradeModePath)
	return fields.AzureUpgrades(p.Snapshot.Model.Doc) && mayStayAzures && !p.suspended.upgrades
}

// AwaitsAzure reports whether Azure has yet to finish, or give up, taking the present model to the instances.
// What it leaves is then planned anew.
func (p Plan) AwaitsAzure() bool {
	return p.AzureMoves() && !p.IsNew && !p.IsIdle && p.Change.Needs != 0
}

// Corrects reports whether the model may hold an earlier change that failed, which this one is to put right.
func (p Plan) Corrects() bool { return p.earlier.Exists() && p.IsNew }

// Grows reports whether the write adds instances, which are then born with the new model.
func (p Plan) Grows() bool { return fields.Capacity(p.Future) > p.Snapshot.Model.Capacity() }

// IsHeld reports whether the rollout settings keep some of the change from the instances.
func (p Plan) IsHeld() bool { return !p.Policy.Delivers(p.Change.Needs) }

// ResumesCreation reports whether the run that created the set was interrupted.
func (p Plan) ResumesCreation() bool { return p.unfinished.Exists() && p.unfinished.Needs == 0 }

// Group names the sets that share this plan's canary, or returns "".
func (p Plan) Group() string {
	switch {
	case p.IsRevert || p.IsIdle || p.Removed != "" || (!p.IsNew && p.Forecast().Touched() == 0):
		return ""
	case p.Policy.Group != "":
		return "the sets of group " + strconv.Quote(p.Policy.Group)
	case p.Change.Needs.Has(rollout.NewImage):
		return "the sets that take image " + vmss.ImageName(p.Future.Object(fields.ImagePath))
	default:
		return ""
	}
}

// marking records a fact of the instances that match.
func (p Plan) marking(change rollout.Change, fact rollout.Fact, matches func(vmss.Instance) bool) rollout.Change {
	return change.With(fact, p.Snapshot.IDs(matches)...)
}
