package aks_test

import (
	"net/http"
	"testing"

	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

var (
	cluster = sandboxtest.ClusterID("k")
	system  = cluster + "/agentPools/system"
	work    = cluster + "/agentPools/work"
)

type azure struct {
	*sandboxtest.Client
	t *testing.T
}

// start makes the cluster k, with one system node and three in the pool "work", and a fresh record.
func start(t *testing.T, settings switches.Settings) azure {
	t.Helper()
	a := azure{sandboxtest.New(t, sandbox.Options{Switches: settings}), t}
	a.Must(http.MethodPut, cluster, sandboxtest.ClusterBody())
	a.Must(http.MethodPut, work, body(`"count":3,"vmSize":"Standard_D2s_v5"`))
	a.Reset()
	return a
}

func body(properties string) string { return `{"properties":{` + properties + `}}` }

func (a azure) put(properties string) sandboxtest.Answer {
	return a.Send(http.MethodPut, work, body(properties))
}

func (a azure) properties(id string) arm.Doc { return a.Get(id).Doc("properties") }

func (a azure) pool(name string) record.Pool {
	a.t.Helper()
	pool, found := a.Record().Pool(name)
	if !found {
		a.t.Fatalf("the record has no pool %q", name)
	}
	return pool
}

func (a azure) cluster() record.Cluster {
	found, _ := a.Record().Cluster("k")
	return found
}

func (a azure) scaleSet(pool string) record.ScaleSet {
	set, _ := a.Record().ScaleSet(a.pool(pool).ScaleSet)
	return set
}

// ends waits for an operation and checks its status and error code.
func (a azure) ends(started sandboxtest.Answer, status, code string) {
	a.t.Helper()
	if end := a.Wait(started); end.Body.String("status") != status || end.Code() != code {
		a.t.Fatalf("got %d %s, want %s %s", end.Status, end.Raw, status, code)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
