package scope

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// functions are those that configurations use to shape and choose values. Any other gives an unknown
// result, so evaluating reads no file and reaches nothing.
var functions = map[string]function.Function{
	"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "max": stdlib.MaxFunc, "min": stdlib.MinFunc,
	"chomp": stdlib.ChompFunc, "format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc, "join": stdlib.JoinFunc,
	"lower": stdlib.LowerFunc, "upper": stdlib.UpperFunc, "title": stdlib.TitleFunc, "split": stdlib.SplitFunc, "substr": stdlib.SubstrFunc,
	"regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc, "replace": replaceFunc,
	"trim": stdlib.TrimFunc, "trimprefix": stdlib.TrimPrefixFunc, "trimsuffix": stdlib.TrimSuffixFunc, "trimspace": stdlib.TrimSpaceFunc,
	"startswith": textTest(strings.HasPrefix), "endswith": textTest(strings.HasSuffix), "strcontains": textTest(strings.Contains),
	"chunklist": stdlib.ChunklistFunc, "coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc,
	"contains": stdlib.ContainsFunc, "distinct": stdlib.DistinctFunc, "element": stdlib.ElementFunc, "flatten": stdlib.FlattenFunc,
	"keys": stdlib.KeysFunc, "values": stdlib.ValuesFunc, "merge": stdlib.MergeFunc, "range": stdlib.RangeFunc, "reverse": stdlib.ReverseListFunc,
	"slice": stdlib.SliceFunc, "sort": stdlib.SortFunc, "zipmap": stdlib.ZipmapFunc,
	"setintersection": stdlib.SetIntersectionFunc, "setproduct": stdlib.SetProductFunc, "setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc,
	"coalesce": loose(coalesce), "length": loose(length), "lookup": loose(lookup), "one": loose(one),
	"sensitive": loose(first), "nonsensitive": loose(first), "base64encode": loose(base64Encode),
	"csvdecode": stdlib.CSVDecodeFunc, "jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc,
	"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
	"tolist": conversion(cty.List(cty.DynamicPseudoType)), "toset": conversion(cty.Set(cty.DynamicPseudoType)),
	"tomap": conversion(cty.Map(cty.DynamicPseudoType)),
	"can":   tryfunc.CanFunc, "try": tryfunc.TryFunc,
}

var (
	unknownFunc = loose(func([]cty.Value) (cty.Value, error) { return cty.DynamicVal, nil })

	replaceFunc = loose(func(args []cty.Value) (cty.Value, error) {
		if pattern := args[1].AsString(); len(pattern) > 1 && pattern[0] == '/' && pattern[len(pattern)-1] == '/' {
			return stdlib.RegexReplace(args[0], cty.StringVal(pattern[1:len(pattern)-1]), args[2])
		}
		return stdlib.Replace(args[0], args[1], args[2])
	})
)

// loose makes a function of any known arguments. The plan has proved the calls sound, and cty turns
// the panic of one that is not into an error.
func loose(call func([]cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl:     func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args) },
	})
}

func textTest(test func(string, string) bool) function.Function {
	return loose(func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	})
}

func first(args []cty.Value) (cty.Value, error) { return args[0], nil }

func base64Encode(args []cty.Value) (cty.Value, error) {
	return cty.StringVal(base64.StdEncoding.EncodeToString([]byte(args[0].AsString()))), nil
}

// Blank reports whether coalesce passes over a value.
func Blank(value cty.Value) bool { return value.IsNull() || value.RawEquals(cty.StringVal("")) }

func coalesce(args []cty.Value) (cty.Value, error) {
	if i := slices.IndexFunc(args, func(arg cty.Value) bool { return !Blank(arg) }); i >= 0 {
		return args[i], nil
	}
	return cty.NilVal, errors.New("every argument is null or empty")
}

func length(args []cty.Value) (cty.Value, error) {
	if args[0].Type() == cty.String {
		return stdlib.Strlen(args[0])
	}
	return cty.NumberIntVal(int64(args[0].LengthInt())), nil
}

func lookup(args []cty.Value) (cty.Value, error) {
	if found, ok := Member(args[0], Text(args[1])); ok {
		return found, nil
	}
	return args[2], nil
}

func one(args []cty.Value) (cty.Value, error) {
	if args[0].LengthInt() == 0 {
		return cty.NullVal(cty.DynamicPseudoType), nil
	}
	return args[0].AsValueSlice()[0], nil
}
