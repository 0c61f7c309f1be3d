package migrate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/tfconfig"
)

// twin is the name of the azscale configuration that stands for one of azurerm.
func twin(module *tfconfig.Module, name tfconfig.ProviderName) tfconfig.ProviderName {
	if name.Name != "azurerm" && name.Name != "azscale" && name.Name != module.Azurerm {
		// The module has a second name for azurerm, which must not be mixed up with the default one.
		name.Alias = strings.TrimSuffix(name.Name+"_"+name.Alias, "_")
	}
	return tfconfig.ProviderName{Name: "azscale", Alias: name.Alias}
}

// routes follows a target's provider up from each place where its module is called.
func (m *migrator) routes(t *target) [][]tfconfig.Hop {
	var routes [][]tfconfig.Hop
	for _, node := range m.nodes[t.module] {
		if t.fromAzurerm() {
			routes = append(routes, node.ProviderRoute(t.ProviderName()))
		}
	}
	return routes
}

// jsonOnHop names a JSON file that would have to change for azscale to take this hop, or returns "".
func jsonOnHop(hop tfconfig.Hop) string {
	var names []string
	if hop.Block != nil {
		names = append(names, hop.Block.Range.Filename)
	}
	if hop.Passed != nil {
		names = append(names, hop.Passed.KeyExpr.Range().Filename)
	}
	for _, file := range hop.Node.Module.Files {
		if block := file.Requirements(); block != nil && !file.Override() && block.Body.Attributes["azscale"] == nil {
			names = append(names, file.Name)
		}
	}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.HasSuffix(name, ".json") }); i >= 0 {
		return names[i]
	}
	return ""
}

// wiring is what a module needs for azscale to reach the resources that move.
type wiring struct {
	// file is where required_providers goes if the module has none.
	file string
	// expects are the aliases that the module's callers pass in.
	expects []string
	// configured and passed hold the provider blocks and the entries of providers that have their twin.
	configured map[string]bool
	passed     map[[2]string]bool
}

// carryProviders gives azscale the same route to each target that azurerm has.
func (m *migrator) carryProviders(targets []*target) {
	wirings := map[*tfconfig.Module]*wiring{}
	need := func(module *tfconfig.Module, file string) *wiring {
		if wirings[module] == nil {
			wirings[module] = &wiring{file: file, configured: map[string]bool{}, passed: map[[2]string]bool{}}
		}
		return wirings[module]
	}
	for _, t := range targets {
		for _, route := range m.routes(t) {
			need(t.module, t.Range.Filename)
			for _, hop := range route {
				m.carryHop(hop, need)
			}
		}
	}
	for _, route := range m.unconfigured() {
		for _, hop := range route {
			m.carryHop(hop, need)
		}
	}
	for _, module := range m.modules {
		if slices.ContainsFunc(module.Declarations, m.sharesAzscale) {
			need(module, firstNative(module))
		}
		if w := wirings[module]; w != nil {
			m.require(module, w)
		}
	}
}

// sharesAzscale reports whether a declaration needs azscale, and is in a file that others may link to as well.
func (m *migrator) sharesAzscale(declaration *tfconfig.Declaration) bool {
	ours := bareType(declaration, "azscale") != "" || (declaration.Kind == tfconfig.Provider && declaration.Name == "azscale")
	return ours && m.linkedTo(declaration.Range.Filename) != ""
}

// unconfigured returns azurerm's routes to the resources that have moved already and get no settings.
// That is how a shared module or file looks once another of its users has been migrated.
func (m *migrator) unconfigured() [][]tfconfig.Hop {
	var routes [][]tfconfig.Hop
	for _, module := range m.modules {
		for _, declaration := range module.Declarations {
			if bareType(declaration, "azscale") == "" || (module == m.config.Root.Module && !m.sharesAzscale(declaration)) {
				continue
			}
			for _, node := range m.nodes[module] {
				name := declaration.ProviderName()
				ours, theirs := node.ProviderRoute(name), node.ProviderRoute(tfconfig.ProviderName{Name: "azurerm", Alias: name.Alias})
				blocked := slices.ContainsFunc(theirs, func(hop tfconfig.Hop) bool { return jsonOnHop(hop) != "" })
				if ours[len(ours)-1].Block == nil && theirs[len(theirs)-1].Block != nil && !blocked {
					routes = append(routes, theirs)
				}
			}
		}
	}
	return routes
}

