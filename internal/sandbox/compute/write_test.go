package compute_test

import (
	"strings"
	"testing"

	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

func TestWritesMerge(t *testing.T) {
	const image, boot, probe = profile + "storageProfile.imageReference", profile + "diagnosticsProfile.bootDiagnostics", profile + "networkProfile.healthProbe"
	start := values{
		"tags": arm.Doc{"a": "1"}, boot: arm.Doc{"enabled": true, "storageUri": "u"},
		"identity":                 arm.Doc{"type": "UserAssigned", "userAssignedIdentities": arm.Doc{"/one": arm.Doc{}}},
		"properties.scaleInPolicy": arm.Doc{"rules": []any{"OldestVM"}},
	}
	for name, test := range map[string]struct {
		method, setting string
		send            values
		path, want      string
	}{
		"PUT keeps what it omits":     {"PUT", "", values{"sku.capacity": 2}, "tags", `{"a":"1"}`},
		"PUT ignores null":            {"PUT", "", values{"tags": nil}, "tags", `{"a":"1"}`},
		"PATCH removes by null":       {"PATCH", "", values{boot: nil}, boot, `null`},
		"objects merge deeply":        {"PUT", "", values{boot + ".enabled": false}, boot, `{"enabled":false,"storageUri":"u"}`},
		"tags are replaced":           {"PATCH", "", values{"tags.B": "2"}, "tags", `{"B":"2"}`},
		"scale-in policy is replaced": {"PUT", "", values{"properties.scaleInPolicy.forceDeletion": true}, "properties.scaleInPolicy", `{"forceDeletion":true}`},
		"an ID replaces an image":     {"PUT", "", values{image + ".id": "/i"}, image, `{"id":"/i"}`},
		"a size keeps the capacity":   {"PATCH", "", values{"sku.name": "Standard_F4"}, "sku.capacity", `1`},
		"words are respelt":           {"PATCH", "", values{mode: "automatic"}, mode, `"Automatic"`},
		"quoted booleans are read":    {"PATCH", "", values{"properties.overprovision": "true"}, "properties.overprovision", `true`},
		"an empty word is omitted":    {"PATCH", "", values{"properties.automaticRepairsPolicy": arm.Doc{"enabled": true, "gracePeriod": "", "repairAction": ""}}, "properties.automaticRepairsPolicy.gracePeriod", `"PT10M"`},
		"capitals are accepted":       {"PATCH", "", values{"Sku.Capacity": 2}, "sku.capacity", `2`},
		"empty capabilities go":       {"PUT", "", values{"properties.additionalCapabilities": arm.Doc{}}, "properties.additionalCapabilities", `null`},
		"identity None removes it":    {"PATCH", "", values{"identity.type": "None"}, "identity", `null`},
		"PATCH drops the probe":       {"PATCH", "patch-drops-health-probe", values{profile + "networkProfile": arm.Doc{}}, probe, `null`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 1, start, strings.Fields(test.setting)...)
			f.Must(test.method, web, test.send.onto(arm.Doc{}))
			want(t, test.path, arm.Canonical(f.Get(web).Get(test.path)), test.want)
		})
	}
	for method, identities := range map[string]int{"PUT": 1, "PATCH": 2} {
		f := newFleet(t, 1, start)
		f.Must(method, web, `{"identity":{"userAssignedIdentities":{"/two":{}}}}`)
		want(t, "identities after "+method, len(f.Get(web).Doc("identity.userAssignedIdentities")), identities)
	}
}

