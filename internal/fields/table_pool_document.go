package fields

import (
	"maps"
	"reflect"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/document"
)

func completePool(doc document.Object) {
	doc.Set("properties.type", "VirtualMachineScaleSets")
	if doc.Has(poolKubeletPath) && !doc.Has(poolKubeletPath+".allowedUnsafeSysctls") {
		doc.Set(poolKubeletPath+".allowedUnsafeSysctls", []string{})
	}
	// AKS refuses a swap file unless the kubelet is told to put up with one.
	if doc.Has(poolKubeletPath) || doc.Has(poolLinuxPath+".swapFileSizeMB") {
		doc.Set(poolKubeletPath+".failSwapOn", false)
	}
}

// NewPoolDocument makes the document that creates a pool as the state wants it. It keeps from model, the
// pool being succeeded if there is one, what others have set and what the table does not know.
// owned is the state that says which of model's tags and labels are not others'.
func NewPoolDocument(model document.Object, owned, wanted cty.Value) document.Object {
	doc := WritablePool(model)
	doc.Delete("properties.powerState")
	doc.Delete(poolKubeletPath + ".failSwapOn")
	for names, f := range NodePool.Walk() {
		switch {
		case f.Shared:
			f.Convert.Write(f, doc, f.in(owned), cty.NullVal(f.Type()))
		case f.Local || f.Kind == Single || f.Path == poolVersionPath || names[0] == poolUpgradeRow.Name:
		default:
			doc.Delete(f.Path)
		}
	}
	delete(doc.Object(poolLabelsPath), poolSpotLabel)
	dropEmptyPoolFields(doc)

	NodePool.create(doc, wanted)
	completePool(doc)
	if doc.Is(poolPriorityPath, "Spot") && !doc.Has(poolPricePath) {
		doc.Set(poolPricePath, -1)
	}
	reconcilePool(doc, wanted)
	doc.Delete("name")
	return doc
}

// PatchPool returns the document that makes a live pool what the state wants, and whether that is another
// than the live one in anything but its size and mode, which are left as they are.
func PatchPool(live document.Object, owned, wanted cty.Value) (doc document.Object, differs bool) {
	before, doc := WritablePool(live), WritablePool(live)
	NodePool.Patch(doc, NodePool.Refresh(live, owned), wanted)
	for _, path := range []string{PoolCountPath, PoolAutoPath, PoolMinPath, PoolMaxPath, PoolModePath} {
		doc.Copy(before, path)
	}
	if slices.Contains(before.Texts(poolTaintsPath), poolSpotTaint) && !slices.Contains(doc.Texts(poolTaintsPath), poolSpotTaint) {
		doc.Set(poolTaintsPath, append(doc.Texts(poolTaintsPath), poolSpotTaint))
	}
	if label, found := before.Object(poolLabelsPath)[poolSpotLabel]; found {
		doc.Ensure(poolLabelsPath)[poolSpotLabel] = label
	}
	reconcilePool(doc, wanted)

	after := doc.Clone()
	dropEmptyPoolFields(before)
	dropEmptyPoolFields(after)
	return doc, !reflect.DeepEqual(before, after)
}

// WritablePool returns a copy of a pool's document without the fields that only Azure writes.
func WritablePool(live document.Object) document.Object {
	doc := document.Object{}
	doc.Copy(live, "properties")
	for _, name := range []string{"provisioningState", "currentOrchestratorVersion", "nodeImageVersion", "eTag", "status", "virtualMachineNodesStatus"} {
		doc.Delete("properties." + name)
	}
	return doc
}

// reconcilePool removes what was left to Azure, and which Azure would refuse beside what is wanted now.
func reconcilePool(doc document.Object, wanted cty.Value) {
	if doc.Is(poolPriorityPath, "Spot") {
		doc.Delete(poolSurgePath)
		doc.Delete(poolOutagePath)
		return
	}
	doc.Delete(poolEvictionPath)
	pace := only(poolUpgradeRow.in(wanted))
	switch {
	case somePoolNodes(Text(pace, "max_unavailable")) && Text(pace, "max_surge") == "":
		doc.Set(poolSurgePath, "0")
	case somePoolNodes(Text(pace, "max_surge")) && Text(pace, "max_unavailable") == "" && somePoolNodes(doc.Text(poolOutagePath)):
		doc.Set(poolOutagePath, "0")
	}
}

// dropEmptyPoolFields leaves out what says nothing, as Azure does in its answers.
func dropEmptyPoolFields(object map[string]any) {
	maps.DeleteFunc(object, func(_ string, value any) bool {
		switch value := value.(type) {
		case map[string]any:
			dropEmptyPoolFields(value)
			return len(value) == 0
		case []any:
			return len(value) == 0
		default:
			return value == nil
		}
	})
}
