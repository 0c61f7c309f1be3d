package plan

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	tfjson "github.com/hashicorp/terraform-json"
)

// Instance is what a plan does to one instance of a resource, or what it read from a data source.
type Instance struct {
	Address string
	// Module is the address of the module instance that holds it, and empty for the root.
	Module string
	// Resource is its declaration's address within that module.
	Resource string
	Type     string
	// Key is its for_each key or its count index, and null when it has neither.
	Key     Value
	Data    bool
	Deposed bool
	// MovedFrom is the address that it had before a moved block.
	MovedFrom string
	Imported  bool

	Actions tfjson.Actions
	Reason  tfjson.ActionReason
	// ReplacePaths lead to the arguments that force a replacement.
	ReplacePaths  []Path
	Before, After State
	// Drift is what the refresh found changed outside Terraform, or nil.
	Drift *Instance

	sensitive   [2]jsontext.Value
	masks       []Value
	differences []Difference
	compared    bool
}

// Changes reports whether the instance exists and is updated or replaced.
func (i *Instance) Changes() bool { return i.Actions.Update() || i.Actions.Replace() }

// Difference is a part of an instance that the plan changes.
type Difference struct {
	Path          Path
	Before, After Value
}

// Differences lists the smallest parts that differ, or that await the apply.
func (i *Instance) Differences() []Difference {
	if i.compared {
		return i.differences
	}
	i.compared = true
	for _, name := range differing(&i.Before, &i.After) {
		i.compare(Path{name}, i.Before.At(name), i.After.At(name))
	}
	return i.differences
}

// Verbatim reports whether the instance holds values just as they were given, types included.
func (i *Instance) Verbatim() bool { return i.Type == "terraform_data" }

func (i *Instance) compare(path Path, before, after Value) {
	switch {
	case before.Is(after), !i.Verbatim() && before.Blank() && after.Blank():
	case before.Kind() == "map" && after.Kind() == "map":
		for _, key := range union(before.Keys(), after.Keys()) {
			i.compare(path.With(key), before.At(key), after.At(key))
		}
	case before.Kind() == "list" && after.Kind() == "list" && len(before.Keys()) == len(after.Keys()):
		for position, was := range pair(before.Elements(), after.Elements()) {
			step := strconv.Itoa(position)
			i.compare(path.With(step), was, after.At(step))
		}
	default:
		i.differences = append(i.differences, Difference{path, before, after})
	}
}

// pair puts blocks in the order of their namesakes, since a plan sorts a set of blocks by their whole content.
func pair(before, after []Value) []Value {
	byName := map[string]Value{}
	for _, block := range before {
		byName[block.At("name").Text()] = block
	}
	paired := make([]Value, len(after))
	for i, block := range after {
		name := block.At("name").Text()
		namesake, found := byName[name]
		if !found || name == "" {
			return before
		}
		paired[i] = namesake
		delete(byName, name)
	}
	return paired
}

// Changed lists the top-level attributes that differ.
func (i *Instance) Changed() []string {
	var names []string
	for _, difference := range i.Differences() {
		names = append(names, difference.Path[0])
	}
	return slices.Compact(names)
}

// Sensitive reports whether the plan marks any part at a path as sensitive, at either end.
func (i *Instance) Sensitive(path Path) bool {
	if i.Verbatim() && len(path) > 0 && path[0] == "output" && i.Sensitive(Path{"input"}.With(path[1:]...)) {
		return true
	}
	// A mask names only the attributes that are sensitive or hold others, so most need not be decoded.
	if len(path) > 0 && !slices.ContainsFunc(i.sensitive[:], func(mask jsontext.Value) bool { return mask.Kind() == 't' || bytes.Contains(mask, []byte(path[0])) }) {
		return false
	}
	if i.masks == nil {
		i.masks = []Value{{unknown: decode[any](i.sensitive[0])}, {unknown: decode[any](i.sensitive[1])}}
	}
	return slices.ContainsFunc(i.masks, func(mask Value) bool { return maskedInAnyPosition(mask.unknown, path) })
}

// maskedInAnyPosition looks at every element of a list, since the two ends may order a set differently.
func maskedInAnyPosition(mask any, path Path) bool {
	if len(path) == 0 {
		return masksAny(mask)
	}
	if elements, isList := mask.([]any); isList {
		return slices.ContainsFunc(elements, func(element any) bool { return maskedInAnyPosition(element, path[1:]) })
	}
	return maskedInAnyPosition(maskAt(mask, path[0]), path[1:])
}

// Remarked reports whether an attribute becomes sensitive, or stops being so.
func (i *Instance) Remarked(name string) bool {
	return masksAny(maskAt(decode[any](i.sensitive[0]), name)) != masksAny(maskAt(decode[any](i.sensitive[1]), name))
}

// Action is create, update, replace or destroy, and "" for anything that leaves the real thing alone.
func (i *Instance) Action() string {
	switch {
	case i.Actions.Replace():
		return "replace"
	case i.Actions.Delete():
		return "destroy"
	case i.Actions.Create():
		return "create"
	case i.Actions.Update():
		return "update"
	default:
		return ""
	}
}
