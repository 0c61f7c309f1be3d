package aks_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

func TestInvalidPools(t *testing.T) {
	a := start(t, nil)
	for _, test := range []struct{ name, properties, target string }{
		{"Upper", `"count":1`, "agentPoolProfile.name"},
		{"1st", `"count":1`, "agentPoolProfile.name"},
		{"thirteenchars", `"count":1`, "agentPoolProfile.name"},
		{"windows", `"count":1,"osType":"Windows"`, "agentPoolProfile.name"},
		{"a", `"enableAutoScaling":true,"minCount":1,"maxCount":2`, "properties.count"},
		{"a", `"count":1001`, "properties.count"},
		{"a", `"count":"1"`, "properties.count"},
		{"a", `"count":1,"nodeTaints":[1]`, "properties.nodeTaints"},
		{"a", `"count":1,"upgradeSettings":[]`, "properties.upgradeSettings"},
		{"a", `"count":1,"enableAutoScaling":true,"minCount":1`, "properties.maxCount"},
		{"a", `"count":1,"enableAutoScaling":true,"minCount":3,"maxCount":2`, "properties.minCount"},
		{"a", `"count":1,"osSKU":"Windows2022"`, "properties.osSKU"},
		{"a", `"count":1,"upgradeSettings":{"drainTimeoutInMinutes":4}`, "properties.upgradeSettings.drainTimeoutInMinutes"},
		{"a", `"count":1,"upgradeSettings":{"maxSurge":"0"}`, "properties.upgradeSettings.maxSurge"},
		{"a", `"count":1,"scaleSetPriority":"Spot","upgradeSettings":{"maxSurge":"1"}`, "properties.upgradeSettings"},
		{"b", `"mode":"System","count":0`, "properties.count"},
		{"b", `"mode":"System","count":1,"osType":"Windows"`, "properties.osType"},
		{"b", `"mode":"System","count":1,"scaleSetPriority":"Spot"`, "properties.scaleSetPriority"},
		{"b", `"mode":"System","count":1,"vmSize":"Standard_B2s"`, "properties.vmSize"},
		{"b", `"mode":"System","count":1,"maxPods":29`, "properties.maxPods"},
		{"b", `"mode":"System","count":1,"enableAutoScaling":true,"minCount":0,"maxCount":1`, "properties.minCount"},
		{"b", `"mode":"System","count":1,"upgradeSettings":{"maxUnavailable":"1"}`, "properties.upgradeSettings.maxUnavailable"},
	} {
		refused := a.Refused(http.StatusBadRequest, "InvalidParameter", http.MethodPut, cluster+"/agentPools/"+test.name, body(test.properties))
		equal(t, test.properties, refused.Body.String("target"), test.target)
	}
	a.Refused(http.StatusBadRequest, "NodePoolMcVersionIncompatible", http.MethodPut, work, body(`"count":3,"orchestratorVersion":"1.100"`))
	a.Refused(http.StatusMethodNotAllowed, "MethodNotAllowed", http.MethodPatch, work, `{}`)
	equal(t, "pools", len(a.List(cluster+"/agentPools")), 2)
}

func TestFixedProperties(t *testing.T) {
	a := start(t, nil)
	for _, change := range []string{
		`"vmSize":"Standard_D4s_v5"`, `"maxPods":50`, `"osDiskSizeGB":64`, `"osDiskType":"Ephemeral"`, `"availabilityZones":["1"]`,
		`"vnetSubnetID":"/subnet"`, `"scaleSetPriority":"Spot"`, `"kubeletConfig":{"failSwapOn":true}`, `"enableUltraSSD":true`,
	} {
		refused := a.Refused(http.StatusBadRequest, "PropertyChangeNotAllowed", http.MethodPut, work, body(`"count":3,`+change))
		equal(t, "target", refused.Body.String("target"), "properties."+strings.Split(change, `"`)[1])
	}
	a.Must(http.MethodPut, work, a.Get(work))
	a.Must(http.MethodPut, work, body(`"count":3,"vmSize":"standard_d2s_v5","osDiskSizeGB":0,"availabilityZones":[],"enableUltraSSD":false,
		"vnetSubnetID":"","scaleSetPriority":"Regular","scaleSetEvictionPolicy":"Delete","spotMaxPrice":-1.0,"kubeletConfig":{}`))
	equal(t, "priority echoed", a.properties(work).Has("scaleSetPriority"), false)
}

