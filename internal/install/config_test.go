package install

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl"
)

func locationsOf(goos string, variables map[string]string) Locations {
	variables["XDG_DATA_DIRS"] = "/nonexistent"
	return Locations{goos: goos, getenv: func(name string) string { return variables[name] }}
}

// sameHCL compares what two texts mean.
func sameHCL(t *testing.T, got []byte, want string) {
	t.Helper()
	var gotValue, wantValue map[string]any
	check(t, hcl.Decode(&wantValue, want))
	if err := hcl.Unmarshal(got, &gotValue); err != nil {
		t.Fatalf("%v in:\n%s", err, got)
	}
	if diff := cmp.Diff(wantValue, gotValue); diff != "" {
		t.Errorf("(-want +got):\n%s\nin:\n%s", diff, got)
	}
}

func generate(t *testing.T, locations Locations, mirror string, tools ...Tool) []byte {
	t.Helper()
	config, err := locations.Config(tools...)
	check(t, err)
	text, err := config.WithMirror(mirror)
	check(t, err)
	return text
}

const ourMirror = `filesystem_mirror { path = "/ours" include = ["terraform.local/azscale/azscale"] }`

func TestWithMirrorKeepsTheUsersSettings(t *testing.T) {
	const native = `# mine
plugin_cache_dir = "${HOME}/cache" // comment
disable_checkpoint = true
credentials "app.example.com" { token = "t/é" }
provider_installation {
  dev_overrides {
    "example.com/me/thing"            = "C:\\src"
    "Terraform.local/azscale/azscale" = "/elsewhere"
  }
  network_mirror {
    url     = "https://mirror.example.com/"
    include = ["example.com/*/*"]
  }
  direct {
    exclude = [
      "example.com/*/*", # not these
    ]
  }
}
`
	const json = `{
  "plugin_cache_dir": "${HOME}/cache", "disable_checkpoint": true,
  "credentials": {"app.example.com": {"token": "t/\u00e9"}},
  "provider_installation": {
    "dev_overrides": {"example.com/me/thing": "C:\\src", "terraform.local/azscale/azscale": "/elsewhere"},
    "network_mirror": [{"url": "https://mirror.example.com/", "include": ["example.com/*/*"]}],
    "direct": {"exclude": ["example.com/*/*"]}
  }
}`
	const want = `plugin_cache_dir = "${HOME}/cache"
disable_checkpoint = true
credentials "app.example.com" { token = "t/é" }
provider_installation {
  dev_overrides { "example.com/me/thing" = "C:\\src" }
  ` + ourMirror + `
  network_mirror { url = "https://mirror.example.com/" include = ["example.com/*/*"] exclude = ["terraform.local/azscale/azscale"] }
  direct { exclude = ["example.com/*/*", "terraform.local/azscale/azscale"] }
}`
	for name, source := range map[string]string{
		"HCL":                   native,
		"HCL with BOM and CRLF": "\ufeff" + strings.ReplaceAll(native, "\n", "\r\n"),
		"JSON":                  json,
		"JSON with BOM":         "\ufeff" + json,
	} {
		t.Run(name, func(t *testing.T) {
			file := write(t, filepath.Join(t.TempDir(), "rc"), source)
			locations := locationsOf("linux", map[string]string{"TF_CLI_CONFIG_FILE": file, "HOME": "/home/me"})
			sameHCL(t, generate(t, locations, "/ours", Terraform), want)
			if config, _ := locations.Config(Terraform); config.PluginCache != "/home/me/cache" {
				t.Errorf("PluginCache = %q", config.PluginCache)
			}
		})
	}
}

