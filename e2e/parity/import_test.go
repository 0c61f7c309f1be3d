package parity

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/fields/fieldstest"
	"github.com/azscale/azscale/internal/lifecycle"
)

// forgotten makes the samples' sets, and leaves the project with an import block for each and no state.
func forgotten(t *testing.T, setup harness.Setup, samples []fieldstest.Sample) *harness.Project {
	t.Helper()
	p := harness.New(t, setup)
	p.Write("providers.tf", harness.Providers)
	configure(t, p, "azscale", samples)
	p.Apply(manyAtOnce)
	var blocks strings.Builder
	for _, sample := range samples {
		fmt.Fprintf(&blocks, "import {\n  to = %s\n  id = %q\n}\n", address("azscale", sample), setID(sample.Name()))
	}
	p.Write("imports.tf", blocks.String())
	p.Write("terraform.tfstate", "")
	return p
}

// shownChanges saves a plan as tfplan, and lists what it shows to change in each sample's resource.
func shownChanges(t *testing.T, p *harness.Project, samples []fieldstest.Sample) map[string]string {
	t.Helper()
	p.Plan("-out=tfplan")
	var plan tfjson.Plan
	if err := json.Unmarshal([]byte(p.Run("show", "-json", "tfplan").Stdout), &plan); err != nil {
		t.Fatal(err)
	}
	shown := map[string]string{}
	for _, change := range plan.ResourceChanges {
		of := samples[slices.IndexFunc(samples, func(s fieldstest.Sample) bool { return s.Name() == change.Name })].Resource.Type()
		before, errBefore := lifecycle.Decode([]byte(encode(t, change.Change.Before)), of)
		after, errAfter := lifecycle.Decode([]byte(encode(t, change.Change.After)), of)
		if errBefore != nil || errAfter != nil {
			t.Fatal(errBefore, errAfter)
		}
		shown[change.Name] = fmt.Sprint(change.Change.Actions, slices.Sorted(slices.Values(differences("", before, after))))
	}
	return shown
}

// Terraform holds plans and results to the configuration, which the imports tried in this process escape.
func TestImportShowsNoNoise(t *testing.T) {
	harness.EachTool(t, func(t *testing.T, setup harness.Setup) {
		plain, full := fieldstest.Named(fields.LinuxScaleSet, "plain"), fieldstest.Named(fields.LinuxScaleSet, "full")
		flexible, classic := fieldstest.Named(fields.OrchestratedScaleSet, "plain"), fieldstest.Named(fields.ClassicScaleSet, "plain").With("os_profile_linux_config", nil)
		p := forgotten(t, setup, []fieldstest.Sample{plain, full, flexible, classic})
		p.Azure.Must("PUT", setID(full.Name())+"/extensions/theirs", `{"properties":{"publisher":"Other","type":"Agent","typeHandlerVersion":"1.0"}}`)

		full = spelledOut(full)
		for _, name := range []string{"extension", "network_interface"} {
			blocks := full.Body.Objects(name)
			slices.Reverse(blocks)
			full.Body.Set(name, blocks)
		}
		// A policy that the configuration names and Azure lacks would have to be recorded.
		samples := []fieldstest.Sample{spelledOut(plain).With("spot_restore", nil), full, spelledOut(flexible), classic}
		configure(t, p, "azscale", samples)
		shown := shownChanges(t, p, samples)
		for name, want := range map[string]string{
			plain.Name():    "[no-op] []",
			flexible.Name(): "[no-op] []",
			classic.Name():  "[update] [.os_profile.admin_password .rollout_revision]",
			full.Name():     "[update] [.admin_password .current_instances .custom_data .extension.protected_settings .rollout_revision]",
		} {
			harness.Equal(t, name, shown[name], want)
		}
		p.Azure.Reset()
		p.Run("apply", "tfplan")
		requireNoWrite(t, p)
		p.PlanIsEmpty()

		configure(t, p, "azscale", []fieldstest.Sample{samples[0].With("instances", 3), full.With("extension", nil), samples[2], classic})
		p.Apply()
		harness.Equal(t, "capacity", p.ScaleSet(plain.Name()).Capacity, 3)
		left := p.ScaleSet(full.Name()).Model.Extensions
		if len(left) != 1 || left[0].Name != "theirs" {
			t.Errorf("extensions once ours have left the configuration: %v", left)
		}
	})
}

// generable leaves out the sets that need a sensitive value, of which Terraform generates none.
func generable() []fieldstest.Sample {
	return []fieldstest.Sample{
		fieldstest.Named(fields.LinuxScaleSet, "full"), fieldstest.Named(fields.LinuxScaleSet, "rolling"),
		fieldstest.Named(fields.OrchestratedScaleSet, "full").With("user_data_base64", nil), fieldstest.Named(fields.OrchestratedScaleSet, "mix"),
		fieldstest.Named(fields.OrchestratedScaleSet, "empty"), fieldstest.Named(fields.ClassicScaleSet, "full"),
	}
}

func TestGeneratedConfigurationIsValid(t *testing.T) {
	harness.EachTool(t, func(t *testing.T, setup harness.Setup) {
		p := forgotten(t, setup, generable())
		p.Write("sets.tf.json", "{}")
		p.Plan("-generate-config-out=generated.tf")
		p.Azure.Reset()
		p.Apply()
		requireNoWrite(t, p)
	})
}

func TestQueriedConfigurationPlansNoChange(t *testing.T) {
	t.Parallel()
	for _, kind := range []fields.Resource{fields.LinuxScaleSet, fields.OrchestratedScaleSet, fields.ClassicScaleSet} {
		t.Run(kind.Name, func(t *testing.T) {
			samples := slices.DeleteFunc(generable(), func(s fieldstest.Sample) bool { return s.Resource.Name != kind.Name })
			p := forgotten(t, harness.Terraform, samples)
			p.Write("sets.tf.json", "{}")
			p.Write("imports.tf", `provider "azscale" {}`)
			p.Write("all.tfquery.hcl", fmt.Sprintf(`list "azscale_%s" "all" { provider = azscale }`, kind.Name))
			p.Run("query", "-generate-config-out=generated.tf")
			harness.Contains(t, p.Run("plan", "-no-color").Stdout, fmt.Sprint(len(samples), " to import, 0 to add, 0 to change"))
		})
	}
}
