package install

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/release"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func buildOf(t *testing.T, content string) Build {
	t.Helper()
	build, err := ReadBuild(write(t, filepath.Join(t.TempDir(), "azscale"), content))
	check(t, err)
	return build
}

func TestCacheKeepsBuildsApartAndPrunesUnusedOnes(t *testing.T) {
	root := t.TempDir()
	cache := func(content string) string {
		mirror, err := buildOf(t, content).Cache(root)
		check(t, err)
		return mirror
	}
	unused, reused := cache("unused"), cache("reused")
	longAgo := time.Now().Add(-2 * keepUnused)
	check(t, os.Chtimes(unused, longAgo, longAgo))
	check(t, os.Chtimes(reused, longAgo, longAgo))
	if again := cache("reused"); again != reused {
		t.Errorf("the same build moved from %s to %s", reused, again)
	}
	fresh := cache("fresh")

	if exists(unused) {
		t.Error("the unused build is still there")
	}
	if got := read(t, PathIn(reused)) + " " + read(t, PathIn(fresh)); got != "reused fresh" {
		t.Errorf("the mirrors hold %q", got)
	}
}

func TestRefreshLeavesALinkedMirrorAlone(t *testing.T) {
	mirror, providers := t.TempDir(), t.TempDir()
	check(t, buildOf(t, "old").Place(mirror))
	link := filepath.Dir(PathIn(providers))
	check(t, os.MkdirAll(filepath.Dir(link), 0o755))
	if err := os.Symlink(filepath.Dir(PathIn(mirror)), link); err != nil {
		t.Skip("no symbolic links here:", err)
	}

	for _, step := range []struct {
		build, providers string
		want             bool
	}{{"old", providers, false}, {"new", providers, true}, {"new", providers, false}, {"new", t.TempDir(), false}} {
		if got, err := buildOf(t, step.build).Refresh(step.providers); got != step.want || err != nil {
			t.Fatalf("%+v: Refresh = %v, %v", step, got, err)
		}
	}
	if got := read(t, PathIn(mirror)) + " " + read(t, PathIn(providers)); got != "old new" {
		t.Errorf("the mirror and the folder hold %q, want old new", got)
	}
}

func TestAddChecksum(t *testing.T) {
	build := Build{Checksum: "h1:new"}
	entry := func(source, version, hashes string) string {
		return "provider \"" + source + "\" {\n  version = \"" + version + "\"\n  hashes = [\n" + hashes + "  ]\n}\n"
	}
	const old, both = "    \"h1:old\",\n", "    \"h1:new\",\n    \"h1:old\",\n"
	other := "# kept\n" + entry("example.com/a/b", release.Version, old)
	before, after := other+entry(release.ProviderSource, release.Version, old), other+entry(release.ProviderSource, release.Version, both)
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }

	for name, test := range map[string]struct{ lock, want string }{
		"another build":   {before, after},
		"CRLF and BOM":    {windows(before), windows(after)},
		"this build":      {lock: after},
		"another version": {lock: entry(release.ProviderSource, "0.0.1", old)},
		"not locked":      {lock: other},
		"damaged":         {lock: before + "}"},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, filepath.Join(t.TempDir(), LockFileName), test.lock)
			added, err := build.AddChecksum(path)
			check(t, err)
			if got := read(t, path); added != (test.want != "") || got != cmp.Or(test.want, test.lock) {
				t.Errorf("added = %v, and the file is:\n%s", added, got)
			}
		})
	}
}
