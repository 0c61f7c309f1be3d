package bench_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/install"
	"github.com/azscale/azscale/internal/release"
	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // the sandbox shares the cores with what is being timed
	harness.Main(m)
}

// contender is a provider with a folder of its own in a project, whose sandbox it shares with the other.
type contender struct {
	*harness.Project
	b    *testing.B
	name string
	sets int
}

// contenders applies one set of that many instances with each provider.
func contenders(b *testing.B, setup harness.Setup, instances int) (azscale, azurerm *contender) {
	p := untuned(b, setup, instances)
	return enter(b, p, "azscale"), enter(b, p, "azurerm")
}

func untuned(b *testing.B, setup harness.Setup, instances int) *harness.Project {
	p := harness.NewWithAzurerm(b, setup)
	// The harness tunes Terraform for quick tests. Users' runs are not tuned.
	p.Env = slices.DeleteFunc(p.Env, func(entry string) bool {
		return strings.HasPrefix(entry, "GOGC=") || strings.HasPrefix(entry, "TF_DISABLE_PLUGIN_TLS=")
	})
	p.Env = append(p.Env, fmt.Sprint("TF_VAR_instances=", instances))
	return p
}

func enter(b *testing.B, p *harness.Project, name string) *contender {
	template, err := os.ReadFile(filepath.Join("testdata", "sets.tf"))
	if err != nil {
		b.Fatal(err)
	}
	source := map[string]string{"azscale": release.ProviderSource, "azurerm": "registry.terraform.io/hashicorp/azurerm"}[name]
	c := &contender{Project: p, b: b, name: name, sets: 1}
	p.Write(name+"/main.tf", strings.NewReplacer("PROVIDER", name, "SOURCE", source).Replace(string(template)))
	c.Run(c.args("init")...)
	c.Run(c.args("apply", "-auto-approve")...)
	return c
}

// idleTwin is a contender whose provider does nothing. [contender.mirror] gives it its sets.
func (c *contender) idleTwin() *contender {
	plugins := c.b.TempDir()
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", install.PathIn(plugins), "./nothing").CombinedOutput(); err != nil {
		c.b.Fatalf("%v\n%s", err, output)
	}
	twin := &contender{Project: c.Project, b: c.b, name: "nothing"}
	c.Write("nothing/main.tf", c.Read(c.name+"/main.tf"))
	c.Run(twin.args("init", "-plugin-dir="+plugins)...)
	return twin
}

func (c *contender) mirror(other *contender) {
	c.Write(c.name+"/terraform.tfstate", c.Read(other.name+"/terraform.tfstate"))
	c.Write(c.name+"/terraform.tfvars", fmt.Sprintln("sets =", other.sets))
}

func (c *contender) args(command string, more ...string) []string {
	return append([]string{"-chdir=" + c.name, command, "-no-color"}, more...)
}

func (c *contender) setName(index int) string { return fmt.Sprintf("%s%04d", c.name, index) }

// grow copies the first set, in Azure and in the state, until there are that many. An apply would take
// minutes, since Terraform writes the whole state after each resource.
func (c *contender) grow(sets int) {
	if sets <= c.sets {
		return
	}
	path := c.name + "/terraform.tfstate"
	state, err := arm.ParseDoc([]byte(c.Read(path)))
	if err != nil {
		c.b.Fatal(err)
	}
	resource := state.Docs("resources")[0]
	instances := resource.Docs("instances")
	model := c.Azure.Get(sandboxtest.SetID(c.setName(0)))
	model.Set("properties.virtualMachineProfile.osProfile.adminPassword", "Not-a-real-1")
	for ; c.sets < sets; c.sets++ {
		rename := strings.NewReplacer(c.setName(0), c.setName(c.sets), `"index_key":0`, fmt.Sprint(`"index_key":`, c.sets)).Replace
		c.Azure.Must(http.MethodPut, sandboxtest.SetID(c.setName(c.sets)), rename(arm.Canonical(model)))
		instance, _ := arm.ParseDoc([]byte(rename(arm.Canonical(instances[0])))) // renaming leaves it valid
		instances = append(instances, instance)
	}
	resource["instances"] = instances
	encoded, err := json.Marshal(state)
	if err != nil {
		c.b.Fatal(err)
	}
	c.Write(path, string(encoded))
	c.Write(c.name+"/terraform.tfvars", fmt.Sprintln("sets =", sets))
	c.Run(c.args("apply", "-auto-approve", "-refresh-only")...)
}
