package cause

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/explain/plan"
	"github.com/azscale/azscale/internal/explain/scope"
	"github.com/azscale/azscale/internal/tfconfig"
)

// followCall goes into the one argument that a function takes the part from, where that can be told.
func (t *tracer) followCall(call *hclsyntax.FunctionCallExpr, p probe) []lead {
	switch {
	case slices.Contains([]string{"timestamp", "plantimestamp", "uuid", "bcrypt"}, call.Name):
		return []lead{{origin: p.trail.then(call.Range(), call.Name+"() gives a new value in every run", ""), evidence: proven}}
	case len(call.Args) == 0:
		return p.writtenHere(call.Range())
	case strings.HasPrefix(call.Name, "file") || call.Name == "templatefile":
		return append(t.inputs(p, call.Args...), fileLead(call, p))
	case call.Name == "sensitive" || call.Name == "nonsensitive":
		t.secret = true
		return t.follow(call.Args[0], p)
	}
	if leads, told := t.followSelection(call, p); told {
		return leads
	}
	return t.operands(call, p, call.Args...)
}

func fileLead(call *hclsyntax.FunctionCallExpr, p probe) lead {
	plain, full := "the content of the file that is read here", ""
	name := tfconfig.Unwrap(call.Args[0])
	if template, ok := name.(*hclsyntax.TemplateExpr); ok && len(template.Parts) > 0 {
		name = template.Parts[len(template.Parts)-1]
	}
	if text, ok := tfconfig.Literal(name); ok {
		full = fmt.Sprintf("the content of the file %q", strings.TrimPrefix(text, "/"))
	}
	return lead{origin: p.trail.then(call.Range(), plain, full), evidence: given}
}

func (t *tracer) followSelection(call *hclsyntax.FunctionCallExpr, p probe) (leads []lead, told bool) {
	first := call.Args[0]
	switch call.Name {
	case "tomap", "tolist":
		if len(p.path) > 0 {
			t.unifiers = append(t.unifiers, unifier{call: call, env: p.env, path: p.path})
			p.trail = p.trail.then(call.Range(), call.Name+" gives all of its elements one type", "")
		}
		return t.follow(first, p), true
	case "tonumber", "tostring", "tobool":
		return t.follow(first, p), true
	case "one":
		return t.follow(first, p.at(plan.Path{"0"}.With(p.path...))), true
	case "try", "coalesce":
		return t.followFirst(call, p), true
	case "lookup", "element":
		return t.followLookup(call, p)
	}
	if len(p.path) == 0 || p.path[0] == anyKey {
		return nil, false
	}
	if arg, path, found := source(call, p.env, p.path[0]); found {
		return t.follow(arg, p.at(path.With(p.path[1:]...))), true
	}
	return nil, false
}

// followFirst goes into the first argument that try or coalesce accepts, and into any that it may accept before that.
func (t *tracer) followFirst(call *hclsyntax.FunctionCallExpr, p probe) []lead {
	var leads []lead
	for _, arg := range call.Args {
		value, ok := p.env.Try(arg)
		if !ok || (call.Name == "coalesce" && scope.Blank(value)) {
			// It may have had a value before.
			passed := p
			passed.direct = false
			leads = append(leads, t.follow(arg, passed)...)
			continue
		}
		if leads = append(t.follow(arg, p), leads...); value.IsKnown() {
			break
		}
	}
	return leads
}

func (t *tracer) followLookup(call *hclsyntax.FunctionCallExpr, p probe) ([]lead, bool) {
	if len(call.Args) < 2 {
		return nil, false
	}
	collection := p.env.Value(call.Args[0])
	key, known := tfconfig.AsText(p.env.Value(call.Args[1]))
	if !known || !scope.Iterable(collection) {
		return nil, false
	}
	if position, err := strconv.Atoi(key); err == nil && call.Name == "element" && collection.LengthInt() > 0 {
		key = strconv.Itoa(position % collection.LengthInt())
	}
	leads := append(t.inputs(p, call.Args[1]), t.follow(call.Args[0], p.at(plan.Path{key}.With(p.path...)))...)
	if _, found := scope.Member(collection, key); !found && len(call.Args) > 2 {
		leads = append(leads, t.follow(call.Args[2], p)...)
	}
	return leads, true
}

// source finds the argument, and the place in it, from which a function that joins collections takes an element.
func source(call *hclsyntax.FunctionCallExpr, env *scope.Env, key string) (hclsyntax.Expression, plan.Path, bool) {
	args := make([]cty.Value, len(call.Args))
	for i, arg := range call.Args {
		args[i] = env.Value(arg)
	}
	if call.ExpandFinal {
		if len(args) > 1 || !scope.Iterable(args[0]) {
			return nil, nil, false
		}
		args = args[0].AsValueSlice()
	}
	path := locate(call.Name, args, key)
	if path == nil || call.ExpandFinal {
		return call.Args[0], path, path != nil
	}
	position, _ := strconv.Atoi(path[0])
	return call.Args[position], path[1:], true
}

// locate returns the path to an element among a function's arguments, beginning with the argument's position, or nil.
func locate(function string, args []cty.Value, key string) plan.Path {
	position, _ := strconv.Atoi(key)
	switch function {
	case "merge":
		for i, arg := range slices.Backward(args) {
			if _, found := scope.Member(arg, key); found {
				return plan.Path{strconv.Itoa(i), key}
			} else if !arg.IsKnown() {
				return nil
			}
		}
	case "concat", "values":
		return nth(cty.TupleVal(args), &position, 2, false)
	case "flatten":
		return nth(cty.TupleVal(args), &position, tfconfig.MaxModuleDepth, true)
	}
	return nil
}

// nth counts down through the members of nested collections, and returns the path of the one at which it reaches zero.
func nth(value cty.Value, left *int, depth int, listsOnly bool) plan.Path {
	keyed := value.Type().IsObjectType() || value.Type().IsMapType()
	if depth == 0 || !scope.Iterable(value) || (listsOnly && keyed) {
		if depth > 0 && !value.IsKnown() {
			// It may hold any number of members, so nothing after it can be placed.
			*left = -1
		}
		if *left--; *left == -1 {
			return plan.Path{}
		}
		return nil
	}
	for key, member := range value.Elements() {
		if path := nth(member, left, depth-1, listsOnly); path != nil {
			return plan.Path{keyStep(key)}.With(path...)
		}
	}
	return nil
}

func keyStep(key cty.Value) string {
	if text, known := tfconfig.AsText(key); known {
		return text
	}
	return anyKey
}
