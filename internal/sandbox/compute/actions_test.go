package compute_test

import (
	"strings"
	"testing"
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
		"image, Automatic mode":         {values{version: "2.0.0", mode: "Automatic"}, "", "", outcome{0, 0, 2, 2, 0}},
		"image, Rolling mode":           {values{version: "2.0.0", mode: "Rolling"}, "", "", outcome{0, 0, 2, 2, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 2, nil, strings.Fields(test.setting)...)
			f.patch(test.change)
			for action := range strings.FieldsSeq(test.actions) {
				f.act(action, "0", "1")
			}
			set := f.record()
			want(t, "stale, outdated, restarts, disks lost, fewest", outcome{set.Stale, set.Outdated, set.Restarts, set.DisksLost, set.FewestServing}, test.want)
			want(t, "serving", set.Serving, set.Capacity)
		})
	}
}