func (m *migrator) carryHop(hop tfconfig.Hop, need func(*tfconfig.Module, string) *wiring) {
	module, name := hop.Node.Module, twin(hop.Node.Module, hop.Name)
	if hop.Block != nil {
		if w := need(module, hop.Block.Range.Filename); !w.configured[hop.Block.Address] {
			w.configured[hop.Block.Address] = true
			m.configure(module, hop.Block, name)
		}
		return
	}
	if name.Alias != "" && module.Lookup("provider."+name.String()) == nil {
		if w := need(module, firstNative(module)); !slices.Contains(w.expects, name.String()) {
			w.expects = append(w.expects, name.String())
		}
	}
	if hop.Passed == nil {
		return
	}
	need(module, firstNative(module))
	call, caller := hop.Node.Call, hop.Node.Parent.Module
	if w, key := need(caller, call.Range.Filename), [2]string{call.Address, name.String()}; !w.passed[key] {
		w.passed[key] = true
		for _, block := range declaring(caller, call.Address) {
			m.pass(block, hop)
		}
	}
}

func firstNative(module *tfconfig.Module) string {
	for _, file := range module.Files {
		if !file.JSON() && !file.Override() {
			return file.Name
		}
	}
	return ""
}

// declaring returns the blocks in the native syntax that declare an address.
func declaring(module *tfconfig.Module, address string) []placed {
	var blocks []placed
	for _, file := range module.Files {
		for _, block := range file.Body.Blocks {
			if file.JSON() || !strings.HasPrefix(address, block.Type+".") {
				continue
			}
			if declared := tfconfig.Declared(block); len(declared) == 1 && declared[0].Address == address {
				blocks = append(blocks, placed{block, file})
			}
		}
	}
	return blocks
}

// configure writes the twin of a provider block, with the settings that say how to reach Azure.
func (m *migrator) configure(module *tfconfig.Module, provider *tfconfig.Declaration, name tfconfig.ProviderName) {
	if existing := module.Lookup("provider." + name.String()); existing != nil {
		m.note(Check, existing.Range, "What moves will use this provider block in place of the one at %s. They must lead to the same subscription.", tfconfig.Place(provider.Range))
		return
	}
	for _, block := range declaring(module, provider.Address) {
		var body strings.Builder
		if name.Alias != "" {
			body.WriteString("\nalias = " + strconv.Quote(name.Alias))
		}
		for _, attribute := range tfconfig.Attributes(block.Body) {
			if attribute.Name == "for_each" || slices.ContainsFunc(azure.Arguments(), func(a azure.Argument) bool { return a.Name == attribute.Name }) {
				body.WriteString("\n" + block.file.Text(attribute.SrcRange))
			}
		}
		if body.Len() > 0 {
			body.WriteString("\n")
		}
		m.edit(block.file.Follow(block.Block, fmt.Sprintf("provider \"azscale\" {%s}", &body)))
	}
}

// pass adds the twin of one entry to a module call's providers.
func (m *migrator) pass(call placed, hop tfconfig.Hop) {
	inner, innerTwin := hop.Name, twin(hop.Node.Module, hop.Name)
	items := tfconfig.Items(tfconfig.Argument(call.Body, "providers"))
	named := func(name tfconfig.ProviderName) int {
		return slices.IndexFunc(items, func(item hclsyntax.ObjectConsItem) bool {
			key, _ := tfconfig.ProviderNameIn(item.KeyExpr)
			return key == name
		})
	}
	if named(inner) < 0 || named(innerTwin) >= 0 {
		return
	}
	item := items[named(inner)]
	outer, at := tfconfig.ProviderNameIn(item.ValueExpr)
	// OpenTofu may pick one of the provider's instances, by a key after its name.
	key := string(call.file.Source[at.End.Byte:tfconfig.Bare(item.ValueExpr).Range().End.Byte])
	start, separator := item.KeyExpr.Range().Start.Byte, ", "
	if call.file.StartsLine(start) {
		separator = call.file.Newline() + call.file.Indent(start)
	}
	m.edit(tfconfig.Before(item.KeyExpr.Range(), fmt.Sprintf("%s = %s%s%s", innerTwin, twin(hop.Node.Parent.Module, outer), key, separator)))
}

func (m *migrator) require(module *tfconfig.Module, w *wiring) {
	var lines []string
	if w.expects != nil {
		lines = append(lines, "configuration_aliases = ["+strings.Join(w.expects, ", ")+"]")
	}
	edits, _ := module.RequireAzscale(w.file, lines...)
	m.edit(edits...)
	if len(edits) > 0 || lines == nil {
		return
	}
	for _, file := range module.Files {
		block := file.Requirements()
		if block == nil || block.Body.Attributes["azscale"] == nil {
			continue
		}
		if entry := module.Text(block.Body.Attributes["azscale"].Range()); slices.ContainsFunc(w.expects, func(alias string) bool { return !strings.Contains(entry, alias) }) {
			m.note(Check, block.TypeRange, "The entry for azscale must list these among its configuration_aliases: %s.", strings.Join(w.expects, ", "))
		}
	}
}
