package fields

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/document"
)

// sizeMix shows Azure's one list of sizes under whichever spelling the state has. "names" exists only in the view.
var sizeMix = &Converter{
	Write: func(f Field, doc document.Object, _, after cty.Value) {
		if isEmpty(after) {
			f.writeJSON(doc, nil)
			return
		}
		mix := f.Fields.Encode(only(after))
		if !mix.Has("vmSizes") {
			mix.Set("vmSizes", mix.Get("names"))
		}
		mix.Delete("names")
		doc.Set(f.Path, mix)
	},
	View: func(live document.Object, prior cty.Value, _ bool) document.Object {
		asBlocks := slices.ContainsFunc(live.Objects("vmSizes"), func(size document.Object) bool { return size.Has("rank") })
		if present(prior) {
			asBlocks = !isEmpty(prior.GetAttr("virtual_machine_size"))
		}
		if asBlocks {
			return live
		}
		return document.Object{"allocationStrategy": live.Get("allocationStrategy"), "names": live.Get("vmSizes")}
	},
}

// countedFromOne is a number that Azure counts from zero.
var countedFromOne = &Converter{
	Write: func(f Field, doc document.Object, _, after cty.Value) {
		doc.Set(f.Path, json.Number(asText(after.Subtract(cty.NumberIntVal(1)))))
	},
	Read: func(f Field, doc document.Object, _ cty.Value) cty.Value {
		number, err := strconv.ParseInt(doc.Text(f.Path), 10, 64)
		if err != nil {
			return cty.NullVal(cty.Number)
		}
		return cty.NumberIntVal(number + 1)
	},
}

// nameAndTier is a SKU that azurerm writes as one word, such as "Standard_Regional".
var nameAndTier = &Converter{
	Write: func(f Field, doc document.Object, _, after cty.Value) {
		name, tier, _ := strings.Cut(f.Format.normal(asText(after)), "_")
		doc.Set(f.Path, document.Object{"name": name, "tier": tier})
	},
	Read: func(f Field, doc document.Object, _ cty.Value) cty.Value {
		name := doc.Text(f.Path + ".name")
		return f.textValue(when(name != "", name+"_"+cmp.Or(doc.Text(f.Path+".tier"), "Regional")))
	},
}
