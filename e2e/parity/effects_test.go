package parity

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/e2e/sweep"
	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/fields/fieldstest"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/set"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

// managed is a scale set resource that runs in this process, against a sandbox of its own.
type managed struct {
	lifecycle.Local
	t     *testing.T
	cloud *sandboxtest.Client
}

// manage must be called inside a synctest bubble.
func manage(t *testing.T, sample fieldstest.Sample) *managed {
	t.Helper()
	cloud := sandboxtest.New(t, sandbox.Options{Speed: 1})
	cloud.Must("PUT", sandboxtest.Group+"2", `{"location":"westeurope"}`)
	client, err := azure.Connect(t.Context(), azure.Settings{
		MetadataHost: "127.0.0.1", SubscriptionID: cloud.SubscriptionID, TenantID: cloud.TenantID, ClientID: cloud.ClientID, ClientSecret: cloud.ClientSecret,
	}, azure.Options{Transport: cloud.Sandbox, Getenv: func(string) string { return "" }})
	if err != nil {
		t.Fatal(err)
	}
	m := &managed{t: t, cloud: cloud, Local: lifecycle.Local{Resource: set.Resource{Resource: sample.Resource}, Azure: client}}
	m.apply(sample)
	cloud.Reset()
	return m
}

func (m *managed) apply(sample fieldstest.Sample) {
	m.t.Helper()
	if err := m.Apply(m.t.Context(), encode(m.t, sample.Body)); err != nil {
		m.t.Fatal(err)
	}
}

func (m *managed) requireEmptyPlan(sample fieldstest.Sample) {
	m.t.Helper()
	if action, err := m.Plan(m.t.Context(), encode(m.t, sample.Body)); action != lifecycle.NoChange || err != nil {
		m.t.Errorf("the next plan: %s, %v %v", action, err, m.Warnings)
	}
}

// cannotChangeAlone holds the ends of the names of the arguments that have only one valid value, or whose
// value another argument decides. The sizes are azurerm 5.x's spelling of vm_sizes, which is changed.
var cannotChangeAlone = []string{
	"diff_disk_settings.option", "os_disk.create_option", "unattend_config.pass", "unattend_config.component",
	"admin_ssh_key.username", "ssh_keys.path", "identity.type", "virtual_machine_size.name", "virtual_machine_size.rank",
}

type editsOfResource struct {
	edits     []fieldstest.Edit
	unchanged []string
}

// allEdits are by resource name. Finding them takes seconds.
var allEdits = sync.OnceValue(func() map[string]editsOfResource {
	all := map[string]editsOfResource{}
	for _, resource := range fields.ScaleSets {
		edits, unchanged := fieldstest.Edits(resource)
		all[resource.Name] = editsOfResource{edits, unchanged}
	}
	return all
})

func TestEveryEditHasItsDeclaredEffect(t *testing.T) {
	t.Parallel()
	// Tables share rows, and the removal or addition of one goes the same way in each.
	tried := map[string]bool{}
	for _, resource := range fields.ScaleSets {
		edits, unchanged := allEdits()[resource.Name].edits, allEdits()[resource.Name].unchanged
		for _, name := range unchanged {
			if !slices.ContainsFunc(cannotChangeAlone, func(end string) bool { return strings.HasSuffix(name, end) }) {
				t.Errorf("no edit changes %s of %s", name, resource.Name)
			}
		}
		for n, edit := range edits {
			if key := edit.Name + edit.Row.Path; (strings.HasPrefix(edit.Name, "change") || !tried[key]) && !sweep.Skips(t, n) {
				tried[key] = true
				t.Run(edit.Before.Name()+"/"+edit.Name, func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) { tryEdit(t, edit) })
				})
			}
		}
	}
}

