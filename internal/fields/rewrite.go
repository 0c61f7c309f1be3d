package fields

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// WithoutWriteOnly returns a state that may be saved.
func (t Table) WithoutWriteOnly(state cty.Value) cty.Value {
	if !t.HasWriteOnly(state) {
		return state
	}
	return t.rewrite(state, absent, func(f Field, values map[string]cty.Value, _ cty.Value) {
		if f.WriteOnly {
			values[f.WriteOnlyName()] = cty.NullVal(f.Type())
		}
	})
}

// HasWriteOnly reports whether any write-only argument is set. Looking is far cheaper than rebuilding the value.
func (t Table) HasWriteOnly(value cty.Value) bool {
	return present(value) && slices.ContainsFunc(t, func(f Field) bool {
		if f.IsBlock() && !f.Local {
			return slices.ContainsFunc(elements(f.in(value)), f.Fields.HasWriteOnly)
		}
		return f.WriteOnly && !value.GetAttr(f.WriteOnlyName()).IsNull()
	})
}

// WithoutSecrets returns a state that has forgotten what Azure never returns in the rows that match,
// so that a change from it sends those values again.
func (t Table) WithoutSecrets(state cty.Value, matches func(top Field) bool) cty.Value {
	return t.WithSecretsOf(state, absent, matches)
}

// Doubting is like [Table.WithoutSecrets], for those secrets alone that are in doubt. holder is the name of
// the block or the resource that has the argument.
func (t Table) Doubting(state cty.Value, matches func(top Field) bool, inDoubt func(holder, argument string) bool) cty.Value {
	return t.only(matches).rewrite(state, absent, func(f Field, values map[string]cty.Value, twin cty.Value) {
		if f.Withheld && inDoubt(asText(values["name"]), f.Name) {
			copySecret(f, values, twin)
		}
	})
}

// WithSecretsOf returns a state that has the other's secrets in the rows that match, so that a change
// to the other does not send them.
func (t Table) WithSecretsOf(state, other cty.Value, matches func(top Field) bool) cty.Value {
	return t.only(matches).rewrite(state, other, copySecret)
}

func copySecret(f Field, values map[string]cty.Value, twin cty.Value) {
	if f.Withheld {
		values[f.Name] = f.in(twin)
	}
	if f.WriteOnly {
		values[f.VersionName()] = f.version(twin)
	}
}

// WithWriteOnlyOf returns a state that has those of the other's write-only values whose version is the same in both.
func (t Table) WithWriteOnlyOf(state, other cty.Value) cty.Value {
	return t.rewrite(state, other, func(f Field, values map[string]cty.Value, twin cty.Value) {
		if f.WriteOnly && present(twin) && values[f.VersionName()].RawEquals(f.version(twin)) {
			values[f.WriteOnlyName()] = twin.GetAttr(f.WriteOnlyName())
		}
	})
}

// Secrets spells out what Azure never returns in the rows that match, to be digested and never shown.
// A write-only value is stood in for by its version.
func (t Table) Secrets(state cty.Value, matches func(top Field) bool) string {
	var text string
	t.only(matches).rewrite(state, absent, func(f Field, values map[string]cty.Value, _ cty.Value) {
		if f.Withheld {
			text += fmt.Sprintf("%s=%q ", f.Name, asText(values[f.Name]))
		}
		if f.WriteOnly {
			text += asText(values[f.VersionName()]) + " "
		}
	})
	return text
}

// WithCountOf returns a state that has the other's configured count.
func (t Table) WithCountOf(state, other cty.Value) cty.Value {
	return t.rewrite(state, other, func(f Field, values map[string]cty.Value, twin cty.Value) {
		if f.Unrefreshed && present(twin) {
			values[f.Name] = f.in(twin)
		}
	})
}

// WithoutCount returns a state that has forgotten its count, so that any configured one is a change.
func (t Table) WithoutCount(state cty.Value) cty.Value {
	return t.rewrite(state, absent, func(f Field, values map[string]cty.Value, _ cty.Value) {
		if f.Unrefreshed {
			values[f.Name] = cty.NullVal(f.Type())
		}
	})
}

// Count spells out the configured count. It is empty if there is none.
func (t Table) Count(state cty.Value) string {
	for _, f := range t {
		switch {
		case f.Unrefreshed && present(state) && present(f.in(state)) && !f.isIgnored(state):
			return asText(f.in(state))
		case f.Kind == Single && slices.ContainsFunc(f.Fields, func(inner Field) bool { return inner.Unrefreshed }):
			return f.Fields.Count(only(f.in(state)))
		}
	}
	return ""
}

func (t Table) only(matches func(Field) bool) Table {
	return slices.DeleteFunc(slices.Clone(t), func(f Field) bool { return !matches(f) })
}

// rewrite lets edit change the attributes of each argument row, at any depth. twin is the object of
// other that stands for the same block, or absent.
func (t Table) rewrite(state, other cty.Value, edit func(f Field, values map[string]cty.Value, twin cty.Value)) cty.Value {
	if !present(state) {
		return state
	}
	values := state.AsValueMap()
	for _, f := range t {
		switch {
		case !f.IsBlock():
			edit(f, values, other)
		case !f.Local && present(values[f.Name]):
			blocks := elements(values[f.Name])
			for i, block := range blocks {
				_, twin := f.twin(block, elements(f.in(other)))
				blocks[i] = f.Fields.rewrite(block, twin, edit)
			}
			values[f.Name] = f.collect(blocks)
		}
	}
	return cty.ObjectVal(values)
}
