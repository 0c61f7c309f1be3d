package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/cli/display"
	"github.com/azscale/azscale/internal/scaleset"
)

// concurrentLooks bounds how many sets are read at once.
const concurrentLooks = 8

type statusOptions struct {
	target target
	json   bool
}

// statusReport is the output of status --json.
type statusReport struct {
	ScaleSets []setStatus `json:"scale_sets"`
}

func newStatusCommand() *cobra.Command {
	var options statusOptions
	cmd := &cobra.Command{
		Use:   "status [RESOURCE-ID]",
		Short: "Show which instances are healthy and which are behind their model",
		Long: `Shows a scale set, those of a resource group, or all in the subscription: for each
instance its zone, its health, whether it runs the set's model, and what differs.
It changes nothing, and signs in as the provider does, by the ARM_* variables or az.`,
		Example: `  azscale status
  azscale status -g shop -n web
  azscale status -g shop --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: options.run,
	}
	options.target.register(cmd)
	cmd.Flags().BoolVar(&options.json, "json", false, "write JSON")
	return cmd
}

func (o *statusOptions) run(cmd *cobra.Command, args []string) error {
	if err := o.target.resolve(cmd, args); err != nil {
		return err
	}
	ctx := cmd.Context()
	client, err := o.target.connect(ctx)
	if err != nil {
		return err
	}
	models, err := o.models(ctx, client)
	if err != nil {
		return err
	}
	sets, unread := surveySets(ctx, client, models)
	if o.json {
		return errors.Join(unread, printJSON(cmd.OutOrStdout(), statusReport{ScaleSets: sets}))
	}
	o.show(display.NewScreen(cmd.OutOrStdout()), sets)
	return unread
}

func (o *statusOptions) models(ctx context.Context, client *azure.Client) ([]scaleset.Model, error) {
	if o.target.name != "" {
		model, err := scaleset.Open(client, o.target.scaleSet()).Model(ctx)
		return []scaleset.Model{model}, err
	}
	models, err := scaleset.List(ctx, client, o.target.subscription, o.target.group)
	slices.SortFunc(models, func(a, b scaleset.Model) int {
		return strings.Compare(strings.ToLower(a.ID.String()), strings.ToLower(b.ID.String()))
	})
	return models, err
}

// surveySets looks at each set's instances. One that cannot be read does not hide the others.
func surveySets(ctx context.Context, client *azure.Client, models []scaleset.Model) ([]setStatus, error) {
	sets, failures := make([]setStatus, len(models)), make([]error, len(models))
	var group errgroup.Group
	group.SetLimit(concurrentLooks)
	for i, model := range models {
		group.Go(func() error {
			look, err := scaleset.Open(client, model.ID).Look(ctx, model)
			if sets[i], failures[i] = statusOf(model, look), err; err != nil {
				sets[i].Error = err.Error()
			}
			return nil
		})
	}
	_ = group.Wait() // each has kept its own error
	return sets, errors.Join(failures...)
}

func (o *statusOptions) show(screen display.Screen, sets []setStatus) {
	for i, set := range sets {
		if i > 0 {
			screen.Say(display.Normal, "")
		}
		set.show(screen)
	}
	switch {
	case len(sets) == 0 && o.target.group != "":
		screen.Say(display.Normal, "No scale sets in resource group %s.", o.target.group)
	case len(sets) == 0:
		screen.Say(display.Normal, "No scale sets in subscription %s.", o.target.subscription)
	case slices.ContainsFunc(sets, func(set setStatus) bool { return set.Stale > 0 }):
		screen.Say(display.Normal, "")
		screen.Say(display.Faint, "'azscale upgrade' brings stale instances to their model; --dry-run shows what that takes.")
	}
}
