package scope

import (
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/azscale/azscale/internal/explain/plan"
	"github.com/azscale/azscale/internal/tfconfig"
)

// Env is a place in a module instance: what the names there stand for.
type Env struct {
	Module *Module

	name    string
	binding Binding
	outer   *Env
}

// Binding is a name that stands for one element of a collection: each, count, a dynamic block's
// iterator, or a name in a for expression.
type Binding struct {
	Role Role
	// Collection is the expression that is gone through, and Env is where it stands.
	Collection hclsyntax.Expression
	Env        *Env
	Key, Value cty.Value
}

// Role says what part of the element a name stands for.
type Role int

// The roles.
const (
	// Pair has the attributes key and value, as each does.
	Pair Role = iota
	// Counter has the attribute index.
	Counter
	KeyOnly
	ValueOnly
)

func (b Binding) value() cty.Value {
	switch b.Role {
	case Counter:
		return cty.ObjectVal(map[string]cty.Value{"index": b.Key})
	case KeyOnly:
		return b.Key
	case ValueOnly:
		return b.Value
	default:
		return cty.ObjectVal(map[string]cty.Value{"key": b.Key, "value": b.Value})
	}
}

// Env is the top level of the module instance.
func (m *Module) Env() *Env { return &m.top }

// Instance is the inside of one instance of a resource or a call.
func (m *Module) Instance(declaration *tfconfig.Declaration, key cty.Value) *Env {
	env := m.Env()
	if key == cty.NilVal || key.IsNull() {
		key = cty.DynamicVal
	}
	if count := declaration.Argument("count"); count != nil {
		return env.Bind("count", Binding{Role: Counter, Collection: count, Env: env, Key: key})
	}
	each := declaration.Argument("for_each")
	if each == nil {
		return env
	}
	value, all := key, m.forEach(declaration)
	if !all.Type().IsSetType() {
		value, _ = Member(all, Text(key))
	}
	return env.Bind("each", Binding{Collection: each, Env: env, Key: key, Value: value})
}

// Inside is the inside of the block that a planned instance comes from, or nil if that is not at hand.
func (w *World) Inside(instance *plan.Instance) (*Env, *tfconfig.Declaration) {
	module, declaration := w.Declaration(instance)
	if declaration == nil {
		return nil, nil
	}
	return module.Instance(declaration, instance.Key.Cty()), declaration
}

// Bind returns the environment with one more name.
func (e *Env) Bind(name string, binding Binding) *Env {
	return &Env{Module: e.Module, name: name, binding: binding, outer: e}
}

// Binding returns what a name is bound to, if anything.
func (e *Env) Binding(name string) (Binding, bool) {
	for ; e.outer != nil; e = e.outer {
		if e.name == name {
			return e.binding, true
		}
	}
	return Binding{}, false
}

// Value is what an expression comes to. The expression may be nil.
func (e *Env) Value(expr hclsyntax.Expression) cty.Value {
	value, _ := e.Try(expr)
	return value
}

// Try is like Value, and also reports whether the expression gave no error.
func (e *Env) Try(expr hclsyntax.Expression) (cty.Value, bool) {
	if expr == nil {
		return cty.DynamicVal, false
	}
	context := &hcl.EvalContext{Variables: e.variables(expr), Functions: map[string]function.Function{}}
	tfconfig.Walk(expr, func(call *hclsyntax.FunctionCallExpr) {
		known, found := functions[call.Name]
		if !found {
			known = unknownFunc
		}
		context.Functions[call.Name] = known
	})
	value, diagnostics := expr.Value(context)
	if diagnostics.HasErrors() {
		return cty.DynamicVal, false
	}
	return value, true
}

// variables evaluates just the declarations that an expression names.
func (e *Env) variables(expr hclsyntax.Expression) map[string]cty.Value {
	var root namespace
	for _, traversal := range expr.Variables() {
		name := traversal.RootName()
		if binding, bound := e.Binding(name); bound {
			root.set([]string{name}, binding.value())
			continue
		}
		address, _ := tfconfig.Target(tfconfig.Steps(traversal))
		value, names := cty.DynamicVal, strings.Split(address, ".")
		if declaration := e.Module.Node.Module.Lookup(address); declaration != nil {
			value = e.Module.Value(declaration)
		}
		if address == "" || name == "resource" {
			value, names = cty.DynamicVal, []string{name}
		}
		root.set(names, value)
	}
	return root.members()
}

// namespace is a tree of names, such as data.TYPE.NAME, with values at its leaves.
type namespace struct {
	value cty.Value
	inner map[string]*namespace
}

func (n *namespace) set(names []string, value cty.Value) {
	for _, name := range names {
		if n.inner == nil {
			n.inner = map[string]*namespace{}
		}
		if n.inner[name] == nil {
			n.inner[name] = &namespace{}
		}
		n = n.inner[name]
	}
	n.value = value
}

func (n *namespace) members() map[string]cty.Value {
	members := make(map[string]cty.Value, len(n.inner))
	for name, inner := range n.inner {
		if members[name] = inner.value; inner.inner != nil {
			members[name] = cty.ObjectVal(inner.members())
		}
	}
	return members
}

// Text is a string, number or boolean as text, and "" for anything else.
func Text(value cty.Value) string {
	text, _ := tfconfig.AsText(value)
	return text
}

// Iterable reports whether a value is a collection whose keys are all known.
func Iterable(value cty.Value) bool {
	return value.IsKnown() && !value.IsNull() && value.CanIterateElements() && (!value.Type().IsSetType() || value.IsWhollyKnown())
}

// Member returns a collection's element or an object's attribute, and whether it is known to have one.
func Member(collection cty.Value, step string) (cty.Value, bool) {
	key := cty.StringVal(step)
	switch kind := collection.Type(); {
	case !collection.IsKnown() || collection.IsNull():
		return cty.DynamicVal, false
	case kind.IsObjectType() && kind.HasAttribute(step):
		return collection.GetAttr(step), true
	case kind.IsListType() || kind.IsTupleType():
		position, err := strconv.ParseInt(step, 10, 32)
		if err != nil {
			return cty.DynamicVal, false
		}
		key = cty.NumberIntVal(position)
	case !kind.IsMapType():
		return cty.DynamicVal, false
	}
	if collection.HasIndex(key).False() {
		return cty.DynamicVal, false
	}
	return collection.Index(key), true
}

// At returns the part of a value at a path, or an unknown one.
func At(value cty.Value, path plan.Path) cty.Value {
	for _, step := range path {
		value, _ = Member(value, step)
	}
	return value
}

// quote writes a key as an address has it.
func quote(key string) string { return string(hclwrite.TokensForValue(cty.StringVal(key)).Bytes()) }
