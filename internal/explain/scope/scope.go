// Package scope works out what a configuration's expressions come to, as far as a plan tells.
// Whatever cannot be worked out is unknown, never an error.
package scope

import (
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/explain/plan"
	"github.com/azscale/azscale/internal/tfconfig"
)

// World is a configuration with a plan's values in it.
type World struct {
	Config *tfconfig.Config
	// Plan is empty when there is none. Variables then have their defaults.
	Plan *plan.Plan
	Root *Module

	view    func(*plan.Instance) cty.Value
	modules map[string]*Module
}

// New makes a world in which view gives the value of each resource instance.
func New(config *tfconfig.Config, planned *plan.Plan, view func(*plan.Instance) cty.Value) *World {
	w := &World{Config: config, Plan: planned, view: view, modules: map[string]*Module{}}
	w.Root = w.newModule(config.Root, nil, "", cty.NilVal)
	return w
}

// Planned is the view of an instance as the plan will leave it.
func Planned(instance *plan.Instance) cty.Value { return instance.After.At().Cty() }

// Module is one instance of a module.
type Module struct {
	World   *World
	Node    *tfconfig.Node
	Parent  *Module
	Address string
	// Key is the instance's for_each key or count index, and cty.NilVal when it has neither.
	Key cty.Value

	top    Env
	values map[string]cty.Value
}

func (w *World) newModule(node *tfconfig.Node, parent *Module, address string, key cty.Value) *Module {
	module := &Module{World: w, Node: node, Parent: parent, Address: address, Key: key, values: map[string]cty.Value{}}
	module.top.Module, w.modules[address] = module, module
	return module
}

// Qualify turns an address within the module instance into one from the root.
func (m *Module) Qualify(address string) string {
	if m.Address == "" {
		return address
	}
	return m.Address + "." + address
}

// Child returns an instance of a module call, or nil if its source is not at hand.
func (m *Module) Child(name string, key cty.Value) *Module {
	node := m.Node.Child(name)
	if node == nil || node.Module == nil {
		return nil
	}
	address := m.Qualify("module." + name)
	switch {
	case key == cty.NilVal:
	case key.Type() == cty.String:
		address += "[" + quote(key.AsString()) + "]"
	default:
		address += "[" + Text(key) + "]"
	}
	if child := m.World.modules[address]; child != nil {
		return child
	}
	return m.World.newModule(node, m, address, key)
}

// Module returns the module instance with that address, or nil if its source is not at hand.
func (w *World) Module(address string) *Module {
	if module, found := w.modules[address]; found {
		return module
	}
	traversal, diagnostics := hclsyntax.ParseTraversalAbs([]byte(address), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil
	}
	module := w.Root
	for steps := tfconfig.Steps(traversal); len(steps) >= 2 && module != nil; {
		name, key := steps[1].Name(), cty.NilVal
		if steps = steps[2:]; len(steps) > 0 {
			if index, ok := steps[0].Fixed.(hcl.TraverseIndex); ok {
				key, steps = index.Key, steps[1:]
			}
		}
		module = module.Child(name, key)
	}
	w.modules[address] = module
	return module
}

// Declaration returns the module instance and the block that a planned instance comes from. Either may be nil.
func (w *World) Declaration(instance *plan.Instance) (*Module, *tfconfig.Declaration) {
	module := w.Module(instance.Module)
	if module == nil {
		return nil, nil
	}
	return module, module.Node.Module.Lookup(instance.Resource)
}

// remembered works a value out once. One that depends on itself is unknown.
func (m *Module) remembered(name string, work func() cty.Value) cty.Value {
	if _, found := m.values[name]; !found {
		m.values[name] = cty.DynamicVal
		m.values[name] = work()
	}
	return m.values[name]
}

// Value is the value of one of the module's declarations.
func (m *Module) Value(declaration *tfconfig.Declaration) cty.Value {
	return m.remembered(declaration.Address, func() cty.Value {
		switch declaration.Kind {
		case tfconfig.Local:
			return m.Env().Value(declaration.Argument(declaration.Name))
		case tfconfig.Output:
			return m.Env().Value(declaration.Argument("value"))
		case tfconfig.Variable:
			return Constrain(m.given(declaration), declaration)
		case tfconfig.Call:
			return m.call(declaration)
		default:
			return m.resource(declaration)
		}
	})
}

// CallEnv is where the arguments of the module instance's call are evaluated.
func (m *Module) CallEnv() *Env { return m.Parent.Instance(m.Node.Call, m.Key) }

