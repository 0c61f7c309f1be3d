// Package tfconfig reads a Terraform or OpenTofu configuration and the modules that it calls,
// without either tool, and edits its files in place.
package tfconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// The limits on a configuration.
const (
	MaxFileSize    = 16 << 20
	MaxTotalSize   = 64 << 20
	MaxModuleDepth = 32
	MaxModuleCalls = 20_000
	maxNesting     = 2_000
)

// Config is a root module and everything that it calls.
type Config struct {
	// Dir is the root module's folder, as it was given.
	Dir  string
	Root *Node
	// real is Dir as an absolute path with no link in it, so that ".." leads where it does for Terraform.
	real string
}

// Node is a module in its place in the tree of calls. Two calls of one folder share a Module.
type Node struct {
	// Path is the module's address without instance keys, such as "module.a.module.b". The root's is empty.
	Path string
	// Module is nil for a remote module that is not installed.
	Module *Module
	Parent *Node
	// Call is the block in Parent that calls it.
	Call *Declaration
	// Remote is true for a module that init downloads, and for all that it calls.
	Remote   bool
	children map[string]*Node
}

// Child returns the node of the module call with that name, or nil.
func (n *Node) Child(name string) *Node { return n.children[name] }

// Qualify turns an address within the module into one from the root.
func (n *Node) Qualify(address string) string {
	if n.Path == "" {
		return address
	}
	return n.Path + "." + address
}

// Nodes yields every node, callers first.
func (c *Config) Nodes() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { c.Root.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	if !yield(n) {
		return false
	}
	if len(n.children) == 0 {
		return true
	}
	for _, declaration := range n.Module.Declarations {
		if declaration.Kind == Call && !n.children[declaration.Name].walk(yield) {
			return false
		}
	}
	return true
}

// Path gives the place on disk of a file or folder that is named from the root module.
func (c *Config) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.real, filepath.FromSlash(name))
}

// Resolve follows the links in the name of a file or folder, and names where they lead from the root module.
func (c *Config) Resolve(name string) (string, error) {
	target, err := filepath.EvalSymlinks(c.Path(name))
	if err != nil {
		return "", err
	}
	if relative, err := filepath.Rel(c.real, target); err == nil {
		target = relative
	}
	return filepath.ToSlash(target), nil
}

// realPath makes a path absolute. filepath.Abs would undo a link with "..", in the working folder's name too.
func realPath(name string) (string, error) {
	name, err := filepath.EvalSymlinks(name)
	if err != nil || filepath.IsAbs(name) {
		return name, err
	}
	if !strings.HasPrefix(name, "..") {
		if name, err = filepath.Abs(name); err != nil {
			return "", err
		}
		return filepath.EvalSymlinks(name)
	}
	here, err := realPath(".")
	return filepath.Join(here, name), err
}

// Load reads the configuration in dir. It follows local modules, and remote ones that init has installed.
func Load(dir string) (*Config, error) {
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no folder %s", dir)
	case err == nil && !info.IsDir():
		return nil, fmt.Errorf("%s is a file: give the folder that holds the configuration", dir)
	}
	resolved, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	config := &Config{Dir: dir, Root: &Node{}, real: resolved}
	l := loader{config: config, modules: map[string]*Module{}, installed: installedModules(config)}
	root, err := l.module(".")
	if err != nil {
		return nil, err
	}
	if len(root.Files) == 0 {
		return nil, fmt.Errorf("%s has no .tf or .tofu files", dir)
	}
	config.Root.Module = root
	return config, l.follow(config.Root, "", 0)
}

type loader struct {
	config    *Config
	modules   map[string]*Module
	installed map[string]string
	calls     int
	size      int
}

