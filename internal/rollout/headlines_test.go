package rollout

import (
	"os"
	"strings"
	"testing"
)

func TestTheRecoveryPageHasEveryCause(t *testing.T) {
	page, err := os.ReadFile("../../docs/guides/recovery.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, headline := range headlines {
		if first, _, _ := strings.Cut(headline, ", "); !strings.Contains(string(page), "`"+first) {
			t.Errorf("it lacks %q", first)
		}
	}
}
