package migrate

import (
	"bytes"
	"regexp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/rogpeppe/go-internal/diff"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/tfconfig"
)

var (
	lineContent = regexp.MustCompile(`\S[^\r\n]*`)
	// embeddedSecret matches a signed URL, a URL with a password, and a secret in a connection string or a JSON document.
	embeddedSecret = regexp.MustCompile(`(?i)[?&]sig=|://[^/\s:]+:[^/\s]+@|(passw(or)?d|secret|token|(account|access|api|workspace)_?key)"?\s*[=:]\s*"?[^\s"]`)
)

// Diff shows the change in unified format, with any secret that is written in the file blanked out.
func (c Change) Diff() []byte {
	unified := diff.Diff("a/"+c.Name, masked(c.Name, c.Before), "b/"+c.Name, masked(c.Name, c.After))
	_, rest, _ := bytes.Cut(unified, []byte("\n"))
	return rest
}

// masked blanks out the text that looks like a secret, or is under a name that suggests one, line for line.
func masked(name string, source []byte) []byte {
	file, err := tfconfig.Parse(name, source)
	if err != nil {
		return nil
	}
	secrets := map[hcl.Range]bool{}
	hide := func(expr hclsyntax.Expression) {
		tfconfig.Walk(expr, func(literal *hclsyntax.LiteralValueExpr) {
			if literal.Val.Type() == cty.String {
				secrets[literal.Range()] = true
			}
		})
	}
	_ = hclsyntax.VisitAll(file.Body, func(node hclsyntax.Node) hcl.Diagnostics {
		for _, expr := range secretsIn(node) {
			hide(expr)
		}
		return nil
	})
	var edits []tfconfig.Edit
	for at := range secrets {
		edits = append(edits, tfconfig.Replace(at, lineContent.ReplaceAllString(file.Text(at), "(sensitive)")))
	}
	hidden, _ := tfconfig.Apply(source, edits)
	return hidden
}

func secretsIn(node hclsyntax.Node) []hclsyntax.Expression {
	var secrets []hclsyntax.Expression
	switch node := node.(type) {
	case *hclsyntax.Attribute:
		if tfconfig.SoundsSecret(node.Name) {
			secrets = append(secrets, node.Expr)
		}
	case *hclsyntax.ObjectConsExpr:
		for _, item := range node.Items {
			if key, _ := tfconfig.Literal(item.KeyExpr); tfconfig.SoundsSecret(key) {
				secrets = append(secrets, item.ValueExpr)
			}
		}
	case *hclsyntax.LiteralValueExpr:
		if text, _ := tfconfig.AsText(node.Val); embeddedSecret.MatchString(text) {
			secrets = append(secrets, node)
		}
	case *hclsyntax.FunctionCallExpr:
		if node.Name == "sensitive" {
			secrets = node.Args
		}
	case *hclsyntax.Block:
		if declared := tfconfig.Declared(node); node.Type == "variable" && declared != nil && declared[0].Sensitive() && declared[0].Argument("default") != nil {
			secrets = append(secrets, declared[0].Argument("default"))
		}
	}
	return secrets
}
