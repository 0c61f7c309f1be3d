package parity

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields/fieldstest"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

// compareDocuments creates each sample with azscale, and requires the set that azurerm has left in its sandbox.
// That the samples set every argument is checked with the tables, and that those have all of azurerm's with the schemas.
func compareDocuments(t *testing.T, theirs *sandboxtest.Client, samples []fieldstest.Sample) {
	t.Helper()
	for _, sample := range samples {
		want := flat(settings(read(t, theirs, sample.Name())))
		witnessed, _ := theirs.Record().ScaleSet(sample.Name())
		synctest.Test(t, func(t *testing.T) {
			ours := manage(t, sample).cloud
			if diff := cmp.Diff(want, flat(settings(read(t, ours, sample.Name())))); diff != "" {
				t.Errorf("the document of %s (-azurerm +azscale):\n%s", sample.Name(), diff)
			}
			// The record has digests of the secrets, which documents lack.
			byName := cmpopts.SortSlices(func(a, b record.Extension) bool { return a.Name < b.Name })
			if diff := cmp.Diff(witnessed.Model, ours.Record().ScaleSets[0].Model, byName); diff != "" {
				t.Errorf("the software of %s (-azurerm +azscale):\n%s", sample.Name(), diff)
			}
		})
	}
}

// flat lists a document's values by their paths, without the differences that docs/guides/differences.md lists.
func flat(doc document.Object) map[string]any {
	doc.Set("zones", slices.Sorted(slices.Values(doc.Texts("zones"))))
	values := map[string]any{}
	flatten(values, "", map[string]any(doc))
	maps.DeleteFunc(values, func(path string, value any) bool { return strings.HasSuffix(path, ".forceUpdateTag") && value == "" })
	for path, value := range values {
		if strings.HasSuffix(path, ".passName") {
			values[path] = strings.ToLower(fmt.Sprint(value))
		}
	}
	return values
}

// flatten puts an array's entries under their names where they have any, since those are in no order.
func flatten(values map[string]any, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			flatten(values, path+"."+key, inner)
		}
	case []any:
		for i, inner := range value {
			var key any = i
			if entry, ok := inner.(map[string]any); ok && entry["name"] != nil {
				key = entry["name"]
			}
			flatten(values, fmt.Sprintf("%s[%v]", path, key), inner)
		}
	default:
		values[path] = value
	}
}
