package cycle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/azscale/azscale/internal/explain/finding"
	"github.com/azscale/azscale/internal/explain/graph"
	"github.com/azscale/azscale/internal/tfconfig"
)

const idFunction = "provider::azscale::scale_set_id"

func fixes(ring []*graph.Edge) []finding.Fix {
	var found []finding.Fix
	for i, edge := range ring {
		place := tfconfig.Place(edge.Range)
		switch {
		case edge.Relation != graph.Refers:
		case edge.Reference.Argument[0] == "depends_on":
			found = append(found, finding.Fix{Summary: fmt.Sprintf("Take %s out of the depends_on at %s.", edge.Reference.Address, place)})
		case edge.To.Whole:
			found = append(found, finding.Fix{Summary: fmt.Sprintf("Name one output of %s at %s. With a computed key, a splat or no output, "+
				"the reference waits for everything in the module.", edge.Reference.Address, place)})
		case isScaleSet(edge.To):
			found = append(scaleSetFixes(edge, ring[(i+1)%len(ring)]), found...)
		}
	}
	return found
}

// scaleSetFixes breaks a ring that enters a scale set by one edge and leaves it by the next.
func scaleSetFixes(into, out *graph.Edge) []finding.Fix {
	var found []finding.Fix
	set := into.To.Declaration
	switch attribute := into.Reference.Attribute(); attribute {
	case "id":
		found = append(found, computedID(into))
	case "name", "resource_group_name", "location":
		found = append(found, finding.Fix{Summary: fmt.Sprintf("At %s, use the value that the scale set's %s is given, such as a local value that both share.",
			tfconfig.Place(into.Range), attribute)})
	}
	if out.Relation == graph.Refers && out.Reference.Argument[0] == "extension" {
		provider, _, _ := strings.Cut(set.Type, "_")
		summary := fmt.Sprintf("Move the extension that holds %s out of the scale set, into its own %s_virtual_machine_scale_set_extension resource, "+
			"which is made after the set and may use its ID.", tfconfig.Place(out.Range), provider)
		if provider == "azurerm" {
			summary += " In Manual mode azurerm's leaves the running instances without it; azscale's delivers it."
		}
		found = append(found, finding.Fix{Summary: summary})
	}
	return found
}

// computedID replaces a reference to a set's ID with a call that builds the ID from its parts.
func computedID(edge *graph.Edge) finding.Fix {
	const summary = "At %s, build the ID from its parts, which are known before the scale set exists: %s(%s, %s, %s)."
	place, module, set := tfconfig.Place(edge.Range), edge.To.Node.Module, edge.To.Declaration
	group, name := argumentText(edge.To, "resource_group_name"), argumentText(edge.To, "name")
	edits, required := module.RequireAzscale(edge.Range.Filename)
	if group == "" || name == "" || set.Repeated() || !required || edge.To.Node.Remote || module.Text(edge.Range) == "" {
		return finding.Fix{Summary: fmt.Sprintf(summary, place, idFunction, "subscription_id", "resource_group_name", "name")}
	}

	var needs []string
	if len(edits) > 0 {
		needs = append(needs, "azscale in required_providers (azurerm can go on managing the set)")
	}
	subscription, declare := subscriptionID(edge.To)
	if declare != "" {
		needs = append(needs, "a data source "+strings.TrimPrefix(strings.TrimSuffix(subscription, ".subscription_id"), "data."))
		edits = append(edits, module.File(edge.Range.Filename).AppendTopLevel(declare))
	}
	text := fmt.Sprintf(summary, place, idFunction, subscription, group, name)
	if needs != nil {
		text += " That needs " + finding.List(needs) + "."
	}
	call := fmt.Sprintf("%s(%s, %s, %s)", idFunction, subscription, group, name)
	return finding.NewFix(text, module, slices.Insert(edits, 0, tfconfig.Replace(edge.Range, call))...)
}

// argumentText is the source of a set's argument, or "" if using it elsewhere would make another cycle.
func argumentText(set *graph.Vertex, name string) string {
	expr := set.Declaration.Argument(name)
	if expr == nil {
		return ""
	}
	for _, edge := range set.Edges {
		if edge.Relation == graph.Refers && slices.Equal(edge.Reference.Argument, []string{name}) && leadsTo(edge.To, set) {
			return ""
		}
	}
	if _, wrapped := expr.(*hclsyntax.TemplateWrapExpr); wrapped {
		expr = tfconfig.Unwrap(expr)
	}
	if text := set.Node.Module.Text(expr.Range()); !strings.Contains(text, "\n") {
		return text
	}
	return ""
}

func leadsTo(from, to *graph.Vertex) bool {
	return from == to || graph.Path(from, func(v *graph.Vertex) bool { return v == to }, graph.AnyEdge) != nil
}

// subscriptionID is an expression for the set's subscription, and any block that must be added for it.
func subscriptionID(set *graph.Vertex) (expression, declare string) {
	module, provider := set.Node.Module, set.Declaration.ProviderName()
	if provider.Name == "azscale" {
		provider.Name = "azurerm"
	}
	for _, data := range module.Declarations {
		if data.Kind == tfconfig.Data && data.Type == "azurerm_client_config" && data.ProviderName() == provider &&
			!data.Repeated() && data.Argument("depends_on") == nil {
			return data.Address + ".subscription_id", ""
		}
	}
	name := "current"
	for module.Lookup("data.azurerm_client_config."+name) != nil {
		name += "_" + set.Declaration.Name
	}
	body := ""
	if provider.String() != "azurerm" {
		body = fmt.Sprintf("\nprovider = %s\n", provider)
	}
	return "data.azurerm_client_config." + name + ".subscription_id", fmt.Sprintf("data \"azurerm_client_config\" %q {%s}", name, body)
}
