// Package smoke_test runs the core cases against the sandbox, or against Azure for anyone who names a
// subscription. It judges by Resource Manager's answers alone. docs/releasing.md has the command.
package smoke_test

import (
	"crypto/ed25519"
	"flag"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/install"
)

var (
	subscription = flag.String("subscription", "", "run against this real subscription, which is billed, instead of the sandbox")
	location     = flag.String("location", "westeurope", "the region")
	size         = flag.String("size", "Standard_D2s_v5", "the size of the two instances")
	tool         = flag.String("tool", string(install.Terraform), "terraform or tofu, for a real subscription")
)

// patience is the least time limit for a real run. A test that times out does not clean up.
const patience = time.Hour

func TestMain(m *testing.M) { harness.Main(m) }

func TestCoreCases(t *testing.T) {
	if *subscription == "" {
		harness.EachTool(t, func(t *testing.T, setup harness.Setup) { coreCases(t, harness.New(t, setup)) })
		return
	}
	if deadline, limited := t.Deadline(); limited && time.Until(deadline) < patience {
		t.Fatal("give go test -timeout 2h, so that it is not stopped before it has deleted what it makes")
	}
	p := harness.NewWithoutSandbox(t, install.Tool(*tool))
	p.Env = append(p.Env, "ARM_SUBSCRIPTION_ID="+*subscription)
	coreCases(t, p)
}

func coreCases(t *testing.T, p *harness.Project) {
	group := newGroup(t, p.Env, *location)
	p.Copy("testdata")
	p.Set("group", group.name)
	p.Set("location", *location)
	p.Set("size", *size)
	p.Set("subnet_id", group.addSubnet(*location))
	p.Set("ssh_key", unusableKey(t))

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
	harness.Equal(t, "scale sets left", len(group.list(scaleSets, nil)), 0)
}

// requireInstances requires two healthy instances that run the image and the extensions, and returns their IDs.
func requireInstances(t *testing.T, group group, imageSKU string, extensions ...string) (ids string) {
	t.Helper()
	instances := group.instances("smoke")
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

// unusableKey is a public key whose private half is thrown away.
func unusableKey(t *testing.T) string {
	public, _, _ := ed25519.GenerateKey(nil) // the system's source of randomness does not fail
	key, err := ssh.NewPublicKey(public)
	if err != nil {
		t.Fatal(err)
	}
	return string(ssh.MarshalAuthorizedKey(key))
}
