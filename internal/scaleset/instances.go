package scaleset

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/vmss"
)

// listing is a set's instances as its list gave them.
type listing struct {
	docs  []document.Object
	pages int
	// date is Azure's clock at the first page, zero if it did not say.
	date time.Time
}

// Read takes a snapshot of the set.
func (s *Set) Read(ctx context.Context) (vmss.Snapshot, error) {
	model, err := s.Model(ctx)
	if err != nil {
		return vmss.Snapshot{}, err
	}
	return s.Snapshot(ctx, model)
}

// Snapshot lists the instances and compares them with the model. What the list leaves out is read from each
// instance: from all the first time, and after that as [Set.viewsDue] says.
func (s *Set) Snapshot(ctx context.Context, model vmss.Model) (vmss.Snapshot, error) {
	listed, err := s.machines(ctx, model)
	if err != nil {
		return vmss.Snapshot{Model: model}, err
	}
	return s.lookAt(ctx, model, listed, attention{})
}

func (s *Set) lookAt(ctx context.Context, model vmss.Model, listed listing, closely attention) (vmss.Snapshot, error) {
	isLeaving := func(doc document.Object) bool { return vmss.Provisioning(doc) == "deleting" }
	docs, err := s.complete(ctx, slices.DeleteFunc(slices.Clone(listed.docs), isLeaving), model, closely)
	if err != nil {
		return vmss.Snapshot{Model: model}, err
	}
	docs = slices.DeleteFunc(docs, isLeaving)
	look := vmss.NewSnapshot(model, docs)
	look.Time, look.Leaving = listed.date, len(listed.docs)-len(docs)
	look.HidesProtection = fields.IsFlexible(model.Doc) && len(docs) > 0 && !s.readings.servesProtection
	return look, nil
}

// listRequest sends no $select, which makes Azure call every instance stale.
func (s *Set) listRequest(model vmss.Model) azure.Request {
	request := s.request("listing the instances of", "/virtualMachines")
	request.Query = url.Values{"$expand": {"instanceView"}}
	if fields.IsFlexible(model.Doc) {
		// A Flexible set's own list has nothing but names.
		request.Path = s.groupPath() + "/providers/Microsoft.Compute/virtualMachines"
		request.Query.Set("$filter", fmt.Sprintf("'virtualMachineScaleSet/id' eq '%s'", s.ID))
	}
	return request
}

func (s *Set) machines(ctx context.Context, model vmss.Model) (listing, error) {
	answer, err := s.client.ListDated(ctx, s.listRequest(model))
	if err != nil {
		return listing{}, err
	}
	s.pages = answer.Pages
	s.interner.Age()
	listed := listing{pages: answer.Pages, date: answer.Date}
	for _, item := range answer.Items {
		doc, err := s.interner.Parse(item)
		if err != nil {
			return listing{}, fmt.Errorf("listing the instances of %s: %w", s.ID, err)
		}
		if !fields.IsFlexible(model.Doc) || s.holds(doc) {
			listed.docs = append(listed.docs, doc)
		}
	}
	return listed, nil
}

// Pages is how many requests the latest list of instances took.
func (s *Set) Pages() int { return s.pages }

// holds guards against a list that ignored its filter. Azure names a set's machines after it.
func (s *Set) holds(machine document.Object) bool {
	const owner = "properties.virtualMachineScaleSet.id"
	if machine.Has(owner) {
		return machine.Is(owner, s.ID.String())
	}
	return strings.HasPrefix(strings.ToLower(machine.Text("name")), strings.ToLower(s.ID.Name)+"_")
}
