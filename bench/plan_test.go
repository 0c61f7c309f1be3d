package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/azscale/azscale/e2e/harness"
)

const mebibyte = 1 << 20

// BenchmarkPlan times plans that find no change, with azscale, stock azurerm and a provider that does nothing taking turns.
// docs/guides/figures.md has the command and the results.
func BenchmarkPlan(b *testing.B) {
	for _, c := range []struct {
		harness.Setup
		sets []int
	}{
		{harness.Terraform, []int{1, 100, 1000}},
		{harness.OpenTofu, []int{1, 100}},
	} {
		b.Run(string(c.Tool), func(b *testing.B) {
			tool := harness.Program(b, string(c.Tool))
			azscale, azurerm := contenders(b, c.Setup, 4)
			nothing := azscale.idleTwin()
			for _, sets := range c.sets {
				b.Run(fmt.Sprint("sets=", sets), func(b *testing.B) { comparePlans(b, tool, sets, azscale, azurerm, nothing) })
			}
		})
	}
}

func comparePlans(b *testing.B, tool string, sets int, azscale, azurerm, nothing *contender) {
	azscale.grow(sets)
	azurerm.grow(sets)
	nothing.mirror(azscale)
	all := []*contender{azscale, nothing, azurerm}
	walls, cpus := map[*contender][]float64{}, map[*contender][]float64{}
	for b.Loop() {
		for _, c := range all {
			wall, cpu := c.plan(b, tool, func(int) {})
			walls[c], cpus[c] = append(walls[c], wall.Seconds()), append(cpus[c], cpu.Seconds())
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(walls[azurerm])/median(walls[azscale]), "times-faster")
	b.ReportMetric(median(walls[azscale])/median(walls[nothing]), "times-limit")
	for _, c := range all {
		b.ReportMetric(median(walls[c]), c.name+"-s")
		b.ReportMetric(median(cpus[c]), c.name+"-cpu-s")
		// Watching the processes takes time, so it has a plan of its own.
		var used usage
		c.plan(b, tool, used.sample)
		if used.provider > 0 {
			b.ReportMetric(float64(used.provider)/mebibyte, c.name+"-MiB")
			b.ReportMetric(float64(used.tool)/mebibyte, c.name+"-tool-MiB")
			b.ReportMetric(used.toolCPU, c.name+"-tool-cpu-s")
		}
		b.ReportMetric(float64(c.Azure.Record().Requests)/float64(sets), c.name+"-requests/set")
		if sets == 1 {
			b.ReportMetric(float64(c.binarySize(b))/1e6, c.name+"-binary-MB")
		}
	}
}

// plan runs a plan that must be empty.
func (c *contender) plan(b *testing.B, tool string, watch func(pid int)) (wall, cpu time.Duration) {
	return c.watched(b, tool, watch, "plan", "-detailed-exitcode")
}

// watched runs a command that must succeed unthrottled, and calls watch with its process ID while it runs. The CPU time
// is that of the tool and its providers.
func (c *contender) watched(b *testing.B, tool string, watch func(pid int), name string, args ...string) (wall, cpu time.Duration) {
	c.Azure.Skip(time.Hour) // fills the request buckets
	c.Azure.Reset()
	command := exec.CommandContext(b.Context(), tool, c.args(name, args...)...)
	command.Dir, command.Env, command.Stderr = c.Dir, c.Env, os.Stderr
	start := time.Now()
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	for tick := time.Tick(5 * time.Millisecond); wall == 0; {
		select {
		case <-tick:
			watch(command.Process.Pid)
		case err := <-ended:
			if wall = time.Since(start); err != nil {
				b.Fatalf("%s with %s: %v", name, c.name, err)
			}
		}
	}
	if throttles := c.Azure.Record().Throttles; throttles > 0 {
		b.Fatalf("%d requests of %s were throttled", throttles, c.name)
	}
	return wall, command.ProcessState.UserTime() + command.ProcessState.SystemTime()
}

func (c *contender) binarySize(b *testing.B) int64 {
	found, _ := filepath.Glob(filepath.Join(c.Dir, c.name, ".terraform/providers/*/*/*/*/*/terraform-provider-*"))
	if len(found) != 1 {
		b.Fatalf("want one binary of %s, found %v", c.name, found)
	}
	info, err := os.Stat(found[0])
	if err != nil {
		b.Fatal(err)
	}
	return info.Size()
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
