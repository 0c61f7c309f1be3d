package cli

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/migrate"
	"github.com/azscale/azscale/internal/provider"
	"github.com/azscale/azscale/internal/workdir"
)

// plan works out one root's migration on top of the files that are pending.
func (o migrateOptions) plan(ctx context.Context, root *migratedRoot, pending map[string][]byte) (err error) {
	if o.back || o.beside {
		// This comes first, as it has Terragrunt fill its cache.
		if root.state, err = root.dir.PullState(ctx); err != nil {
			return err
		}
	}
	config, err := root.dir.Config(ctx, pending)
	switch {
	case errors.Is(err, workdir.ErrNotDownloaded) && !o.back && !o.beside:
		root.Migration = migrate.RemoteUnit()
		return nil
	case err != nil:
		return err
	case !o.back && !o.beside:
		root.Migration, err = migrate.Plan(config, o.Options)
		return err
	}
	state, err := migrate.ParseState(root.state)
	if err != nil {
		return fmt.Errorf("nothing can be migrated in %s, as %w", root.dir.Path, err)
	}
	others := root.dir.OtherWorkspaces(ctx)
	if o.beside {
		root.Migration, err = migrate.PlanBeside(config, state, others)
		return err
	}
	azurerm, err := findAzurerm(ctx, root.dir)
	if err == nil && !o.offline {
		err = refreshState(ctx, state)
	}
	if err == nil {
		root.Migration, err = migrate.PlanBack(config, state, azurerm, others)
	}
	return err
}

func findAzurerm(ctx context.Context, dir workdir.Dir) (migrate.Azurerm, error) {
	build, err := workdir.FindBuild(dir.Working(), dir.Lock(), "azurerm")
	if err != nil {
		return migrate.Azurerm{}, err
	}
	engine, err := dir.Engine()
	if err != nil {
		return migrate.Azurerm{}, err
	}
	scratch, err := workdir.NewScratch(engine, map[string]workdir.Build{"azurerm": build})
	if err != nil {
		return migrate.Azurerm{}, err
	}
	defer scratch.Remove()
	schemas, err := scratch.Schemas(ctx, migrate.AzurermTypes()...)
	return migrate.Azurerm{Source: build.Source, Schemas: schemas}, err
}

// refreshState reads azscale's resources from Azure, since a run that was killed has left no word of its rollout in the state.
func refreshState(ctx context.Context, state migrate.State) (err error) {
	var client *azure.Client
	for instance := range state.Instances() {
		if !strings.HasPrefix(instance.Type(), "azscale_") || instance.Type() == "azscale_fleet_extension" {
			continue
		}
		if client == nil {
			if client, err = (&target{subscription: azure.SubscriptionOf(instance.Attribute("id"))}).connect(ctx); err != nil {
				return fmt.Errorf("%w\nThe way back signs in to see that no rollout is unfinished. --offline trusts the state for that", err)
			}
		}
		attributes, _ := json.Marshal(instance.Doc.Object("attributes"))            // it was JSON
		private, _ := base64.StdEncoding.DecodeString(instance.Doc.Text("private")) // what cannot be read is none
		refreshed, err := provider.Refresh(ctx, client, instance.Type(), attributes, private)
		if err == nil && refreshed != nil {
			var read document.Object
			read, err = document.Parse(refreshed)
			for _, name := range []string{"rollout_status", "current_instances", "current_node_count"} {
				instance.Doc.Object("attributes").Copy(read, name)
			}
		}
		if err != nil {
			return fmt.Errorf("reading %s: %w", instance, err)
		}
	}
	return nil
}

func pushStates(ctx context.Context, roots []migratedRoot, log io.Writer) error {
	for _, root := range roots {
		if root.State == nil {
			continue
		}
		backup, err := root.dir.BackUp(root.state)
		if err != nil {
			return err
		}
		fmt.Fprintf(log, "The state as it was is in %s. It holds secrets: delete it once the next plan is right.\n", backup)
		if err := root.dir.PushState(ctx, root.State); err != nil {
			return fmt.Errorf("%w\nNo file was changed. Run this again once that is put right", err)
		}
	}
	return nil
}
