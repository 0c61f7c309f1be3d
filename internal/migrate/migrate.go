// Package migrate moves a configuration from azurerm's scale set and node pool resources to azscale's.
//
// It edits ranges of the files as they are, so whatever it does not touch stays byte for byte.
// A resource moves together with every reference to it and its provider's settings, or not at all.
package migrate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/azscale/azscale/internal/tfconfig"
)

// Options choose how far a migration goes.
type Options struct {
	// FromClassic also converts the classic scale set resource to the Linux or the Windows one.
	FromClassic bool
}

// Migration is the changes that a configuration needs. Nothing has been written yet.
type Migration struct {
	Changes []Change
	// Moves lists the resources and data sources that change their type.
	Moves []Move
	Notes []Note
}

// Change is the new content of one file.
type Change struct {
	// Name is the file's name from the root module, and Path its place on disk.
	Name, Path    string
	Before, After []byte
}

// Move is a block's address within its module, before and after.
type Move struct{ From, To string }

// Topic sorts the notes.
type Topic int

// The topics.
const (
	// LeftAlone is something that cannot be rewritten.
	LeftAlone Topic = iota
	// Check is something that was rewritten, and that someone should look at.
	Check
	// Unneeded is a workaround that azscale makes unnecessary. It is never removed.
	Unneeded
)

// Note is a remark on one line of the configuration, as it was before the migration.
type Note struct {
	Topic Topic
	At    hcl.Range
	Text  string
}

// migrator gathers the edits to a whole configuration.
type migrator struct {
	editor
	config  *tfconfig.Config
	options Options
	// modules are the local ones, each with every place where it is called.
	modules []*tfconfig.Module
	nodes   map[*tfconfig.Module][]*tfconfig.Node
	// targets holds, by its address, each block that moves.
	targets map[*tfconfig.Module]map[string]*target
	// moved holds the moved blocks that each module has already.
	moved map[*tfconfig.Module]map[Move]bool
}

// Plan works out the migration of a configuration and its local modules.
func Plan(config *tfconfig.Config, options Options) (*Migration, error) {
	m := &migrator{
		config: config, options: options, nodes: map[*tfconfig.Module][]*tfconfig.Node{},
		targets: map[*tfconfig.Module]map[string]*target{}, moved: map[*tfconfig.Module]map[Move]bool{},
	}
	for node := range config.Nodes() {
		switch {
		case node.Remote:
			m.noteRemote(node)
		case m.nodes[node.Module] == nil:
			m.modules = append(m.modules, node.Module)
			fallthrough
		default:
			m.nodes[node.Module] = append(m.nodes[node.Module], node)
		}
	}

	migration := &Migration{}
	var all []*target
	for _, module := range m.modules {
		all = append(all, m.choose(module)...)
	}
	for _, t := range all {
		m.move(t)
		migration.Moves = append(migration.Moves, Move{t.Address, t.newAddress()})
	}
	m.carryProviders(all)
	for _, module := range m.modules {
		m.renameReferences(module)
		m.advise(module)
		if len(all) > 0 {
			m.noteVersions(module)
		}
	}
	m.noteTests()

	for _, module := range m.modules {
		for _, file := range module.Files {
			after, err := m.result(file)
			if err != nil {
				return nil, fmt.Errorf("cannot rewrite %s, so nothing is changed: %w", file.Name, err)
			}
			if after == nil {
				continue
			}
			migration.Changes = append(migration.Changes, Change{Name: file.Name, Path: config.Path(file.Name), Before: file.Source, After: after})
			if target := m.linkedTo(file.Name); target != "" {
				m.note(Check, hcl.Range{Filename: file.Name, Start: hcl.InitialPos}, "This is a link, and the change goes to %s. "+
					"Run migrate on every other configuration that uses that file too.", target)
			}
		}
	}
	slices.SortStableFunc(m.notes, func(a, b Note) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.At.Filename, b.At.Filename), a.At.Start.Byte-b.At.Start.Byte)
	})
	migration.Notes = slices.Compact(m.notes)
	return migration, nil
}

// linkedTo names the file that a link leads to, and is "" for a file that is no link.
func (m *migrator) linkedTo(name string) string {
	if target, err := m.config.Resolve(name); err == nil && target != name {
		return target
	}
	return ""
}
