package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// peakMemory is the most bytes that a tool, and any one provider process, have had resident.
// It stays zero where there is no /proc.
type peakMemory struct{ tool, provider int64 }

// sample ignores errors: processes and threads end while they are being read.
func (m *peakMemory) sample(pid int) {
	_, peak := highWaterMark(fmt.Sprint(pid))
	m.tool = max(m.tool, peak)
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			// Until it has become the provider, a child shows its parent's memory.
			if name, peak := highWaterMark(child); strings.HasPrefix(name, "terraform-prov") {
				m.provider = max(m.provider, peak)
			}
		}
	}
}

func highWaterMark(pid string) (name string, bytes int64) {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, _ = fmt.Sscanf(string(status), "Name: %s", &name)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &bytes)
	return name, bytes << 10
}
