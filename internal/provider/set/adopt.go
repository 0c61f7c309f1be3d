package set

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/driver"
	"github.com/azscale/azscale/internal/scaleset"
	"github.com/azscale/azscale/internal/vmss"
	"github.com/azscale/azscale/internal/words"
)

// IDPattern implements [lifecycle.Adopter].
func (Resource) IDPattern() string { return driver.SetsPattern + "/{name}" }

// Filter implements [lifecycle.Lister].
func (Resource) Filter() fields.Resource { return fields.ScaleSetFilter }

// List implements [lifecycle.Lister].
func (s Resource) List(ctx context.Context, call *lifecycle.Call, filter cty.Value) (ids []string, err error) {
	sets, err := scaleset.List(ctx, call.Azure, call.Azure.SubscriptionID(), fields.Text(filter, "resource_group_name"))
	for _, set := range sets {
		if doc := set.Model.Doc; s.Mismatch(doc) == "" && !fields.RunByAKS(doc) && !set.Model.IsBeingDeleted() {
			ids = append(ids, set.ID.String())
		}
	}
	return ids, err
}

// Import implements [lifecycle.Adopter].
func (s Resource) Import(ctx context.Context, call *lifecycle.Call, id string) (lifecycle.State, error) {
	r, err := driver.Open(call, id)
	if err != nil {
		return lifecycle.State{}, err
	}
	model, err := r.Set.Model(ctx)
	if err != nil {
		return lifecycle.State{}, err
	}
	value := fields.With(s.Table.Import(model.Doc), "id", cty.StringVal(id))
	return memory{Arrival: imported, ByIdentity: call.ByIdentity}.state(driver.WithStatus(value, false, false)), nil
}

// Move takes over the state of azurerm's resource of the same name. The Linux and the Windows resource
// also take that of the classic one, azurerm's or ours.
func (s Resource) Move(sourceType string, source json.RawMessage) (lifecycle.State, error) {
	provider, name, _ := strings.Cut(sourceType, "_")
	from := s.Resource
	if name == fields.ClassicScaleSet.Name && (s.Name == fields.LinuxScaleSet.Name || s.Name == fields.WindowsScaleSet.Name) {
		from = fields.ClassicScaleSet
	}
	if name != from.Name || (provider != "azurerm" && provider != "azscale") {
		return lifecycle.State{}, nil
	}
	value, err := lifecycle.Decode(source, from.Type())
	if err != nil {
		return lifecycle.State{}, fmt.Errorf("its state %w", err)
	}
	if status := driver.StatusOf(value); status == driver.Pending || status == driver.Paused {
		return lifecycle.State{}, errors.New("its rollout is unfinished, and a move would lose track of that; apply under the old type first")
	}
	known := memory{Arrival: moved}
	if provider == "azurerm" {
		value, known.Lost = from.FromAzurerm(value)
	}
	if from.Name != s.Name {
		var lost []string
		if value, lost, err = s.FromClassic(value); err != nil {
			return lifecycle.State{}, fmt.Errorf("the set cannot be managed as azscale_%s: %w", s.Name, err)
		}
		known.Lost = append(known.Lost, lost...)
	}
	return known.state(driver.WithStatus(value, false, false)), nil
}

// warnOfBacklog says what taking a set over leaves undone.
func warnOfBacklog(call *lifecycle.Call, set *scaleset.Set, snapshot vmss.Snapshot) {
	if stale := snapshot.IDs(vmss.Instance.IsStale); len(stale) > 0 {
		call.Warn(fmt.Sprintf("%s: %d of %s stale already", set.ID.Name, len(stale), words.Count(len(snapshot.Instances))),
			"Behind the set's model: %s. Taking the set over leaves them so. The next change upgrades them, as does `azscale upgrade %s`.",
			words.Instances(stale), set.ID)
	}
	if snapshot.Model.Revision.First && delivery.Backlog(snapshot).DisksInDoubt {
		call.Warn(set.ID.Name+": Azure does not show whether the last change was finished",
			"It needed a reimage, and came with an earlier import or move. No instance is reimaged on a guess: "+
				"if that apply was stopped, run `azscale upgrade --reimage always %s`.", set.ID)
	}
}

// inherited is what the first plan makes of a state that came from elsewhere.
type inherited struct {
	// forgotten were in the state, are not in the configuration, and stay in Azure.
	forgotten []string
	// assumed cannot be read from Azure, and are taken to be as configured.
	assumed []string
}

// mustRecord reports whether a state that has arrived needs an update even if nothing differs. Terraform stores
// nothing from an empty plan, so only an update can record which tags, extensions and identities are ours.
// An import by identity does without, so that what `terraform query` has generated plans no change.
func (s Resource) mustRecord(prior, planned cty.Value, known memory) bool {
	return known.Arrival != "" && ((s.HoldsShared(prior) && !known.ByIdentity) || s.AddsShared(prior, planned))
}

// inherit returns the state to make changes from.
func (s Resource) inherit(prior, planned cty.Value, known memory) (cty.Value, inherited) {
	var found inherited
	if known.Arrival == "" {
		return prior, found
	}
	before, forgotten := s.Disown(prior, planned)
	switch found.forgotten = forgotten; {
	case known.Arrival == moved:
		before, found.assumed = s.AssumeLost(before, planned, known.Lost)
	case known.Unsaved || (!known.ByIdentity && (s.HoldsShared(prior) || fields.NeedsPassword(s.Encode(prior)))):
		// This is the first plan: an earlier one would have been an update.
		before, found.assumed = s.Assume(before, planned)
	default:
		before, found.assumed = s.assumeAfterSaving(before, planned, known.ByIdentity)
	}
	return before, found
}

// assumeAfterSaving is for an imported state that an earlier run has saved: by an empty plan, so that a difference
// is news, or by `terraform import`, so that it is none. What is sent on that doubt costs no instance and no disk.
// If a plan is known to have seen the state, any other count is news.
func (s Resource) assumeAfterSaving(prior, planned cty.Value, wasPlanned bool) (cty.Value, []string) {
	filled, _ := s.Assume(prior, planned)
	trusted := planned
	if wasPlanned || fields.Capacity(s.Encode(planned)) > fields.Capacity(s.Encode(prior)) {
		trusted = s.WithCountOf(trusted, prior)
	}
	if len(s.Diff(filled, planned).With(fields.Reimage)) > 0 {
		trusted = s.WithSecretsOf(s.WithoutWriteOnly(trusted), prior, delivery.IsNotExtensions)
	}
	return s.Assume(prior, trusted)
}

func (i inherited) warn(call *lifecycle.Call, name string) {
	if len(i.forgotten) > 0 {
		call.Warn(name+": entries that the configuration does not name are left to their owners",
			"These only leave the state and stay in Azure: %s. To delete one, apply a configuration that names it and then one that does not.", words.List(i.forgotten))
	}
	driver.WarnOfAssumed(call, name, i.assumed)
}