func tryEdit(t *testing.T, edit fieldstest.Edit) {
	// The gate is tested elsewhere, and without it the sandbox is asked much less.
	ungated := document.Object{"max_unavailable": "100%", "canary": 0, "min_healthy_time": "0s"}
	edit.Before, edit.After = edit.Before.With("rollout", ungated), edit.After.With("rollout", ungated)
	m, resource := manage(t, edit.Before), edit.Before.Resource
	before, planned := read(t, m.cloud, edit.Before.Name()), resource.Plan(edit.After.Config(), m.State.Value)
	if isRefused(edit) {
		_, err := m.Plan(t.Context(), encode(t, edit.After.Body))
		harness.Contains(t, fmt.Sprint(err), "cannot convert a disk")
		return
	}
	changes := resource.Diff(resource.Reveal(before, m.State.Value, planned))
	if len(changes) == 0 {
		t.Fatal("the plan has no change")
	}
	defer m.planBothTakeOvers(edit.After)
	declared := slices.MaxFunc(changes, func(a, b fields.Change) int { return int(a.Effect - b.Effect) })
	if declared.Effect == fields.Deallocate {
		tryDeallocated(m, edit)
		return
	}
	m.apply(edit.After)
	witness := m.cloud.Record()
	m.requireEmptyPlan(edit.After)

	set := witness.ScaleSets[0]
	harness.Equal(t, "replaced", !set.Deleted.IsZero(), declared.Effect == fields.Replace)
	harness.Equal(t, "wrote the model", witness.Writes > 0, !declared.Stuck)
	if declared.Effect == fields.Replace {
		return
	}
	harness.Equal(t, "stale instances", set.Stale, 0)
	harness.Equal(t, "instances that run other software than the model's", set.Outdated, 0)
	if strings.HasPrefix(edit.Name, "change") && !declared.Secret && reflect.DeepEqual(settings(before), settings(read(t, m.cloud, edit.After.Name()))) {
		t.Error("the set is as it was")
	}
	// The sandbox marks no instance stale for an identity, and in the other modes it is Azure that moves them.
	if (set.UpgradeMode == "Manual" && declared.Top != "identity") || declared.Effect == fields.None {
		checkInstances(t, set, declared)
	}
}

func isRefused(edit fieldstest.Edit) bool {
	return strings.HasPrefix(edit.Name, "change") && edit.Row.Path == fields.DataDisksPath+".managedDisk.storageAccountType"
}

// tryDeallocated takes the plan's advice.
func tryDeallocated(m *managed, edit fieldstest.Edit) {
	if _, err := m.Plan(m.t.Context(), encode(m.t, edit.After.Body)); err != nil {
		m.t.Fatal(err)
	}
	harness.Contains(m.t, fmt.Sprint(m.Warnings), "only when all are deallocated")
	m.cloud.Must("POST", setID(edit.Before.Name())+"/deallocate", nil)
	m.apply(edit.After)
	m.requireEmptyPlan(edit.After)
	harness.Equal(m.t, "OS disks lost", m.cloud.Record().ScaleSets[0].DisksLost, 0)
}

// mayRestart matches the arguments for which the table announces a restart as the worst case, and the sandbox has no evidence of one.
var mayRestart = regexp.MustCompile(`\.(auxiliary_mode|auxiliary_sku|primary|caching|write_accelerator_enabled)$|^network_profile\["nic2"\]$`)

func checkInstances(t *testing.T, set record.ScaleSet, change fields.Change) {
	t.Helper()
	effect := change.Effect
	losesDisk := effect == fields.NewImage || effect == fields.Reimage
	for _, instance := range set.Live() {
		harness.Equal(t, "upgraded for "+effect.String(), instance.Upgrades > 0, effect != fields.None)
		harness.Equal(t, "lost its disk for "+effect.String(), instance.DisksLost > 0, losesDisk)
		if !losesDisk {
			harness.Equal(t, "restarted for "+change.Argument, instance.Restarts > 0, effect == fields.Restart && !mayRestart.MatchString(change.Argument))
		}
	}
}

// Azure refuses a probe without its load balancer, and Rolling mode without a probe, so the order of writes matters.
func TestProbeLeavesTogetherWithWhatDependsOnIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plain := fieldstest.Named(fields.ClassicScaleSet, "plain").With("os_profile.custom_data", "new")
		m := manage(t, fieldstest.Named(fields.ClassicScaleSet, "rolling").With("name", plain.Name()))
		m.apply(plain)
		m.requireEmptyPlan(plain)
		harness.Equal(t, "has a probe", read(t, m.cloud, plain.Name()).Has(fields.HealthProbePath), false)
		for _, instance := range m.cloud.Record().ScaleSets[0].Live() {
			harness.Equal(t, "custom data", instance.Runs.CustomData, record.Digest("new"))
		}
	})
}
