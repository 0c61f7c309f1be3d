// Package scaleset reads and writes scale sets, their instances and their extensions, and carries
// out the steps that package rollout decides on.
package scaleset

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/check"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
)

// Set is a way to one scale set, which need not exist.
type Set struct {
	ID     azure.ID
	client *azure.Client
	// Watch, if set, sees the state of a rollout after each look and each request.
	Watch func(rollout.Report)
	// Suite holds the checks and hooks that a rollout's policy names.
	Suite check.Suite
	// readings are what instances have said when asked one by one.
	readings readings
	// interner holds the listed instances.
	interner document.Interner
	// pages is the length of the latest list of instances.
	pages int
}

// Open sends no request.
func Open(client *azure.Client, id azure.ID) *Set { return &Set{ID: id, client: client} }

// Model reads the set, in one request.
func (s *Set) Model(ctx context.Context) (vmss.Model, error) {
	request := s.request("reading scale set", "")
	request.Query = url.Values{"$expand": {"userData"}}
	response, err := s.client.Get(ctx, request)
	if err != nil {
		return vmss.Model{}, err
	}
	doc, err := document.Parse(response.Body)
	if err != nil {
		return vmss.Model{}, fmt.Errorf("reading scale set %s: %w", s.ID, err)
	}
	model := vmss.NewModel(s.ID.Name, doc)
	model.ETag, model.Time = response.ETag, response.Date
	return model, nil
}

// Listed is a set that [List] has found.
type Listed struct {
	ID    azure.ID
	Model vmss.Model
}

// List reads the sets of a resource group, or of the whole subscription if group is empty, in the order of their IDs.
// Their models lack user data.
func List(ctx context.Context, client *azure.Client, subscription, group string) ([]Listed, error) {
	scope := azure.ScopePath(subscription, group)
	items, err := client.List(ctx, azure.Request{
		Path: scope + "/providers/Microsoft.Compute/virtualMachineScaleSets", APIVersion: azure.ComputeAPIVersion, Doing: "listing",
	})
	if err != nil {
		return nil, err
	}
	sets := make([]Listed, len(items))
	for i, item := range items {
		doc, err := document.Parse(item)
		if err == nil {
			sets[i].ID, err = azure.ParseScaleSetID(doc.Text("id"))
		}
		if err != nil {
			return nil, fmt.Errorf("listing the scale sets in %s: %w", scope, err)
		}
		sets[i].Model = vmss.NewModel(sets[i].ID.Name, doc)
	}
	slices.SortFunc(sets, func(a, b Listed) int {
		return strings.Compare(strings.ToLower(a.ID.String()), strings.ToLower(b.ID.String()))
	})
	return sets, nil
}

// Client is the connection that the set uses.
func (s *Set) Client() *azure.Client { return s.client }

// ExtensionID is the resource ID of one of the set's extensions.
func (s *Set) ExtensionID(name string) string { return s.ID.String() + "/extensions/" + name }

// request addresses the set, or what lies below it at an escaped path.
func (s *Set) request(doing, below string) azure.Request {
	return azure.Request{Path: s.ID.Path() + below, APIVersion: azure.ComputeAPIVersion, Doing: doing}
}

func (s *Set) get(ctx context.Context, request azure.Request) (document.Object, error) {
	response, err := s.client.Get(ctx, request)
	if err != nil {
		return nil, err
	}
	doc, err := document.Parse(response.Body)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", request.Doing, s.ID, err)
	}
	return doc, nil
}

// pause waits, and words the error of an ended context for the user.
func (s *Set) pause(ctx context.Context, span time.Duration) error {
	if err := s.client.Clock().Sleep(ctx, span); err != nil {
		return &Stopped{Set: s.ID, Cause: err}
	}
	return nil
}
