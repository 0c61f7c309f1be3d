package release_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
)

// step is a page's block of commands, with the lines that the page says they print.
type step struct {
	commands string
	prints   []string
}

var (
	fence = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")
	// decoration is what Terraform puts around its text.
	decoration = regexp.MustCompile("\x1b\\[[0-9;]*m|│")
)

func stepsOf(page string) (steps []step) {
	text := strings.ReplaceAll(string(must(os.ReadFile(filepath.Join("..", "..", page)))), "\r\n", "\n")
	follows := false
	for _, block := range fence.FindAllStringSubmatch(text, -1) {
		if block[1] == "text" && follows {
			steps[len(steps)-1].prints = slices.DeleteFunc(strings.Split(block[2], "\n"), func(line string) bool { return line == "" || line == "..." })
		}
		if follows = block[1] == "sh"; follows {
			steps = append(steps, step{commands: block[2]})
		}
	}
	return steps
}

// follow types the steps into one shell, which stops at a command that fails.
func (s shell) follow(steps ...step) {
	s.t.Helper()
	const mark = "=== next step ==="
	var script strings.Builder
	for _, step := range steps {
		fmt.Fprintf(&script, "%s\n[ $? = 0 ] || exit 1; echo '%s'\n", step.commands, mark)
	}
	plain := func(text string) string {
		return strings.Join(strings.Fields(decoration.ReplaceAllString(text, "")), " ")
	}
	outputs := strings.Split(s.run(harness.Program(s.t, "bash"), "-ec", `trap 'jobs -p | xargs kill 2>/dev/null || true' EXIT;`+script.String()), mark)
	for i, step := range steps {
		for _, line := range step.prints {
			if !strings.Contains(plain(outputs[i]), plain(line)) {
				s.t.Errorf("%s does not print %q:\n%s", step.commands, line, outputs[i])
			}
		}
	}
}

// newReader is a user in a clone of their own, whose `go install` stays in their home.
func newReader(t *testing.T) shell {
	harness.Program(t, "terraform")
	user, clone := newUser(t, t.TempDir()), developer(t, cloneWorkingTree(t))
	caches := strings.Fields(clone.run("go", "env", "GOCACHE", "GOMODCACHE"))
	user.dir = clone.dir
	user.env = append(user.env, "GOPROXY=off", "GOBIN=", "GOPATH="+t.TempDir(), "GOCACHE="+caches[0], "GOMODCACHE="+caches[1], "TF_DISABLE_PLUGIN_TLS=1")
	return user
}

func TestTheTutorial(t *testing.T) {
	t.Parallel()
	newReader(t).follow(stepsOf("docs/guides/tutorial.md")...)
}

func TestTheReadme(t *testing.T) {
	t.Parallel()
	steps := stepsOf("README.md")
	if len(steps) != 5 {
		t.Fatalf("it has %d blocks of commands, and this test knows 5", len(steps))
	}
	t.Run("in a checkout", func(t *testing.T) {
		t.Parallel()
		demo, isLast := strings.CutSuffix(steps[0].commands, "go test ./...\n")
		harness.Equal(t, "ends with the command that is running this test", isLast, true)
		newReader(t).follow(step{commands: demo, prints: []string{"20 on 2.0.0"}}, steps[1])
	})
	for i, want := range []string{"The apply succeeds", "1 added, 0 changed, 0 destroyed", "has moved to azscale_linux_virtual_machine_scale_set"} {
		t.Run(fmt.Sprint("way ", i+1), func(t *testing.T) {
			t.Parallel()
			p := harness.NewWithAzurerm(t, harness.Terraform)
			p.Write("providers.tf", harness.AzurermOnly)
			p.Copy("../testdata/roll")
			p.Apply()
			p.Azure.Reset()
			if i == 0 {
				p.Set("image", "2.0.0")
			}
			user := shell{t, p.Dir, append(p.Env, "PATH="+onPath(t)+string(os.PathListSeparator)+os.Getenv("PATH"), "TF_CLI_ARGS_apply=-auto-approve")}
			user.follow(step{commands: steps[2+i].commands, prints: []string{want}})
			harness.Equal(t, "writes to Azure", p.Azure.Record().Writes, 0)
		})
	}
}

func TestTheGuidesExamples(t *testing.T) {
	t.Parallel()
	tried := 0
	for _, page := range must(filepath.Glob("../../docs/guides/*.md")) {
		for _, step := range stepsOf(strings.TrimPrefix(page, "../../")) {
			if !strings.HasPrefix(step.commands, "cd examples/") || !strings.Contains(step.commands, "azscale sandbox run") {
				continue
			}
			tried++
			t.Run(filepath.Base(page), func(t *testing.T) {
				t.Parallel()
				harness.Program(t, "terraform")
				user := newUser(t, t.TempDir())
				user.dir = cloneWorkingTree(t)
				config := filepath.Join(t.TempDir(), "terraformrc")
				check(os.WriteFile(config, fmt.Appendf(nil, "provider_installation {\nfilesystem_mirror {\npath = %q\n}\n}\n", harness.AzurermMirror(t)), 0o600))
				user.env = append(user.env, "PATH="+onPath(t)+string(os.PathListSeparator)+os.Getenv("PATH"), "TF_CLI_CONFIG_FILE="+config, "TF_DISABLE_PLUGIN_TLS=1")
				user.follow(step)
			})
		}
	}
	harness.Equal(t, "some were tried", tried > 0, true)
}

// onPath is a folder in which the build under test is called azscale.
func onPath(t *testing.T) string {
	bin := t.TempDir()
	check(os.Symlink(harness.Binary(t), filepath.Join(bin, "azscale")))
	return bin
}
