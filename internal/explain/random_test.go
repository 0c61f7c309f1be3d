package explain_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/azscale/azscale/internal/explain/finding"
	"github.com/azscale/azscale/internal/fields"
)

// forms are pieces of expressions, in which each @ is another. Most of what they make is nonsense.
var (
	leaves = []string{
		"null", "0", "-1", `"a"`, "true", "[]", "{}", "var.v", "var.m", "var.secret", "local.a", "local.b", "each.key", "each.value", "count.index", "x", "k",
		"terraform_data.t", "terraform_data.t[0].output", "data.d.d", "module.far.out", "path.module", "self", "var", "timestamp()",
	}
	forms = []string{
		"[@, @]", "{ a = @, (@) = @ }", "(@)[@]", "(@).a", "(@)[*].a", "(@).*.a", "(@ ? @ : @)", `"${@}-${@}"`, `"%{ for x in @ }${@}%{ endfor }"`, "(@ + @)", "!(@)",
		"[for x in @ : @ if @]", "{ for k, x in @ : @ => @ }", "{ for k, x in @ : @ => @... }", "tomap(@)", "tolist(@)", "toset(@)", "tomap()", "one(@)",
		"merge(@, @)", "merge((@)...)", "concat(@, @)", "flatten(@)", "values(@)", "lookup(@, @, @)", "lookup(@)", "element(@, @)", "try(@, @)", "coalesce(@, @)",
		"length(@)", "file(@)", "sensitive(@)", "replace(@, @, @)", "provider::p::f(@)",
	}
	hole   = regexp.MustCompile("@")
	shapes = []string{`null`, `""`, `"a"`, `2`, `true`, `[]`, `[null]`, `[1, "a"]`, `{"a": null}`, `{"a": {"a": [1]}}`, `[{"name": "a"}, {"name": null}]`, `[[{}]]`}
)

func pick(random *rand.Rand, choices []string) string { return choices[random.IntN(len(choices))] }

func expression(random *rand.Rand, depth int) string {
	if depth == 0 || random.IntN(5) == 0 {
		return pick(random, leaves)
	}
	return hole.ReplaceAllStringFunc(pick(random, forms), func(string) string { return expression(random, depth-1) })
}

// Whatever a configuration says, a trace ends, gives every replacement one cause, and keeps a secret.
func TestAnyExpression(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		config := hole.ReplaceAllStringFunc(`
variable "v" { default = { a = [1, null] } }
variable "m" {
  type    = map(any)
  default = { a = null }
}
variable "secret" { default = "hunter" }
module "far" { source = "a/b/c" }
data "d" "d" { a = @ }
locals {
  a = @
  b = @
}
resource "terraform_data" "t" {
  for_each = @
  input    = @
}
resource "terraform_data" "p" {
  for_each = @
  lifecycle { replace_triggered_by = [terraform_data.t[each.key]] }
}`, func(string) string { return expression(random, 3) })
		var changes []object
		for _, key := range []string{"a", "0"} {
			changes = append(changes,
				keyed(change("terraform_data.t", "update", merged(`{"input": `+pick(random, shapes)+`}`), `{"input": `+pick(random, shapes)+`}`), key),
				keyed(with(change("terraform_data.p", "delete create", object{}, `{}`), `{"action_reason": "replace_by_triggers"}`), key))
		}
		report, explained := explainChanges(t, config, changes...), 0
		for _, cause := range report.Causes {
			explained += len(cause.Changed) + len(cause.Dragged)
		}
		if explained != 2 || strings.Contains(text(report), "hunter") {
			t.Fatalf("%s\n%s", config, text(report))
		}
	}
}

// A plan from another version of a provider may hold any shape under any name.
func TestAnyState(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, resource := range append([]fields.Resource{fields.NodePool, fields.ScaleSetExtension, fields.Rollout}, fields.ScaleSets...) {
		state := func() string {
			var attributes []string
			for _, row := range resource.Table {
				attributes = append(attributes, fmt.Sprintf("%q: %s", row.Name, pick(random, shapes)))
			}
			return "{" + strings.Join(attributes, ",") + "}"
		}
		for i := range 40 {
			address := []string{"azurerm_", "azscale_"}[i%2] + resource.Name + ".r"
			entry := with(change(address, "update", merged(state()), state()), `{"change": {"after_unknown": `+state()+`}}`)
			if i%4 == 1 {
				entry = with(entry, `{"change": {"importing": {}}}`)
			}
			if report := explainChanges(t, "", entry); len(report.Impacts) > 0 && (report.Impacts[0].Summary == "" || report.Level == finding.LevelReplace) {
				t.Fatalf("%v\n%s", entry, text(report))
			}
		}
	}
}
