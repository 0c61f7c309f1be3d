package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/azscale/azscale/internal/cli/sandboxenv"
	"github.com/azscale/azscale/internal/cli/session"
	"github.com/azscale/azscale/internal/install"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

// Speed is how many times faster than real time a project's sandbox runs.
const Speed = 1000

// quiet keeps the provider off the terminal of whoever runs the tests.
const quiet = "AZSCALE_PROGRESS=off"

// Providers declares azscale, for a configuration that does not.
const Providers = `
terraform {
  required_providers {
    azscale = { source = "terraform.local/azscale/azscale" }
  }
}
`

// AzurermOnly declares stock azurerm.
const AzurermOnly = `
terraform {
  required_providers {
    azurerm = { source = "registry.terraform.io/hashicorp/azurerm" }
  }
}

provider "azurerm" {
  features {}
}
`

// BothProviders declares azscale and stock azurerm.
const BothProviders = `
terraform {
  required_providers {
    azscale = { source = "terraform.local/azscale/azscale" }
    azurerm = { source = "registry.terraform.io/hashicorp/azurerm" }
  }
}

provider "azurerm" {
  features {}
}
`

// Project is a Terraform working directory and the sandbox that it talks to. Its methods fail the
// test when they cannot do what they say.
type Project struct {
	// Azure acts on the sandbox directly, as someone outside Terraform would. It holds the groups "test" and "sandbox".
	Azure *sandboxtest.Client
	Dir   string
	// Env is the environment of every command. A later entry overrides an earlier one.
	Env []string

	t           testing.TB
	tool        string
	initialised bool
	variables   map[string]json.RawMessage
	afterHook   atomic.Pointer[func(sandbox.Exchange) error]
}

// New makes an empty project in which only azscale can be installed.
func New(t testing.TB, setup Setup) *Project {
	t.Helper()
	return start(t, setup, "")
}

// NewWithAzurerm makes an empty project in which stock azurerm can be installed too. Its source
// must be given in full, as registry.terraform.io/hashicorp/azurerm, for OpenTofu to find it.
func NewWithAzurerm(t testing.TB, setup Setup) *Project {
	t.Helper()
	return start(t, setup, AzurermMirror(t))
}

// NewWithoutSandbox makes an empty project that talks to whatever Azure the test's own environment names.
// Its Azure field is nil.
func NewWithoutSandbox(t testing.TB, tool install.Tool) *Project {
	t.Helper()
	p := newProject(t, tool)
	p.Env = append(os.Environ(), "TF_CLI_CONFIG_FILE="+p.writeCLIConfig(t.TempDir(), ""), "TF_IN_AUTOMATION=1", "CHECKPOINT_DISABLE=1", quiet)
	return p
}

func newProject(t testing.TB, tool install.Tool) *Project {
	t.Helper()
	p := &Project{t: t, tool: Program(t, string(tool)), Dir: t.TempDir(), variables: map[string]json.RawMessage{}}
	Binary(t)
	return p
}

func start(t testing.TB, setup Setup, otherMirror string) *Project {
	t.Helper()
	p := newProject(t, setup.Tool)
	speed := cmp.Or(setup.Speed, Speed)
	server, err := sandbox.Start(sandbox.Options{Speed: speed, Switches: setup.Switches, Groups: []string{"sandbox"}, After: p.afterRequest})
	p.check(err)
	t.Cleanup(func() { _ = server.Close() })
	p.Azure = sandboxtest.Use(t, server.Sandbox)
	p.Azure.Must("PUT", sandboxtest.Group, `{"location":"westeurope"}`)

	home := t.TempDir()
	running, err := session.Publish(t.Context(), home, server.Endpoint(), speed)
	p.check(err)
	config := p.writeCLIConfig(home, otherMirror)
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "TF_") })
	environment, err := sandboxenv.Prepare(sandboxenv.Options{
		Sandbox: running, Mirror: providerMirror(), Tools: []install.Tool{setup.Tool},
		Inherited: append(inherited, "HOME="+home, "TF_CLI_CONFIG_FILE="+config),
	})
	p.check(err)
	// The plugin's own TLS and Terraform's eager collector cost more than a small apply does.
	p.Env = append(environment.Environ(), "TF_CLI_CONFIG_FILE="+config, "TF_IN_AUTOMATION=1", "TF_DISABLE_PLUGIN_TLS=1", "GOGC=400", quiet, "AZSCALE_PROGRESS_FILE=")
	return p
}

