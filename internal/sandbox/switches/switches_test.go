package switches_test

import (
	"testing"

	"github.com/azscale/azscale/internal/sandbox/switches"
)

func TestParse(t *testing.T) {
	settings, err := switches.Parse("Short-Pages", "etags=off")
	if all := settings.WithDefaults(); err != nil || !all[switches.ShortPages] || all[switches.ETags] || !all[switches.RateLimitHeaders] {
		t.Errorf("got %v, %v", all, err)
	}
	for _, text := range []string{"unheard-of", "etags=maybe"} {
		if _, err := switches.Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
