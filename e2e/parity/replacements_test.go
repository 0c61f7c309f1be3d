package parity

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/fields/fieldstest"
)

var askAzurerm = flag.Bool("replacements", false, "have azurerm plan every edit that azscale makes in place, which takes minutes")

// listedInPlace returns the names in the manual's table of what azurerm replaces and azscale does not.
func listedInPlace(t *testing.T) (names []string) {
	t.Helper()
	page, err := os.ReadFile("../../docs/guides/differences.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "### Changed in place\n")
	section, _, _ = strings.Cut(section, "\n#")
	for _, row := range regexp.MustCompile(`(?m)^\|([^|]*)\|([^|]*)\|$`).FindAllStringSubmatch(section, -1) {
		for _, name := range regexp.MustCompile("`([a-z_.]+)`").FindAllStringSubmatch(row[1], -1) {
			names = append(names, name[1])
		}
	}
	if len(names) == 0 {
		t.Fatal("the manual has no such table")
	}
	return names
}

// replacing holds the rows that replace a set. One may leave only for the manual's table, with evidence.
const replacing = `
additional_unattend_content admin_username computer_name_prefix data_disk.disk_encryption_set_id edge_zone eviction_policy
extension_operations_enabled host_group_id location name network_interface.ip_configuration.public_ip_address.ip_tag
network_interface.ip_configuration.public_ip_address.public_ip_prefix_id network_interface.ip_configuration.public_ip_address.sku_name
network_interface.ip_configuration.public_ip_address.version network_interface.name os_disk.diff_disk_settings
os_disk.disk_encryption_set_id os_disk.secure_vm_disk_encryption_set_id os_disk.security_encryption_type os_disk.storage_account_type
os_profile.admin_username os_profile.computer_name_prefix os_profile.linux_configuration.admin_username
os_profile.linux_configuration.computer_name_prefix os_profile.linux_configuration.provision_vm_agent
os_profile.windows_configuration.additional_unattend_content os_profile.windows_configuration.admin_username
os_profile.windows_configuration.computer_name_prefix os_profile.windows_configuration.provision_vm_agent
os_profile.windows_configuration.winrm_listener os_profile_windows_config.provision_vm_agent plan platform_fault_domain_count
priority provision_vm_agent proximity_placement_group_id resource_group_name secure_boot_enabled storage_profile_os_disk.create_option
storage_profile_os_disk.managed_disk_type storage_profile_os_disk.name storage_profile_os_disk.os_type vtpm_enabled winrm_listener
`

func TestManualListsWhatIsChangedInPlace(t *testing.T) {
	replaces, inPlace := map[string]bool{}, map[string]bool{}
	for _, resource := range fields.ScaleSets {
		for names, f := range resource.Walk() {
			name, block := strings.Join(names, "."), strings.Join(names[:len(names)-1], ".")
			switch {
			case f.Effect != fields.Replace:
				inPlace[name], inPlace[f.Name] = true, true
			case !replaces[block]:
				replaces[name] = true
			}
		}
	}
	if diff := cmp.Diff(strings.Fields(replacing), slices.Sorted(maps.Keys(replaces))); diff != "" {
		t.Errorf("the rows that replace a set (-listed +table):\n%s", diff)
	}
	for _, name := range listedInPlace(t) {
		if !inPlace[name] {
			t.Errorf("the manual says that %s changes in place, and no table does", name)
		}
	}
}

func TestManualListsAllThatOnlyAzurermReplaces(t *testing.T) {
	if !*askAzurerm {
		t.Skip("needs -replacements")
	}
	p := newProject(t, harness.Terraform)
	configure(t, p, "azurerm", allSamples())
	p.Apply(manyAtOnce)
	state, err := document.Parse([]byte(p.Read("terraform.tfstate")))
	if err != nil {
		t.Fatal(err)
	}
	p.Write("sets.tf.json", "{}")
	listed, used := listedInPlace(t), map[string]bool{}
	// Terraform's work grows with the square of a state's size.
	for edits := range slices.Chunk(editsInPlace(), 75) {
		for _, edit := range replacedByAzurerm(t, p, state.Clone(), edits) {
			edited := "." + strings.Fields(edit.Name)[1] + "."
			i := slices.IndexFunc(listed, func(name string) bool { return strings.Contains(edited, "."+name+".") })
			if i < 0 {
				t.Errorf("%s, %s: azurerm replaces the set, and the manual gives no evidence that it need not", edit.Before.Name(), edit.Name)
				continue
			}
			used[listed[i]] = true
		}
	}
	for _, name := range listed {
		if !used[name] {
			t.Errorf("azurerm does not replace a set for %s", name)
		}
	}
}

// replacedByAzurerm plans each edit on a copy of its sample's state.
func replacedByAzurerm(t *testing.T, p *harness.Project, state document.Object, edits []fieldstest.Edit) (replaced []fieldstest.Edit) {
	t.Helper()
	file, byAddress, samples := document.Object{}, map[string]fieldstest.Edit{}, state.Objects("resources")
	var copies []document.Object
	for i, edit := range edits {
		stored := samples[slices.IndexFunc(samples, func(r document.Object) bool { return r.Text("name") == edit.Before.Name() })].Clone()
		stored.Set("name", fmt.Sprint("edit", i))
		at := stored.Text("type") + "." + stored.Text("name")
		file.Set("resource."+at, edit.After.Body)
		copies, byAddress[at] = append(copies, stored), edit
	}
	state.Set("resources", copies)
	p.Write("edits.tf.json", encode(t, file))
	p.Write("terraform.tfstate", encode(t, state))
	// azurerm refuses a few edits outright, and plans the rest.
	for at, action := range p.Try("plan", "-json", "-refresh=false").Changes {
		if action == "replace" {
			replaced = append(replaced, byAddress[at])
		}
	}
	return replaced
}

// editsInPlace leaves out additions, whose removals stand for them.
func editsInPlace() (edits []fieldstest.Edit) {
	for _, resource := range fields.ScaleSets {
		for _, edit := range allEdits()[resource.Name].edits {
			prior := cty.UnknownAsNull(resource.Plan(edit.Before.Config(), cty.NullVal(resource.Type())))
			if !strings.HasPrefix(edit.Name, "add") && len(resource.Diff(prior, resource.Plan(edit.After.Config(), prior)).With(fields.Replace)) == 0 {
				edits = append(edits, edit)
			}
		}
	}
	return edits
}
