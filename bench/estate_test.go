package bench_test

import (
	"testing"

	"github.com/azscale/azscale/e2e/harness"
)

// BenchmarkEstate has Terraform take a new image through 100 sets of 100 in one apply, for the provider's memory.
// [TestPaceOfAnEstate] has the pace, which a clock this fast would blur.
func BenchmarkEstate(b *testing.B) {
	const sets, instances = 100, 100
	c := enter(b, untuned(b, harness.Setup{Tool: harness.Terraform.Tool, Speed: imageSpeed}, instances), "azscale")
	c.grow(sets)
	c.Azure.Fault("slow-boot=60s")
	var used usage
	c.watched(b, harness.Program(b, "terraform"), used.sample, "apply", "-auto-approve", "-var=image=2.0.0")
	happened := c.Azure.Record()
	for _, set := range happened.ScaleSets {
		if set.Outdated > 0 {
			b.Fatalf("%d instances of %s lack the image", set.Outdated, set.Name)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(used.provider)/mebibyte, "MiB")
}
