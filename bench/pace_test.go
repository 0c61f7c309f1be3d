package bench_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/check"
	"github.com/azscale/azscale/internal/coord"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/set"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

// These tests take a new image through the real resource, client and engine, with Azure's request buckets on.
// Their time is the sandbox's, and is simulated, so the figures are the same on any machine.
// go test ./bench -run Pace -v prints them.

// wave is the least that one instance can take: the operation, the boot and min_healthy_time.
const wave = (68 + 60 + 30) * time.Second

func TestPaceIsCloseToTheLimit(t *testing.T) {
	for _, c := range []struct {
		instances int
		zones     []string
		// waves counts the canary, and each budget-full of each zone.
		waves int
	}{
		{100, nil, 1 + 5},
		{1000, []string{"1", "2", "3"}, 1 + 3*2},
	} {
		t.Run(fmt.Sprint(c.instances), func(t *testing.T) {
			took, set := rollImage(t, "slow-boot=60s", arguments{"instances": c.instances, "zones": c.zones})
			limit := time.Duration(c.waves) * wave
			t.Logf("%s, %.3f times the limit of %s, in %d requests", took, float64(took)/float64(limit), limit, set.Requests)
			if took < limit || took > limit*105/100 {
				t.Error("want from 1 to 1.05 times the limit")
			}
			if set.Throttles > 0 || set.MostUnavailable > c.instances/5 {
				t.Errorf("%d requests were throttled, and %d instances were down at once", set.Throttles, set.MostUnavailable)
			}
		})
	}
}

// Every instance is asked over HTTP, and takes 50 ms to answer. A query of the set is asked besides.
func TestPaceOfAStagedRollout(t *testing.T) {
	// The canary; 99 more in its zone; 200 and 34 there, and 166 in the next; then 167 there, and 200 and 133 in the last.
	const waves, bakes = 1 + 1 + 3 + 3, (10 + 10 + 5) * time.Minute
	took, set := rollImage(t, "slow-boot=60s", arguments{"instances": 1000, "zones": []string{"1", "2", "3"}, "rollout": []arguments{{
		"stage": []arguments{{"through": "10%", "bake": "10m"}, {"through": "50%", "bake": "10m"}}, "bake": "5m",
		"http_check":       []arguments{{"url": "http://{private_ip}:8080/ready"}},
		"prometheus_check": []arguments{{"url": "http://prometheus.test", "query": "errors", "max": 0.01}},
	}}})
	limit := waves*wave + bakes
	t.Logf("%s, %.3f times the limit of %s, in %d requests", took, float64(took)/float64(limit), limit, set.Requests)
	if took < limit || took > limit*105/100 {
		t.Error("want from 1 to 1.05 times the limit")
	}
	if set.Throttles > 0 || set.MostUnavailable > 200 {
		t.Errorf("%d requests were throttled, and %d instances were down at once", set.Throttles, set.MostUnavailable)
	}
}

// contentServers stands in for the network that checks reach.
type contentServers struct{}

func (contentServers) RoundTrip(*http.Request) (*http.Response, error) {
	time.Sleep(50 * time.Millisecond)
	answer := httptest.NewRecorder()
	_, err := answer.WriteString(`{"status":"success","data":{"resultType":"scalar","result":[1700000000,"0"]}}`)
	return answer.Result(), err
}

// Azure waits for the slowest of each batch, where azscale refills a slot as soon as it is free.
func TestPaceMatchesRollingMode(t *testing.T) {
	const boots = "uneven-boot=2m"
	ours, _ := rollImage(t, boots, arguments{"instances": 100, "rollout": []arguments{{"canary": 0}}})
	azures, _ := rollImage(t, boots, arguments{"instances": 100, "upgrade_mode": "Rolling", "rolling_upgrade_policy": []arguments{{
		"max_batch_instance_percent": 20, "pause_time_between_batches": "PT30S",
		"max_unhealthy_instance_percent": 20, "max_unhealthy_upgraded_instance_percent": 20,
	}}})
	t.Logf("azscale %s, Rolling mode %s", ours, azures)
	if ours > azures {
		t.Error("want azscale to be no slower")
	}
}

var estate = flag.Int("sets", 3, "how many sets of 100 take an image in one apply")

// Each of Terraform's slots takes its sets in turn, and all wait for one canary.
func TestPaceOfAnEstate(t *testing.T) {
	var before, after []string
	for i := range *estate {
		more := arguments{"name": fmt.Sprint("web", i), "instances": 100}
		before, after = append(before, pacedSet(t, "1.0.0", more)), append(after, pacedSet(t, "2.0.0", more))
	}
	took, happened := timeApply(t, fields.LinuxScaleSet, "slow-boot=60s", before, after)
	limit := time.Duration(1+(*estate+parallelism-1)/parallelism*(1+5)) * wave
	t.Logf("%s, %.3f times the limit of %s, in %d requests", took, float64(took)/float64(limit), limit, happened.Requests)
	if took > limit*110/100 || happened.Throttles > 0 {
		t.Errorf("want at most 1.1 times the limit; %d requests were throttled", happened.Throttles)
	}
}

var machines = flag.Int("machines", 30, "the size of the Flexible set whose pace is measured")