// given is a variable's value before its type is applied.
func (m *Module) given(variable *tfconfig.Declaration) cty.Value {
	if m.Parent == nil {
		if value, found := m.World.Plan.Variable(variable.Name); found {
			return value.Cty()
		}
	} else if expr := m.Passed(variable); expr != nil {
		return m.CallEnv().Value(expr)
	}
	return m.Env().Value(variable.Argument("default"))
}

// Passed returns the argument of the call that gives a variable its value, or nil where the default does.
func (m *Module) Passed(variable *tfconfig.Declaration) hclsyntax.Expression {
	expr := m.Node.Call.Argument(variable.Name)
	if nullable, _ := tfconfig.Literal(variable.Argument("nullable")); expr != nil && nullable == "false" && m.CallEnv().Value(expr).IsNull() {
		return nil
	}
	return expr
}

// Type is a variable's type constraint, with the defaults of its optional attributes.
func Type(variable *tfconfig.Declaration) (cty.Type, *typeexpr.Defaults) {
	if expr := variable.Argument("type"); expr != nil {
		if constraint, defaults, diagnostics := typeexpr.TypeConstraintWithDefaults(expr); !diagnostics.HasErrors() {
			return constraint, defaults
		}
	}
	return cty.DynamicPseudoType, nil
}

// Constrain gives a value a variable's type.
func Constrain(value cty.Value, variable *tfconfig.Declaration) cty.Value {
	constraint, defaults := Type(variable)
	if defaults != nil {
		value = defaults.Apply(value)
	}
	if converted, err := convertTo(value, constraint); err == nil {
		return converted
	}
	return value
}

// Keys returns the instance keys of a resource or a call that has count or for_each, if they are known.
func (m *Module) Keys(declaration *tfconfig.Declaration) (keys []cty.Value, known bool) {
	if count := declaration.Argument("count"); count != nil {
		n, err := strconv.Atoi(Text(m.Env().Value(count)))
		for i := range min(n, tfconfig.MaxModuleCalls) {
			keys = append(keys, cty.NumberIntVal(int64(i)))
		}
		return keys, err == nil
	}
	each := m.forEach(declaration)
	if !Iterable(each) {
		return nil, false
	}
	for key := range each.Elements() {
		keys = append(keys, key)
	}
	return keys, true
}

func (m *Module) forEach(declaration *tfconfig.Declaration) cty.Value {
	return m.remembered(declaration.Address+" for_each", func() cty.Value { return m.Env().Value(declaration.Argument("for_each")) })
}

func (m *Module) call(call *tfconfig.Declaration) cty.Value {
	outputs := func(key cty.Value) cty.Value {
		child := m.Child(call.Name, key)
		if child == nil {
			return cty.DynamicVal
		}
		values := map[string]cty.Value{}
		for _, output := range child.Node.Module.Declarations {
			if output.Kind == tfconfig.Output {
				values[output.Name] = child.Value(output)
			}
		}
		return cty.ObjectVal(values)
	}
	if !call.Repeated() {
		return outputs(cty.NilVal)
	}
	keys, known := m.Keys(call)
	if !known {
		return cty.DynamicVal
	}
	instances := map[string]cty.Value{}
	for _, key := range keys {
		instances[Text(key)] = outputs(key)
	}
	return collect(call, instances)
}

func (m *Module) resource(resource *tfconfig.Declaration) cty.Value {
	instances := map[string]cty.Value{}
	for _, instance := range m.World.Plan.Of(m.Address, resource.Address) {
		if !instance.Actions.Delete() {
			instances[instance.Key.Text()] = m.World.view(instance)
		}
	}
	if len(instances) == 0 {
		// The plan may have left it out, so only an empty count or for_each shows that there are none.
		if keys, known := m.Keys(resource); !known || len(keys) > 0 {
			return cty.DynamicVal
		}
	}
	return collect(resource, instances)
}

// collect gives a declaration's instances the shape that a reference sees.
func collect(declaration *tfconfig.Declaration, instances map[string]cty.Value) cty.Value {
	at := func(key string) cty.Value {
		if value, found := instances[key]; found {
			return value
		}
		return cty.DynamicVal
	}
	switch {
	case declaration.Argument("for_each") != nil:
		return cty.ObjectVal(instances)
	case declaration.Argument("count") != nil:
		elements := make([]cty.Value, len(instances))
		for i := range elements {
			elements[i] = at(strconv.Itoa(i))
		}
		return cty.TupleVal(elements)
	default:
		return at("")
	}
}
