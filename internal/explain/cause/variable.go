package cause

import (
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/explain/plan"
	"github.com/azscale/azscale/internal/explain/scope"
	"github.com/azscale/azscale/internal/tfconfig"
)

func (t *tracer) followVariable(variable *tfconfig.Declaration, p probe) []lead {
	module := p.env.Module
	name := module.Qualify(variable.Address)
	if constraint, _ := scope.Type(variable); constraint.IsCollectionType() && constraint.HasDynamicTypes() && len(p.path) > 0 {
		t.unifiers = append(t.unifiers, unifier{variable: variable, env: p.env, path: p.path})
	}
	if module.Parent == nil {
		return t.followInput(variable, p)
	}
	if passed := module.Passed(variable); passed != nil {
		return t.follow(passed, p.via(name, passed.Range()).in(module.CallEnv()))
	}
	return t.followDefault(variable, p)
}

func (t *tracer) followDefault(variable *tfconfig.Declaration, p probe) []lead {
	name := p.env.Module.Qualify(variable.Address)
	at := t.narrow(variable.Argument("default"), p.path, variable.Range)
	origin := p.trail.then(at, name+" has its default", name+shownPath(p.path)+valueOf(variable, p)+" has its default")
	return []lead{{origin: origin, evidence: given, direct: p.direct}}
}

// followInput finds where a root variable got the value that the plan holds.
func (t *tracer) followInput(variable *tfconfig.Declaration, p probe) []lead {
	expr, where := t.inputSource(variable)
	if expr != nil && expr == variable.Argument("default") {
		return t.followDefault(variable, p)
	}
	at := t.narrow(expr, p.path, variable.Range)
	origin := p.trail.then(at, variable.Address+where, variable.Address+shownPath(p.path)+valueOf(variable, p)+where)
	return []lead{{origin: origin, evidence: given, direct: p.direct}}
}

// inputSource returns the expression that gives a root variable its value, if there is one, and words for it.
func (f *finder) inputSource(variable *tfconfig.Declaration) (hclsyntax.Expression, string) {
	automatic, others := f.valueFiles()
	giving := func(bodies ...*hclsyntax.Body) []hclsyntax.Expression {
		var exprs []hclsyntax.Expression
		for _, body := range bodies {
			if expr := tfconfig.Argument(body, variable.Name); f.gives(expr, variable) {
				exprs = append(exprs, expr)
			}
		}
		return exprs
	}
	if exprs := giving(automatic...); exprs != nil {
		return exprs[0], " is set here"
	}
	if expr := variable.Argument("default"); f.gives(expr, variable) {
		return expr, ""
	}
	// A plan does not say which -var-file it had, but only one may fit.
	if exprs := giving(others...); len(exprs) == 1 {
		return exprs[0], " is set for this run to what this file has"
	}
	return nil, " is set for this run, by -var, -var-file or the environment"
}

// gives reports whether an expression has the value that the plan holds for a root variable.
func (f *finder) gives(expr hclsyntax.Expression, variable *tfconfig.Declaration) bool {
	if _, found := f.giving[expr]; !found && expr != nil {
		written, planned := scope.Constrain(f.world.Root.Env().Value(expr), variable), f.world.Root.Value(variable)
		// Text from -var is a string even where the default is not.
		f.giving[expr] = written.IsWhollyKnown() && planned.IsWhollyKnown() &&
			(written.Equals(planned).True() || (scope.Text(written) != "" && scope.Text(written) == scope.Text(planned)))
	}
	return f.giving[expr]
}

// valueOf shows a variable's value where that gives away no more than the plan does.
func valueOf(variable *tfconfig.Declaration, p probe) string {
	value := scope.At(p.env.Module.Value(variable), p.path)
	if text := scope.Text(value); text == "true" || text == "false" || (p.direct && value.Type() == cty.Number && text != "") {
		return " (" + text + ")"
	}
	return ""
}

// narrow finds the line of a part of a constant.
func (f *finder) narrow(expr hclsyntax.Expression, path plan.Path, at hcl.Range) hcl.Range {
	for _, key := range append(path.With(), anyKey) {
		if expr == nil {
			break
		}
		at = expr.Range()
		if object, ok := expr.(*hclsyntax.ObjectConsExpr); ok {
			expr = f.item(object, f.world.Root.Env(), key)
			continue
		}
		elements := tfconfig.Elements(expr)
		expr = nil
		for i, element := range elements {
			if strconv.Itoa(i) == key {
				expr = element
			}
		}
	}
	return at
}
