package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/check"
	"github.com/azscale/azscale/internal/cli/display"
	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/progress"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/rolloutblock"
	"github.com/azscale/azscale/internal/runner"
	"github.com/azscale/azscale/internal/scaleset"
	"github.com/azscale/azscale/internal/words"
)

type upgradeOptions struct {
	target target
	policy rollout.Policy
	// settings are the flags that a rollout file gives way to.
	settings     []*policyFlag
	file         string
	suite        check.Suite
	timeout      time.Duration
	instances    []string
	all          bool
	dryRun, json bool
}

func newUpgradeCommand() *cobra.Command {
	options := upgradeOptions{policy: rollout.DefaultPolicy()}
	options.policy.OnFailure = rollout.Halt
	cmd := &cobra.Command{
		Use:   "upgrade [RESOURCE-ID]",
		Short: "Bring a scale set's instances to its model, gated by health",
		Long: `Upgrades the stale instances of one scale set as the provider would: a canary first,
then one zone at a time, never more than --max-unavailable at once. It stops when an
instance does not come back healthy. Run it again to go on after any interruption.

It never writes the model, so it suits sets that azurerm or anything else manages.
An upgrade to a new image replaces the instance's OS disk.`,
		Example: `  azscale upgrade -g shop -n web --dry-run
  azscale upgrade -g shop -n web --max-unavailable 3 --min-healthy-time 2m
  azscale upgrade -g shop -n web --reimage always   # for new custom data
  azscale upgrade -g shop -n web --reimage always --instance 3
  azscale upgrade -g shop -n web --rollout staged.hcl`,
		Args: atMost(1),
		RunE: options.run,
	}
	options.target.register(cmd)
	for _, setting := range []policyFlag{
		{name: "max_unavailable", help: "take down at most this `COUNT` or percentage at once (default 20%; 1 without a health source)"},
		{name: "max_surge", value: "0", help: "the `COUNT` of extra instances; only 0, since a surge writes the model"},
		{name: "canary", value: "1", help: "this `COUNT` must prove healthy before any other is touched"},
		{name: "min_healthy_time", value: "30s", help: "an instance must stay healthy for this `DURATION`"},
		{name: "healthy_deadline", value: "10m", help: "an instance fails if it is not healthy within this `DURATION`"},
		{name: "on_failure", value: "halt", help: "the `ACTION` after a failure; only halt, since the previous model is not known"},
		{name: "reimage", value: "auto", help: "`WHEN` to replace OS disks: auto, always (where stale, or older than the last change) or never"},
	} {
		setting.policy, options.settings = &options.policy, append(options.settings, &setting)
		cmd.Flags().Var(&setting, strings.ReplaceAll(setting.name, "_", "-"), setting.help)
	}
	completeFlag(cmd, "reimage", choices("auto", "always", "never"))
	cmd.Flags().StringVar(&options.file, "rollout", "", "take stages, checks, hooks and other settings from the rollout block in this `FILE`")
	cmd.Flags().StringSliceVar(&options.instances, "instance", nil, "work on the instance with this `ID` alone, even if Azure calls it current; may be repeated")
	cmd.Flags().BoolVar(&options.all, "all", false, "work on every instance, even those that Azure calls current")
	cmd.Flags().DurationVar(&options.timeout, "timeout", 0, "give up after this `DURATION` (default no limit)")
	cmd.Flags().BoolVar(&options.dryRun, "dry-run", false, "say what would happen, and change nothing")
	cmd.Flags().BoolVar(&options.json, "json", false, "write the result as JSON, and progress to standard error")
	return cmd
}

// policyFlag is a setting of the provider's rollout block, under the same rules.
type policyFlag struct {
	policy            *rollout.Policy
	name, value, help string
	isGiven           bool
}

func (f *policyFlag) Type() string   { return "setting" }
func (f *policyFlag) String() string { return f.value }

func (f *policyFlag) Set(text string) error {
	f.value, f.isGiven = text, true
	return f.policy.Set(f.name, text)
}

// readFile takes the policy from the rollout file, and then again from the flags that were given.
func (o *upgradeOptions) readFile(cmd *cobra.Command) error {
	if !cmd.Flags().Changed("rollout") {
		return nil
	}
	value, err := rolloutblock.ReadFile(o.file)
	if err != nil {
		return fmt.Errorf("--rollout: %w", err)
	}
	o.policy, err = fields.RolloutPolicy(value)
	o.policy.OnFailure, o.suite = rollout.Halt, rolloutblock.Suite(value)
	for _, setting := range o.settings {
		if setting.isGiven {
			err = errors.Join(err, setting.Set(setting.value))
		}
	}
	return err
}