func TestOmittedPropertiesStayAndEmptyOnesClear(t *testing.T) {
	a := start(t, nil)
	a.Must(http.MethodPut, work, body(`"count":3,"nodeLabels":{"a":"1"},"nodeTaints":["a=1:NoSchedule"],"tags":{"a":"1"},
		"upgradeSettings":{"maxSurge":"2","drainTimeoutInMinutes":10}`))
	a.Must(http.MethodPut, work, body(`"count":3,"tags":{"b":"2"},"nodeTaints":[],"upgradeSettings":{}`))
	got := a.properties(work)
	equal(t, "labels, taints, tags and upgrade settings",
		arm.Canonical([]any{got["nodeLabels"], got["nodeTaints"], got["tags"], got["upgradeSettings"]}),
		`[{"a":"1"},null,{"b":"2"},{"drainTimeoutInMinutes":10}]`)
}

func TestDefaults(t *testing.T) {
	a := start(t, switches.Settings{switches.DefaultSurgeReported: true})
	equal(t, "upgrade settings", arm.Canonical(a.properties(work + "?api-version=2025-10-01")["upgradeSettings"]), `{"maxSurge":"10%","maxUnavailable":"0"}`)

	other := sandboxtest.ClusterID("other")
	kubenet := sandboxtest.ClusterBody()
	kubenet.Set("properties.kubernetesVersion", "1.29")
	kubenet.Docs("properties.agentPoolProfiles")[0]["vnetSubnetID"] = "/subnet"
	a.Must(http.MethodPut, other, kubenet)
	spot := a.Must(http.MethodPut, other+"/agentPools/spot", body(`"count":1,"scaleSetPriority":"spot","vmSize":"Standard_D16s_v5"`)).Doc("properties")
	for name, want := range map[string]string{
		"maxPods": `110`, "osDiskSizeGB": `512`, "vnetSubnetID": `"/subnet"`, "spotMaxPrice": `-1`, "mode": `"User"`, "upgradeSettings": `{}`,
		"nodeTaints": `["kubernetes.azure.com/scalesetpriority=spot:NoSchedule"]`,
	} {
		equal(t, name, arm.Canonical(spot[name]), want)
	}
	a.Must(http.MethodPut, other+"/agentPools/winabc", body(`"count":1,"osType":"Windows"`))
	equal(t, "Windows nodes", a.pool("winabc").Serving, 1)
}

func TestOneSystemPoolRemains(t *testing.T) {
	a := start(t, nil)
	a.Refused(http.StatusBadRequest, "OperationNotAllowed", http.MethodDelete, system, nil)
	a.Refused(http.StatusBadRequest, "OperationNotAllowed", http.MethodPut, system, body(`"count":1,"mode":"User"`))
	a.Must(http.MethodPut, work, body(`"count":3,"mode":"System"`))
	deletion := a.Send(http.MethodDelete, system, nil)
	a.Refused(http.StatusBadRequest, "OperationNotAllowed", http.MethodDelete, work, nil)
	a.ends(deletion, "Succeeded", "")
}

func TestOperationsConflict(t *testing.T) {
	a := start(t, nil)
	busy := func(method, id string, body any) {
		t.Helper()
		message := a.Refused(http.StatusConflict, "OperationNotAllowed", method, id, body).Body.String("message")
		equal(t, message, strings.Contains(message, "is in progress"), true)
	}
	scaling := a.put(`"count":4`)
	busy(http.MethodPut, work, body(`"count":5`))
	busy(http.MethodDelete, work, nil)
	busy(http.MethodPut, cluster, sandboxtest.ClusterBody())
	a.Must(http.MethodPut, system, body(`"count":2`))
	a.Wait(scaling)

	update := a.Send(http.MethodPut, cluster, sandboxtest.ClusterBody())
	busy(http.MethodPut, cluster+"/agentPools/new", body(`"count":1`))
	a.ends(update, "Succeeded", "")
	equal(t, "nodes in the pool that the cluster's PUT left out", a.pool("work").Serving, 4)

	a.Fault("busy-cluster,for=5m")
	busy(http.MethodPut, work, body(`"count":5`))
	a.Skip(5 * time.Minute)
	a.Must(http.MethodPut, work, body(`"count":5`))
}

