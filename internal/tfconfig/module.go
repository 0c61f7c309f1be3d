package tfconfig

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Kind is the keyword that makes a declaration.
type Kind string

// The kinds of declaration.
const (
	Resource  Kind = "resource"
	Data      Kind = "data"
	Ephemeral Kind = "ephemeral"
	Variable  Kind = "variable"
	Local     Kind = "locals"
	Output    Kind = "output"
	Call      Kind = "module"
	Provider  Kind = "provider"
)

// shapes gives each kind of block its number of labels, and the prefix of its address.
var shapes = map[Kind]struct {
	labels int
	prefix string
}{
	Resource: {2, ""}, Data: {2, "data."}, Ephemeral: {2, "ephemeral."},
	Variable: {1, "var."}, Output: {1, "output."}, Call: {1, "module."}, Provider: {1, "provider."},
}

// Declaration is one named thing in a module, with any overrides merged in.
type Declaration struct {
	Kind Kind
	// Address is how the module refers to it: "var.size", "data.azurerm_subnet.main", "provider.azurerm.west".
	Address string
	// Type is a resource's or data source's type.
	Type string
	Name string
	// Body holds a local value as its only argument, under its name.
	Body  *hclsyntax.Body
	Range hcl.Range
}

// Argument returns the expression of one of the declaration's own arguments, or nil.
func (d *Declaration) Argument(name string) hclsyntax.Expression { return Argument(d.Body, name) }

// Repeated reports whether it has count or for_each.
func (d *Declaration) Repeated() bool {
	return d.Argument("count") != nil || d.Argument("for_each") != nil
}

// Module is the configuration in one folder.
type Module struct {
	// Dir is the path from the root module, with forward slashes.
	Dir   string
	Files []*File
	// Declarations are in the order of the files, and leave out those of shadowed files.
	Declarations []*Declaration
	// Azurerm is the module's name for that provider.
	Azurerm   string
	byAddress map[string]*Declaration
}

// Lookup returns the declaration with that address, or nil.
func (m *Module) Lookup(address string) *Declaration { return m.byAddress[address] }

// File returns the file with that name, or nil.
func (m *Module) File(name string) *File {
	for _, file := range m.Files {
		if file.Name == name {
			return file
		}
	}
	return nil
}

// Text returns the source within a range, or "" where the file is JSON.
func (m *Module) Text(r hcl.Range) string {
	if file := m.File(r.Filename); file != nil && !file.JSON() {
		return file.Text(r)
	}
	return ""
}

func newModule(dir string, files []*File) (*Module, error) {
	module := &Module{Dir: dir, Files: files, byAddress: map[string]*Declaration{}}
	for _, overriding := range []bool{false, true} {
		for _, file := range files {
			if file.Shadowed || file.Override() != overriding {
				continue
			}
			if err := module.add(file); err != nil {
				return nil, err
			}
		}
	}
	module.Azurerm = module.azurermName()
	return module, nil
}

func (m *Module) add(file *File) error {
	for _, block := range file.Body.Blocks {
		if shape, known := shapes[Kind(block.Type)]; known && len(block.Labels) != shape.labels {
			return fmt.Errorf("%s: a %s block takes %d labels, not %d", Place(block.DefRange()), block.Type, shape.labels, len(block.Labels))
		}
		for _, declaration := range Declared(block) {
			switch earlier := m.byAddress[declaration.Address]; {
			case earlier == nil:
				m.byAddress[declaration.Address] = declaration
				m.Declarations = append(m.Declarations, declaration)
			case file.Override():
				earlier.Body = merge(earlier.Body, declaration.Body)
			default:
				return fmt.Errorf("%s: %s is already declared at %s", Place(declaration.Range), declaration.Address, Place(earlier.Range))
			}
		}
	}
	return nil
}

// Declared returns what a top-level block declares.
func Declared(block *hclsyntax.Block) []*Declaration {
	kind := Kind(block.Type)
	if kind == Local {
		var locals []*Declaration
		for _, attribute := range Attributes(block.Body) {
			body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{attribute.Name: attribute}}
			locals = append(locals, &Declaration{Kind: Local, Address: "local." + attribute.Name, Name: attribute.Name, Body: body, Range: attribute.NameRange})
		}
		return locals
	}
	shape, known := shapes[kind]
	if !known || len(block.Labels) != shape.labels {
		return nil
	}
	name := block.Labels[shape.labels-1]
	declaration := &Declaration{Kind: kind, Address: shape.prefix + name, Name: name, Body: block.Body, Range: block.DefRange()}
	if shape.labels == 2 {
		declaration.Type = block.Labels[0]
		declaration.Address = shape.prefix + declaration.Type + "." + name
	}
	if alias, set := Literal(Argument(block.Body, "alias")); set && kind == Provider {
		declaration.Address += "." + alias
	}
	return []*Declaration{declaration}
}

// merge applies an override: arguments one by one, nested blocks type by type, and lifecycle's arguments one by one.
func merge(base, override *hclsyntax.Body) *hclsyntax.Body {
	merged := &hclsyntax.Body{Attributes: maps.Clone(base.Attributes), SrcRange: base.SrcRange}
	maps.Copy(merged.Attributes, override.Attributes)
	for _, block := range base.Blocks {
		if len(Blocks(override, BlockType(block))) == 0 {
			merged.Blocks = append(merged.Blocks, block)
		}
	}
	for _, block := range override.Blocks {
		if earlier := Blocks(base, "lifecycle"); block.Type == "lifecycle" && len(earlier) > 0 {
			amended := *block
			amended.Body = merge(earlier[0].Body, block.Body)
			block = &amended
		}
		merged.Blocks = append(merged.Blocks, block)
	}
	merged.Blocks = slices.Clip(merged.Blocks)
	return merged
}