// installedModules reads from init's manifest the folder of each module, by the dotted names of its calls.
func installedModules(config *Config) map[string]string {
	var manifest struct{ Modules []struct{ Key, Dir string } }
	dirs := map[string]string{}
	data, err := os.ReadFile(config.Path(path.Join(cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"), "modules/modules.json")))
	if err != nil || json.Unmarshal(data, &manifest) != nil {
		return dirs
	}
	for _, module := range manifest.Modules {
		if _, err := os.Stat(config.Path(module.Dir)); err == nil {
			dirs[module.Key] = filepath.ToSlash(module.Dir)
		}
	}
	return dirs
}

func (l *loader) follow(node *Node, keyPrefix string, depth int) error {
	node.children = map[string]*Node{}
	for _, call := range node.Module.Declarations {
		if call.Kind != Call {
			continue
		}
		child := &Node{Path: node.Qualify(call.Address), Parent: node, Call: call, Remote: node.Remote}
		node.children[call.Name] = child
		if err := l.open(child, keyPrefix+call.Name, depth+1); err != nil {
			return fmt.Errorf("%s: %s: %w", Place(call.Range), call.Address, err)
		}
		if child.Module == nil {
			continue
		}
		if err := l.follow(child, keyPrefix+call.Name+".", depth+1); err != nil {
			return err
		}
	}
	return nil
}

// open reads the module that a node's call names, if it is at hand.
func (l *loader) open(node *Node, key string, depth int) (err error) {
	if depth > MaxModuleDepth {
		return fmt.Errorf("modules are nested deeper than the limit of %d", MaxModuleDepth)
	}
	if l.calls++; l.calls > MaxModuleCalls {
		return fmt.Errorf("there are more module calls than the limit of %d", MaxModuleCalls)
	}
	source, _ := Literal(node.Call.Argument("source"))
	source = strings.ReplaceAll(source, `\`, "/")
	dir := path.Join(node.Parent.Module.Dir, source)
	if !strings.HasPrefix(source, "./") && !strings.HasPrefix(source, "../") {
		node.Remote = true
		if dir = l.installed[key]; dir == "" {
			return nil
		}
	}
	if node.Module, err = l.module(dir); err != nil {
		return err
	}
	for caller := node.Parent; caller != nil; caller = caller.Parent {
		if caller.Module == node.Module {
			return fmt.Errorf("the module in %s calls itself", dir)
		}
	}
	return nil
}

// module reads a folder once, under its real name, by whichever links it is reached.
func (l *loader) module(name string) (*Module, error) {
	if module := l.modules[name]; module != nil {
		return module, nil
	}
	dir, err := l.config.Resolve(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no folder %s", name)
	} else if err != nil {
		return nil, err
	}
	if module := l.modules[dir]; module != nil {
		return module, nil
	}
	files, err := l.files(dir)
	if err != nil {
		return nil, err
	}
	l.modules[dir], err = newModule(dir, files)
	return l.modules[dir], err
}

func (l *loader) files(dir string) ([]*File, error) {
	entries, err := os.ReadDir(l.config.Path(dir))
	if err != nil {
		return nil, err
	}
	// Everything is read before anything is parsed, so that too much is refused at once.
	var names []string
	var sources [][]byte
	for _, entry := range entries {
		if entry.IsDir() || !configurationName.MatchString(entry.Name()) {
			continue
		}
		name := path.Join(dir, entry.Name())
		source, err := readSource(l.config.Path(name), name)
		if err != nil {
			return nil, err
		}
		if l.size += len(source); l.size > MaxTotalSize {
			return nil, fmt.Errorf("the configuration is larger than the limit of %d MiB", MaxTotalSize>>20)
		}
		names, sources = append(names, name), append(sources, source)
	}
	files := make([]*File, len(names))
	for i, name := range names {
		if files[i], err = Parse(name, sources[i]); err != nil {
			return nil, err
		}
		if twin := tofuTwin(name); twin != name {
			_, files[i].Shadowed = slices.BinarySearch(names, twin)
		}
	}
	return files, nil
}

// tofuTwin is the name of the file that OpenTofu would read instead.
func tofuTwin(name string) string {
	for _, syntax := range []string{"", ".json"} {
		if stem, found := strings.CutSuffix(name, ".tf"+syntax); found {
			return stem + ".tofu" + syntax
		}
	}
	return name
}
