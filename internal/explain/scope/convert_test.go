package scope

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

func TestConvertToAgreesWithCty(t *testing.T) {
	untyped := cty.NullVal(cty.DynamicPseudoType)
	holding := func(value cty.Value) cty.Value { return cty.ObjectVal(map[string]cty.Value{"n": value}) }
	samples := []cty.Value{untyped, cty.NullVal(cty.Number), cty.Zero, cty.StringVal("a"), cty.True, holding(untyped), holding(cty.Zero), cty.EmptyTupleVal}
	for _, a := range samples {
		for _, b := range samples {
			for _, of := range []cty.Type{cty.DynamicPseudoType, cty.String, holding(cty.Zero).Type()} {
				tuple, object := cty.TupleVal([]cty.Value{a, b, a}), cty.ObjectVal(map[string]cty.Value{"z": a, "y": b, "x": a})
				for value, want := range map[*cty.Value]cty.Type{&tuple: cty.List(of), &object: cty.Map(of)} {
					// What cty refuses cannot be in a configuration that has been planned.
					if expected, err := convert.Convert(*value, want); err == nil {
						if got, _ := convertTo(*value, want); !got.RawEquals(expected) {
							t.Errorf("%#v as %#v is %#v, want %#v", *value, want, got, expected)
						}
					}
				}
			}
		}
	}
}
