// Package harness drives real Terraform and OpenTofu, with the real azscale binary or stock azurerm
// as the provider, against a sandbox in the test's own process.
package harness

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/azscale/azscale/internal/install"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

// Setup is a tool to run, and how its sandbox behaves where Azure's behaviour is uncertain.
type Setup struct {
	Tool     install.Tool
	Switches switches.Settings
	// Speed is that of the sandbox's clock. Zero means the package's Speed.
	Speed float64
}

// Terraform and OpenTofu run against a sandbox whose switches are at their defaults.
var (
	Terraform = Setup{Tool: install.Terraform}
	OpenTofu  = Setup{Tool: install.OpenTofu}
)

// EachTool runs a test under Terraform and under OpenTofu, in parallel with other tests.
func EachTool(t *testing.T, test func(*testing.T, Setup)) {
	t.Helper()
	each(t, test, Terraform, OpenTofu)
}

// EachSetup is EachTool with a third run, in which every switch of the sandbox is turned over.
func EachSetup(t *testing.T, test func(*testing.T, Setup)) {
	t.Helper()
	each(t, test, Terraform, OpenTofu, Setup{Tool: install.Terraform, Switches: switches.Opposite()})
}

func each(t *testing.T, test func(*testing.T, Setup), setups ...Setup) {
	t.Helper()
	t.Parallel()
	for _, setup := range setups {
		name := string(setup.Tool)
		if setup.Switches != nil {
			name = "switched"
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, setup)
		})
	}
}

// Program finds a program on PATH. A test that lacks it is skipped, except in CI.
func Program(t testing.TB, name string) string {
	t.Helper()
	if name == string(install.Terraform) {
		name = cmp.Or(os.Getenv("TF_ACC_TERRAFORM_PATH"), name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, "this test needs %s on PATH", name)
	}
	return path
}

// AzurermMirror is a filesystem mirror that holds stock azurerm.
func AzurermMirror(t testing.TB) string {
	t.Helper()
	mirror := os.Getenv("AZSCALE_TEST_PROVIDER_MIRROR")
	if _, err := os.Stat(filepath.Join(mirror, "registry.terraform.io", "hashicorp", "azurerm")); mirror == "" || err != nil {
		missing(t, "this test needs AZSCALE_TEST_PROVIDER_MIRROR to name a filesystem mirror that holds hashicorp/azurerm")
	}
	return mirror
}

func missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// workspace holds what the tests of one package share.
var workspace string

// Main is the TestMain of a package that uses the harness.
func Main(m *testing.M) {
	var err error
	if workspace, err = os.MkdirTemp("", "azscale-e2e-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(workspace)
	m.Run()
}

// providerMirror is the filesystem mirror that holds the build under test.
func providerMirror() string { return filepath.Join(workspace, "mirror") }

var build = sync.OnceValue(func() error {
	if workspace == "" {
		return errors.New("call harness.Main from TestMain")
	}
	command := exec.Command("go", "build", "-ldflags=-s -w", "-o", install.PathIn(providerMirror()), "github.com/azscale/azscale/cmd/azscale")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("building azscale: %w\n%s", err, output)
	}
	return nil
})

// Binary is the path of azscale, which is built on first use.
func Binary(t testing.TB) string {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return install.PathIn(providerMirror())
}
