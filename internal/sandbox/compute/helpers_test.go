package compute_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

const (
	profile    = "properties.virtualMachineProfile."
	version    = profile + "storageProfile.imageReference.version"
	customData = profile + "osProfile.customData"
	extensions = profile + "extensionProfile.extensions"
	mode       = "properties.upgradePolicy.mode"
	policy     = "properties.upgradePolicy.rollingUpgradePolicy."
)

var web = sandboxtest.SetID("web")

// values are properties by their dotted paths.
type values map[string]any

func (v values) onto(doc arm.Doc) arm.Doc {
	for path, value := range v {
		doc.Set(path, value)
	}
	return doc.Clone()
}

// fleet is a sandbox with one scale set, web.
type fleet struct {
	*sandboxtest.Client
	t *testing.T
}

func empty(t *testing.T, settings ...string) fleet {
	t.Helper()
	parsed, err := switches.Parse(settings...)
	if err != nil {
		t.Fatal(err)
	}
	return fleet{sandboxtest.New(t, sandbox.Options{Switches: parsed}), t}
}

func newFleet(t *testing.T, capacity int, with values, settings ...string) fleet {
	t.Helper()
	f := empty(t, settings...)
	f.CreateSet("web", with.onto(sandboxtest.SetBody(capacity)))
	f.Reset()
	return f
}

func (f fleet) patch(v values) { f.t.Helper(); f.Must("PATCH", web, v.onto(arm.Doc{})) }

// try waits for a request's operation and returns its error code.
func (f fleet) try(method, target string, body any) string {
	f.t.Helper()
	return f.Wait(f.Send(method, target, body)).Code()
}

func (f fleet) act(action string, instances ...string) {
	f.t.Helper()
	f.Must("POST", web+"/"+action, ids(instances...))
}

func ids(instances ...string) arm.Doc { return arm.Doc{"instanceIds": arm.Array(instances)} }

func (f fleet) record() record.ScaleSet { f.t.Helper(); return f.ScaleSet("web") }

// view and health are those of the first instance.
func (f fleet) view() arm.Doc {
	return f.Get(web + "/virtualMachines/0/instanceView")
}

func (f fleet) health() string {
	return strings.TrimPrefix(f.view().String("vmHealth.status.code"), "HealthState/")
}

func (f fleet) liveIDs() string {
	var live []string
	for _, vm := range f.record().Live() {
		live = append(live, vm.ID)
	}
	return strings.Join(live, " ")
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func extension(name string, with values) arm.Doc {
	return arm.Doc{"name": name, "properties": with.onto(arm.Doc{"publisher": "Example", "type": name, "typeHandlerVersion": "1.0"})}
}

func list(docs ...arm.Doc) []any { return arm.Array(docs) }

func want(t *testing.T, what string, got, wanted any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(wanted) {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func (f fleet) protect(id, from string) {
	f.t.Helper()
	f.Must("PUT", web+"/virtualMachines/"+id, values{"properties.protectionPolicy." + from: true}.onto(arm.Doc{}))
}