func TestSecretsAreWithheldAndSurviveAReadModifyWrite(t *testing.T) {
	f := newFleet(t, 1, values{
		customData: encoded("secret"), profile + "userData": encoded("secret"),
		extensions: list(extension("a", values{"protectedSettings.key": "secret"})),
	})
	shown := arm.Canonical(f.Record())
	for _, path := range []string{"", "/extensions", "/extensions/a", "/virtualMachines?$expand=instanceView", "/virtualMachines/0", "/virtualMachines/0/extensions"} {
		shown += arm.Canonical(f.Get(web + path))
	}
	for _, secret := range []string{`"secret"`, encoded("secret"), "Not-a-real-1"} {
		want(t, "shows "+secret, strings.Contains(shown, secret), false)
	}
	want(t, "user data, asked for", f.Get(web+"?$expand=userData").String(profile+"userData"), encoded("secret"))
	before := f.record().Model
	f.Must("PUT", web, f.Get(web))
	want(t, "model", f.record().Model, before)
	want(t, "custom data", before.CustomData, record.Digest("secret"))
	want(t, "stale", f.record().Stale, 0)
}

func TestChangingAValueBackLeavesInstancesStale(t *testing.T) {
	f := newFleet(t, 1, nil)
	f.patch(values{version: "2.0.0"})
	f.patch(values{version: "1.0.0"})
	want(t, "stale and outdated", []int{f.record().Stale, f.record().Outdated}, []int{1, 0})
	f.act("manualupgrade", "0")
	want(t, "stale and disks lost", []int{f.record().Stale, f.record().DisksLost}, []int{0, 0})
}

func TestETags(t *testing.T) {
	for setting, status := range map[string]int{"": 412, "extension-write-raises-etag=off": 200} {
		f := newFleet(t, 1, nil, strings.Fields(setting)...)
		etag := f.Send("GET", web, nil).Header.Get("ETag")
		f.Must("PUT", web+"/extensions/a", extension("a", nil))
		want(t, "a write after an extension's, "+setting, f.Send("PATCH", web, `{}`, "If-Match", etag).Status, status)
		f.Refused(412, "PreconditionFailed", "PATCH", web, `{}`, "If-Match", etag)
		f.Refused(412, "PreconditionFailed", "PUT", web, `{}`, "If-None-Match", "*")
	}
	answer := newFleet(t, 1, nil, "etags=off").Send("GET", web, nil)
	want(t, "ETag when off", answer.Header.Get("ETag")+answer.Body.String("etag"), "")
}

func TestRefusedSets(t *testing.T) {
	const os, probe = profile + "osProfile.", profile + "networkProfile.healthProbe"
	after := func(name, other string) arm.Doc {
		return extension(name, values{"provisionAfterExtensions": []any{other}})
	}
	for name, test := range map[string]struct {
		with values
		code string
	}{
		"no location":           {values{"location": nil}, "LocationRequired"},
		"no size":               {values{"sku": nil}, "InvalidParameter"},
		"capacity as a list":    {values{"sku.capacity": []any{}}, "InvalidParameter"},
		"negative capacity":     {values{"sku.capacity": -1}, "InvalidParameter"},
		"too many":              {values{"sku.capacity": 1001}, "OperationNotAllowed"},
		"too many for a group":  {values{"sku.capacity": 101, "properties.singlePlacementGroup": true}, "OperationNotAllowed"},
		"unknown mode":          {values{mode: "Sideways"}, "InvalidParameter"},
		"weak password":         {values{os + "adminPassword": "lowercaseonly"}, "InvalidParameter"},
		"banned password":       {values{os + "adminPassword": "P@ssw0rd"}, "InvalidParameter"},
		"reserved user":         {values{os + "adminUsername": "Root"}, "InvalidParameter"},
		"long Windows prefix":   {values{os + "computerNamePrefix": "tenletters", os + "windowsConfiguration": arm.Doc{}}, "InvalidParameter"},
		"SSH key elsewhere":     {values{os + "linuxConfiguration.ssh.publicKeys": list(arm.Doc{"path": "/root/keys"})}, "InvalidParameter"},
		"plain custom data":     {values{customData: "#!/bin/sh"}, "InvalidParameter"},
		"large custom data":     {values{customData: encoded(strings.Repeat("x", 65536))}, "InvalidParameter"},
		"Rolling, no health":    {values{mode: "Rolling", probe: nil}, "BadRequest"},
		"repairs, no health":    {values{"properties.automaticRepairsPolicy.enabled": true, probe: nil}, "BadRequest"},
		"tiny batches":          {values{policy + "maxBatchInstancePercent": 4}, "InvalidParameter"},
		"pause in words":        {values{policy + "pauseTimeBetweenBatches": "soon"}, "InvalidParameter"},
		"probe without a pool":  {values{profile + "networkProfile.networkInterfaceConfigurations": list()}, "CannotUseHealthProbeWithoutLoadBalancing"},
		"Flexible with a probe": {values{"properties.orchestrationMode": "Flexible"}, "BadRequest"},
		"one name twice":        {values{extensions: list(extension("a", nil), extension("A", values{"type": "b"}))}, "BadRequest"},
		"one handler twice":     {values{extensions: list(extension("a", nil), extension("b", values{"type": "a"}))}, "BadRequest"},
		"missing dependency":    {values{extensions: list(after("a", "b"))}, "BadRequest"},
		"dependency cycle":      {values{extensions: list(after("a", "b"), after("b", "a"))}, "BadRequest"},
	} {
		t.Run(name, func(t *testing.T) {
			f := empty(t)
			want(t, "code", f.Send("PUT", web, test.with.onto(sandboxtest.SetBody(1))).Code(), test.code)
			f.Refused(404, "ResourceNotFound", "GET", web, nil)
		})
	}
}

