// Package explaintest helps tests carry out what explain proposes.
package explaintest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/azscale/azscale/internal/explain/finding"
	"github.com/azscale/azscale/internal/tfconfig"
)

// Apply makes a fix's edits to the configuration in dir.
func Apply(t testing.TB, dir string, fix finding.Fix) {
	t.Helper()
	if len(fix.Edits) == 0 {
		t.Fatalf("this fix has no edits: %s", fix.Summary)
	}
	byFile := map[string][]tfconfig.Edit{}
	for _, edit := range fix.Edits {
		byFile[edit.File] = append(byFile[edit.File], tfconfig.Edit{File: edit.File, Start: edit.Start, End: edit.End, Text: edit.Text})
	}
	for name, edits := range byFile {
		path := filepath.Join(dir, name)
		source, err := os.ReadFile(path)
		if err == nil {
			source, err = tfconfig.Apply(source, edits)
		}
		if err == nil {
			err = os.WriteFile(path, source, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