func (o *upgradeOptions) validate(cmd *cobra.Command, args []string) error {
	switch err := cmp.Or(o.target.resolve(cmd, args), o.readFile(cmd)); {
	case err != nil:
		return err
	case o.target.name == "":
		return errors.New("name one scale set, by its resource ID or with -g GROUP -n NAME")
	case o.policy.OnFailure != rollout.Halt:
		return errors.New("--on-failure must be halt: Azure does not keep the previous model, so only the provider can roll back")
	case o.policy.NoneUnavailable && o.policy.MaxSurge.Value == 0:
		return errors.New("--max-unavailable must be above zero: this command works in place, and only an apply can surge")
	case o.all && cmd.Flags().Changed("instance"):
		return errors.New("give --all or --instance, not both")
	case cmd.Flags().Changed("instance") && (len(o.instances) == 0 || slices.Contains(o.instances, "")):
		return errors.New("--instance needs an instance's ID, as azscale status shows it")
	case o.timeout < 0:
		return errors.New("--timeout must not be negative")
	}
	return cmp.Or(o.policy.InPlaceOnly(), o.policy.Validate())
}

func (o *upgradeOptions) run(cmd *cobra.Command, args []string) error {
	if err := o.validate(cmd, args); err != nil {
		return err
	}
	ctx := cmd.Context()
	client, err := o.target.connect(ctx)
	if err != nil {
		return err
	}
	if o.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = client.Clock().WithTimeout(ctx, o.timeout)
		defer cancel()
	}
	screen := display.NewScreen(cmd.OutOrStdout())
	if o.json {
		screen = display.NewScreen(cmd.ErrOrStderr())
	}

	r := runner.Runner{Set: scaleset.Open(client, o.target.scaleSet())}
	r.Set.Suite = o.suite
	request := delivery.Request{
		Policy: o.policy, SkipsChecks: rolloutblock.SkipsChecks(azureOptions(ctx).Getenv),
		Goal: delivery.Upgrade(o.all, o.instances),
	}
	var outcome delivery.Outcome
	if o.dryRun {
		outcome, err = dryRun(ctx, r, request, screen)
	} else {
		outcome, err = carryOut(ctx, r, request, client.Clock(), screen)
	}
	if o.json && outcome.Plan.Goal != nil {
		return errors.Join(err, printJSON(cmd.OutOrStdout(), upgradeResultOf(r.Set.ID, outcome, o.dryRun, err)))
	}
	return err
}

func dryRun(ctx context.Context, r runner.Runner, request delivery.Request, screen display.Screen) (delivery.Outcome, error) {
	plan, err := r.Plan(ctx, request)
	if err != nil {
		return delivery.Outcome{}, err
	}
	if showPlan(screen, r.Set.ID, plan); !plan.IsIdle {
		screen.Say(display.Normal, "Dry run: nothing was changed.")
	}
	return delivery.Outcome{Plan: plan}, nil
}

func carryOut(ctx context.Context, r runner.Runner, request delivery.Request, clock azure.Clock, screen display.Screen) (delivery.Outcome, error) {
	picture, start := screen.NewProgress(), clock.Now()
	stream := progress.NewStream(azureOptions(ctx).Getenv, nil)
	toFile := stream.Sink(clock.Now)
	r.Progress = func(ctx context.Context, event progress.Event) {
		toFile(ctx, event)
		switch event.Kind {
		case progress.Waiting:
			if event.Plan != nil {
				showPlan(screen, r.Set.ID, *event.Plan)
			}
			screen.Say(display.Normal, "Azure upgrades this set itself. Waiting for it, to take on what it leaves.")
		case progress.Started:
			if showPlan(screen, r.Set.ID, *event.Plan); !event.Plan.IsIdle {
				screen.Say(display.Normal, "")
			}
			start = clock.Now()
			fallthrough
		default:
			picture.Follow(event, clock.Now())
		}
	}
	outcome := r.Run(ctx, request)
	if trouble := stream.Trouble(); trouble != nil {
		screen.Say(display.Caution, "%v", trouble)
	}
	if outcome.Kind == delivery.NotStarted || outcome.Plan.IsIdle {
		return outcome, outcome.Cause
	}
	screen.Say(display.Normal, "")
	switch _, halted := errors.AsType[*rollout.Failure](outcome.Cause); {
	case halted:
		waiting := outcome.Report.IDs(func(p rollout.Progress) bool { return p.Phase == rollout.Waiting })
		return outcome, fmt.Errorf("upgrading %s: %w\nHalted, with %s not reached. The model is unchanged, so new instances still get it.\n"+
			"Correct the model or the instances, then run the command again", r.Set.ID, outcome.Cause, words.Count(len(waiting)))
	case outcome.Cause == nil:
		showOutcome(screen, outcome.Report, clock.Now().Sub(start))
	}
	return outcome, outcome.Cause
}