// writeCLIConfig returns the path of a CLI configuration in which the build under test can be installed.
func (p *Project) writeCLIConfig(home, otherMirror string) string {
	// With no direct method in the configuration, no registry is ever asked.
	config := filepath.Join(home, "terraformrc")
	mirrors := fmt.Sprintf("filesystem_mirror {\npath = %q\n}\n", providerMirror())
	if otherMirror != "" {
		mirrors += fmt.Sprintf("filesystem_mirror {\npath = %q\n}\n", otherMirror)
	}
	p.check(os.WriteFile(config, []byte("provider_installation {\n"+mirrors+"}\n"), 0o600))
	return config
}

func (p *Project) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *Project) afterRequest(exchange sandbox.Exchange) error {
	if hook := p.afterHook.Load(); hook != nil {
		return (*hook)(exchange)
	}
	return nil
}

// Write makes or replaces a file of the configuration.
func (p *Project) Write(name, text string) {
	p.t.Helper()
	path := filepath.Join(p.Dir, name)
	p.check(os.MkdirAll(filepath.Dir(path), 0o755))
	p.check(os.WriteFile(path, []byte(text), 0o600))
}

// Read returns a file of the working directory.
func (p *Project) Read(name string) string {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(p.Dir, name))
	p.check(err)
	return string(text)
}

// Edit replaces text, which must be there, throughout a file.
func (p *Project) Edit(name, old, replacement string) {
	p.t.Helper()
	text := p.Read(name)
	if !strings.Contains(text, old) {
		p.t.Fatalf("%s does not contain %q", name, old)
	}
	p.Write(name, strings.ReplaceAll(text, old, replacement))
}

// Copy brings in a folder's configuration, without what running it in place may have left there.
func (p *Project) Copy(dir string) {
	p.t.Helper()
	source := os.DirFS(dir)
	p.check(fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		leftover := strings.Contains(name, ".terraform") || strings.Contains(name, ".tfstate")
		if err != nil || entry.IsDir() || leftover {
			return err
		}
		text, err := fs.ReadFile(source, name)
		p.Write(name, string(text))
		return err
	}))
}

// Set gives an input variable a value, which is encoded as JSON, for every later command.
func (p *Project) Set(name string, value any) {
	p.t.Helper()
	var err error
	p.variables[name], err = json.Marshal(value)
	p.check(err)
	all, err := json.Marshal(p.variables)
	p.check(err)
	p.Write("harness.auto.tfvars.json", string(all))
}

// ScaleSet returns the sandbox's record of a scale set, since the start or the last Azure.Reset.
func (p *Project) ScaleSet(name string) record.ScaleSet {
	p.t.Helper()
	set, found := p.Azure.Record().ScaleSet(name)
	if !found {
		p.t.Fatalf("the sandbox has no scale set %q", name)
	}
	return set
}

// UnderTerragrunt has Terragrunt run the project's tool from now on, in a unit below the project's folder.
func (p *Project) UnderTerragrunt(unit string) {
	p.t.Helper()
	p.Env = append(p.Env, "TG_TF_PATH="+p.tool, "TG_NON_INTERACTIVE=true", "TG_TF_FORWARD_STDOUT=true")
	p.tool, p.Dir = Program(p.t, "terragrunt"), filepath.Join(p.Dir, unit)
}