func TestRefusedChangesLeaveTheSetAsItWas(t *testing.T) {
	for path, test := range map[string]struct {
		value any
		code  string
	}{
		profile + "osProfile.adminUsername":                              {"other", "PropertyChangeNotAllowed"},
		profile + "priority":                                             {"Spot", "PropertyChangeNotAllowed"},
		profile + "storageProfile.osDisk.managedDisk.storageAccountType": {"Premium_LRS", "PropertyChangeNotAllowed"},
		"properties.singlePlacementGroup":                                {true, "PropertyChangeNotAllowed"},
		"properties.proximityPlacementGroup.id":                          {"/near", "OperationNotAllowed"},
		"zones":                                                          {[]any{"2"}, "PropertyChangeNotAllowed"},
		"location":                                                       {"westus", "InvalidResourceLocation"},
	} {
		f := newFleet(t, 1, values{"zones": []any{"1"}})
		before := f.Get(web)
		f.Refused(409, test.code, "PUT", web, values{path: test.value}.onto(arm.Doc{}))
		want(t, "the set after changing "+path, f.Get(web), before)
	}
}

func TestADiskSmallerThanItsImageFailsLate(t *testing.T) {
	f := empty(t)
	body := values{profile + "storageProfile.imageReference.publisher": "Canonical", profile + "storageProfile.osDisk.diskSizeGB": 10}
	answer := f.Send("PUT", web, body.onto(sandboxtest.SetBody(1)))
	want(t, "status and code", []any{answer.Status, f.Wait(answer).Code()}, []any{201, "InvalidParameter"})
	want(t, "state", f.Get(web).String("properties.provisioningState"), "Failed")
}

func TestDeletingASet(t *testing.T) {
	f := newFleet(t, 2, nil)
	deletion := f.Send("DELETE", web, nil)
	f.Refused(409, "OperationNotAllowed", "PUT", web, sandboxtest.SetBody(2))
	f.Wait(deletion)
	f.Refused(404, "ResourceNotFound", "GET", web, nil)
	f.Refused(404, "ParentResourceNotFound", "GET", web+"/virtualMachines", nil)
	want(t, "a second delete", f.Send("DELETE", web, nil).Status, 204)
	set := f.record()
	want(t, "deleted, live, outage", []any{!set.Deleted.IsZero(), len(set.Live()), set.OutageSeconds}, []any{true, 0, 0})
	f.Reset()
	want(t, "sets after a reset", len(f.Record().ScaleSets), 0)
}

func TestAPatchCannotChangeThePassword(t *testing.T) {
	f := newFleet(t, 1, nil)
	f.patch(values{profile + "osProfile.adminPassword": "Not-a-real-2"})
	want(t, "password", f.record().Model.Password, record.Digest("Not-a-real-1"))
}
