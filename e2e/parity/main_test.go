// Package parity holds the scale set resources to stock azurerm's: their schemas, the documents that they
// leave in Azure, and moving between the two. It also tries a change of every argument.
package parity

import (
	"encoding/json"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/fields/fieldstest"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(800) // hundreds of short-lived sandboxes
	harness.Main(m)
}

func allSamples() []fieldstest.Sample {
	var samples []fieldstest.Sample
	for _, resource := range fields.ScaleSets {
		samples = append(samples, fieldstest.Samples(resource)...)
	}
	return samples
}

// mainSamples are the plainest and the fullest of each resource.
func mainSamples() []fieldstest.Sample {
	return slices.DeleteFunc(allSamples(), func(sample fieldstest.Sample) bool {
		_, name, _ := strings.Cut(sample.Name(), "-")
		return name != "plain" && name != "full" && name != "windows"
	})
}

func newProject(t *testing.T, setup harness.Setup) *harness.Project {
	t.Helper()
	p := harness.NewWithAzurerm(t, setup)
	p.Write("providers.tf", harness.BothProviders)
	return p
}

func address(provider string, sample fieldstest.Sample) string {
	return provider + "_" + sample.Resource.Name + "." + sample.Name()
}

// configure makes the samples the project's scale sets, as resources of "azurerm" or "azscale".
func configure(t *testing.T, p *harness.Project, provider string, samples []fieldstest.Sample) {
	t.Helper()
	file := document.Object{}
	for _, sample := range samples {
		file.Set("resource."+address(provider, sample), sample.Body)
	}
	p.Write("sets.tf.json", encode(t, file))
}

func setID(name string) string {
	return sandboxtest.Group + "/providers/Microsoft.Compute/virtualMachineScaleSets/" + name
}

// read returns a set as Azure shows it.
func read(t *testing.T, azure *sandboxtest.Client, name string) document.Object {
	t.Helper()
	answer := azure.Send("GET", setID(name)+"?$expand=userData", nil)
	doc, err := document.Parse(answer.Raw)
	if err != nil || doc.Has("error") {
		t.Fatalf("reading %s: %s", name, answer.Raw)
	}
	return doc
}

func encode(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func requireNoWrite(t *testing.T, p *harness.Project) {
	t.Helper()
	var writes []string
	for _, request := range p.Azure.Record().Log {
		if request.Method != http.MethodGet {
			writes = append(writes, request.Method+" "+request.Path)
		}
	}
	if p.Azure.Record().Writes > 0 {
		t.Errorf("Azure was written to:\n%s", strings.Join(writes, "\n"))
	}
}

// settings is a set's document without what Azure makes up anew for each set or write, and without our tag.
func settings(set document.Object) document.Object {
	set = set.Clone()
	for _, path := range []string{
		"etag", "tags." + fields.RevisionTag, "identity.principalId", "properties.uniqueId", "properties.timeCreated", fields.ProfilePath + ".timeCreated",
	} {
		set.Delete(path)
	}
	return set
}
