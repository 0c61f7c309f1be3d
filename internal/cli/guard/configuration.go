package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	configurationFile = regexp.MustCompile(`^[^.].*\.(tf|tofu)(\.json)?$`)
	// An override in a .tofu file does not count, because Terraform would not read it.
	overrideFile = regexp.MustCompile(`(^|_)override\.tf(\.json)?$`)
)

// configuration is what the files of a root module say about state and about Azure's address.
type configuration struct {
	declared   []backend
	overriding []backend
	hazards    []Hazard
}

// backends returns those that may be in force. An override file replaces the declared one.
func (c configuration) backends() []backend {
	if len(c.overriding) > 0 {
		return c.overriding
	}
	return c.declared
}

func readConfiguration(dir string) configuration {
	var found configuration
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrPermission) {
		found.hazards = append(found.hazards, unreadable(dir, err))
	}
	for _, entry := range entries {
		if !entry.IsDir() && configurationFile.MatchString(entry.Name()) {
			found.readFile(filepath.Join(dir, entry.Name()))
		}
	}
	return found
}

func (c *configuration) readFile(path string) {
	source, err := readText(path)
	if err != nil {
		c.hazards = append(c.hazards, unreadable(path, err))
		return
	}
	parse := hclparse.NewParser().ParseHCL
	if strings.HasSuffix(path, ".json") {
		parse = hclparse.NewParser().ParseJSON
	}
	// Terraform stops at a syntax error and explains it, so what does parse is all that matters.
	file, _ := parse(source, path)
	if file == nil {
		return
	}
	backends := &c.declared
	if overrideFile.MatchString(filepath.Base(path)) {
		backends = &c.overriding
	}
	for _, terraform := range blocksOf(file.Body, "terraform") {
		*backends = append(*backends, backendsOf(terraform.Body, path)...)
	}
	for _, provider := range blocksOf(file.Body, "provider", "name") {
		for _, argument := range escapingArguments(provider.Labels[0]) {
			if attributeOf(provider.Body, argument) != nil {
				reason := fmt.Sprintf("sets %s in provider %q, which can lead it to a real cloud", argument, provider.Labels[0])
				c.hazards = append(c.hazards, Hazard{path, reason})
			}
		}
	}
}

// escapingArguments lists the arguments with which a provider gets past the sandbox's variables.
//
// azurerm, azuread and azscale learn every address from the metadata host, so credentials in their
// blocks are only ever shown to the sandbox. azapi has no metadata host: it is kept from Azure only
// by having no valid credentials.
func escapingArguments(provider string) []string {
	if provider != "azapi" {
		return []string{"metadata_host"}
	}
	return []string{
		"client_secret", "client_secret_file_path", "client_certificate", "client_certificate_path",
		"oidc_token", "oidc_token_file_path", "oidc_request_token", "use_msi",
	}
}

func backendsOf(terraform hcl.Body, file string) []backend {
	var backends []backend
	for _, block := range blocksOf(terraform, "backend", "type") {
		backends = append(backends, backend{
			file: file, kind: block.Labels[0],
			path: literalOf(block.Body, "path"), workspaceDir: literalOf(block.Body, "workspace_dir"),
		})
	}
	for _, block := range append(blocksOf(terraform, "cloud"), blocksOf(terraform, "state_store", "type")...) {
		backends = append(backends, backend{file: file, kind: block.Type})
	}
	return backends
}

func blocksOf(body hcl.Body, blockType string, labels ...string) hcl.Blocks {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: blockType, LabelNames: labels}}})
	return content.Blocks
}

func attributeOf(body hcl.Body, name string) *hcl.Attribute {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
	return content.Attributes[name]
}

// literalOf returns an attribute's value when that is a plain string, and "" otherwise.
func literalOf(body hcl.Body, name string) string {
	attribute := attributeOf(body, name)
	if attribute == nil {
		return ""
	}
	value, _ := attribute.Expr.Value(nil)
	if value.Type() != cty.String || !value.IsKnown() || value.IsNull() {
		return ""
	}
	return value.AsString()
}

func readText(path string) ([]byte, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	source, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	return source, err
}
