package scope

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
)

// convertTo is cty's conversion. That compares the type of every element of a collection with every
// other's, so the usual case, in which they have only a few types between them, is done here.
func convertTo(value cty.Value, want cty.Type) (cty.Value, error) {
	fits := (want.IsMapType() && value.Type().IsObjectType()) || ((want.IsListType() || want.IsSetType()) && value.Type().IsTupleType())
	if !fits || !Iterable(value) || value.LengthInt() == 0 {
		return convert.Convert(value, want)
	}
	elements, ok := alike(value.AsValueSlice(), want.ElementType())
	switch {
	case !ok:
		return convert.Convert(value, want)
	case want.IsListType():
		return cty.ListVal(elements), nil
	case want.IsSetType():
		return cty.SetVal(elements), nil
	}
	entries := make(map[string]cty.Value, len(elements))
	for key := range value.Elements() {
		entries[key.AsString()] = elements[len(entries)]
	}
	return cty.MapVal(entries), nil
}

// alike converts elements to a type, or to the one that they share where that is "any". It reports
// whether all came out with the same type.
func alike(elements []cty.Value, want cty.Type) ([]cty.Value, bool) {
	if want == cty.DynamicPseudoType {
		var distinct []cty.Type
		for _, element := range elements {
			// A null with no type takes any other's.
			if !element.RawEquals(cty.NullVal(cty.DynamicPseudoType)) && !slices.ContainsFunc(distinct, element.Type().Equals) {
				distinct = append(distinct, element.Type())
			}
		}
		if distinct != nil {
			want, _ = convert.UnifyUnsafe(distinct)
		}
	}
	if want == cty.NilType {
		return nil, false
	}
	for i, element := range elements {
		var err error
		if elements[i], err = convert.Convert(element, want); err != nil || !elements[i].Type().Equals(elements[0].Type()) {
			return nil, false
		}
	}
	return elements, true
}

func conversion(want cty.Type) function.Function {
	return loose(func(args []cty.Value) (cty.Value, error) { return convertTo(args[0], want) })
}
