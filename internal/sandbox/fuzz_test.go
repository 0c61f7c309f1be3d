package sandbox_test

import (
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

var (
	web     = sandboxtest.SetID("web")
	methods = []string{"GET", "PUT", "PATCH", "POST", "DELETE"}
)

// richSet is a scale set that uses most of what the sandbox acts on.
func richSet() arm.Doc {
	extras, _ := arm.ParseDoc([]byte(`{"zones":["1","2"],"tags":{"a":"b"},
		"identity":{"type":"UserAssigned","userAssignedIdentities":{"/id":{}}},
		"properties":{"overprovision":true,"automaticRepairsPolicy":{"enabled":true},"scaleInPolicy":{"rules":["Default"]},
			"upgradePolicy":{"mode":"Rolling","rollingUpgradePolicy":{"maxSurge":false,"pauseTimeBetweenBatches":"PT1S"}},
			"virtualMachineProfile":{"userData":"eA==","priority":"Spot",
				"storageProfile":{"osDisk":{"vhdContainers":["c"]},"dataDisks":[{"lun":0,"managedDisk":{}}]},
				"extensionProfile":{"extensions":[{"name":"a","properties":{"publisher":"p","type":"t","settings":{},"provisionAfterExtensions":[]}}]}}}}`))
	return sandboxtest.SetBody(2).Merge(extras)
}

// requireSane sends a request, lets its work run and requires ARM-shaped answers throughout.
func requireSane(t *testing.T, c *sandboxtest.Client, method, target string, body any) {
	t.Helper()
	check := func(a sandboxtest.Answer) {
		if a.Status >= 500 || a.Status >= 400 && a.Code() == "" {
			t.Fatalf("%s %s with %.2000s led to %d %s", method, target, arm.Canonical(body), a.Status, a.Raw)
		}
	}
	check(c.Send(method, target, body))
	c.Skip(time.Hour)
	for _, below := range []string{"", "/instanceView", "/extensions", "/networkInterfaces", "/virtualMachines?$expand=instanceView"} {
		check(c.Send("GET", web+below, nil))
	}
	c.Record()
}

func FuzzRequests(f *testing.F) {
	const cluster = "/providers/Microsoft.ContainerService/managedClusters/c"
	set := strings.TrimPrefix(web, sandboxtest.Group)
	for _, path := range []string{
		"", set, set + "2", set + "/extensions/a", set + "/manualupgrade", set + "/virtualMachines/0", set + "/rollingUpgrades/cancel",
		cluster, cluster + "/agentPools/p", "/providers/Microsoft.Network/loadBalancers/lb",
	} {
		for method := range methods {
			for _, body := range []string{`{"properties":7,"instanceIds":[null]}`, `{"sku":`, arm.Canonical(richSet())} {
				f.Add(uint8(method), path, body)
			}
		}
	}
	f.Fuzz(func(t *testing.T, method uint8, path, body string) {
		c := sandboxtest.New(t, sandbox.Options{})
		c.Send("PUT", web, richSet())
		requireSane(t, c, methods[int(method)%len(methods)], (&url.URL{Path: sandboxtest.Group + path}).EscapedPath(), body)
	})
}

// spoil calls try with each value in a document replaced, in turn, by values of other types.
func spoil(value any, replace func(any), try func()) {
	for _, wrong := range []any{nil, -1.5, "x", []any{nil, 1}} {
		replace(wrong)
		try()
	}
	replace(value)
	switch value := value.(type) {
	case arm.Doc:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			spoil(value[key], func(other any) { value[key] = other }, try)
		}
	case []any:
		for i, item := range value {
			spoil(item, func(other any) { value[i] = other }, try)
		}
	}
}

func TestAValueOfAnyTypeAnywhereInASetIsHandled(t *testing.T) {
	var body any = richSet()
	spoil(body, func(other any) { body = other }, func() {
		c := sandboxtest.New(t, sandbox.Options{})
		requireSane(t, c, "PUT", web, body)
		c.Send("PUT", web, richSet())
		requireSane(t, c, "PATCH", web, body)
	})
}

// TestOverlappingRequestsAllEnd throws requests and faults at a set without waiting for any.
func TestOverlappingRequestsAllEnd(t *testing.T) {
	const profile = `{"properties":{"virtualMachineProfile":`
	moves := [][3]string{
		{"PATCH", "", `{"sku":{"capacity":6}}`}, {"PATCH", "", `{"sku":{"capacity":1}}`}, {"PATCH", "", `{"sku":{"name":"Big"}}`},
		{"PATCH", "", profile + `{"storageProfile":{"imageReference":{"version":"2"}}}}}`},
		{"PATCH", "", profile + `{"storageProfile":{"imageReference":{"version":"3"}}}}}`},
		{"PATCH", "", `{"properties":{"upgradePolicy":{"mode":"Manual"}}}`}, {"PATCH", "", `{"properties":{"upgradePolicy":{"mode":"Automatic"}}}`},
		{"PATCH", "", `{"properties":{"upgradePolicy":{"mode":"Rolling","rollingUpgradePolicy":{"maxSurge":true}}}}`},
		{"POST", "/manualupgrade", `{"instanceIds":["*"]}`}, {"POST", "/reimage"}, {"POST", "/deallocate"}, {"POST", "/start"},
		{"POST", "/rollingUpgrades/cancel"}, {"POST", "/osRollingUpgrade"}, {"DELETE", "/virtualMachines/0"}, {"DELETE", "/extensions/a"},
		{"DELETE", ""}, {"PUT", "", arm.Canonical(richSet())}, {"PUT", "", arm.Canonical(richSet())},
	}
	faults := []string{"broken-image=2", "crashing-image=3", "failing-extension=a", "allocation-failure=Big", "slow-boot=1m", "autoscaler=4", "policy", "spot-eviction=0"}
	for seed := range uint64(80) {
		random := rand.New(rand.NewPCG(seed, 0))
		settings := switches.Settings{}
		if seed%2 == 1 {
			settings = switches.Opposite()
		}
		c := sandboxtest.New(t, sandbox.Options{Switches: settings})
		answers := []sandboxtest.Answer{c.Send("PUT", web, richSet())}
		for range 15 {
			if random.IntN(5) == 0 {
				c.Fault(faults[random.IntN(len(faults))])
			}
			move := moves[random.IntN(len(moves))]
			answers = append(answers, c.Send(move[0], web+move[1], move[2]))
			c.Skip(time.Duration(random.IntN(4)) * 20 * time.Second)
		}
		c.Skip(24 * time.Hour)
		for i, answer := range answers {
			if link := answer.Header.Get("Azure-AsyncOperation"); answer.Status >= 500 || link != "" && !c.Send("GET", link, nil).Body.Has("endTime") {
				t.Fatalf("seed %d: request %d got %d and did not end", seed, i, answer.Status)
			}
		}
		set, serving := c.ScaleSet("web"), 0
		for _, vm := range set.Live() {
			if vm.State.Serves() {
				serving++
			}
		}
		if set.Capacity != len(set.Live()) || set.Serving != serving {
			t.Fatalf("seed %d: the totals say %d of %d serve, the instances %d of %d", seed, set.Serving, set.Capacity, serving, len(set.Live()))
		}
	}
}
