package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestOnlyStaleGeneratedPagesAreTouched(t *testing.T) {
	dir := t.TempDir()
	before := pages{
		"index.md": "same\r\n", "resources/changed.md": "old", "resources/gone.md": "old",
		"install.md": "by hand", "guides/first.md": "by hand",
	}
	if err := before.write(dir, before.differFrom(pages{})); err != nil {
		t.Fatal(err)
	}
	wanted := pages{"index.md": "same\n", "resources/changed.md": "new", "functions/added.md": "new"}
	stale := func() []string {
		held, err := readPages(dir)
		if err != nil {
			t.Fatal(err)
		}
		return wanted.differFrom(held)
	}

	if got, want := stale(), []string{"functions/added.md", "resources/changed.md", "resources/gone.md"}; !slices.Equal(got, want) {
		t.Fatalf("stale pages: got %v, want %v", got, want)
	}
	if err := wanted.write(dir, stale()); err != nil {
		t.Fatal(err)
	}
	if left := stale(); len(left) > 0 {
		t.Errorf("still stale: %v", left)
	}
	for _, name := range []string{"install.md", "guides/first.md"} {
		if text, err := os.ReadFile(filepath.Join(dir, name)); string(text) != "by hand" {
			t.Errorf("%s holds %q (%v)", name, text, err)
		}
	}
}
