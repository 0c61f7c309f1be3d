package migrate

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/azscale/azscale/internal/tfconfig"
)

// held is a value that is one instance of a target, or a collection of them. The zero value is anything else.
type held struct {
	rules rules
	many  bool
}

// element is one member of a collection.
func (h held) element() held {
	if !h.many {
		return held{}
	}
	return held{rules: h.rules}
}

// into takes the steps that pick instances, and returns those that are left, which read attributes.
func (h held) into(steps []tfconfig.Step) (held, []tfconfig.Step) {
	if len(steps) == 0 {
		return h, nil
	}
	if splat := steps[0].Fixed == nil && steps[0].Key == nil; splat || h.many {
		return held{h.rules, splat}, steps[1:]
	}
	return h, steps
}

// names are what self, each.value and the variables of loops stand for.
type names map[string]held

func (n names) with(name string, value held) names {
	extended := names{}
	maps.Copy(extended, n)
	extended[name] = value
	return extended
}

// reader renames the attributes that a file reads from targets, by whichever name it reaches them.
type reader struct {
	*migrator
	module *tfconfig.Module
	file   *tfconfig.File
	// locals holds what each local value has turned out to be.
	locals map[string]held
}

// block deals with a top-level block.
func (r reader) block(block *hclsyntax.Block) {
	bound := names{"each.value": r.value(tfconfig.Argument(block.Body, "for_each"), nil).element()}
	if declared := tfconfig.Declared(block); len(declared) == 1 {
		if t := r.targetAt(r.module, declared[0].Address); t != nil {
			bound["self"] = held{rules: t.rules}
		}
	}
	r.body(block.Body, bound)
}

func (r reader) body(body *hclsyntax.Body, bound names) {
	for _, attribute := range tfconfig.Attributes(body) {
		if attribute.Name == "replace_triggered_by" {
			for _, element := range tfconfig.Elements(attribute.Expr) {
				r.expression(tfconfig.Bare(element), bound)
			}
		} else {
			r.expression(attribute.Expr, bound)
		}
	}
	for _, block := range body.Blocks {
		inner := bound
		if tfconfig.IsDynamic(block) {
			inner = bound.with(tfconfig.Iterator(block)+".value", r.value(tfconfig.Argument(block.Body, "for_each"), bound).element())
		}
		r.body(block.Body, inner)
	}
}

func (r reader) expression(expr hclsyntax.Expression, bound names) {
	// The walk meets a loop before its parts, and a chain before the shorter ones that it begins with.
	within, renamed := map[hclsyntax.Expression]names{}, map[int]bool{}
	tfconfig.Walk(expr, func(part hclsyntax.Expression) {
		here, looped := within[part]
		if !looped {
			here = bound
		}
		if loop, ok := part.(*hclsyntax.ForExpr); ok {
			turn := here.with(loop.ValVar, r.value(loop.CollExpr, here).element())
			for _, inner := range []hclsyntax.Expression{loop.KeyExpr, loop.ValExpr, loop.CondExpr} {
				if inner != nil {
					tfconfig.Walk(inner, func(e hclsyntax.Expression) { within[e] = turn })
				}
			}
		}
		if from, steps := r.chain(part, here); from.rules != nil && len(steps) > 0 && steps[0].Fixed != nil {
			if start := steps[0].Fixed.SourceRange().Start.Byte; !renamed[start] {
				renamed[start] = true
				reshaper{&r.editor, r.file}.steps(steps, from.rules)
			}
		}
	})
}

// chain says what an expression reads from, and the attributes that it reads.
func (r reader) chain(expr hclsyntax.Expression, bound names) (held, []tfconfig.Step) {
	base, steps := tfconfig.Chain(expr)
	if base != nil {
		return r.result(base, bound).into(steps)
	}
	if value, found := bound[steps[0].Name()]; found {
		return value.into(steps[1:])
	}
	address, rest := tfconfig.Target(steps)
	if value, found := bound[address]; found {
		return value.into(rest)
	}
	if t := r.targetAt(r.module, address); t != nil {
		return held{t.rules, t.Repeated()}.into(rest)
	}
	if local := r.module.Lookup(address); local != nil && local.Kind == tfconfig.Local {
		if _, found := r.locals[address]; !found {
			// This first entry ends a cycle.
			r.locals[address] = held{}
			r.locals[address] = r.value(local.Argument(local.Name), nil)
		}
		return r.locals[address].into(rest)
	}
	return held{}, nil
}

// value says what an expression, which may be nil, holds.
func (r reader) value(expr hclsyntax.Expression, bound names) held {
	if expr == nil {
		return held{}
	}
	if from, steps := r.chain(expr, bound); len(steps) == 0 {
		return from
	}
	return held{}
}

// result says what a function call or a loop gives.
func (r reader) result(expr hclsyntax.Expression, bound names) held {
	switch expr := expr.(type) {
	case *hclsyntax.ForExpr:
		each := r.value(expr.ValExpr, bound.with(expr.ValVar, r.value(expr.CollExpr, bound).element()))
		if !each.many && !expr.Group {
			return held{each.rules, true}
		}
	case *hclsyntax.FunctionCallExpr:
		switch {
		case len(expr.Args) == 0:
		case slices.Contains([]string{"one", "element", "lookup"}, expr.Name):
			return r.value(expr.Args[0], bound).element()
		case slices.Contains([]string{"values", "tolist", "toset", "tomap", "try"}, expr.Name):
			return r.value(expr.Args[0], bound)
		}
	}
	return held{}
}
