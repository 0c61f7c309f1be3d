// Package smoke_test runs the core cases, and the experiments that settle the sandbox's switches, against
// the sandbox, or against Azure for anyone who names a subscription. It judges by Resource Manager's
// answers alone. docs/contributing/experiments.md has the commands.
package smoke_test

import (
	"context"
	"flag"
	"os"
	"os/signal"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/install"
)

var (
	subscription  = flag.String("subscription", "", "run against this real subscription, which is billed, instead of the sandbox")
	location      = flag.String("location", "westeurope", "the region")
	size          = flag.String("size", "Standard_D2s_v5", "the size of instances and nodes")
	ephemeralSize = flag.String("ephemeral-size", "Standard_D2ds_v5", "a size with a local disk, for ephemeral OS disks")
	trafficDir    = flag.String("traffic", "", "save each experiment's requests and answers in this directory, without secrets")
	tool          = flag.String("tool", string(install.Terraform), "terraform or tofu, for a real subscription")
)

// cleanUpTime is kept back from go test's time limit, because a test that times out does not clean up.
const cleanUpTime = 30 * time.Minute

func TestMain(m *testing.M) { harness.Main(m) }

func TestCoreCases(t *testing.T) {
	if *subscription == "" {
		harness.EachTool(t, func(t *testing.T, setup harness.Setup) { coreCases(t.Context(), t, harness.New(t, setup)) })
		return
	}
	ctx := billedContext(t)
	p := harness.NewWithoutSandbox(t, install.Tool(*tool))
	p.Env = append(p.Env, "ARM_SUBSCRIPTION_ID="+*subscription)
	coreCases(ctx, t, p)
}

// billedContext ends at an interrupt, or while there is still time to delete what the test has made.
func billedContext(t *testing.T) context.Context {
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	t.Cleanup(stop)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process
	deadline, limited := t.Deadline()
	if !limited {
		return ctx
	}
	if time.Until(deadline) < 2*cleanUpTime {
		t.Fatal("give go test -timeout 0, so that it is not stopped before it has deleted what it makes")
	}
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(-cleanUpTime))
	t.Cleanup(cancel)
	return ctx
}

func coreCases(ctx context.Context, t *testing.T, p *harness.Project) {
	group := newGroup(ctx, azure.Options{Getenv: lookUpIn(p.Env)}, func(err error) { t.Fatal(err) })
	t.Cleanup(func() { group.check(group.cleanUp()) })
	t.Logf("working in %s", group.name)
	group.create()
	p.Copy("testdata")
	p.Set("group", group.name)
	p.Set("location", *location)
	p.Set("size", *size)
	p.Set("subnet_id", group.addSubnet())
	p.Set("ssh_key", unusableKey())

	t.Log("create")
	p.Apply()
	created := requireInstances(t, group, "server", "health")

	t.Log("new image")
	p.Set("image_sku", "minimal")
	harness.Contains(t, p.Apply().Warnings, "OS disk")
	harness.Equal(t, "instances after the new image", requireInstances(t, group, "minimal", "health"), created)

	t.Log("no-change plan")
	p.PlanIsEmpty()

	t.Log("extension")
	p.Set("with_extension", true)
	p.Apply()
	harness.Equal(t, "instances after the extension", requireInstances(t, group, "minimal", "health", "script"), created)
	p.PlanIsEmpty()

	t.Log("destroy")
	p.Destroy()
	harness.Equal(t, "scale sets left", len(group.list(group.id+scaleSets)), 0)
}

// requireInstances requires two healthy instances that run the image and the extensions, and returns their IDs.
func requireInstances(t *testing.T, group *group, imageSKU string, extensions ...string) (ids string) {
	t.Helper()
	instances := group.list(group.id + scaleSets + "/smoke/virtualMachines?$expand=instanceView")
	harness.Equal(t, "instances", len(instances), 2)
	for _, instance := range instances {
		name, view := instance.Text("name"), instance.Object("properties.instanceView")
		ids += instance.Text("instanceId") + " "
		harness.Equal(t, name+" is on the model", instance.Bool("properties.latestModelApplied"), true)
		harness.Equal(t, name+"'s image", instance.Text("properties.storageProfile.imageReference.sku"), imageSKU)
		harness.Equal(t, name+"'s health", view.Text("vmHealth.status.code"), "HealthState/healthy")
		harness.Contains(t, statusCodes(view), "PowerState/running")
		statuses := map[string]string{}
		for _, extension := range view.Objects("extensions") {
			statuses[extension.Text("name")] = statusCodes(extension)
		}
		for _, extension := range extensions {
			harness.Contains(t, extension+": "+statuses[extension], "ProvisioningState/succeeded")
		}
	}
	if t.Failed() {
		t.FailNow()
	}
	return ids
}

func statusCodes(view document.Object) string {
	var codes []string
	for _, status := range view.Objects("statuses") {
		codes = append(codes, status.Text("code"))
	}
	return strings.Join(codes, " ")
}