func TestETags(t *testing.T) {
	a := start(t, nil)
	etag := a.properties(work).String("eTag")
	a.Refused(http.StatusPreconditionFailed, "PreconditionFailed", http.MethodPut, work, body(`"count":3`), "If-None-Match", "*")
	a.Must(http.MethodPatch, cluster, `{"tags":{"a":"1"}}`)
	a.Refused(http.StatusPreconditionFailed, "PreconditionFailed", http.MethodPut, work, body(`"count":3`), "If-Match", etag)
	a.ends(a.Send(http.MethodPut, work, body(`"count":3`), "If-Match", a.properties(work).String("eTag")), "Succeeded", "")

	equal(t, "ETag when switched off", start(t, switches.Settings{switches.ETags: false}).properties(work).Has("eTag"), false)
}

func TestPoolWritesAreThrottled(t *testing.T) {
	a := start(t, nil)
	a.Skip(time.Hour)
	for range 20 {
		a.put(`"count":3`)
	}
	a.Refused(http.StatusTooManyRequests, "Throttled", http.MethodPut, work, body(`"count":3`))
	a.Must(http.MethodPut, system, body(`"count":1`))
}

func TestClusterRules(t *testing.T) {
	a := start(t, nil)
	with := func(path string, value any) arm.Doc {
		doc := sandboxtest.ClusterBody()
		doc.Set(path, value)
		return doc
	}
	pools := func(mode string) []any { return []any{arm.Doc{"name": "new", "mode": mode}} }
	other := sandboxtest.ClusterID("other")
	a.Refused(http.StatusBadRequest, "MustDefineAtLeastOneSystemPool", http.MethodPut, other, with("properties.agentPoolProfiles", pools("User")))
	a.Refused(http.StatusBadRequest, "InvalidParameter", http.MethodPut, other, with("properties.nodeResourceGroup", "test"))
	a.Refused(http.StatusBadRequest, "BadRequest", http.MethodPut, cluster, with("properties.agentPoolProfiles", pools("System")))
	a.Refused(http.StatusBadRequest, "PropertyChangeNotAllowed", http.MethodPut, cluster, with("properties.nodeResourceGroup", "elsewhere"))
	a.Refused(http.StatusBadRequest, "OperationNotAllowed", http.MethodPut, cluster, with("properties.kubernetesVersion", "1.9"))

	a.Must(http.MethodPut, cluster, with("properties.servicePrincipalProfile.secret", "hidden"))
	equal(t, "secret returned", strings.Contains(arm.Canonical(a.Get(cluster)), "hidden"), false)

	a.Must(http.MethodPut, cluster, with("properties.kubernetesVersion", "1.34.2"))
	equal(t, "nodes drained for the control plane", a.cluster().Drained, 0)
	offered := arm.Canonical(a.Get(cluster + "/availableAgentPoolVersions"))
	for version, want := range map[string]bool{"1.30.5": false, "1.31.5": true, "1.34.2": true, "1.34.3": false} {
		equal(t, "offered "+version, strings.Contains(offered, version), want)
	}
	a.Must(http.MethodPut, work, body(`"count":3,"orchestratorVersion":"1.34"`))
	equal(t, "version", a.properties(work).String("currentOrchestratorVersion"), "1.34.2")
	equal(t, "nodes drained for the pool", a.cluster().Drained, 3)
}

func TestDeletingClusterOrGroupEndsEverything(t *testing.T) {
	for _, id := range []string{cluster, sandboxtest.Group} {
		a := start(t, nil)
		a.Fault("blocked-drain")
		stuck := a.put(`"count":0`)
		a.Must(http.MethodDelete, id, nil)
		a.ends(stuck, "Canceled", "OperationPreempted")
		equal(t, "resources left", len(a.List("/subscriptions/"+arm.SubscriptionID+"/resources")), 0)
		equal(t, "fewest ready", a.cluster().FewestReady, 4)
		a.Reset()
		equal(t, "pools after a reset", len(a.Record().Pools), 0)
	}
}
