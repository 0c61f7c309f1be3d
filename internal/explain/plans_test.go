package explain_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/explain"
	"github.com/azscale/azscale/internal/explain/plan"
	"github.com/azscale/azscale/internal/tfconfig"
)

func TestShiftedIndexes(t *testing.T) {
	const config = `
locals { names = ["b", "c"] }
resource "azurerm_kubernetes_cluster_node_pool" "p" {
  count = length(local.names)
  name  = local.names[count.index]
}`
	for shift, want := range map[string]string{
		"a>b b>c c>": "argument [p[0]] []; shifted [] [p[1]]; shifted [] [p[2]]",
		"c>b >c":     "shifted [] [p[0]]",
		"x>b y>c":    "argument [p[0] p[1]] []",
		"b>b c>c b>": "argument [p[0] p[1]] []; removed [p[2]] []",
	} {
		var changes []object
		for i, names := range strings.Fields(shift) {
			before, after, _ := strings.Cut(names, ">")
			actions := "delete create"
			if before == "" {
				actions = "create"
			} else if after == "" {
				actions = "delete"
			}
			entry := change("azurerm_kubernetes_cluster_node_pool.p", actions, merged(aPool, `{"name": "`+before+`"}`), `{"name": "`+after+`"}`)
			changes = append(changes, with(entry, fmt.Sprintf(`{"address": "p[%d]", "index": %[1]d, "change": {"replace_paths": [["name"]]}}`, i)))
		}
		var got []string
		for _, cause := range explainChanges(t, config, changes...).Causes {
			got = append(got, fmt.Sprint(cause.Kind, " ", cause.Changed, cause.Dragged))
		}
		harness.Equal(t, shift, strings.Join(got, "; "), want)
	}
}

func TestUnknownCountIsNoPromise(t *testing.T) {
	for address, edit := range map[string]string{"azurerm_linux_virtual_machine_scale_set.s": "instances", "azurerm_kubernetes_cluster_node_pool.p": "node_count"} {
		entry := with(change(address, "update", merged(aSet, aPool), `{"`+edit+`": null}`), `{"change": {"after_unknown": {"`+edit+`": true}}}`)
		harness.Contains(t, text(explainChanges(t, "", entry)), "The new count is known only after apply.")
	}
}

func TestIncompletePlans(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "main.tf", "locals { a = 1 }")
	report := func(flags string) string {
		planned := must(plan.Decode(strings.NewReader(`{"format_version": "1.2", "planned_values": {}, ` + flags + `}`)))
		return text(explain.Explain(must(tfconfig.Load(dir)), planned))
	}
	harness.Equal(t, "errored", report(`"errored": true, "complete": false`), "Planning ended in an error, so this plan is incomplete and cannot be applied.\n")
	harness.Contains(t, report(`"complete": false`), "The plan is partial")
}
