package bench_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/sandbox/record"
)

// imageSpeed is low enough that the real time which requests take is a small part of the sandbox's.
const imageSpeed = 100

// BenchmarkNewImage takes a new image through 100 instances with each provider, in the sandbox's time.
// It runs once, whatever -benchtime says.
func BenchmarkNewImage(b *testing.B) {
	azscale, azurerm := contenders(b, harness.Setup{Tool: harness.Terraform.Tool, Speed: imageSpeed}, 100)
	azscale.Azure.Fault("slow-boot=60s")
	ours, theirs := azscale.rollImage(), azurerm.rollImage()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(theirs/ours, "times-faster")
}

// rollImage returns the seconds from the apply's first write to its last request.
func (c *contender) rollImage() float64 {
	c.Azure.Reset()
	c.Run(c.args("apply", "-auto-approve", "-var=image=2.0.0")...)
	happened, set := c.Azure.Record(), c.ScaleSet(c.setName(0))
	if set.Outdated > 0 || len(happened.Log) < happened.Requests {
		c.b.Fatalf("%s left %d instances outdated, and the log has %d of its %d requests", c.name, set.Outdated, len(happened.Log), happened.Requests)
	}
	first := slices.IndexFunc(happened.Log, func(r record.Request) bool { return r.Method != http.MethodGet })
	took := happened.Log[len(happened.Log)-1].Time.Sub(happened.Log[first].Time).Seconds()
	c.b.ReportMetric(took, c.name+"-sandbox-s")
	c.b.ReportMetric(float64(happened.Requests), c.name+"-requests")
	c.b.ReportMetric(float64(happened.Throttles), c.name+"-throttled")
	c.b.ReportMetric(float64(set.DisksLost), c.name+"-reimages")
	return took
}
