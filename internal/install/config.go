package install

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/azscale/azscale/internal/release"
)

// Config is a user's CLI configuration, such as ~/.terraformrc. The tools read it as HCL 1, which
// allows things that HCL 2 rejects.
type Config struct {
	// InstallationFile is the file that has a provider_installation block, or "" when none has.
	InstallationFile string
	// PluginCache is the directory where the tools cache providers, or "".
	PluginCache string

	settings []*ast.ObjectItem // everything but provider_installation
	methods  []method          // what provider_installation holds
	implied  []string          // the mirrors that apply without that block
}

// method is one block in provider_installation.
type method struct {
	kind  string
	items []*ast.ObjectItem

	Path    string   `hcl:"path"`
	Include []string `hcl:"include"`
	Exclude []string `hcl:"exclude"`
}

// Config reads the CLI configuration of the first of tools that has one. Having none is no error,
// even when TF_CLI_CONFIG_FILE names a file.
func (l Locations) Config(tools ...Tool) (*Config, error) {
	config := &Config{PluginCache: l.getenv("TF_PLUGIN_CACHE_DIR")}
	var files []string
	for _, tool := range tools {
		if len(files) == 0 {
			files = l.configFiles(tool)
		}
		for _, mirror := range l.impliedMirrors(tool) {
			if !slices.Contains(config.implied, mirror) {
				config.implied = append(config.implied, mirror)
			}
		}
	}
	for _, file := range files {
		if err := config.read(file, l.getenv); err != nil {
			return nil, fmt.Errorf("reading the CLI configuration %s: %w", file, err)
		}
	}
	return config, nil
}

func (c *Config) read(file string, getenv func(string) string) error {
	source, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	source, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil {
		return err
	}
	parsed, err := hcl.ParseBytes(source)
	if err != nil {
		return err
	}
	for _, item := range parsed.Node.(*ast.ObjectList).Items {
		switch keyOf(item) {
		case "provider_installation":
			if c.InstallationFile != "" {
				return fmt.Errorf("only one provider_installation block is allowed, and %s has one already", c.InstallationFile)
			}
			c.InstallationFile = file
			err = c.readMethods(item)
		case "plugin_cache_dir":
			var dir string
			err = hcl.DecodeObject(&dir, item.Val)
			if c.PluginCache == "" { // The first one wins.
				c.PluginCache = os.Expand(dir, getenv)
				c.settings = append(c.settings, item)
			}
		default:
			c.settings = append(c.settings, item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) readMethods(installation *ast.ObjectItem) error {
	blocks, err := bodyOf(installation)
	if err != nil {
		return err
	}
	for _, block := range blocks {
		found := method{kind: keyOf(block)}
		if found.items, err = bodyOf(block); err != nil {
			return err
		}
		if err := hcl.DecodeObject(&found, &ast.ObjectList{Items: found.items}); err != nil {
			return err
		}
		c.methods = append(c.methods, found)
	}
	return nil
}

// bodyOf returns what a block holds.
func bodyOf(block *ast.ObjectItem) ([]*ast.ObjectItem, error) {
	// The JSON parser folds nested objects into one item with several keys.
	if len(block.Keys) > 1 {
		return []*ast.ObjectItem{{Keys: block.Keys[1:], Val: block.Val}}, nil
	}
	if body, ok := block.Val.(*ast.ObjectType); ok {
		return body.List.Items, nil
	}
	return nil, fmt.Errorf("%s must be a block", keyOf(block))
}

func keyOf(item *ast.ObjectItem) string {
	return strings.Trim(item.Keys[0].Token.Text, `"`)
}

// Searches reports whether a tool with this configuration looks for the provider in mirror.
func (c *Config) Searches(mirror string) bool {
	isMirror := func(dir string) bool { return sameFile(dir, mirror) }
	if c.InstallationFile == "" {
		return slices.ContainsFunc(c.implied, isMirror)
	}
	return slices.ContainsFunc(c.methods, func(m method) bool {
		return m.kind == "filesystem_mirror" && isMirror(m.Path) && m.offersProvider()
	})
}

// Intercepts returns the kind of an installation method that would look for the provider on the
// network, where it is not published, or that overrides it. It returns "" when there is none.
func (c *Config) Intercepts() string {
	for _, m := range c.methods {
		if m.kind == devOverrides && slices.ContainsFunc(m.items, overridesProvider) ||
			m.kind != devOverrides && m.kind != "filesystem_mirror" && m.offersProvider() {
			return m.kind
		}
	}
	return ""
}

const devOverrides = "dev_overrides"

func overridesProvider(item *ast.ObjectItem) bool {
	return slices.ContainsFunc(append(release.Addresses(), release.ProviderSource), func(address string) bool { return strings.EqualFold(keyOf(item), address) })
}

func (m method) offersProvider() bool {
	return slices.ContainsFunc(release.Addresses(), func(address string) bool {
		matches := func(pattern string) bool {
			matched, _ := path.Match(strings.ToLower(pattern), address)
			return matched
		}
		return (len(m.Include) == 0 || slices.ContainsFunc(m.Include, matches)) && !slices.ContainsFunc(m.Exclude, matches)
	})
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return cmp.Or(errA, errB) == nil && os.SameFile(infoA, infoB)
}
