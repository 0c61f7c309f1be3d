package compute_test

import (
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/record"
)

var noProbe = values{profile + "networkProfile.healthProbe": nil}

func TestHealthAfterABoot(t *testing.T) {
	for _, test := range []struct{ fault, setting, want string }{
		{"broken-image=3.0.0", "", "unhealthy healthy healthy"},
		{"broken-image=2.0.0", "", "unhealthy unhealthy unhealthy"},
		{"broken-image=2.0.0,on=other", "", "unhealthy healthy healthy"},
		{"broken-image=2.0.0", "healthy-lingers", "healthy healthy unhealthy"},
		{"crashing-image=2.0.0", "", "unhealthy healthy unhealthy"},
		{"broken-custom-data=typo", "", "unhealthy unhealthy unhealthy"},
		{"slow-boot=30s", "", "unhealthy unhealthy healthy"},
		{"uneven-boot=80s", "", "unhealthy unhealthy healthy"},
		{"unhealthy-instance=0,for=100s", "", "unhealthy unhealthy healthy"},
	} {
		f := newFleet(t, 1, nil, strings.Fields(test.setting)...)
		f.Fault(test.fault)
		f.patch(values{version: "2.0.0", customData: encoded("a typo")})
		upgrade := f.Send("POST", web+"/manualupgrade", ids("0"))
		seen := []string{f.health()}
		f.Wait(upgrade)
		seen = append(seen, f.health())
		f.Skip(time.Minute)
		seen = append(seen, f.health())
		want(t, test.fault+" "+test.setting+": during, after and a minute later", strings.Join(seen, " "), test.want)
		want(t, test.fault+": serves", f.record().Serving == 1, seen[2] == "healthy")
	}
}

func TestHealthIsReportedOnlyOnceTheInstanceHasASource(t *testing.T) {
	f := newFleet(t, 1, noProbe)
	f.patch(values{extensions: list(extension("ApplicationHealthLinux", values{"typeHandlerVersion": "2.0"}))})
	want(t, "before the upgrade", f.health(), "")
	f.act("manualupgrade", "0")
	want(t, "after it", f.health(), "healthy")
	f.Fault("slow-boot=1m")
	f.act("restart", "0")
	want(t, "while the application starts", f.health(), "initializing")
}

func TestListingInstances(t *testing.T) {
	f := newFleet(t, 11, nil, "short-pages")
	f.patch(values{version: "2.0.0"})
	f.act("manualupgrade", "10")
	all := f.List(web + "/virtualMachines?$expand=instanceView")
	want(t, "instances", len(all), 11)
	want(t, "the last", []any{all[10]["instanceId"], all[10].Get("properties.latestModelApplied"), all[10].Has("properties.instanceView.vmHealth")}, []any{10, true, true})
	want(t, "the first's image", all[0].Get("properties.storageProfile.imageReference.exactVersion"), "1.0.0")
	want(t, "stale", len(f.List(web+"/virtualMachines?$filter=properties/latestModelApplied+eq+false")), 10)
	selected := f.List(web + "/virtualMachines?$expand=instanceView&$select=instanceView")
	want(t, "a current instance, with $select", selected[10].Get("properties.latestModelApplied"), false)
}

func TestAutomaticRepairs(t *testing.T) {
	for action, outcome := range map[string][]any{
		"Replace": {"1 2", record.Disruption{}, "Running"},
		"Restart": {"0 1", record.Disruption{Restarts: 3}, "Suspended"},
		"Reimage": {"0 1", record.Disruption{Restarts: 3, DisksLost: 3}, "Suspended"},
	} {
		f := newFleet(t, 2, values{"properties.automaticRepairsPolicy": arm.Doc{"enabled": true, "repairAction": action}})
		f.Fault("unhealthy-instance=0")
		f.Skip(9 * time.Minute)
		want(t, "within the grace period", []any{f.liveIDs(), f.record().Restarts}, []any{"0 1", 0})
		f.Skip(24 * time.Hour)
		service := f.Get(web + "/instanceView").Docs("orchestrationServices")[0]
		want(t, action, []any{f.liveIDs(), f.record().Disruption, service["serviceState"]}, outcome)
	}
}

func TestSuspendedRepairsWait(t *testing.T) {
	f := newFleet(t, 1, values{"properties.automaticRepairsPolicy.enabled": true})
	f.Fault("unhealthy-instance=0")
	for _, step := range []struct{ action, live string }{{"Suspend", "0"}, {"Resume", "1"}} {
		f.Must("POST", web+"/setOrchestrationServiceState", arm.Doc{"serviceName": "AutomaticRepairs", "action": step.action})
		f.Skip(time.Hour)
		want(t, step.action, f.liveIDs(), step.live)
	}
}
