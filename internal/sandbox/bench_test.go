package sandbox_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

// BenchmarkReady measures the time from nothing to a first answer over HTTPS.
func BenchmarkReady(b *testing.B) {
	for b.Loop() {
		server := start(b)
		response, err := server.Client().Get(server.URL + "/metadata/endpoints?api-version=2022-09-01")
		if err != nil {
			b.Fatal(err)
		}
		response.Body.Close()
		server.Close()
	}
}

// BenchmarkFleet creates sets, upgrades every instance to a new image and lists them all.
func BenchmarkFleet(b *testing.B) {
	for _, size := range []struct{ sets, instances int }{{10, 100}, {10, 1000}, {100, 1000}} {
		b.Run(fmt.Sprintf("%dx%d", size.sets, size.instances), func(b *testing.B) {
			var c *sandboxtest.Client
			for b.Loop() {
				c = sandboxtest.New(b, sandbox.Options{})
				for i := range size.sets {
					set := c.CreateSet(fmt.Sprint("set", i), sandboxtest.SetBody(size.instances))
					c.Must("PATCH", set, `{"properties":{"virtualMachineProfile":{"storageProfile":{"imageReference":{"version":"2.0.0"}}}}}`)
					c.Must("POST", set+"/manualupgrade", `{"instanceIds":["*"]}`)
					if listed := len(c.List(set + "/virtualMachines?$expand=instanceView")); listed != size.instances {
						b.Fatalf("listed %d instances", listed)
					}
				}
			}
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			runtime.KeepAlive(c)
			b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "MiB-held")
			b.ReportMetric(float64(memory.Sys)/(1<<20), "MiB-from-OS")
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size.sets*size.instances), "µs/instance")
		})
	}
}
