package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/hcl/ast"
	"github.com/hashicorp/hcl/hcl/printer"
	"github.com/hashicorp/hcl/hcl/token"

	"github.com/azscale/azscale/internal/release"
)

// WithMirror returns the text of a CLI configuration that takes this version of the provider from mirror,
// asks no network for it, and otherwise does what c does. It holds c's registry tokens, so keep it private.
func (c *Config) WithMirror(mirror string) ([]byte, error) {
	methods := c.methods
	if c.InstallationFile == "" {
		var err error
		if methods, err = c.impliedMethods(); err != nil {
			return nil, err
		}
	}
	var overrides, others []*ast.ObjectItem
	for _, m := range methods {
		if m.kind == devOverrides {
			overrides = append(overrides, block(m.kind, slices.DeleteFunc(slices.Clone(m.items), overridesProvider)...))
			continue
		}
		if m.kind == "filesystem_mirror" {
			// It may hold the earlier version that a configuration or a lock file asks for. Of one version, the first found counts.
			others = append(others, block(m.kind, m.items...))
			continue
		}
		items := slices.DeleteFunc(slices.Clone(m.items), func(item *ast.ObjectItem) bool { return keyOf(item) == "exclude" })
		exclude := list("exclude", slices.Concat(m.Exclude, release.Addresses())...)
		others = append(others, block(m.kind, append(items, exclude)...))
	}
	ours := block("filesystem_mirror", attribute("path", quoted(mirror)), list("include", release.Addresses()...))
	// The tools insist that dev_overrides comes first.
	installation := block("provider_installation", slices.Concat(overrides, []*ast.ObjectItem{ours}, others)...)

	var text bytes.Buffer
	for _, item := range slices.Concat(c.settings, []*ast.ObjectItem{installation}) {
		if err := printer.Fprint(&text, ast.Walk(item, normalise)); err != nil {
			return nil, err
		}
		text.WriteString("\n\n")
	}
	return text.Bytes(), nil
}

// impliedMethods spells out what the tools do without a provider_installation block: they search
// the implied mirrors, and the registries for every provider that none of those holds.
func (c *Config) impliedMethods() ([]method, error) {
	var methods []method
	direct := method{kind: "direct"}
	for _, dir := range c.implied {
		dir, err := filepath.Abs(dir)
		if err != nil {
			return nil, fmt.Errorf("locating the provider mirror %s: %w", dir, err)
		}
		methods = append(methods, method{kind: "filesystem_mirror", items: []*ast.ObjectItem{attribute("path", quoted(dir))}})
		direct.Exclude = append(direct.Exclude, providersIn(dir)...)
	}
	return append(methods, direct), nil
}

// providersIn returns the addresses of the providers that mirror has a package of, packed or not.
func providersIn(mirror string) []string {
	packed, _ := fs.Glob(os.DirFS(mirror), "*/*/*/terraform-provider-*.zip")
	unpacked, _ := fs.Glob(os.DirFS(mirror), "*/*/*/*/*_*")
	var addresses []string
	for _, file := range append(packed, unpacked...) {
		address := path.Join(strings.Split(file, "/")[:3]...)
		// One malformed pattern would make the tools reject the whole configuration.
		if providerAddress.MatchString(address) && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

var providerAddress = regexp.MustCompile(`^[\pL\d][\pL\d.:-]*(/[\pL\d]+(-[\pL\d]+)*){2}$`)

// normalise makes a node print as native HCL whichever syntax it was read from. The printer lays
// out by source position, which means nothing once items from several files are mixed.
func normalise(node ast.Node) (ast.Node, bool) {
	switch node := node.(type) {
	case *ast.ObjectItem:
		node.LeadComment, node.LineComment = nil, nil
		node.Assign = token.Pos{Line: 1}
		if _, isBlock := node.Val.(*ast.ObjectType); isBlock {
			node.Assign = token.Pos{}
		}
	case *ast.LiteralType:
		node.LeadComment, node.LineComment = nil, nil
		var text string
		if node.Token.JSON && json.Unmarshal([]byte(node.Token.Text), &text) == nil {
			return quoted(text), false
		}
	}
	return node, true
}

func block(name string, items ...*ast.ObjectItem) *ast.ObjectItem {
	return attribute(name, &ast.ObjectType{List: &ast.ObjectList{Items: items}})
}

func list(name string, values ...string) *ast.ObjectItem {
	elements := &ast.ListType{}
	for _, value := range values {
		elements.Add(quoted(value))
	}
	return attribute(name, elements)
}

func attribute(name string, value ast.Node) *ast.ObjectItem {
	return &ast.ObjectItem{Keys: []*ast.ObjectKey{{Token: token.Token{Type: token.IDENT, Text: name}}}, Val: value}
}

func quoted(text string) *ast.LiteralType {
	// HCL 1 leaves escapes alone between "${" and "}", so the dollar sign is escaped itself.
	literal := strings.ReplaceAll(strconv.Quote(text), "${", `\u0024{`)
	return &ast.LiteralType{Token: token.Token{Type: token.STRING, Text: literal}}
}
