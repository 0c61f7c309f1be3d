package migrate

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/azscale/azscale/internal/tfconfig"
)

// renameReferences points every use of a module's targets at their new addresses.
func (m *migrator) renameReferences(module *tfconfig.Module) {
	locals := map[string]held{}
	for _, file := range module.Files {
		if file.JSON() {
			continue
		}
		for _, block := range file.Body.Blocks {
			switch block.Type {
			case "moved", "removed":
				// These tell of the past. An earlier move now leads on to the new one.
				continue
			case "import":
				m.renameImport(module, block)
			}
			for _, reference := range tfconfig.References(block.Body) {
				if t := m.targetAt(module, reference.Address); t != nil {
					m.renameType(t, reference.Steps)
				}
			}
			reader{m, module, file, locals}.block(block)
		}
	}
}

// targetAt returns the block with that old address if it moves, or if it has moved already. That is how
// a shared file or module looks once another configuration that uses it has been migrated.
func (m *migrator) targetAt(module *tfconfig.Module, address string) *target {
	if t := m.targets[module][address]; t != nil || module.Lookup(address) != nil {
		return t
	}
	moved := module.Lookup(strings.Replace(address, "azurerm_", "azscale_", 1))
	if moved == nil || bareType(moved, "azscale") == "" {
		return nil
	}
	old, to := *moved, bareType(moved, "azscale")
	old.Address, old.Type = address, "azurerm_"+to
	return &target{Declaration: &old, module: module, to: to, rules: renamedSince3[to]}
}

// renameType rewrites the step of a chain that holds the target's type.
func (m *migrator) renameType(t *target, steps []tfconfig.Step) {
	for _, step := range steps {
		if step.Name() == t.Type {
			at := step.Fixed.SourceRange()
			at.Start.Byte = at.End.Byte - len(t.Type)
			m.edit(tfconfig.Replace(at, t.newType()))
			return
		}
	}
}

// renameImport deals with an import block's provider, and with an address that leads into a module.
func (m *migrator) renameImport(module *tfconfig.Module, block *hclsyntax.Block) {
	node, steps := m.nodes[module][0].ImportTarget(block)
	address, _ := tfconfig.Target(steps)
	if node == nil || m.targetAt(node.Module, address) == nil {
		return
	}
	if node.Module != module {
		m.renameType(m.targetAt(node.Module, address), steps)
	}
	if expr := tfconfig.Argument(block.Body, "provider"); expr != nil {
		name, at := tfconfig.ProviderNameIn(expr)
		m.edit(tfconfig.Replace(at, twin(module, name).String()))
	}
}

// noteTests lists the test files that name a type which has moved. They have their own providers and mocks to decide on.
func (m *migrator) noteTests() {
	types := map[string]bool{}
	for _, targets := range m.targets {
		for _, t := range targets {
			types[t.Type+"."] = true
		}
	}
	for _, dir := range []string{".", "tests"} {
		entries, _ := os.ReadDir(m.config.Path(dir))
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			if matched, _ := filepath.Match("*.t*test.*", entry.Name()); !matched {
				continue
			}
			source, _ := os.ReadFile(m.config.Path(name))
			for moved := range types {
				if strings.Contains(string(source), moved) {
					m.note(LeftAlone, hcl.Range{Filename: name, Start: hcl.InitialPos}, "This test file names a type that has moved. Tests are not rewritten.")
				}
			}
		}
	}
}