func TestWithMirrorSpellsOutTheImpliedMirrors(t *testing.T) {
	home := t.TempDir()
	plugins := filepath.Join(home, ".terraform.d", "plugins")
	write(t, filepath.Join(plugins, "example.com/a/packed/terraform-provider-packed_1.0.0_linux_amd64.zip"), "")
	write(t, filepath.Join(plugins, "example.com/a/unpacked/1.0.0/linux_amd64/terraform-provider-unpacked"), "")
	write(t, filepath.Join(plugins, "example.com/a/unpacked copy/1.0.0/linux_amd64/terraform-provider-unpacked"), "")
	write(t, filepath.Join(plugins, "example.com/a/empty/README"), "")
	write(t, filepath.Join(home, ".terraformrc"), "disable_checkpoint = true # not read: the variable names another file")

	locations := locationsOf("linux", map[string]string{"HOME": home, "TF_CLI_CONFIG_FILE": filepath.Join(home, "missing")})
	sameHCL(t, generate(t, locations, "/ours", Terraform, OpenTofu), `provider_installation {
  `+ourMirror+`
  filesystem_mirror { path = `+strconv.Quote(plugins)+` }
  direct { exclude = ["example.com/a/packed", "example.com/a/unpacked", "terraform.local/azscale/azscale"] }
}`)
}

func TestWithMirrorQuotesItsPath(t *testing.T) {
	const mirror = `C:\a "b"\${c\d}`
	file := write(t, filepath.Join(t.TempDir(), "rc"), string(generate(t, locationsOf("linux", map[string]string{}), mirror, Terraform)))
	config, err := locationsOf("linux", map[string]string{"TF_CLI_CONFIG_FILE": file}).Config(Terraform)
	check(t, err)
	if got := config.methods[0].Path; got != mirror {
		t.Errorf("the path reads back as %s, want %s", got, mirror)
	}
}

func TestConfigFiles(t *testing.T) {
	for name, test := range map[string]struct {
		goos        string
		tool        Tool
		files, want string
	}{
		"Terraform ignores .tofurc": {"linux", Terraform, ".tofurc .terraformrc", ".terraformrc"},
		"OpenTofu prefers .tofurc":  {"darwin", OpenTofu, ".tofurc .terraformrc", ".tofurc"},
		"OpenTofu falls back":       {"linux", OpenTofu, ".terraformrc xdg/opentofu/tofurc", ".terraformrc"},
		"OpenTofu under XDG":        {"linux", OpenTofu, "xdg/opentofu/tofurc xdg/opentofu/a.tfrc", "xdg/opentofu/tofurc xdg/opentofu/a.tfrc"},
		"tokens from login":         {"linux", Terraform, ".terraform.d/credentials.tfrc.json .terraform.d/other", ".terraform.d/credentials.tfrc.json"},
		"Windows":                   {"windows", Terraform, "terraform.rc tofu.rc terraform.d/a.tfrc", "terraform.rc terraform.d/a.tfrc"},
		"OpenTofu on Windows":       {"windows", OpenTofu, "terraform.rc tofu.rc", "tofu.rc"},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			for file := range strings.FieldsSeq(test.files) {
				write(t, filepath.Join(home, file), "")
			}
			var want []string
			for file := range strings.FieldsSeq(test.want) {
				want = append(want, filepath.Join(home, file))
			}
			locations := locationsOf(test.goos, map[string]string{"HOME": home, "APPDATA": home, "XDG_CONFIG_HOME": filepath.Join(home, "xdg")})
			if diff := cmp.Diff(want, locations.configFiles(test.tool)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestConfigNamesTheFileThatIsWrong(t *testing.T) {
	for _, source := range []string{
		"provider_installation {",
		"provider_installation = 1",
		"provider_installation { direct { exclude = 1 } }",
		"provider_installation {}\nprovider_installation {}",
		`{"provider_installation": {"direct": "yes"}}`,
		"plugin_cache_dir = []",
	} {
		file := write(t, filepath.Join(t.TempDir(), "rc"), source)
		_, err := locationsOf("linux", map[string]string{"TF_CLI_CONFIG_FILE": file}).Config(Terraform)
		if err == nil || !strings.Contains(err.Error(), file) {
			t.Errorf("%s: error is %v", source, err)
		}
	}
}
