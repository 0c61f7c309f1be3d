package bridge

import (
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/lifecycle"
)

// Value converts a value from the framework. The type must be the one that its schema was made from.
func Value(raw tftypes.Value, of cty.Type) cty.Value {
	switch {
	case !raw.IsKnown():
		return cty.UnknownVal(of)
	case raw.IsNull():
		return cty.NullVal(of)
	case of == cty.String:
		return cty.StringVal(as[string](raw))
	case of == cty.Bool:
		return cty.BoolVal(as[bool](raw))
	case of == cty.Number:
		return cty.NumberVal(new(as[big.Float](raw)))
	case of.IsListType() || of.IsSetType():
		var members []cty.Value
		for _, member := range as[[]tftypes.Value](raw) {
			members = append(members, Value(member, of.ElementType()))
		}
		return lifecycle.Collection(of, members)
	}
	entries := map[string]cty.Value{}
	for name, entry := range as[map[string]tftypes.Value](raw) {
		if of.IsObjectType() {
			entries[name] = Value(entry, of.AttributeType(name))
		} else {
			entries[name] = Value(entry, of.ElementType())
		}
	}
	switch {
	case of.IsObjectType():
		return cty.ObjectVal(entries)
	case len(entries) == 0:
		return cty.MapValEmpty(of.ElementType())
	default:
		return cty.MapVal(entries)
	}
}

func as[T any](raw tftypes.Value) (value T) {
	if err := raw.As(&value); err != nil {
		panic("a value does not have its schema's type: " + err.Error())
	}
	return value
}

// Raw converts a value for the framework.
func Raw(value cty.Value, of tftypes.Type) tftypes.Value {
	switch {
	case value.IsNull():
		return tftypes.NewValue(of, nil)
	case !value.IsKnown():
		return tftypes.NewValue(of, tftypes.UnknownValue)
	}
	switch typed := of.(type) {
	case tftypes.List:
		return tftypes.NewValue(of, rawMembers(value, typed.ElementType))
	case tftypes.Set:
		return tftypes.NewValue(of, rawMembers(value, typed.ElementType))
	case tftypes.Map:
		return tftypes.NewValue(of, rawEntries(value, func(string) tftypes.Type { return typed.ElementType }))
	case tftypes.Object:
		return tftypes.NewValue(of, rawEntries(value, func(name string) tftypes.Type { return typed.AttributeTypes[name] }))
	}
	switch value.Type() {
	case cty.Bool:
		return tftypes.NewValue(of, value.True())
	case cty.Number:
		return tftypes.NewValue(of, value.AsBigFloat())
	default:
		return tftypes.NewValue(of, value.AsString())
	}
}

func rawMembers(collection cty.Value, of tftypes.Type) []tftypes.Value {
	members := []tftypes.Value{}
	for _, member := range collection.AsValueSlice() {
		members = append(members, Raw(member, of))
	}
	return members
}

func rawEntries(value cty.Value, typeOf func(name string) tftypes.Type) map[string]tftypes.Value {
	entries := map[string]tftypes.Value{}
	for name, entry := range value.AsValueMap() {
		entries[name] = Raw(entry, typeOf(name))
	}
	return entries
}
