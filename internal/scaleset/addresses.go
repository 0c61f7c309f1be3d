package scaleset

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/check"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
)

const (
	// setNetworkVersion is the only version at which Azure serves a Uniform set's interfaces and addresses.
	setNetworkVersion = "2018-10-01"
	networkVersion    = "2024-05-01"
)

// Addresses are an instance's IP addresses, the primary one of each kind first.
type Addresses struct{ Private, Public []string }

// Addresses finds those of every instance, by instance ID, in two listings.
func (s *Set) Addresses(ctx context.Context, snapshot vmss.Snapshot) (map[string]Addresses, error) {
	cardsAt, publicAt, version := s.addressRoutes(snapshot.Model)
	cards, err := s.listIfAny(ctx, cardsAt, version)
	if err != nil {
		return nil, err
	}
	publicAddresses, err := s.listIfAny(ctx, publicAt, version)
	if err != nil {
		return nil, err
	}
	public := map[string]string{}
	for _, address := range publicAddresses {
		public[strings.ToLower(address.Text("id"))] = address.Text("properties.ipAddress")
	}
	byMachine, byInstance := addressesByMachine(cards, public), map[string]Addresses{}
	for _, instance := range snapshot.Instances {
		byInstance[instance.ID] = byMachine[strings.ToLower(instance.Doc.Text("id"))]
	}
	return byInstance, nil
}

func (s *Set) addressRoutes(model vmss.Model) (cardsAt, publicAt, version string) {
	if fields.IsFlexible(model.Doc) {
		network := s.groupPath() + "/providers/Microsoft.Network"
		return network + "/networkInterfaces", network + "/publicIPAddresses", networkVersion
	}
	return s.ID.Path() + "/networkInterfaces", s.ID.Path() + "/publicipaddresses", setNetworkVersion
}

// addressesByMachine goes by each machine's resource ID in lower case.
func addressesByMachine(cards []document.Object, public map[string]string) map[string]Addresses {
	byMachine := map[string]Addresses{}
	for _, card := range cards {
		machine := strings.ToLower(card.Text("properties.virtualMachine.id"))
		found := byMachine[machine]
		for _, configuration := range card.Objects("properties.ipConfigurations") {
			primary := card.Bool("properties.primary") && configuration.Bool("properties.primary")
			found.Private = including(found.Private, configuration.Text("properties.privateIPAddress"), primary)
			found.Public = including(found.Public, public[strings.ToLower(configuration.Text("properties.publicIPAddress.id"))], primary)
		}
		byMachine[machine] = found
	}
	return byMachine
}

// addressAge is the least time between two listings of a rollout, which draw on the bucket of the set's own reads.
const addressAge = 10 * time.Second

// addressBook holds the private addresses that a run's checks and hooks are given.
type addressBook struct {
	// addresses are by resource ID in lower case, as of listedAt.
	addresses map[string]Addresses
	listedAt  time.Time
}

func (r *run) needsAddresses() bool {
	isLocal := func(hook *check.Hook) bool { return len(hook.Command) > 0 }
	return slices.ContainsFunc(r.instanceChecks, check.NeedsPrivateIP) ||
		(r.policy.Drains && isLocal(r.Suite.Before)) || (r.policy.Restores && isLocal(r.Suite.After))
}

// listAddresses is first called before any instance is touched, so that a missing right costs none.
func (r *run) listAddresses(ctx context.Context) error {
	path, _, version := r.addressRoutes(r.model)
	cards, err := r.listIfAny(ctx, path, version)
	if err != nil {
		return fmt.Errorf("finding the private addresses for checks and hooks: %w", err)
	}
	r.addresses, r.listedAt = addressesByMachine(cards, nil), r.client.Clock().Now()
	return nil
}

// forgetAddresses drops those of instances that an operation has worked on, as an upgrade can move one
// to another subnet, and of those that have gone, as Azure may give their IDs out again.
func (r *run) forgetAddresses(ids []string) {
	if len(r.addresses) == 0 {
		return
	}
	kept := map[string]Addresses{}
	for _, instance := range r.latest.Instances {
		machine := strings.ToLower(instance.Doc.Text("id"))
		if found, isKnown := r.addresses[machine]; isKnown && instance.Condition != rollout.Busy && !slices.Contains(ids, instance.ID) {
			kept[machine] = found
		}
	}
	r.addresses = kept
}

// privateIP lists the addresses again if the machine's is not among them. It is not known until that is
// allowed, and is empty if Azure has none.
func (r *run) privateIP(ctx context.Context, doc document.Object) (address string, isKnown bool, err error) {
	if !r.needsAddresses() {
		return "", true, nil
	}
	machine := strings.ToLower(doc.Text("id"))
	found, isKnown := r.addresses[machine]
	if len(found.Private) == 0 && r.client.Clock().Now().Sub(r.listedAt) >= addressAge {
		if err := r.listAddresses(ctx); err != nil {
			return "", false, err
		}
		for _, instance := range r.latest.Instances {
			listed := strings.ToLower(instance.Doc.Text("id"))
			r.addresses[listed] = Addresses{Private: r.addresses[listed].Private}
		}
		found, isKnown = r.addresses[machine], true
	}
	if len(found.Private) == 0 {
		return "", isKnown, nil
	}
	return found.Private[0], true, nil
}

func including(addresses []string, address string, first bool) []string {
	switch {
	case address == "":
		return addresses
	case first:
		return append([]string{address}, addresses...)
	default:
		return append(addresses, address)
	}
}

// listIfAny allows for Azure's 404 about a set that has no instances.
func (s *Set) listIfAny(ctx context.Context, path, version string) ([]document.Object, error) {
	items, err := s.client.List(ctx, azure.Request{Path: path, APIVersion: version, Doing: "listing"})
	if azure.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	docs := make([]document.Object, len(items))
	for i, item := range items {
		if docs[i], err = document.Parse(item); err != nil {
			return nil, fmt.Errorf("listing the addresses of %s: %w", s.ID, err)
		}
	}
	return docs, nil
}

func (s *Set) groupPath() string {
	return azure.ScopePath(s.ID.Subscription, s.ID.ResourceGroup)
}
