// Package rehearse plays a saved plan on a copy of the fleet that it touches.
//
// The plan itself is never applied: that would write the real state. Its changes to sets, extensions, clusters
// and pools become a script, a configuration and a state of their own without secrets, checks or hooks, which
// the user's tool and provider builds plan and apply against a sandbox.
package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/fault"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/switches"
	"github.com/azscale/azscale/internal/workdir"
)

// Options say what to rehearse, and how.
type Options struct {
	// Plan is the path of a saved plan, and Dir the folder in which it was made, or "" to find it.
	Plan, Dir string
	// Offline builds the fleet from the plan's state. Otherwise it is read through Azure.
	Offline bool
	Azure   azure.Options
	// Broken makes the plan's new images, custom data and extensions bad.
	Broken bool
	// Speed is that of the sandbox's clock. Zero picks one to suit the providers.
	Speed    float64
	Faults   []fault.Fault
	Switches switches.Settings
	// Record reads the sandbox's record, with what the provider has told in a progress file.
	Record func(server *sandbox.Server, progressFile string) record.Record
}

// Run rehearses a plan. What it cannot play faithfully gets the outcome NoVerdict, and no error.
func Run(ctx context.Context, options Options) (*Verdict, error) {
	opened, err := open(ctx, options.Plan, options.Dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan %s: %w", options.Plan, cmp.Or(context.Cause(ctx), err))
	}
	var sought []string
	for _, f := range options.Faults {
		if f.Kind == fault.BrokenCustomData || f.Kind == fault.FailingExtension {
			sought = append(sought, f.Value)
		}
	}
	r := rehearsal{Options: options, script: &script{saved: opened, mask: newMask(sought), pending: map[string]any{}, lookups: map[string]any{}, verdict: newVerdict(options)}}
	if err := r.run(ctx); err != nil {
		refusal, refused := errors.AsType[unplayable](err)
		if !refused || ctx.Err() != nil {
			return nil, errors.New(r.tell(cmp.Or(context.Cause(ctx), err).Error()))
		}
		r.verdict.Outcome = NoVerdict
		r.tellErrors(refusal.error)
	}
	r.verdict.finish(r.mask.hideInReport)
	return r.verdict, nil
}

// unplayable is a reason to give no verdict.
type unplayable struct{ error }

type rehearsal struct {
	Options
	*script
	stage   stage
	schemas map[string]*tfjson.SchemaBlock
}

func (r *rehearsal) tell(message string) string { return r.restore(r.mask.hideInMessage(message)) }

func (r *rehearsal) tellErrors(err error) {
	said, several := errors.AsType[workdir.Diagnostics](err)
	if !several {
		said = workdir.Diagnostics{err.Error()}
	}
	for _, message := range said {
		r.verdict.Errors = append(r.verdict.Errors, r.tell(message))
	}
}

func (r *rehearsal) run(ctx context.Context) (err error) {
	if err := r.cast(); err != nil {
		return unplayable{err}
	}
	if len(r.parts) == 0 {
		r.verdict.Outcome = NoFleet
		return nil
	}
	state, err := r.state()
	if err != nil {
		return err
	}
	if err := r.prepare(state); err != nil {
		return unplayable{err}
	}
	builds := map[string]workdir.Build{}
	for _, p := range r.providers {
		if builds[p.name], err = r.build(p.name); err != nil {
			return err
		}
	}

	if r.stage.Scratch, err = workdir.NewScratch(r.tool, builds); err != nil {
		return err
	}
	defer r.stage.Remove()
	if r.schemas, err = r.stage.schemas(ctx, r.parts); err != nil {
		return err
	}
	if err := r.maskParts(r.schemas); err != nil {
		return err
	}
	copied, err := r.copyFleet(ctx)
	if err != nil {
		return err
	}
	configuration, err := r.configuration(r.schemas)
	if err != nil {
		return unplayable{err}
	}
	if err := r.stage.WriteJSON("main.tf.json", configuration); err != nil {
		return err
	}
	return r.play(ctx, copied, func(azure *sandbox.Sandbox) stateFile { return r.cut(state, r.schemas, builds, azure) })
}

func (r *rehearsal) copyFleet(ctx context.Context) (fleet, error) {
	var known string
	for _, p := range r.parts {
		known = cmp.Or(known, p.provider.subscription, azure.SubscriptionOf(p.hostID(p.after)))
	}
	settle := func(usual string) {
		for _, p := range r.providers {
			p.subscription = cmp.Or(p.subscription, usual)
		}
	}
	if r.Offline {
		settle(cmp.Or(r.Azure.Getenv("ARM_SUBSCRIPTION_ID"), known, arm.SubscriptionID))
		return r.imagine()
	}
	client, err := connect(ctx, r.Azure, known)
	if err != nil {
		return fleet{}, fmt.Errorf("%w\nA rehearsal signs in to read the fleet. --offline needs no credentials", err)
	}
	settle(client.SubscriptionID())
	return r.read(ctx, client)
}

func (r *rehearsal) play(ctx context.Context, copied fleet, stateFor func(*sandbox.Sandbox) stateFile) error {
	speed, clock := cmp.Or(r.Speed, azscaleSpeed), &timekeeper{}
	if r.Speed == 0 && !slices.ContainsFunc(r.providers, func(p *provider) bool { return p.name == "azscale" }) {
		speed, clock.jumps = azurermSpeed, true
	}
	server, err := sandbox.Start(sandbox.Options{Speed: speed, Switches: r.Switches, Before: clock.observe})
	if err != nil {
		return err
	}
	defer server.Close()
	if err := r.stage.enter(ctx, server, speed); err != nil {
		return err
	}
	if err := r.load(copied, server.Sandbox); err != nil {
		return unplayable{err}
	}
	if err := r.stage.WriteJSON("terraform.tfstate", stateFor(server.Sandbox)); err != nil {
		return err
	}
	again, err := r.stage.plan(ctx, r.parts)
	if err != nil {
		return unplayable{fmt.Errorf("the copy cannot be planned:\n%s", err.Error())}
	}
	if differences := r.differences(again, r.schemas); len(differences) > 0 {
		return unplayable{workdir.Diagnostics(differences)}
	}

	server.AddFaults(r.Faults...)
	if r.Broken {
		server.Distrust()
	}
	server.Reset()
	clock.start(server.Sandbox)
	_, err = r.stage.Run(ctx, "apply", "-json", "-lock=false", playedPlan)
	r.verdict.Outcome = Succeeds
	if _, failed := errors.AsType[workdir.Diagnostics](err); failed {
		r.verdict.Outcome = Fails
		r.tellErrors(err)
	} else if err != nil {
		return err
	}
	_ = server.Close() // nothing is lost with it
	r.judge(r.Record(server, r.stage.progressFile()), clock, server.Spreads())
	return nil
}
