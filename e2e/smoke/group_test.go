package smoke_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
)

const (
	scaleSets = "/providers/Microsoft.Compute/virtualMachineScaleSets"

	groupsVersion  = "2021-04-01"
	networkVersion = "2024-05-01"
	computeVersion = "2024-11-01"
)

// group is a resource group of the test's own. Of azscale it uses only the transport.
type group struct {
	t        *testing.T
	client   *azure.Client
	name, id string
}

// newGroup signs in as the provider would in that environment, and makes a group that is deleted when the test ends.
func newGroup(t *testing.T, env []string, location string) group {
	variables := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	getenv := func(name string) string { return variables[name] }
	g := group{t: t, name: "azscale-smoke-" + strings.ToLower(rand.Text()[:8])}
	settings, err := azure.ReadSettings(nil, getenv)
	g.check(err)
	g.client, err = azure.Connect(t.Context(), settings, azure.Options{Getenv: getenv})
	g.check(err)
	g.id = "/subscriptions/" + g.client.SubscriptionID() + "/resourceGroups/" + g.name

	t.Logf("working in %s; delete it yourself if the test is interrupted", g.id)
	g.write(t.Context(), http.MethodPut, "", groupsVersion, fmt.Sprintf(`{"location":%q}`, location))
	t.Cleanup(func() { g.write(context.Background(), http.MethodDelete, "", groupsVersion, "") })
	return g
}

func (g group) check(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g group) write(ctx context.Context, method, path, version, body string) {
	g.t.Helper()
	request := azure.Request{Method: method, Path: g.id + path, APIVersion: version, Doing: "sending " + method + " to"}
	if body != "" {
		request.Body = []byte(body)
	}
	operation, err := g.client.Begin(ctx, request)
	g.check(err)
	g.check(operation.Wait(ctx))
}

// addSubnet makes a network and returns the ID of its subnet.
func (g group) addSubnet(location string) string {
	const network = "/providers/Microsoft.Network/virtualNetworks/smoke"
	g.write(g.t.Context(), http.MethodPut, network, networkVersion, fmt.Sprintf(`{"location":%q,"properties":{
		"addressSpace":{"addressPrefixes":["10.0.0.0/16"]},
		"subnets":[{"name":"main","properties":{"addressPrefix":"10.0.0.0/24"}}]}}`, location))
	return g.id + network + "/subnets/main"
}

func (g group) instances(set string) []document.Object {
	return g.list(scaleSets+"/"+set+"/virtualMachines", url.Values{"$expand": {"instanceView"}})
}

func (g group) list(path string, query url.Values) []document.Object {
	g.t.Helper()
	items, err := g.client.List(g.t.Context(), azure.Request{Path: g.id + path, APIVersion: computeVersion, Query: query, Doing: "listing"})
	g.check(err)
	docs := make([]document.Object, len(items))
	for i, item := range items {
		docs[i], err = document.Parse(item)
		g.check(err)
	}
	return docs
}