// A Flexible set's health and protection take a request for each machine, so Resource Manager's 25 reads a second set its pace.
func TestPaceOfAFlexibleSet(t *testing.T) {
	instances, limit := *machines, (1+3*2)*wave
	took, set := timeChange(t, fields.OrchestratedScaleSet, "slow-boot=60s", flexibleSet(instances, "1.0.0"), flexibleSet(instances, "2.0.0"))
	t.Logf("%s, %.3f times the limit of %s, in %d requests", took, float64(took)/float64(limit), limit, set.Requests)
	if took < limit || took > limit*115/100 {
		t.Error("want from 1 to 1.15 times the limit")
	}
	if set.Throttles > 0 || set.MostUnavailable > instances/5 {
		t.Errorf("%d requests were throttled, and %d instances were down at once", set.Throttles, set.MostUnavailable)
	}
}

func flexibleSet(instances int, version string) string {
	return fmt.Sprintf(`{
		"name": "web", "resource_group_name": "test", "location": "westeurope", "sku_name": "Standard_F2",
		"instances": %d, "zones": ["1", "2", "3"], "platform_fault_domain_count": 1,
		"os_profile": [{"linux_configuration": [{"admin_username": "ops", "admin_password": "Not-a-real-1", "disable_password_authentication": false}]}],
		"source_image_reference": [{"publisher": "example", "offer": "linux", "sku": "server", "version": %q}],
		"os_disk": [{"caching": "ReadWrite", "storage_account_type": "Standard_LRS"}],
		"network_interface": [{"name": "nic", "primary": true, "ip_configuration": [{"name": "ip", "primary": true,
			"subnet_id": "%s/providers/Microsoft.Network/virtualNetworks/net/subnets/main"}]}],
		"extension": [{"name": "health", "publisher": "Microsoft.ManagedServices", "type": "ApplicationHealthLinux",
			"type_handler_version": "1.0", "settings": "{\"protocol\":\"tcp\",\"port\":80}"}]
	}`, instances, version, sandboxtest.Group)
}

// arguments are a resource's or a block's, in Terraform's JSON syntax.
type arguments map[string]any

func pacedSet(t *testing.T, version string, more arguments) string {
	const network = sandboxtest.Group + "/providers/Microsoft.Network"
	set := arguments{
		"name": "web", "resource_group_name": "test", "location": "westeurope", "sku": "Standard_F2",
		"overprovision": false, "single_placement_group": false, "health_probe_id": network + "/loadBalancers/lb/probes/http",
		"admin_username": "ops", "admin_password": "Not-a-real-1", "disable_password_authentication": false,
		"source_image_reference": []arguments{{"publisher": "example", "offer": "linux", "sku": "server", "version": version}},
		"os_disk":                []arguments{{"caching": "ReadWrite", "storage_account_type": "Standard_LRS"}},
		"network_interface": []arguments{{"name": "nic", "primary": true, "ip_configuration": []arguments{{
			"name": "ip", "primary": true, "subnet_id": network + "/virtualNetworks/net/subnets/main",
			"load_balancer_backend_address_pool_ids": []string{network + "/loadBalancers/lb/backendAddressPools/all"},
		}}}},
	}
	maps.Copy(set, more)
	text, err := json.Marshal(set)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// rollImage times the apply that changes the image of a set.
func rollImage(t *testing.T, boots string, more arguments) (time.Duration, record.ScaleSet) {
	return timeChange(t, fields.LinuxScaleSet, boots, pacedSet(t, "1.0.0", more), pacedSet(t, "2.0.0", more))
}

func timeChange(t *testing.T, kind fields.Resource, boots, before, after string) (time.Duration, record.ScaleSet) {
	took, happened := timeApply(t, kind, boots, []string{before}, []string{after})
	// The list of a Flexible set's machines is not the set's own.
	happened.ScaleSets[0].Traffic = happened.Traffic
	return took, happened.ScaleSets[0]
}

// parallelism is Terraform's default.
const parallelism = 10

// timeApply times the one apply that takes sets from their configurations before to those after.
func timeApply(t *testing.T, kind fields.Resource, boots string, before, after []string) (took time.Duration, happened record.Record) {
	synctest.Test(t, func(t *testing.T) {
		box := sandboxtest.New(t, sandbox.Options{Speed: 1})
		resources := make([]lifecycle.Local, len(before))
		apply := func(configs []string) {
			client, err := azure.Connect(t.Context(), azure.Settings{
				MetadataHost: "127.0.0.1", SubscriptionID: box.SubscriptionID, TenantID: box.TenantID, ClientID: box.ClientID, ClientSecret: box.ClientSecret,
			}, azure.Options{Transport: box.Sandbox, Getenv: func(string) string { return "" }})
			if err != nil {
				t.Fatal(err)
			}
			var slots errgroup.Group
			slots.SetLimit(parallelism)
			ctx, shared := check.Within(t.Context(), check.Surroundings{Transport: contentServers{}}), new(coord.Coordinator)
			for i, config := range configs {
				resources[i] = lifecycle.Local{Resource: set.Resource{Resource: kind}, Azure: client, Coordinator: shared, State: resources[i].State}
				slots.Go(func() error { return resources[i].Apply(ctx, config) })
			}
			if err := slots.Wait(); err != nil {
				t.Fatal(err)
			}
		}
		apply(before)
		box.Fault(boots)
		time.Sleep(time.Hour) // fills the buckets
		box.Reset()

		start := time.Now()
		apply(after)
		took, happened = time.Since(start), box.Record()
		for _, set := range happened.ScaleSets {
			if set.Outdated > 0 || set.Serving < set.Capacity {
				t.Fatalf("%s: %d instances lack the image, and %d of %d serve", set.Name, set.Outdated, set.Serving, set.Capacity)
			}
		}
	})
	return took, happened
}
