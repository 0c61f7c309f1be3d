package fault_test

import (
	"strings"
	"testing"

	"github.com/azscale/azscale/internal/sandbox/fault"
)

func TestParseWritesOneTextForm(t *testing.T) {
	for text, want := range map[string]string{
		"policy":                       "policy",
		" Broken-Image=2.0.0, on=web ": "broken-image=2.0.0,on=web",
		"429=3,skip=1,match=reimage":   "throttle=3,match=reimage,skip=1",
		"autoscaler=0,in=90s,for=1h":   "autoscaler=0,in=1m30s,for=1h0m0s",
	} {
		got, err := fault.Parse(text)
		if again, _ := fault.Parse(got.String()); err != nil || got.String() != want || again != got {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"gremlins":        "choose from broken-image",
		"broken-image":    "broken-image=TEXT",
		"slow-boot=5":     "such as 90s",
		"autoscaler=1001": "from 0 to 1000",
		"throttle=0":      "above 0",
		"policy,when=now": "unknown option",
		"policy,skip=1":   "only to faults that hit requests",
	} {
		if _, err := fault.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
