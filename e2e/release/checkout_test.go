package release_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/release"
)

func TestInstallFromACheckout(t *testing.T) {
	t.Parallel()
	tofu, clone, bin := harness.Program(t, "tofu"), cloneWorkingTree(t), t.TempDir()
	developer(t, clone, "GOBIN="+bin).run("go", "install", "./cmd/azscale")
	user, azscale := newUser(t, filepath.Join(clone, "examples", "web")), filepath.Join(bin, "azscale")
	harness.Contains(t, user.run(azscale, "completion", "bash"), "__start_azscale")
	tryOut(user, azscale, release.Version, tofu)
}

// tryOut follows the guide to installing, and applies an example that names the local address.
func tryOut(user shell, azscale, version, tool string) (printed string) {
	t := user.t
	t.Helper()
	harness.Equal(t, "--version", user.run(azscale, "--version"), "azscale version "+version+"\n")
	printed = user.run(azscale, "install")
	harness.Contains(t, printed, fmt.Sprintf("version = %q", version))
	harness.Contains(t, user.run(tool, "init", "-no-color"), "Installed "+release.LocalSource+" v"+version)
	harness.Contains(t, user.run(azscale, "sandbox", "run", "--speed", "1000", "--", tool, "apply", "-auto-approve", "-no-color"), "1 added", "10 of 10")
	return printed
}
