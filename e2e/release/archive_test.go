package release_test

import (
	"archive/zip"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/release"
)

const (
	version  = "7.8.9"
	source   = "Example-Org/azscale"
	platform = runtime.GOOS + "_" + runtime.GOARCH
	prefix   = "terraform-provider-azscale_" + version + "_"
	archive  = prefix + platform + ".zip"
	sums     = prefix + "SHA256SUMS"
)

func TestInstallFromASignedArchive(t *testing.T) {
	t.Parallel()
	terraform, tofu := harness.Program(t, "terraform"), harness.Program(t, "tofu")
	maintainer := cutRelease(t)
	dist, example := filepath.Join(maintainer.dir, "dist"), filepath.Join(maintainer.dir, "examples", "web")

	maintainer.run("gpg", "--verify", filepath.Join(dist, sums+".sig"), filepath.Join(dist, sums))
	harness.Equal(t, "an armoured signature, which no registry takes", must(os.ReadFile(filepath.Join(dist, sums+".sig")))[0] == '-', false)
	manifest := must(os.ReadFile(filepath.Join(maintainer.dir, "terraform-registry-manifest.json")))
	harness.Contains(t, string(manifest), `"protocol_versions": ["6.0"]`)
	harness.Contains(t, string(must(os.ReadFile(filepath.Join(dist, sums)))),
		fmt.Sprintf("%x  %s\n", sha256.Sum256(must(os.ReadFile(filepath.Join(dist, archive)))), archive),
		fmt.Sprintf("%x  %smanifest.json\n", sha256.Sum256(manifest), prefix))

	zipped, bin := must(zip.OpenReader(filepath.Join(dist, archive))), t.TempDir()
	defer zipped.Close()
	check(os.CopyFS(bin, zipped))
	azscale := filepath.Join(bin, "azscale"+filepath.Ext(release.BinaryName("", runtime.GOOS)))
	check(os.Rename(filepath.Join(bin, release.BinaryName(version, runtime.GOOS)), azscale))
	user := newUser(t, example)
	harness.Contains(t, tryOut(user, azscale, version, terraform), fmt.Sprintf("source  = %q", source))

	// The archive also serves as it is, and matches the lock file that the installed copy has made.
	mirror := t.TempDir()
	check(os.MkdirAll(filepath.Join(mirror, release.LocalSource), 0o755))
	check(os.Rename(filepath.Join(dist, archive), filepath.Join(mirror, release.LocalSource, archive)))
	check(os.RemoveAll(filepath.Join(user.dir, ".terraform")))
	harness.Contains(t, user.run(terraform, "init", "-no-color", "-lockfile=readonly", "-plugin-dir", mirror), "Installed "+release.LocalSource+" v"+version)

	// Another version's sandbox leaves a folder the version that it has locked.
	check(os.RemoveAll(filepath.Join(user.dir, ".terraform")))
	harness.Contains(t, user.run(harness.Binary(t), "sandbox", "run", "--", terraform, "init", "-no-color"), "Installed "+release.LocalSource+" v"+version)

	for _, tool := range []string{terraform, tofu} {
		user := newUser(t, example)
		user.edit("main.tf", release.LocalSource, source)
		harness.Contains(t, user.run(azscale, "sandbox", "run", "--speed", "1000", "--", "sh", "-c", `"$0" init && "$0" apply -auto-approve -no-color`, tool), "1 added")
	}
}

// cutRelease tags a clone and has GoReleaser build it, for this machine only, with a throwaway key.
func cutRelease(t *testing.T) shell {
	goreleaser, gpg := harness.Program(t, "goreleaser"), harness.Program(t, "gpg")
	// A test's own folder can be too long a path for the socket of gpg's agent.
	keys := must(os.MkdirTemp("", "keys"))
	maintainer := developer(t, cloneWorkingTree(t), "GNUPGHOME="+keys, "GIT_CONFIG_GLOBAL="+os.DevNull,
		"PROVIDER_SOURCE="+source, "GPG_FINGERPRINT=test@example.test", "GPG_PASSPHRASE=not-a-real-one")
	t.Cleanup(func() {
		check(errors.Join(exec.Command("gpgconf", "--homedir", keys, "--kill", "all").Run(), os.RemoveAll(keys)))
	})
	maintainer.run(gpg, "--batch", "--pinentry-mode", "loopback", "--passphrase", "not-a-real-one", "--quick-generate-key", "test@example.test", "rsa2048", "sign")
	maintainer.edit(".goreleaser.yaml", `targets: \[.*\]`, "targets: ["+platform+"]")
	maintainer.run("git", "-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "--quiet", "--all", "--message", "One platform")
	// GoReleaser takes the repository's name from this, and does not connect to it.
	maintainer.run("git", "remote", "set-url", "origin", "https://example.test/example-org/terraform-provider-azscale.git")
	maintainer.run("git", "tag", "v"+version)
	maintainer.run(goreleaser, "release", "--skip=publish")
	return maintainer
}
