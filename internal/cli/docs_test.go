package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/sandbox/fault"
)

func mentions(t *testing.T, page string, names []string) {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		if !strings.Contains(string(text), "`"+name) {
			t.Errorf("docs/%s does not mention %s", page, name)
		}
	}
}

func TestDocsListEveryFault(t *testing.T) {
	var names []string
	for _, about := range fault.Kinds() {
		names = append(names, about.Usage())
	}
	mentions(t, "sandbox.md", names)
}

func TestDocsListEverySetting(t *testing.T) {
	var names []string
	for _, argument := range azure.Arguments() {
		names = append(names, argument.Name)
	}
	mentions(t, "connecting.md", names)
}
