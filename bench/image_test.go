package bench_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/sandbox"
)

// imageSpeed is low enough that the real time which requests take is a small part of the sandbox's.
const imageSpeed = 100

// pollPause is how long each of azurerm's reads is held. In a fast sandbox it polls with no pause at all,
// and over a long rollout that has ended in a dropped connection, which it does not survive.
const pollPause = 2 * time.Second

// BenchmarkNewImage takes a new image through 100 instances with each provider, in the sandbox's time.
// One run takes longer than any sensible -benchtime, so there is no loop.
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
	var first, last time.Time
	c.Watch(func(exchange sandbox.Exchange) {
		if last = c.Azure.Now(); first.IsZero() && exchange.Method != http.MethodGet {
			first = last
		}
		if c.name == "azurerm" && exchange.Method == http.MethodGet {
			time.Sleep(pollPause / imageSpeed)
		}
	})
	c.Run(c.args("apply", "-auto-approve", "-var=image=2.0.0")...)
	happened, set, took := c.Azure.Record(), c.ScaleSet(c.setName(0)), last.Sub(first).Seconds()
	if set.Outdated > 0 {
		c.b.Fatalf("%s left %d instances without the image", c.name, set.Outdated)
	}
	c.b.ReportMetric(took, c.name+"-sandbox-s")
	c.b.ReportMetric(float64(happened.Writes), c.name+"-writes")
	c.b.ReportMetric(float64(happened.Throttles), c.name+"-throttled")
	c.b.ReportMetric(float64(set.DisksLost), c.name+"-reimages")
	return took
}
