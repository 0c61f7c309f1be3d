package compute_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

func TestWhatAChangeNeeds(t *testing.T) {
	type outcome struct{ stale, outdated, restarts, disksLost, fewest int }
	image, data := values{version: "2.0.0"}, values{customData: encoded("new")}
	userData, tag := values{profile + "userData": encoded("new")}, values{"tags.team": "a"}
	for name, test := range map[string]struct {
		change           values
		actions, setting string
		want             outcome
	}{
		"image, left alone":             {image, "", "", outcome{2, 2, 0, 0, 2}},
		"image, upgraded":               {image, "manualupgrade", "", outcome{0, 0, 2, 2, 0}},
		"image, only reimaged":          {image, "reimage", "", outcome{2, 2, 2, 2, 0}},
		"image, upgrade keeps the disk": {image, "manualupgrade", "image-upgrade-replaces-disk=off", outcome{0, 2, 0, 0, 2}},
		"image, both":                   {image, "manualupgrade reimage", "image-upgrade-replaces-disk=off", outcome{0, 0, 2, 2, 0}},
		"custom data, left alone":       {data, "", "", outcome{2, 2, 0, 0, 2}},
		"custom data, unseen":           {data, "", "secret-change-marks-stale=off", outcome{0, 2, 0, 0, 2}},
		"custom data, only upgraded":    {data, "manualupgrade", "", outcome{0, 2, 0, 0, 2}},
		"custom data, only reimaged":    {data, "reimage", "", outcome{2, 2, 2, 2, 0}},
		"custom data, both":             {data, "manualupgrade reimage", "secret-change-marks-stale=off", outcome{0, 0, 2, 2, 0}},
		"password, only upgraded":       {values{profile + "osProfile.adminPassword": "Not-a-real-2"}, "manualupgrade", "", outcome{0, 2, 0, 0, 2}},
		"size":                          {values{"sku.name": "Standard_F4"}, "manualupgrade", "", outcome{0, 0, 2, 0, 0}},
		"extension":                     {values{extensions: list(extension("a", nil))}, "manualupgrade", "", outcome{0, 0, 0, 0, 2}},
		"user data":                     {userData, "manualupgrade", "", outcome{0, 0, 0, 0, 2}},
		"user data, restarting":         {userData, "manualupgrade", "user-data-restarts", outcome{0, 0, 2, 0, 0}},
		"tag":                           {tag, "", "", outcome{0, 0, 0, 0, 2}},
		"tag, marking stale":            {tag, "", "tag-write-marks-stale", outcome{2, 0, 0, 0, 2}},
		"capacity":                      {values{"sku.capacity": 3}, "", "", outcome{0, 0, 0, 0, 2}},
		"nothing, restarted":            {nil, "restart", "", outcome{0, 0, 2, 0, 0}},
		"image, Automatic mode":         {values{version: "2.0.0", mode: "Automatic"}, "", "image-upgrade-replaces-disk=off", outcome{0, 0, 2, 2, 0}},
		"image, Rolling mode":           {values{version: "2.0.0", mode: "Rolling"}, "", "", outcome{0, 0, 2, 2, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 2, nil, strings.Fields(test.setting)...)
			f.Must("PUT", web, test.change.onto(arm.Doc{}))
			for action := range strings.FieldsSeq(test.actions) {
				f.act(action, "0", "1")
			}
			set := f.record()
			want(t, "stale, outdated, restarts, disks lost, fewest", outcome{set.Stale, set.Outdated, set.Restarts, set.DisksLost, set.FewestServing}, test.want)
			want(t, "serving", set.Serving, set.Capacity)
		})
	}
}

func TestWhichInstancesAnActionReaches(t *testing.T) {
	for name, test := range map[string]struct {
		path, setting string
		body          any
		wantCode      string
		wantLost      int
	}{
		"named":                    {"reimage", "", ids("0"), "", 1},
		"named twice":              {"reimage", "", ids("0", "0"), "", 1},
		"no body means all":        {"reimage", "", nil, "", 2},
		"an empty list means all":  {"reimage", "", ids(), "", 2},
		"a star":                   {"reimageall", "", ids("*"), "", 2},
		"a star in the path":       {"virtualMachines/*/reimage", "", nil, "", 2},
		"by its own path":          {"virtualMachines/2/reimage", "upgrade-skips-protected", nil, "", 1},
		"protected, named":         {"reimage", "", ids("2"), "", 1},
		"protected, skipped":       {"reimage", "upgrade-skips-protected", ids("2"), "", 0},
		"one unknown refuses all":  {"reimage", "", ids("0", "9"), "InvalidParameter", 0},
		"not a list":               {"reimage", "", `{"instanceIds":"0"}`, "InvalidParameter", 0},
		"an upgrade needs a list":  {"manualupgrade", "", nil, "InvalidParameter", 0},
		"no maintenance is due":    {"performMaintenance", "", nil, "OperationNotAllowed", 0},
		"only Spot can be evicted": {"virtualMachines/0/simulateEviction", "", nil, "OperationNotAllowed", 0},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 3, nil, strings.Fields(test.setting)...)
			f.protect("2", "protectFromScaleSetActions")
			want(t, "code", f.try("POST", web+"/"+test.path, test.body), test.wantCode)
			want(t, "disks lost", f.record().DisksLost, test.wantLost)
		})
	}
}

func TestPowerStates(t *testing.T) {
	f := newFleet(t, 1, nil)
	for _, step := range []struct{ action, power, health string }{
		{"poweroff", "stopped", "unhealthy"}, {"start", "running", "healthy"}, {"deallocate", "deallocated", ""},
		{"poweroff", "deallocated", ""}, {"start", "running", "healthy"}, {"redeploy", "running", "healthy"},
	} {
		f.act(step.action, "0")
		want(t, step.action, f.view().Docs("statuses")[1]["code"], "PowerState/"+step.power)
		want(t, "health after "+step.action, f.health(), step.health)
	}
	want(t, "disks lost", f.record().DisksLost, 0)
}

func TestADeallocatedInstanceRunsNewExtensionsWhenItStarts(t *testing.T) {
	f := newFleet(t, 1, nil)
	f.act("deallocate", "0")
	f.patch(values{extensions: list(extension("a", nil))})
	f.act("manualupgrade", "0")
	want(t, "stale and outdated", []int{f.record().Stale, f.record().Outdated}, []int{0, 1})
	f.act("start", "0")
	want(t, "outdated after starting", f.record().Outdated, 0)
}

func TestOverlappingActions(t *testing.T) {
	for setting, outcomes := range map[string]string{
		"":                  "Succeeded Succeeded 2",
		"overlap-conflicts": "Succeeded Conflict 1",
		"overlap-preempts":  "OperationPreempted Succeeded 2",
	} {
		f := newFleet(t, 1, nil, strings.Fields(setting)...)
		first, second := f.Send("POST", web+"/restart", nil), f.Send("POST", web+"/restart", nil)
		end := func(a sandboxtest.Answer) string { a = f.Wait(a); return cmp.Or(a.Code(), a.Body.String("status")) }
		want(t, setting, fmt.Sprintln(end(first), end(second), f.record().Restarts), outcomes+"\n")
	}
}

func TestDeletingAnInstanceEndsItsWorkAndLowersTheCapacity(t *testing.T) {
	f := newFleet(t, 2, nil)
	reimage := f.Send("POST", web+"/reimage", ids("1"))
	f.Send("DELETE", web+"/virtualMachines/1", nil)
	want(t, "capacity", f.Get(web).Int("sku.capacity"), 1)
	want(t, "state", f.Get(web+"/virtualMachines/1").String("properties.provisioningState"), "Deleting")
	f.Refused(400, "InvalidParameter", "POST", web+"/manualupgrade", ids("1"))
	want(t, "the reimage", f.Wait(reimage).Code(), "")
	f.Skip(time.Minute)
	f.Refused(404, "NotFound", "GET", web+"/virtualMachines/1", nil)
	want(t, "most unavailable", f.record().MostUnavailable, 0)
}

func TestTheOSDisksTime(t *testing.T) {
	for _, test := range []struct{ action, setting, want string }{
		{"reimage", "", "moved"},
		{"reimage", "reimage-moves-disk-time=off", "kept"},
		{"reimage", "disk-time-reported=off", "absent"},
		{"manualupgrade", "", "kept"},
		{"manualupgrade", "upgrade-moves-disk-time", "moved"},
		{"restart", "upgrade-moves-disk-time", "moved"},
	} {
		f := newFleet(t, 1, nil, strings.Fields(test.setting)...)
		diskTime := func() string { return f.view().Docs("disks")[0].Docs("statuses")[0].String("time") }
		before, got := diskTime(), "moved"
		f.act(test.action, "0")
		if after := diskTime(); after == "" {
			got = "absent"
		} else if after == before {
			got = "kept"
		}
		want(t, test.action+" "+test.setting, got, test.want)
	}
}
